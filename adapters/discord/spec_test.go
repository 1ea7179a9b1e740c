package discord

import (
	"bytes"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/need"
	"github.com/gateway/gateway/mediation"
)

// spec is Discord's OpenAPI file, whose schemas are JSON Schema.
type spec struct {
	t        *testing.T
	compiler *jsonschema.Compiler
	document any
}

func loadSpec(t *testing.T) spec {
	t.Helper()
	data, err := os.ReadFile(need.SharedFile(t, "specs/discord-openapi.json"))
	if err != nil {
		t.Fatal(err)
	}
	s := spec{t: t, compiler: jsonschema.NewCompiler()}
	if s.document, err = jsonschema.UnmarshalJSON(bytes.NewReader(data)); err == nil {
		err = s.compiler.AddResource("file:///discord.json", s.document)
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func (s spec) at(path ...string) any {
	node := s.document
	for _, name := range path {
		object, _ := node.(map[string]any)
		node = object[name]
	}
	return node
}

func (s spec) validate(body string, path ...string) error {
	s.t.Helper()
	pointer := []string{"file:///discord.json#"}
	for _, name := range path {
		pointer = append(pointer, url.PathEscape(strings.ReplaceAll(name, "/", "~1")))
	}
	schema, err := s.compiler.Compile(strings.Join(pointer, "/"))
	if err != nil {
		s.t.Fatal(err)
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(body))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

func (s spec) check(c emulator.Call) {
	s.t.Helper()
	verb, route, _ := strings.Cut(c.Method, " ")
	operation := []string{"paths", route, strings.ToLower(verb)}
	under := func(names ...string) []string { return slices.Concat(operation, names) }
	if body, sent := c.Params["payload_json"]; sent {
		if err := s.validate(body, under("requestBody", "content", "application/json", "schema")...); err != nil {
			s.t.Errorf("%s sent %s: %v", c.Method, body, err)
		}
	} else {
		declared, _ := s.at(under("parameters")...).([]any)
		for name := range c.Params {
			if !slices.ContainsFunc(declared, func(p any) bool { return p.(map[string]any)["name"] == name }) {
				s.t.Errorf("%s has no parameter %s", c.Method, name)
			}
		}
	}
	response := under("responses", strconv.Itoa(c.Status))
	if s.at(response...) == nil && c.Status/100 == 4 {
		response = under("responses", "4XX")
	}
	if ref, shared := s.at(append(response, "$ref")...).(string); shared {
		response = strings.Split(ref, "/")[1:]
	}
	if s.at(response...) == nil {
		s.t.Errorf("%s never answers %d", c.Method, c.Status)
	} else if len(c.Reply) > 0 || s.at(append(response, "content")...) != nil {
		if err := s.validate(string(c.Reply), append(response, "content", "application/json", "schema")...); err != nil {
			s.t.Errorf("%s answered %s: %v", c.Method, c.Reply, err)
		}
	}
}

func TestEveryKindOfCallAndReplyFollowsDiscordsSpec(t *testing.T) {
	r := newRig(t)
	s, ctx := loadSpec(t), t.Context()
	if s.validate(`{"components":[{"type":1,"components":[]}]}`, "components", "schemas", "MessageCreateRequest") == nil {
		t.Fatal("the validator accepts an empty row")
	}
	_, err := r.bot.Check(ctx)
	r.check(err)
	group := emulator.Place{Chat: r.dc.NewGroup("Team")}
	var m emulator.Message
	for _, at := range []emulator.Place{group, r.dc.NewThread(group.Chat), r.ann.DM} {
		var id string
		id, m = r.send(at, sample("req_1"))
		dest := mediation.Destination{Chat: at.Chat, Thread: at.Thread, ReplyTo: id, Key: "key" + m.ID, Silent: true}
		r.dc.Reply(r.ann, m, "why")
		r.check(r.bot.SendFile(ctx, dest, mediation.File{Name: "a.txt", Ref: "req_1", Data: []byte("a")}))
		closed := sample("req_1")
		closed.Buttons, closed.Links = nil, nil
		r.check(r.bot.Edit(ctx, at.Chat, id, closed))
		_, err = r.bot.Find(ctx, dest, "req_1", nil)
		r.check(err)
		_, err = r.bot.newListener(r.in).lookUp(ctx, destination(dest).channel())
		r.check(err)
	}
	r.dc.AllowThreads(group.Chat)
	root, _ := r.send(group, sample("task_1"))
	// The second try is as after a crash, and finds the first one's thread.
	for range 2 {
		if thread, err := r.bot.StartThread(ctx, group.Chat, root, strings.Repeat("𝕏", 200)); thread != root {
			t.Errorf("started the thread %q from %s: %v", thread, root, err)
		}
	}
	r.in.cursors = []mediation.Cursor{{Chat: r.ann.DM.Chat}}
	fields := &mediation.Form{Title: "Edit", About: "Scale?", Data: "d", Fields: []mediation.Field{
		{ID: "0", Label: "replicas", Hint: "A number", Value: "10"},
		{ID: "1", Label: "dry", Choices: []string{"true", "false"}},
		{ID: "2", Label: "zone", Choices: strings.Split("abcdefghijk", ""), Picked: -1},
	}}
	for _, r.in.answer = range []mediation.Answer{{}, {Toast: "Done"}, {Form: fields}, {Form: &mediation.Form{Title: "Note", Label: "Why", About: "Deploy?", Placeholder: "Say", Data: "d"}}} {
		stop := r.listen()
		emulator.WaitAcked(t, r.dc, r.dc.Command(r.ann, group, "help"))
		emulator.WaitAcked(t, r.dc, r.dc.Say(r.ann, r.ann.DM, "hello"))
		press := r.dc.Press(r.ann, m, "Approve")
		emulator.WaitAcked(t, r.dc, press)
		emulator.WaitAcked(t, r.dc, r.dc.Redeliver(press))
		stop()
	}
	r.listen()
	ref := r.upload(r.ann.DM, nil, "a photo", photo).Files[0].Ref
	r.check(r.bot.React(ctx, m.Chat, strings.Split(ref, "/")[1], mediation.MarkRead))
	r.heardAs(r.dc.Mention(r.ann, group, "bind ops")).Lacks(ctx)
	r.dc.Archive(emulator.Place{Chat: group.Chat, Thread: root}, false)
	r.check(r.bot.unarchive(ctx, root))
	r.dc.Speak(r.ann, r.ann.DM, []byte("OggS"))
	r.dc.EditText(r.ann, r.dc.SendOther(r.ann, r.ann.DM), "a sticker")
	_, err = r.bot.history(ctx, place{chat: m.Chat}, "")
	r.check(err)
	_, err = r.bot.Fetch(ctx, ref, 100)
	r.check(err)
	_, err = r.bot.Fetch(ctx, m.Chat+"/1/1", 100)
	wantFailure(t, err, mediation.Rejected, 0)
	r.dc.Inject(emulator.Fault{Op: emulator.OpEdit, Kind: emulator.RateLimit, Times: 1, After: time.Second})
	wantFailure(t, r.bot.Edit(ctx, m.Chat, "1", sample("req_1")), mediation.Retry, time.Second)
	wantFailure(t, r.bot.Edit(ctx, m.Chat, "1", sample("req_1")), mediation.Gone, 0)
	_, err = r.bot.history(ctx, place{chat: m.Chat}, "&before=x")
	wantFailure(t, r.bot.sendError(err), mediation.Rejected, 0)

	methods := map[string]bool{}
	for _, c := range r.dc.Calls() {
		if c.Op != emulator.OpReceive && c.Op != emulator.OpDownload && c.Status != 0 {
			methods[c.Method] = true
			s.check(c)
		}
	}
	if len(methods) != 16 {
		t.Errorf("of the emulator's 16 routes, only these were checked: %q", slices.Sorted(maps.Keys(methods)))
	}
}
