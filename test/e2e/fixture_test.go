package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	reference "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/ops/audit"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
	tgemu "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	fixtureDir = "testdata/databases"
	// fixtureEvents is more than the messages and taps that go into a fixture.
	fixtureEvents = 100
)

// fixture is what the world outside knew of a database. Its secrets open only that database.
// Old fixtures are never rewritten, so add fields and change none.
type fixture struct {
	At                                              time.Time
	AgentToken, OwnerToken, MemberToken, WebhookKey string
	// Files are the home's other files, by path.
	Files map[string]string
	// IDs name requests and the task by their part in the story.
	IDs   map[string]string
	Cards map[string]fixtureCard
	// Reads are the owner's replies, by path.
	Reads map[string]json.RawMessage
	// Proof was issued for the request "no status".
	Proof string
}

// fixtureCard is a message in the owner's chat, and the data of one of its buttons.
type fixtureCard struct{ Message, Data string }

func fixtureBot(t *testing.T, tg *tgemu.Server) mediation.Adapter {
	return valueOf(telegram.New(telegram.Config{Token: tg.Token(), APIURL: tg.URL()}))(t)
}

func getJSON(t *testing.T, address, token string) json.RawMessage {
	t.Helper()
	req := valueOf(http.NewRequestWithContext(t.Context(), http.MethodGet, address, nil))(t)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	bintest.Must(t, err)
	defer resp.Body.Close()
	body := valueOf(io.ReadAll(resp.Body))(t)
	if resp.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", req.URL.Path, body)
	}
	return body
}

// lost lists what was in a reply and is not now. A reply may gain fields.
func lost(path string, was, now any) (missing []string) {
	switch was := was.(type) {
	case nil:
	case map[string]any:
		now, _ := now.(map[string]any)
		for name, value := range was {
			missing = append(missing, lost(path+"."+name, value, now[name])...)
		}
	case []any:
		now, _ := now.([]any)
		if len(now) != len(was) {
			return []string{fmt.Sprintf("%s had %d items, and has %d", path, len(was), len(now))}
		}
		for i := range was {
			missing = append(missing, lost(fmt.Sprintf("%s[%d]", path, i), was[i], now[i])...)
		}
	default:
		if was != now {
			return []string{fmt.Sprintf("%s was %v, and is %v", path, was, now)}
		}
	}
	return missing
}

// oldChat returns an emulator in which the owner's chat has the fixture's cards, and no id comes a second time.
func oldChat(t *testing.T, f fixture) (*tgemu.Server, emulator.User) {
	tg := tgemu.New(t)
	bot, user, isCard := fixtureBot(t, tg), tg.NewUser("Owner"), map[string]bool{}
	for _, c := range f.Cards {
		isCard[c.Message] = true
	}
	for id := 1; id <= fixtureEvents; id++ {
		if isCard[strconv.Itoa(id)] {
			valueOf(bot.Send(t.Context(), mediation.Destination{Chat: user.DM.Chat}, card.Card{Heading: "An old card"}))(t)
		} else {
			tg.Say(user, user.DM, "An old message")
		}
	}
	// Reading past the old messages confirms them, as the gateway of that time did.
	var updates struct {
		Result []struct {
			ID int64 `json:"update_id"`
		}
	}
	poll := tg.URL() + "/bot" + tg.Token() + "/getUpdates"
	bintest.Must(t, json.Unmarshal(getJSON(t, poll, ""), &updates))
	getJSON(t, fmt.Sprint(poll, "?offset=", updates.Result[len(updates.Result)-1].ID+1), "")
	return tg, user
}

// openFixture serves a copy of the database at its own time, with its webhook moved to the address.
func openFixture(t *testing.T, file string, f fixture, bot mediation.Adapter, webhookURL string) *gatewaytest.Gateway {
	packed := valueOf(gzip.NewReader(bytes.NewReader(valueOf(os.ReadFile(file))(t))))(t)
	return gatewaytest.Start(t, []mediation.Adapter{bot}, func(o *server.Options) {
		home, age := o.Config.Home, time.Since(f.At)
		o.Now = func() time.Time { return time.Now().Add(-age) }
		// However slow the test is, the run and the task have not fallen silent.
		o.Config.RunSilence, o.Config.TaskSilence = time.Hour, time.Hour
		bintest.Must(t, os.WriteFile(config.DatabasePath(home), valueOf(io.ReadAll(packed))(t), 0o600))
		for name, text := range f.Files {
			path := filepath.Join(home, name)
			bintest.Must(t, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600))
		}
		db := valueOf(store.Open(t.Context(), valueOf(o.Config.Database())(t), store.Options{Now: o.Now}))(t)
		// webhook.Set would replace the secret.
		bintest.Must(t, db.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec("UPDATE webhook SET url = $1", webhookURL) }), db.Close())
	})
}

