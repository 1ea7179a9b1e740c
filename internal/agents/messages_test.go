package agents

import (
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
)

func TestPossibleRepeatIsMarkedAndRenewsNothing(t *testing.T) {
	for _, repeat := range []bool{false, true} {
		m := client.Message{Issuer: "owner", From: "owner", Text: "/new", PossiblyRead: repeat}
		words, err := Link{}.FormatMessage(t.Context(), m, "")
		if err != nil || strings.HasPrefix(words, RepeatWarning) != repeat || StartsConversation(m) == repeat {
			t.Errorf("%+v is put as %q, %v, and renews: %t", m, words, err, StartsConversation(m))
		}
	}
}
