package mediation

import (
	"strings"
	"testing"

	"golang.org/x/text/width"

	"github.com/gateway/gateway/internal/directory"
)

func TestPairingForgivesTheKeyboard(t *testing.T) {
	for _, write := range []func(code string) string{
		func(code string) string { return width.Widen.String("pair " + code + ".") },
		func(code string) string { return "\u200fPair:\u00a0\u200e" + strings.ToLower(code) + "\u200b" },
		func(code string) string { return "pair “" + code[:5] + "–" + code[5:] + "”." },
		func(code string) string { return "pair " + code[:5] + " " + code[5:] },
		func(code string) string { return "`pair " + code + "`" },
	} {
		inBubble(t, func(_ *testing.T, r *rig) {
			r.wantAnswer(r.say(Message{Origin: dm("cy"), Text: write(r.code("default", "Cy", directory.Owner))}), "", false)
			r.wantSaid("cy", "Paired as Cy")
		})
	}
}

func TestCommandsForgiveTheKeyboardAndKeepTheirArgument(t *testing.T) {
	p := &platform{hub: &Hub{}}
	for want, texts := range map[string][]string{
		"help:":          {"/Help", "！ｈｅｌｐ", "／help。", "!help.", "! Help", "\u200f/help\u200f", "/he\u200blp!"},
		"invite:O’Neil.": {"!Invite\u00a0O’Neil.", "/invite\u3000\u200eO’Neil. "},
		"":               {"help", "/help/me", "! help me", "!", "!!help", "`/help`", "/help?x=1", "\u200b"},
	} {
		for _, text := range texts {
			var got string
			if c, argument := p.parseCommand(Message{Text: text}); c != nil {
				got = c.Name + ":" + argument
			}
			if got != want {
				t.Errorf("%+q reads as %q, want %q", text, got, want)
			}
		}
	}
}

func TestARoomsNameForgivesTheKeyboard(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.say(Message{Origin: Origin{User: "ada", Chat: "team"}, Text: "!bind Ｗeb–２."})
		r.wantSaid("team", "now the room web-2.")
	})
}