func TestDatabasesOfEarlierVersionsStillWork(t *testing.T) {
	t.Parallel()
	files := valueOf(filepath.Glob(filepath.Join(fixtureDir, "*.db.gz")))(t)
	if len(files) == 0 {
		t.Fatal("there is no fixture")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			var f fixture
			bintest.Must(t, json.Unmarshal(valueOf(os.ReadFile(strings.TrimSuffix(file, ".db.gz")+".json"))(t), &f))
			var hooked bintest.Output
			verifier := valueOf(reference.NewWebhook(f.WebhookKey))(t)
			endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
				body, _ := io.ReadAll(r.Body)
				fmt.Fprintln(&hooked, verifier.VerifyIgnoringTimestamp(body, r.Header), string(body))
			}))
			t.Cleanup(endpoint.Close)
			tg, user := oldChat(t, f)
			g := openFixture(t, file, f, fixtureBot(t, tg), endpoint.URL)

			for path, reply := range f.Reads {
				if path == "/v1/grants" {
					continue // the upgrade narrows grants, which has tests of its own
				}
				var was, now any
				bintest.Must(t, json.Unmarshal(reply, &was), json.Unmarshal(getJSON(t, g.URL+path, f.OwnerToken), &now))
				if path == "/v1/requests" {
					expectEnded(was, f.IDs["no status"])
				}
				for _, difference := range lost(path, was, now) {
					t.Error(difference)
				}
			}
			hooked.Await(t, `<nil> {"type":"request.denied".*`+f.IDs["denied"])
			if id := f.IDs["no status"]; id != "" {
				hooked.Await(t, `<nil> {"type":"run.ended".*`+id)
			}
			carryOn(t, g, f, tg, user)

			var exported bytes.Buffer
			valueOf(audit.VerifyStored(t.Context(), g.DB(), g.Owner.Workspace))(t)
			valueOf(audit.Export(t.Context(), g.DB(), g.Owner.Workspace, audit.Since{}, &exported))(t)
			valueOf(audit.VerifyFile(&exported, f.Reads["/v1/keys"]))(t)
			if f.Proof != "" {
				valueOf(proof.Verify(f.Proof, f.Reads["/v1/keys"], proof.Demands{}))(t)
				anew := valueOf((&client.Client{URL: g.URL, Token: f.OwnerToken}).Proof(t.Context(), f.IDs["no status"]))(t)
				chain := valueOf(proof.Verify(anew.JWS, f.Reads["/v1/keys"], proof.Demands{}))(t)
				if outcome := chain.Links[3]; outcome.State != "ended" {
					t.Errorf("a new proof of the run with no exit status has %+v", outcome)
				}
			}
		})
	}
}

// expectEnded changes an old list of requests as the upgrade does: a run with no exit status is no longer "passed".
func expectEnded(list any, id string) {
	for _, item := range list.(map[string]any)["items"].([]any) {
		if request := item.(map[string]any); request["id"] == id {
			request["run"].(map[string]any)["state"] = "ended"
		}
	}
}

// carryOn finishes, with the old tokens and buttons, all that the fixture left open.
func carryOn(t *testing.T, g *gatewaytest.Gateway, f fixture, tg *tgemu.Server, user emulator.User) {
	ctx, agent := t.Context(), &client.Client{URL: g.URL, Token: f.AgentToken}
	for name, want := range map[string]client.State{
		"pending": client.Approved, "deferred": client.Denied, "quorum": client.Approved, "questions": client.Answered, "setup": client.Approved,
	} {
		m, _ := tg.Message(user.DM.Chat, f.Cards[name].Message)
		toast := emulator.WaitToast(t, tg, tg.PressData(user, m, f.Cards[name].Data))
		r := valueOf((&client.Client{URL: g.URL, Token: f.OwnerToken}).Get(ctx, f.IDs[name]))(t)
		if r.State != want || name == "quorum" && len(r.Approvals) != 2 || name == "questions" && len(r.Answers) != 2 {
			t.Fatalf("the old button of %s was answered %q, and left %+v", name, toast.Text, r)
		}
		emulator.WaitMessage(t, tg, user.DM.Chat, func(now emulator.Message) bool { return now.ID == m.ID && now.Edits > 0 })
	}
	bintest.Showing(t, tg, user, "Set up notes", "verification")

	if r := valueOf(agent.Create(ctx, fixturePending(f.IDs["file"]), "first"))(t); r.ID != f.IDs["pending"] {
		t.Errorf("an old idempotency key made %s", r.ID)
	}
	if data := valueOf(agent.Download(ctx, f.IDs["file"]))(t); string(data) != fixturePlan {
		t.Errorf("the attachment is %q", data)
	}
	if r := valueOf(agent.Create(ctx, fixtureToolCall(), ""))(t); r.State != client.Approved || r.Decision.By.Type != "grant" {
		t.Errorf("the grant left %+v", r)
	}
	if r := valueOf(agent.Report(ctx, f.IDs["running"], client.Outcome{ClaimID: fixtureClaim, State: client.RunPassed}))(t); r.Run.State != client.RunPassed {
		t.Errorf("the run is %+v", r.Run)
	}
	mail := valueOf(agent.Mailbox(ctx, f.IDs["task"], 0))(t).Items
	if len(mail) != 1 || mail[0].Text != fixtureMessage {
		t.Fatalf("the mailbox holds %+v", mail)
	}
	valueOf(agent.Acknowledge(ctx, f.IDs["task"], mail[0].ID))(t)
	valueOf(agent.FinishTask(ctx, f.IDs["task"], client.Finish{}))(t)
	valueOf((&client.Client{URL: g.URL, Token: f.MemberToken}).Get(ctx, f.IDs["quorum"]))(t)
}
