package speech_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/gateway/gateway/steering/speech"
)

func TestRequestIsTheDocumentedForm(t *testing.T) {
	var got []string
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		file, header, err := r.FormFile("file")
		if err != nil {
			t.Error(err)
			return
		}
		audio, _ := io.ReadAll(file)
		got = []string{r.Method, r.URL.Path, r.Header.Get("Authorization"), r.FormValue("model"),
			r.FormValue("response_format"), header.Filename, string(audio)}
		_, _ = io.WriteString(w, `{"text": "hello", "usage": {"type": "duration", "seconds": 2}}`)
	}))
	defer model.Close()
	for name, sent := range map[string]string{"a.oga": "voice.ogg", "private name.M4A": "voice.m4a", "": "voice.ogg"} {
		text, err := speech.New(model.URL+"/v1/", "whisper-1", "key").Transcribe(t.Context(), name, []byte("sound"))
		want := "POST /v1/audio/transcriptions Bearer key whisper-1 json " + sent + " sound"
		if text != "hello" || err != nil || strings.Join(got, " ") != want {
			t.Errorf("%q: sent %q, and got %q, %v", name, got, text, err)
		}
	}
}

func TestFailuresAreNamedWithoutTheEndpointsWords(t *testing.T) {
	for want, answer := range map[string]func(http.ResponseWriter, context.CancelFunc){
		"answered with status 401": func(w http.ResponseWriter, _ context.CancelFunc) {
			http.Error(w, "wrong key: secret", http.StatusUnauthorized)
		},
		"did not answer with a transcript": func(w http.ResponseWriter, _ context.CancelFunc) {
			_, _ = io.WriteString(w, `{"error": "secret"}`)
		},
		"cannot be reached": func(http.ResponseWriter, context.CancelFunc) { panic(http.ErrAbortHandler) },
		"did not answer in time": func(_ http.ResponseWriter, giveUp context.CancelFunc) {
			giveUp()
			panic(http.ErrAbortHandler)
		},
	} {
		ctx, giveUp := context.WithCancel(t.Context())
		model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { answer(w, giveUp) }))
		_, err := speech.New(model.URL, "whisper-1", "").Transcribe(ctx, "voice.ogg", nil)
		if err == nil || err.Error() != "the speech model "+want {
			t.Errorf("got %v, want that it %s", err, want)
		}
		giveUp()
		model.Close()
	}
}
