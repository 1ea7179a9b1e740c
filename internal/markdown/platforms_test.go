package markdown

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gateway/gateway/adapters/discord"
	"github.com/gateway/gateway/adapters/slack"
	"github.com/gateway/gateway/adapters/telegram"
	"github.com/gateway/gateway/internal/testkit/emulator"
	dcemu "github.com/gateway/gateway/internal/testkit/emulator/discord"
	slackemu "github.com/gateway/gateway/internal/testkit/emulator/slack"
	tgemu "github.com/gateway/gateway/internal/testkit/emulator/telegram"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

const reply = "# Report for @everyone\n\nAll **twelve *slow* tests** pass, e.g. ~~two~~ `go test`. Send /stop or ask <@U012AB3CD>, <!channel>, @**some**_user.\n\n" +
	"1. See [the docs](https://example.com/a_b) and example.org\n   - [x] mail ann@example.com, call +1 555 555 0100 #now :smile:\n\n" +
	"> <b>raw</b> ||spoiler|| \u202e 😀 漢字\n\n| file | lines |\n|-|-:|\n| main.go | 7 |\n\n````sh\necho ``` @here\n````\n\n"

func onEachPlatform(t *testing.T, test func(*testing.T, emulator.Platform, mediation.Adapter)) {
	for name, connect := range map[string]func(*testing.T) (emulator.Platform, mediation.Adapter, error){
		"telegram": func(t *testing.T) (emulator.Platform, mediation.Adapter, error) {
			s := tgemu.New(t)
			bot, err := telegram.New(telegram.Config{Token: s.Token(), APIURL: s.URL()})
			return s, bot, err
		},
		"slack": func(t *testing.T) (emulator.Platform, mediation.Adapter, error) {
			s := slackemu.New(t)
			bot, err := slack.New(slack.Config{BotToken: s.Token(), AppToken: s.AppToken(), APIURL: s.URL()})
			return s, bot, err
		},
		"discord": func(t *testing.T) (emulator.Platform, mediation.Adapter, error) {
			s := dcemu.New(t)
			bot, err := discord.New(discord.Config{Token: s.Token(), APIURL: s.URL()})
			return s, bot, err
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chat, bot, err := connect(t)
			if err != nil {
				t.Fatal(err)
			}
			test(t, chat, bot)
		})
	}
}

// wantDelivered sends a text, and checks that people see every character of its blocks and no other.
func wantDelivered(t *testing.T, chat emulator.Platform, bot mediation.Adapter, source string) []emulator.Message {
	t.Helper()
	to, blocks := mediation.Destination{Chat: chat.NewGroup("ops")}, Blocks(source)
	for _, part := range card.Split(card.Card{Body: blocks}, bot.Fits) {
		if _, err := bot.Send(t.Context(), to, part); err != nil || !bot.Fits(part) {
			t.Fatalf("%+v was not accepted: %v", part, err)
		}
	}
	var shown strings.Builder
	messages := chat.Messages(to.Chat)
	for _, m := range messages {
		if !m.Live.None() {
			t.Fatalf("%+v came to life in %q", m.Live, m.Text)
		}
		shown.WriteString(m.Text)
	}
	dense := func(s string) string { return strings.Join(strings.Fields(s), "") }
	if got, want := dense(shown.String()), dense(card.PlainText(blocks)); got != want {
		t.Fatalf("%.1000q\nshows as %.1000q\n    want %.1000q", source, got, want)
	}
	return messages
}

func TestALongReplyArrivesWholeAndInert(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, chat emulator.Platform, bot mediation.Adapter) {
		long := strings.Repeat(reply, 30) + strings.Repeat("and/or", 1000) + "\n\n" + strings.Repeat("@ann_b **b** ", 400) +
			"\n\n```\n" + strings.Repeat("/stop @here https://example.com 😀\n", 200)
		messages := wantDelivered(t, chat, bot, long)
		if len(messages) < 8 || len(messages) > 40 || !strings.Contains(messages[0].Text, "@everyone\n\nAll twelve slow tests pass") {
			t.Errorf("%d messages, of which the first is:\n%s", len(messages), messages[0].Text)
		}
	})
}

func TestAnyMarkupArrivesWholeAndInert(t *testing.T) {
	onEachPlatform(t, func(t *testing.T, chat emulator.Platform, bot mediation.Adapter) {
		random := rand.New(rand.NewPCG(3, 4))
		for range 500 {
			wantDelivered(t, chat, bot, jumble(random, 1+random.IntN(50))+"z")
		}
	})
}

func TestStylesArriveInEachPlatformsOwnForm(t *testing.T) {
	want := map[string][]string{
		"telegram": {`{"type":"bold","offset":6,"length":1}`, `{"type":"italic","offset":8,"length":1}`, `{"type":"strikethrough","offset":10,"length":1}`, `{"type":"code","offset":12,"length":4}`},
		"slack":    {`"Plain "}`, `"b","style":{"bold":true}`, `"i","style":{"italic":true}`, `"s","style":{"strike":true}`, `"@ann","style":{"code":true}`},
		"discord":  {"Plain **b** *i* ~~s~~ `@ann`."},
	}
	onEachPlatform(t, func(t *testing.T, chat emulator.Platform, bot mediation.Adapter) {
		wantDelivered(t, chat, bot, "Plain __b__ _i_ ~s~ @ann.")
		calls := chat.Calls()
		params := calls[len(calls)-1].Params
		sent := params["entities"] + params["blocks"] + params["content"]
		for _, piece := range want[bot.Platform().Name] {
			if !strings.Contains(sent, piece) {
				t.Errorf("%s is not in %s", piece, sent)
			}
		}
	})
}

func BenchmarkPathologicalText(b *testing.B) {
	for name, source := range pathological() {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				card.Split(card.Card{Body: Blocks(source)}, new(discord.Bot).Fits)
			}
		})
	}
}
