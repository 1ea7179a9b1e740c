package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/need"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

// spec is a third party's machine-readable form of the Bot API's documentation.
type spec struct {
	Methods, Types map[string]struct {
		Fields            []specField
		Returns, Subtypes []string
	}
}

type specField struct {
	Name, Description string
	Types             []string
	Required          bool
}

func loadSpec(t *testing.T) (s spec) {
	data, err := os.ReadFile(need.SharedFile(t, "specs/telegram-bot-api.json"))
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// anyOf checks a decoded JSON value against a choice of types.
func (s spec) anyOf(types []string, v any) error {
	var errs []error
	for _, name := range types {
		err := s.is(name, v)
		if err == nil {
			return nil
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

func (s spec) is(name string, v any) error {
	element, isArray := strings.CutPrefix(name, "Array of ")
	if subtypes := s.Types[name].Subtypes; subtypes != nil {
		return s.anyOf(subtypes, v)
	}
	var ok bool
	switch v := v.(type) {
	case string:
		ok = name == "String"
	case bool:
		ok = name == "Boolean"
	case float64:
		ok = name == "Integer" && v == float64(int64(v))
	case []any:
		ok = isArray
		for _, item := range v {
			if err := s.is(element, item); err != nil {
				return err
			}
		}
	case map[string]any:
		if described, known := s.Types[name]; known {
			return s.has(described.Fields, v)
		}
	}
	if !ok {
		return fmt.Errorf("%v is no %s", v, name)
	}
	return nil
}

func (s spec) has(fields []specField, object map[string]any) error {
	rest := maps.Clone(object)
	for _, f := range fields {
		v, present := rest[f.Name]
		delete(rest, f.Name)
		if !present && f.Required {
			return fmt.Errorf("%s is missing", f.Name)
		}
		if err := s.anyOf(f.Types, v); present && err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	if len(rest) > 0 {
		return fmt.Errorf("unknown fields %v", rest)
	}
	return nil
}

func (s spec) checkCall(c emulator.Call) error {
	method, known := s.Methods[c.Method]
	if !known {
		return errors.New("unknown method")
	}
	params := map[string]any{}
	for name, text := range c.Params {
		var v any = text
		isText := slices.ContainsFunc(method.Fields, func(f specField) bool { return f.Name == name && slices.Contains(f.Types, "String") })
		if !isText {
			if err := json.Unmarshal([]byte(text), &v); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
		params[name] = v
	}
	if err := s.has(method.Fields, params); err != nil || c.Reply == nil {
		return err
	}
	var reply struct {
		OK                 bool
		Result, Parameters any
	}
	switch err := json.Unmarshal(c.Reply, &reply); {
	case err != nil:
		return err
	case reply.OK:
		return s.anyOf(method.Returns, reply.Result)
	case reply.Parameters != nil:
		return s.is("ResponseParameters", reply.Parameters)
	}
	return nil
}

func TestCallsAndRepliesMatchTheAPIDescription(t *testing.T) {
	t.Parallel()
	s := loadSpec(t)
	r := newRig(t)
	r.in.decide = func(context.Context, heard) (mediation.Answer, error) {
		return mediation.Answer{Toast: "See /help", Refused: true}, nil
	}
	r.bot.knowsEphemeral.Store(new(false)) // they are newer than the description
	r.run()
	topic := r.tg.NewThread(r.tg.NewGroup("Team"))
	to := mediation.Destination{Chat: topic.Chat, Thread: topic.Thread, Silent: true}
	r.tg.AllowTopics(topic.Chat)
	if thread, err := r.bot.StartThread(t.Context(), topic.Chat, "", strings.Repeat("𝕏", 200)); thread == "" {
		t.Errorf("no topic was made: %v", err)
	}
	c := approval()
	c.Body = append(c.Body, card.Block{Kind: card.KindDiff, Text: "+a"})
	c.Status, c.Notify = dressed().Status, []card.Mention{{User: r.ann.ID, Name: "Ann"}}
	c.Links = []card.Link{{Label: "example.com", URL: "https://example.com"}}
	m := r.send(to, c)
	to.ReplyTo = m.ID
	prompt := r.send(r.dm, card.Card{Heading: "Why?", Input: &card.Input{Placeholder: "Reason"}})
	_, err := r.bot.Check(t.Context())
	if err := errors.Join(err,
		r.bot.Edit(t.Context(), m.Chat, m.ID, approval()),
		r.bot.SendFile(t.Context(), to, mediation.File{Name: "a.txt", Ref: "req_1", Data: []byte("a")}),
	); err != nil {
		t.Fatal(err)
	}
	r.send(to, approval())
	old := r.tg.NewBasicGroup("Old")
	r.tg.Upgrade(r.ann, old)
	_ = wantClass(t, r.bot.Edit(t.Context(), old, m.ID, approval()), mediation.Retry)
	r.tg.Inject(emulator.Fault{Op: emulator.OpEdit, Kind: emulator.RateLimit})
	_ = wantClass(t, r.bot.Edit(t.Context(), m.Chat, m.ID, card.Card{Heading: "Done"}), mediation.Retry)
	r.tg.Reply(r.ann, m, "/help @someone")
	r.tg.Upload(r.ann, topic, nil, "see example.com", emulator.File{Name: "a.jpg", Data: []byte("a")}, emulator.File{Name: "b.txt", Data: []byte("b")})
	r.forward(r.ann, r.ann.DM, "news")
	spoken := r.tg.Speak(r.ann, r.ann.DM, []byte("v"))
	r.tg.SendOther(r.ann, r.ann.DM)
	r.tg.EditText(r.ann, r.tg.Quote(r.ann, m, "make deploy", "not this"), "not that")
	if err := r.bot.React(t.Context(), r.dm.Chat, spoken.ID, mediation.MarkRead); err != nil {
		t.Fatal(err)
	}
	allow := r.tg.Forbid(topic.Chat, emulator.MayAttach)
	r.bot.lacks(t.Context(), topic.Chat, r.bot.api.ID())
	allow()
	r.tg.Block(r.ann)
	r.tg.Delete(prompt)
	r.tg.PressData(r.ann, prompt, "x")
	press := r.tg.Press(r.ann, m, "Approve")
	emulator.WaitToast(t, r.tg, press)
	emulator.WaitAcked(t, r.tg, press)
	emulator.Wait(t, r.tg, "the menu", func() bool { return len(r.tg.Commands()) > 0 })

	for _, f := range r.heardFiles() {
		if _, err := r.bot.Fetch(t.Context(), f.Ref, 1); err != nil {
			t.Fatal(err)
		}
	}

	called := map[string]bool{}
	for _, call := range r.tg.Calls() {
		if call.Op == emulator.OpDownload {
			continue // it is no method
		}
		called[call.Method] = true
		if err := s.checkCall(call); err != nil {
			t.Errorf("%s %v: %v", call.Method, call.Params, err)
		}
	}
	want := []string{"answerCallbackQuery", "createForumTopic", "editMessageText", "getChat", "getChatMember", "getFile", "getMe", "getUpdates", "getWebhookInfo", "sendDocument", "sendMessage", "setMessageReaction", "setMyCommands"}
	if got := slices.Sorted(maps.Keys(called)); !slices.Equal(got, want) {
		t.Errorf("checked %v, want %v", got, want)
	}
	for _, wrong := range []map[string]string{
		{"chat_id": "1"},
		{"chat_id": "1", "text": "a", "txet": "a"},
		{"chat_id": "1", "text": "a", "entities": `[{"type":"code","offset":"0","length":1}]`},
	} {
		if s.checkCall(emulator.Call{Method: "sendMessage", Params: wrong}) == nil {
			t.Errorf("the check passes %v", wrong)
		}
	}
}
