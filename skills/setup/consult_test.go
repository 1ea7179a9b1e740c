//go:build unix

package setup_test

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/store"
)

func TestModelProposesAndIsToldNothingLocal(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	r := start(t, m)
	r.install(notes, `steps: [{text: Look around, command: pwd; echo "$SKILL_DIR $MARKER"}, {text: Build the index}]`)
	r.tap(run)
	c := m.next()
	var members map[string]json.RawMessage
	r.check(json.Unmarshal([]byte(c.body), &members))
	if got := slices.Sorted(maps.Keys(members)); !slices.Equal(got, []string{"messages", "model"}) || !strings.Contains(c.body, "Build the index") {
		t.Errorf("the model was sent %s", c.body)
	}
	for _, local := range []string{r.Home, r.marker, r.URL, r.tg.Token(), r.Agent.Token, r.opts.Config.ModelKey} {
		if strings.Contains(c.body, local) {
			t.Errorf("the model was told %q", local)
		}
	}
	c.propose("echo model >>$MARKER")
	card := r.offered(run, "echo model >>$MARKER", "The model's way.", "the model")
	r.wantMarks("")
	r.press(card, run, "Approved")
	r.sees("📦 Installed")
	r.wantMarks("model")
	m.wantCalls(1)
}

func TestPersonRepliesWhenTheModelHasNoCommand(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	r := start(t, m)
	r.install(notes, undeclared)
	m.next().reply <- `{"command": null, "explanation": "It needs a browser."}`
	card := r.sees("The model has no command", "It needs a browser.", "reply with a command")
	r.tg.Reply(r.user, card, "echo one\necho two")
	r.sees("not used", "one line")
	r.tg.Reply(r.user, card, "echo mine >>$MARKER")
	proposed := r.offered(run, "echo mine", "owner (person)")
	r.tg.Reply(r.user, card, "echo late >>$MARKER")
	r.sees("not waiting for that command")
	r.wantMarks("")
	r.press(proposed, run, "Approved")
	r.offered(run, "verification")
	r.wantMarks("mine")
	m.wantCalls(1)
}

func TestLateProposalIsDropped(t *testing.T) {
	t.Parallel()
	const late, fresh = "echo late >>$MARKER", "echo fresh >>$MARKER"
	for name, overtake := range map[string]func(*rig, *model, call){
		"lease lapsed": func(r *rig, m *model, c call) {
			r.Advance(3 * time.Minute)
			c.propose(late)
			m.next().propose(fresh)
		},
		"files changed": func(r *rig, m *model, c call) {
			undo := r.tamper()
			c.propose(late)
			card := r.offered("Try again", "extra.sh was added")
			undo()
			r.press(card, "Try again", "Trying again")
			m.next().propose(fresh)
		},
		"person moved": func(r *rig, m *model, c call) {
			r.Write(func(tx *store.Tx) error {
				_, err := directory.Unpair(tx, r.Owner, "telegram")
				return err
			})
			r.user = r.pair(r.Owner)
			c.propose(late)
			m.next().propose(fresh)
		},
		"newer card": func(r *rig, _ *model, c call) {
			_, err := r.propose("step", 0, fresh)
			r.check(err)
			c.propose(late)
		},
		"newer card and a silent model": func(r *rig, _ *model, _ call) {
			_, err := r.propose("step", 0, fresh)
			r.check(err)
		},
		"restart": func(r *rig, m *model, c call) {
			r.Restart()
			c.propose(late)
			m.next().propose(fresh)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newModel(t)
			r := start(t, m)
			r.install(notes, undeclared)
			overtake(r, m, m.next())
			r.tap(run, fresh)
			r.offered(run, "verification")
			r.wantMessages(0, late)
			r.wantMarks("fresh")
		})
	}
}

// fail answers the model's calls, and skips the wait after each once that is stored.
func (r *rig) fail(m *model, replies ...string) {
	r.t.Helper()
	for i, reply := range replies {
		m.next().reply <- reply
		r.poll("the failure to count", func() bool {
			p, err := store.Fetch(r.t.Context(), r.DB(), func(tx *store.Tx) (setup.Progress, error) {
				p, _, err := store.One(tx, func(p *setup.Progress) []any { return []any{store.JSON[setup.Progress]{Of: p}} }, `SELECT progress FROM setup`)
				return p, err
			})
			r.check(err)
			return p.Attempts > i
		})
		r.Advance(10 * time.Second)
	}
}

func TestCredentialInAProposalIsNeitherEchoedNorStored(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	r := start(t, m)
	secret := rand.Text() + strings.ToLower(rand.Text())[:10]
	command := "login ghp_" + secret
	r.install(notes, undeclared)
	inCommand, inExplanation := `{"command": "`+command+`", "explanation": ""}`, `{"command": "true", "explanation": "`+command+`"}`
	r.fail(m, inCommand, inExplanation, inCommand)
	card := r.sees("Setup needs attention", "credential")
	r.tg.Reply(r.user, card, command)
	r.sees("not used", "credential")
	_, err := r.propose("step", 0, command)
	if err == nil || !strings.Contains(err.Error(), "credential") {
		t.Errorf("the agent was told %v", err)
	}
	r.wantMessages(0, "Set up notes")
	if seen := fmt.Sprint(err, r.messages(), r.Log()); strings.Contains(seen, secret) || bytes.Contains(r.Stored(), []byte(secret)) {
		t.Error("the credential was echoed or stored")
	}
}

func TestWaitingForAModelCostsNoneOfItsThreeAttempts(t *testing.T) {
	t.Parallel()
	m := newModel(t)
	r := start(t, nil)
	r.install(notes, undeclared)
	r.sees("Setup waiting for model")
	for range 3 {
		r.Advance(time.Hour)
		r.Restart()
	}
	r.wantState("waiting_for_model")
	r.wantMessages(1, "waiting for model")
	r.Stop()
	r.use(m)
	r.Restart()
	r.fail(m, "Sure!", "{}", "")
	card := r.sees("Setup needs attention", "asked 3 times")
	r.Advance(time.Hour)
	r.Restart()
	r.wantReports("files_installed", "failed")
	m.wantCalls(3)

	r.press(card, "Try again", "Trying again")
	m.next().propose("true")
	r.offered(run, "step 1", "the model")
}
