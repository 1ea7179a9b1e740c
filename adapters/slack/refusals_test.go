package slack

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

func TestEveryDocumentedErrorIsClassedOnce(t *testing.T) {
	t.Parallel()
	rows := map[string]int{}
	for _, r := range refusals {
		for code := range strings.FieldsSeq(r.codes) {
			rows[code]++
		}
	}
	for method := range strings.FieldsSeq(`common-errors auth.test apps.connections.open chat.postMessage chat.update
		chat.postEphemeral conversations.open conversations.history conversations.replies
		files.getUploadURLExternal files.completeUploadExternal views.open`) {
		documented := readSpec(t, method).Errors
		if len(documented) == 0 {
			t.Errorf("%s lists no errors", method)
		}
		for code := range documented {
			if rows[code] != 1 {
				t.Errorf("%s of %s is in %d rows", code, method, rows[code])
			}
		}
	}
}

func classOf(err error) mediation.Class {
	if failed, ok := errors.AsType[*mediation.SendError](err); ok {
		return failed.Class
	}
	return -1
}

func TestRefusedFileOrReactionStopsNoChat(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"ok":false,"error":%q}`, path.Base(path.Dir(r.URL.Path)))
	}))
	defer server.Close()
	const retry, rejected, unreachable = mediation.Retry, mediation.Rejected, mediation.Unreachable
	for code, want := range map[string][]mediation.Class{ // of a card, a file and a reaction
		"file_uploads_except_images_disabled":      {rejected, rejected, rejected},
		"restricted_action_non_threadable_channel": {rejected, rejected, rejected},
		"restricted_action_not_invented_yet":       {unreachable, rejected, rejected},
		"no_permission":                            {unreachable, rejected, rejected},
		"unknown_method":                           {retry, rejected, rejected},
		"missing_scope":                            {retry, retry, rejected},
		"not_in_channel":                           {unreachable, unreachable, unreachable},
	} {
		b, to := newBot(t, madeUpConfig(server.URL+"/"+code)), mediation.Destination{Chat: "C1"}
		_, err := b.Send(t.Context(), to, question())
		got := []mediation.Class{
			classOf(err), classOf(b.SendFile(t.Context(), to, mediation.File{Name: "a", Data: []byte("a")})),
			classOf(b.React(t.Context(), "C1", "1.0", mediation.MarkRead)),
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gave %v, want %v", code, got, want)
		}
	}
}

func TestReactionIsTheBotsOnlyOne(t *testing.T) {
	r := newRig(t)
	sent := r.Say(r.ann, r.ann.DM, "go on")
	for _, mark := range []mediation.Mark{mediation.MarkQueued, mediation.MarkRead, mediation.MarkRead, mediation.MarkQueued, mediation.NoMark} {
		err := r.bot.React(t.Context(), r.ann.DM.Chat, sent.ID, mark)
		if got := strings.Join(r.Reactions(sent), " "); err != nil || got != reactions[mark] {
			t.Errorf("mark %d left %q, %v", mark, got, err)
		}
	}
}

func TestAppFromTheOldManifestWorksWithoutReactions(t *testing.T) {
	r := newRig(t)
	r.Grant(allScopesBut(reactionScope)...)
	r.run()
	err := r.bot.React(t.Context(), r.ann.DM.Chat, r.Say(r.ann, r.ann.DM, "first").ID, mediation.MarkQueued)
	if classOf(err) != mediation.Rejected || !strings.Contains(err.Error(), reactionScope) {
		t.Errorf("a reaction gave %#v", err)
	}
	r.Say(r.ann, r.ann.DM, "second")
	if h := r.in.untilText(t, "second"); len(h.deaf) > 0 {
		t.Errorf("it stopped listening: %q", h.deaf)
	}
}

func TestCommandKnowsThatTheBotIsNotInvitedYet(t *testing.T) {
	r := newRig(t)
	r.Grant(allScopesBut(reactionScope)...)
	channels := []string{r.NewGroup("ops"), r.NewPrivateChannel()}
	r.run()
	for i, chat := range channels {
		invite := r.Forbid(chat, emulator.MayPost)
		r.Command(r.ann, emulator.Place{Chat: chat}, "bind "+chat)
		m := r.in.untilText(t, "/bind "+chat).messages[i]
		if got := m.Lacks(t.Context()); len(got) != 1 || !strings.Contains(got[0], "/invite @gateway") {
			t.Errorf("before the invitation it lacks %q", got)
		}
		invite()
		r.in.until(t, "the access", func(h heard) bool { return len(h.changes) > i && h.changes[i] == "access: " })
		if got := m.Lacks(t.Context()); got != nil {
			t.Errorf("after it, %q", got)
		}
	}
}
