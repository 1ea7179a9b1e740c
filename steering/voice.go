package steering

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
)

const (
	// listenTimeout is how long a voice note may hold back the messages after it.
	listenTimeout = time.Minute
	// maxHeard is as much of a transcript as a receipt shows.
	maxHeard = 1000
)

// Transcript is what was heard in a voice note or, without Text, why nothing was.
type Transcript struct {
	Text  string `json:"text,omitempty"`
	Cause string `json:"cause,omitempty"`
}

// listen turns a voice note into text. It makes one attempt, since the agent gets the recording anyway.
func (s *Service) listen(ctx context.Context, name string, audio []byte) Transcript {
	if s.opts.Transcribe == nil {
		return Transcript{Cause: "no speech model is set"}
	}
	ctx, cancel := context.WithTimeout(ctx, listenTimeout)
	defer cancel()
	text, err := s.opts.Transcribe(ctx, name, audio)
	text = strings.TrimSpace(text)
	switch {
	case err != nil:
		s.opts.Logger.Warn("cannot transcribe a voice note", "error", err)
		return Transcript{Cause: err.Error()}
	case text == "":
		return Transcript{Cause: "no words were heard"}
	case utf8.RuneCountInString(text) > maxText:
		return Transcript{Cause: "its text is too long"}
	}
	return Transcript{Text: text}
}

func (t Transcript) words() card.Block {
	if t.Text == "" {
		return card.Sentence("⚠️ Your voice note goes as a recording only: " + t.Cause + ".")
	}
	oneLine := strings.Join(strings.Fields(mask.Text(t.Text)), " ")
	return card.Line(card.Words("🎤 Heard: "), card.Literal(card.Brief(oneLine, maxHeard)))
}
