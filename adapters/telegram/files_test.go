package telegram

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

var photo = emulator.File{Name: "cat.jpg", Data: []byte("\xff\xd8 the whole picture")}

func (r *rig) heardFiles() (files []mediation.IncomingFile) {
	taken, _, _ := r.in.snapshot()
	for _, h := range taken {
		files = append(files, h.message.Files...)
	}
	return files
}

func (r *rig) upload(f emulator.File) mediation.IncomingFile {
	r.t.Helper()
	h, _ := r.hear(func() emulator.Event { return r.tg.Upload(r.ann, r.ann.DM, nil, "", f)[0] })
	if len(h.message.Files) != 1 {
		r.t.Fatalf("%s arrived as %+v", f.Name, h.message)
	}
	return h.message.Files[0]
}

func TestFilesCanBeFetchedDaysLaterByAnotherProcess(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	for name, sent := range map[string]emulator.File{"photo-": photo, "../a b.txt": {Name: "../a b.txt", Data: []byte("notes")}} {
		f := r.upload(sent)
		if !strings.HasPrefix(f.Name, name) || f.Size != int64(len(sent.Data)) || strings.Contains(f.Ref, r.tg.Token()) {
			t.Errorf("%s arrived as %+v", sent.Name, f)
		}
		r.tg.Age(72 * time.Hour)
		if data, err := newBot(t, r.tg.Token(), r.tg.URL(), r.in).Fetch(t.Context(), f.Ref, f.Size); err != nil || !bytes.Equal(data, sent.Data) {
			t.Errorf("%s was fetched as %q, %v", sent.Name, data, err)
		}
	}
}

func TestEveryKindOfMediaIsOneNamedFile(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.run()
	for fields, name := range map[string]string{
		`"photo":[{"file_id":"x","width":9,"height":9},{"file_id":"small","width":2,"height":2}]`: "photo-7.jpg",
		`"voice":{"file_id":"x"}`:                                "voice-7.ogg",
		`"voice":{"file_id":"x","mime_type":"audio/mpeg"}`:       "voice-7.mp3",
		`"audio":{"file_id":"x","file_name":"song.flac"}`:        "song.flac",
		`"video":{"file_id":"x","mime_type":"video/quicktime"}`:  "video-7.mov",
		`"video_note":{"file_id":"x"}`:                           "video-7.mp4",
		`"animation":{"file_id":"x"},"document":{"file_id":"x"}`: "animation-7.mp4",
		`"document":{"file_id":"x"}`:                             "file-7",
		`"sticker":{"file_id":"x","is_video":true}`:              "sticker-7.webm",
	} {
		payload := fmt.Sprintf(`{"message_id":7,"date":1,"chat":{"id":5,"type":"private"},"from":{"id":5,"first_name":"P"},%s}`, fields)
		h, _ := r.hear(func() emulator.Event { return r.tg.Push("message", payload) })
		if !slices.Equal(h.message.Files, []mediation.IncomingFile{{Name: name, Ref: "x", Voice: strings.HasPrefix(name, "voice")}}) {
			t.Errorf("%s arrived as %+v", fields, h.message.Files)
		}
	}
}

func TestFailedFetchSaysWhyWithoutTheToken(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	stop := r.run()
	small, huge := r.upload(photo), r.upload(emulator.File{Name: "huge.bin", Data: make([]byte, 20<<20+1)})
	stop()
	fails := func(ref string, limit int64, class mediation.Class, want string) (after time.Duration) {
		t.Helper()
		_, err := r.bot.Fetch(t.Context(), ref, limit)
		failure := wantClass(t, err, class)
		if _, _, logs := r.in.snapshot(); !strings.Contains(err.Error(), want) || strings.Contains(err.Error()+logs, r.tg.Token()) {
			t.Errorf("got %q, want %q; the log has %s", err, want, logs)
		}
		return failure.After
	}
	fails(small.Ref, 5, mediation.Rejected, "the limit of 5 bytes")
	fails(huge.Ref, 30<<20, mediation.Rejected, "Telegram's limit of 20 MiB")
	fails("unknown", 100, mediation.Rejected, "no longer on Telegram")
	r.tg.Inject(emulator.Fault{Op: emulator.OpDownload, Kind: emulator.RateLimit, After: 3 * time.Second, Times: 1})
	if after := fails(small.Ref, 100, mediation.Retry, "busy"); after != 3*time.Second {
		t.Errorf("it asks for a pause of %v", after)
	}
	r.tg.Inject(emulator.Fault{Op: emulator.OpDownload, Kind: emulator.LoseReply})
	fails(small.Ref, 100, mediation.Retry, "no answer from Telegram")
	r.tg.RevokeToken()
	fails(small.Ref, 100, mediation.Retry, "refused the bot's token")
}
