package discord

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

var photo = emulator.File{Name: "cat.jpg", Data: []byte("\xff\xd8 the whole picture")}

// upload returns the message as the Receiver heard it.
func (r *rig) upload(at emulator.Place, replyTo *emulator.Message, caption string, files ...emulator.File) mediation.Message {
	r.t.Helper()
	return r.heardAs(r.dc.Upload(r.ann, at, replyTo, caption, files...)[0])
}

func (r *rig) heardAs(e emulator.Event) mediation.Message {
	r.t.Helper()
	is := func(m mediation.Message) bool { return strings.HasSuffix(m.ID, e.ID) }
	h := r.until("the files", func(h heard) bool { return slices.ContainsFunc(h.messages, is) })
	return h.messages[slices.IndexFunc(h.messages, is)]
}

func TestFilesLiveAndFromHistoryCanBeFetchedAfterTheirURLsExpire(t *testing.T) {
	r := newRig(t)
	sent := []emulator.File{photo, {Name: "../a b.txt", Data: []byte("notes")}}
	missed := r.dc.Upload(r.ann, r.ann.DM, nil, "", sent...)[0]
	r.in.cursors = []mediation.Cursor{{Chat: r.ann.DM.Chat}}
	stop := r.listen()
	_, m := r.send(r.dc.NewThread(r.dc.NewGroup("Team")), sample("req_1"))
	heard := []mediation.Message{r.heardAs(missed), r.upload(m.Place, &m, "", sent...)}
	stop()

	r.dc.Age(72 * time.Hour)
	other, err := New(Config{Token: r.dc.Token(), APIURL: r.dc.URL(), Logger: slog.New(slog.DiscardHandler)})
	r.check(err)
	for _, got := range heard {
		if len(got.Files) != len(sent) {
			t.Fatalf("heard %+v", got)
		}
		for i, f := range got.Files {
			data, err := other.Fetch(t.Context(), f.Ref, f.Size)
			if err != nil || !bytes.Equal(data, sent[i].Data) || f.Name != sent[i].Name || strings.Trim(f.Ref, "0123456789/") != "" {
				t.Errorf("%+v was fetched as %q, %v", f, data, err)
			}
		}
	}
	if slices.ContainsFunc(r.dc.Calls(), func(c emulator.Call) bool { return c.Params["Authorization"] != "" }) {
		t.Error("the content network was given the token")
	}
}

func TestFailedFetchSaysWhyWithoutTheSignature(t *testing.T) {
	r := newRig(t)
	stop := r.listen()
	m := r.upload(r.ann.DM, nil, "", photo)
	ref := m.Files[0].Ref
	stop()
	fails := func(ref string, limit int64, class mediation.Class, after time.Duration, want string) {
		t.Helper()
		_, err := r.bot.Fetch(t.Context(), ref, limit)
		wantFailure(t, err, class, after)
		if log := r.in.heard.log; !strings.Contains(err.Error(), want) || strings.Contains(err.Error()+log, "hm=") {
			t.Errorf("got %q, want %q; the log has %s", err, want, log)
		}
	}
	fails(ref, 5, mediation.Rejected, 0, "the limit of 5 bytes")
	fails(ref+"0", 100, mediation.Rejected, 0, "no longer on Discord")
	fails("../../users", 100, mediation.Rejected, 0, "no longer on Discord")
	for _, op := range []emulator.Op{emulator.OpOther, emulator.OpDownload} {
		r.dc.Inject(emulator.Fault{Op: op, Kind: emulator.RateLimit, Chat: m.Chat, After: 2 * time.Second, Times: 1})
		fails(ref, 100, mediation.Retry, 2*time.Second, "busy")
	}
	r.dc.Inject(emulator.Fault{Op: emulator.OpDownload, Kind: emulator.LoseReply})
	fails(ref, 100, mediation.Retry, 0, "no answer from Discord")
	r.dc.Delete(emulator.Message{Place: r.ann.DM, ID: m.ID})
	fails(ref, 100, mediation.Rejected, 0, "no longer on Discord")
}
