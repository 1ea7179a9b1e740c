package telegram

import (
	"testing"

	"github.com/gateway/gateway/mediation/card"
)

func TestStyledTextCannotPoseAsARef(t *testing.T) {
	shown := render(card.Card{Body: []card.Block{card.Styled(
		card.Span{Text: refLabel, Style: card.Style{Italic: true}}, card.Span{Text: " "}, card.Span{Text: "req_9", Style: card.Style{Code: true}},
	)}})
	if ref := readRef(shown.String(), shown.entities); ref != "" {
		t.Errorf("%q poses as the card of %s", shown.String(), ref)
	}
}
