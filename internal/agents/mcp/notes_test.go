package mcp

import (
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
)

func TestDecisionComesWithTheNotesAndRepliesBeforeIt(t *testing.T) {
	r := newRig(t).serve(brief)
	id := r.want("pending", "request_approval", `{"title": "Deploy?"}`).ID
	must(r.person.Send(t.Context(), r.Get(id).TaskID, client.NewMessage{Text: "Use staging"}, ""))(t)
	r.decide(id, client.Deny)
	got := r.want("denied", "wait", byID(id))
	if len(got.Messages) != 1 || !strings.HasSuffix(got.Messages[0], "Use staging") || got.Next != declinedWithWords {
		t.Errorf("the model heard %+v", got)
	}

	id = r.want("pending", "request_approval", `{"title": "Tag?"}`).ID
	r.Note(r.Owner, id, "Sign it")
	r.decide(id, client.Approve)
	got = r.want("approved", "wait", byID(id))
	if got.Reason != "Sign it" || len(got.Notes)+len(got.Messages) > 0 || !strings.Contains(got.Next, "wrote") {
		t.Errorf("the model heard %+v", got)
	}
}
