package adaptertest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// posted returns the messages that an update brings, of which the last shows the text end.
func (p person) posted(task client.Task, text, end string) []emulator.Message {
	p.r.t.Helper()
	news := p.news(p.at.Chat)
	p.r.update(task, client.NewUpdate{Text: text + "\n\n" + end})
	p.sees(end)
	return news()
}

func joined(parts []emulator.Message) string {
	var all strings.Builder
	for _, m := range parts {
		all.WriteString(m.Text + "\n")
	}
	return all.String()
}

func markdownArrivesWithoutItsMarkup(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	task := owner.startTask("Release")
	text := joined(owner.posted(task, "# Result\n\nAll **green**, *at last*: run `a<b && c`.\n\n- first\n- second\n\n> quoted\n\n"+
		"```go\nif a < b && *p {\n    return\n}\n```\n\n| Test | Time |\n| --- | --- |\n| login | 3 s |\n\nSee [the log](https://example.com/log).", "The end"))
	r.wantText(text, "Release", "Result", "All green, at last: run a<b && c.", "first", "second", "quoted",
		"if a < b && *p {\n    return\n}", "login", "3 s", "the log", "https://example.com/log")
	for _, markup := range []string{"# Result", "**", "```", "](", "&lt;", "&amp;"} {
		if strings.Contains(text, markup) {
			t.Errorf("%q is left in:\n%s", markup, text)
		}
	}
	owner.card(task.ID, "Result")
}

func markdownPingsNobody(t *testing.T, s Setup) {
	_, owner := startPaired(t, s)
	task := owner.startTask("Release")
	for name, text := range nasty {
		owner.posted(task, fmt.Sprintf("%[1]s\n\n**%[1]s**\n\n> %[1]s\n\n````\n%[1]s\n````", text), "End of "+name)
	}
	for _, m := range owner.messages() {
		if len(m.Live.Mentions)+len(m.Live.Commands)+len(m.Live.Previews) > 0 {
			t.Errorf("%+v came to life in:\n%s", m.Live, m.Text)
		}
	}
}

func longUpdateArrivesWholeAndEachPartSteers(t *testing.T, s Setup) {
	r, owner := startPaired(t, s.withoutReactions())
	task, other := owner.startTask("Release"), owner.startTask("Backup")
	var prose, code []string
	for i := range 150 {
		prose = append(prose, fmt.Sprintf("Step %03d took 𝕏 < 3 & went well, as far as anyone can tell.", i))
		code = append(code, fmt.Sprintf("assert(step[%03d] < limit && *done) // checked once more", i))
	}
	parts := owner.posted(task, "Report\n\n"+strings.Join(prose, "\n\n")+"\n\n```\n"+strings.Join(code, "\n")+"\n```", "The end")
	if len(parts) < 2 || slices.ContainsFunc(parts, func(m emulator.Message) bool { return m.File != nil }) {
		t.Fatalf("the update came in %d parts, or with a file", len(parts))
	}
	text := joined(parts)
	rest := text
	for _, line := range slices.Concat(prose, code) {
		var found bool
		if _, rest, found = strings.Cut(rest, line); !found || strings.Count(text, line) != 1 {
			t.Fatalf("%q is cut, repeated or out of order", line)
		}
	}
	owner.reply(parts[0], "To the first")
	owner.reply(parts[len(parts)-1], "To the last")
	r.wantMail(task, "To the first", "To the last")
	r.wantMail(other)
	if now, _ := r.chat.Message(parts[0].Chat, parts[0].ID); now.Text != parts[0].Text {
		t.Errorf("the first part became:\n%s", now.Text)
	}
}
