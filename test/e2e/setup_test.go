//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	runStep    = "Run this step"
	notesGuide = "---\nname: notes\ndescription: Keeps notes.\n---\nBe brief.\n"
)

// installNotes publishes a skill whose plan finds the site's folder as $SITE, and taps Install.
func (s *site) installNotes(plan string) {
	s.T.Helper()
	folder := s.T.TempDir()
	for name, text := range map[string]string{"SKILL.md": notesGuide, "setup.yaml": strings.ReplaceAll(plan, "$SITE", s.dir)} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			s.T.Fatal(err)
		}
	}
	s.Run("skills", "publish", folder)
	if _, err := s.api().InstallSkill(s.T.Context(), "notes", client.Install{}, ""); err != nil {
		s.T.Fatal(err)
	}
	s.tap(s.offering("Install"), "Install")
}

func (s *site) wantSetup(want string) {
	s.T.Helper()
	if got, err := s.api().SkillSetup(s.T.Context(), "notes"); err != nil || got.State != want {
		s.T.Fatalf("the setup is %+v (%v), want %s", got, err, want)
	}
}

func TestSkillIsSetUpAcrossARestartAndAnUpdateResetsIt(t *testing.T) {
	t.Parallel()
	const modelKey = "key-of-the-scripted-model"
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if got := r.Header.Get("Authorization"); got != "Bearer "+modelKey {
			t.Errorf("the model was given the key %q", got)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"choices": [{"message": {"content": %q}}]}`, `{"command": "echo ran >>\"$(cat site)/marker\"", "explanation": "Builds it."}`)
	}))
	t.Cleanup(model.Close)
	s := newSite(t, "GATEWAY_MODEL_URL="+model.URL+"/v1", "GATEWAY_MODEL_NAME=small", "GATEWAY_MODEL_KEY="+modelKey, "OPENAI_API_KEY=ambient")
	s.installNotes(`requires: [{kind: command, name: sh}, {kind: account, name: A notes account}]
steps:
  - {text: Prepare, command: echo ran >>$SITE/marker; env >$SITE/env; echo $SITE >site}
  - {text: Build the index}
verify: {text: It answers, command: echo ran >>$SITE/marker}`)
	s.tap(s.offering("Confirm prerequisite", "A notes account"), "Confirm prerequisite")
	s.tap(s.offering(runStep, "step 1 of 2"), runStep)
	s.tap(s.offering(runStep, "step 2 of 2", "the model", "Builds it."), runStep)
	verification := s.offering(runStep, "verification")
	s.wantRuns(2)
	env := contents(s.dir, "env")
	wantNoSecret(t, []string{modelKey, s.tg.Token(), s.api().Token}, env)
	if !strings.Contains(env, "SKILL_DIR="+filepath.Join(s.Home, "skills", "notes")+"\n") {
		t.Error("the step was not given SKILL_DIR")
	}

	s.server.Kill()
	s.server = s.Serve()
	s.wantSetup("pending")
	s.tap(verification, runStep)
	s.card("Ready", "notes, version 1")
	s.wantSetup("ready")

	task, err := s.api().StartTask(t.Context(), client.NewTask{Title: "Improve the skill"}, "")
	if err == nil {
		edit := client.SkillEdit{SkillContent: client.ContentOf([]byte(notesGuide + "Cite sources.\n")), ExpectedVersion: 1, TaskID: task.ID}
		_, err = s.api().EditSkill(t.Context(), "notes", "SKILL.md", edit, "")
	}
	if err != nil {
		t.Fatal(err)
	}
	update := s.offering("Update", "+Cite sources.", "cli (agent)")
	s.wantSetup("ready")
	s.tap(update, "Update")
	s.offering("Confirm prerequisite", "notes, version 2")
	s.wantSetup("pending")
	s.wantRuns(3)
}

func TestStepOfAKilledServerGoesThroughRecoverClearAndRecheck(t *testing.T) {
	t.Parallel()
	s := newSite(t, shortSilence)
	// The step outlives the server, until it is released or the test's folder has gone.
	s.installNotes(`verify: {text: It answers, command: "echo ran >>$SITE/marker; while test -d $SITE -a ! -f $SITE/go; do sleep 0.05; done"}`)
	asked := s.offering(runStep)
	s.tap(asked, runStep)
	for end := time.Now().Add(45 * time.Second); contents(s.dir, "marker") == "" && time.Now().Before(end); {
		time.Sleep(5 * time.Millisecond)
	}
	s.server.Kill()
	s.write("go", "")
	s.server = s.Serve()

	unknown := s.offering("Recover", "Outcome unknown")
	wantButtons(t, unknown, "Recover", "Status")
	_, proposing := s.api().ProposeSetup(t.Context(), "notes", client.SetupProposal{Phase: "verify", Command: "true"})
	_, installing := s.api().InstallSkill(t.Context(), "notes", client.Install{}, "")
	for _, err := range []error{proposing, installing} {
		if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Code != "unfinished" {
			t.Errorf("got the error %v, want unfinished", err)
		}
	}
	s.tap(unknown, "Recover")
	explained := s.offering("Clear", "runner is dead", "child processes may live on")
	s.tap(explained, "Clear")
	cleared := s.offering("Recheck", "Abandoned")
	wantButtons(t, cleared, "Recheck", "Status")
	s.wantAnswer(s.tap(asked, runStep), "Nothing changed")
	s.wantAnswer(s.tap(explained, "Clear"), "Nothing changed")
	s.wantSetup("needs_attention")

	s.tap(cleared, "Recheck")
	// An old copy of the first card may not have been edited yet.
	first, _ := asked.Button(runStep)
	again := emulator.WaitMessage(t, s.tg, s.owner.DM.Chat, func(m emulator.Message) bool {
		button, has := m.Button(runStep)
		return has && button.Data != first.Data
	})
	s.wantRuns(1)
	s.tap(again, runStep)
	s.card("Ready", "notes, version 1")
	s.wantRuns(2)
}
