package slack

import (
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

func TestOnlyTheChosenCommandIsActedOn(t *testing.T) {
	r := newRig(t)
	r.bot = newBot(t, Config{BotToken: r.Token(), AppToken: r.AppToken(), APIURL: r.URL(), Command: "/Ops-Gate"})
	r.bot.timing.ack = time.Minute
	r.run()
	if got := emulator.WaitToast(t, r, r.Command(r.ann, r.ann.DM, "pair 123")).Text; !strings.Contains(got, "command is /ops-gate") {
		t.Errorf("another name was answered %q", got)
	}
	r.NameCommand("/ops-gate")
	r.Command(r.ann, r.ann.DM, "tasks")
	if h := r.in.untilText(t, "/tasks"); len(h.messages) != 1 {
		t.Errorf("heard %q", h.texts())
	}
}

func TestGuideHasTheChosenCommand(t *testing.T) {
	t.Parallel()
	text, err := Driver().GuideFor(func(key string) string { return map[string]string{"command": "ops"}[key] })
	if err != nil || !strings.Contains(text, "- command: /ops\n") || strings.Contains(text, "/gateway") {
		t.Errorf("%v:\n%s", err, text)
	}
	for _, name := range []string{"/", "two words", "a\n  b: c", "é", strings.Repeat("a", 32)} {
		_, guideErr := Driver().GuideFor(func(string) string { return name })
		if _, err := New(Config{Command: name}); err == nil || guideErr == nil || !strings.Contains(err.Error(), "SLACK_COMMAND") {
			t.Errorf("%q gave %v and %v", name, err, guideErr)
		}
	}
}
