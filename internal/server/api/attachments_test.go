package api_test

import (
	"bytes"
	"strconv"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/apitest"
)

func TestAttachmentIsKeptWholeForItsAudienceOnly(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	data := []byte("\x00\xff binary")
	file := apitest.Must(g.Agent.Upload(ctx, "../../plan\u202e.txt", data))(t)
	if again := apitest.Must(g.Agent.Upload(ctx, "plan.txt", data))(t); file.Name != "plan.txt" || file.Size != int64(len(data)) || again != file {
		t.Errorf("got %+v and %+v", file, again)
	}
	owner, other := g.As(g.Owner), g.NewAgent(g.Owner, "other")
	apitest.Refused(owner.Download(ctx, file.ID))(t, 404, "not_found")
	ask := client.NewRequest{Title: "Apply?", Attachments: []string{file.ID}}
	apitest.Refused(other.Create(ctx, ask, ""))(t, 422, "invalid_params")

	r := g.Ask(ask)
	if got := apitest.Must(owner.Download(ctx, file.ID))(t); !bytes.Equal(got, data) || r.Attachments[0] != file {
		t.Errorf("got %q in %+v", got, r.Attachments)
	}
	apitest.Refused(other.Download(ctx, file.ID))(t, 404, "not_found")
	apitest.Refused(g.As(g.Person("default", "member")).Download(ctx, file.ID))(t, 404, "not_found")

	ask.Attachments = []string{apitest.Must(g.Agent.Upload(ctx, "plan.txt", nil))(t).ID}
	if g.Ask(ask).Digest == r.Digest {
		t.Error("other bytes gave the same digest")
	}
}

func TestUploadsAreLimitedAndUnusedOnesDropped(t *testing.T) {
	g, ctx := apitest.Start(t), t.Context()
	used := apitest.Must(g.Agent.Upload(ctx, "big", make([]byte, 20<<20)))(t)
	g.Ask(client.NewRequest{Title: "Apply?", Attachments: []string{used.ID}})
	var unused client.Attachment
	for i := range 100 {
		unused = apitest.Must(g.Agent.Upload(ctx, strconv.Itoa(i), nil))(t)
	}
	apitest.Refused(g.Agent.Upload(ctx, "one more", nil))(t, 429, "limit_exceeded")
	g.Advance(25 * time.Hour)
	apitest.Must(g.Agent.Upload(ctx, "one more", nil))(t)
	apitest.Refused(g.Agent.Download(ctx, unused.ID))(t, 404, "not_found")
	if n := len(apitest.Must(g.Agent.Download(ctx, used.ID))(t)); n != 20<<20 {
		t.Errorf("the attached file has %d bytes", n)
	}
}
