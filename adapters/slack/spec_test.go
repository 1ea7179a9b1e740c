package slack

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slack-go/slack/slacktest"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/need"
	"github.com/gateway/gateway/mediation"
)

type fields struct {
	Required   []string
	Properties map[string]json.RawMessage
}

type methodSpec struct {
	Scope        struct{ Bot []string }
	Args, Output fields
	Errors       map[string]json.RawMessage
}

func readSpec(t *testing.T, name string) (spec methodSpec) {
	t.Helper()
	data, err := os.ReadFile(need.SharedFile(t, "specs/slack-methods/"+name+".json"))
	if err == nil {
		err = json.Unmarshal(data, &spec)
	}
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestCallsAndRepliesMatchTheMethodReference(t *testing.T) {
	r := newRig(t)
	common := readSpec(t, "common-errors").Errors
	r.in.onPress = asksForNotes
	r.run()
	thread := r.NewThread(r.NewGroup("ops"))
	m := r.send(thread, question())
	emulator.WaitToast(t, r, r.Submit(r.ann, r.openForm(m), "No"))
	emulator.WaitAcked(t, r, r.Command(r.ann, r.ann.DM, "help"))
	emulator.WaitAcked(t, r, r.Upload(r.ann, thread, nil, "", photo)[0])
	// Some of these fail, so that refusals are checked too.
	for _, to := range []mediation.Destination{{Chat: thread.Chat, Thread: thread.Thread}, {Chat: thread.Chat}, {Chat: "C404"}} {
		_, _ = r.bot.Send(t.Context(), to, question())
		_, _ = r.bot.Find(t.Context(), to, "req_1", nil)
		_ = r.bot.Edit(t.Context(), to.Chat, m.ID, question())
		_ = r.bot.SendFile(t.Context(), to, mediation.File{Name: "a.txt", Ref: "req_1", Data: []byte("a")})
	}

	// No method needs these two: one brings the command, and the other opens a file's URL.
	succeeded, needed := map[string]bool{}, []string{"commands", "files:read"}
	for _, call := range r.Calls() {
		spec := readSpec(t, call.Method)
		needed = append(needed, spec.Scope.Bot...)
		for _, name := range spec.Args.Required {
			if call.Params[name] == "" && name != "token" {
				t.Errorf("%s lacks %s", call.Method, name)
			}
		}
		for name := range call.Params {
			if spec.Args.Properties[name] == nil {
				t.Errorf("%s takes no %s", call.Method, name)
			}
		}
		var reply map[string]json.RawMessage
		if err := json.Unmarshal(call.Reply, &reply); err != nil {
			t.Fatal(err)
		}
		if code := strings.Trim(string(reply["error"]), `"`); code != "" {
			if spec.Errors[code] == nil && common[code] == nil {
				t.Errorf("%s never says %s", call.Method, code)
			}
			continue
		}
		succeeded[call.Method] = true
		for name := range reply {
			if spec.Output.Properties[name] == nil && name != "ok" {
				t.Errorf("%s returns no %s", call.Method, name)
			}
		}
	}
	if len(succeeded) != 11 {
		t.Errorf("only these were checked: %v", succeeded)
	}
	for _, scope := range scopes() {
		if !slices.Contains(needed, scope) {
			t.Errorf("no call needs the scope %s", scope)
		}
	}
}

func TestWorksAgainstTheLibrarysOwnTestServer(t *testing.T) {
	t.Parallel()
	server := slacktest.NewTestServer()
	server.Start()
	t.Cleanup(server.Stop)
	b, in := newBot(t, madeUpConfig(server.GetAPIURL())), &recorder{}
	go server.SendToWebsocket(`{"type":"hello"}`) // which it does not say by itself
	in.run(t, b)
	id, err := b.Send(t.Context(), mediation.Destination{Chat: "C1", Key: "k"}, question())
	if err != nil || id == "" {
		t.Fatalf("the send gave %q, %v", id, err)
	}
	server.SendToWebsocket(fmt.Sprintf(`{"type":"interactive","envelope_id":"E1","payload":{"type":"block_actions","user":{"id":"U1"},
		"container":{"channel_id":"C1","message_ts":%q},"actions":[{"value":"yes","action_ts":"2.0"}]}}`, id))
	if p := in.until(t, "the press", func(h heard) bool { return len(h.presses) > 0 }).presses[0]; p.Data != "yes" || p.MessageID != id {
		t.Errorf("the press arrived as %+v", p)
	}
	// It announces nothing, so it is polled.
	tick, timeout := time.Tick(5*time.Millisecond), time.After(45*time.Second)
	for !slices.Contains(server.GetSeenInboundMessages(), `{"envelope_id":"E1"}`) {
		select {
		case <-tick:
		case <-timeout:
			t.Fatalf("no acknowledgement is among %q", server.GetSeenInboundMessages())
		}
	}
}
