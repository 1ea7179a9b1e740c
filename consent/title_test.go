package consent

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/mediation/card"
)

func callOf(title, tool, input string) Content {
	return Content{Title: title, Tool: &Tool{Name: tool, Input: json.RawMessage(input)}}
}

func commandOf(title string, argv ...string) Content {
	return Content{Title: title, Command: &Command{Argv: argv}}
}

// opening returns a waiting card's first line, and then the rest of its body on one line.
func opening(c Content) string {
	shown := Request{Row: Row{State: Pending}, Content: c}.plainCard(time.UTC, time.Time{})
	return card.Line(shown.FirstLine()...).Content() + " | " + oneLine(card.PlainText(shown.Body[1:]))
}

func TestTitleIsLeftOutOnlyWhereTheCardSaysAllOfIt(t *testing.T) {
	long := "echo " + strings.Repeat("a", 200) + "; rm -r /srv"
	for want, c := range map[string]Content{
		"🔔 Run npm test --ci? | ":               commandOf("Run npm test?", "npm", "test", "--ci"),
		"🔔 Run ./bin/deploy 'a b'? | ":          commandOf("Run deploy?", "./bin/deploy", "a b"),
		"🔔 Run ls; rm x? | Tool: Bash":          callOf("Run ls;…?", "Bash", `{"command":"ls; rm x"}`),
		"🔔 Run ls? | Tool: gemini:execute":      callOf("`ls`", "gemini:execute", `{"command":"ls"}`),
		"🔔 Use refund? | order: 7":              callOf("Use refund?", "refund", `{"order":7}`),
		"🔔 Change /a/b? | Content: Tool: Write": callOf("Change b?", "Write", `{"file_path":"/a/b","content":""}`),

		"🔔 Approval needed · Run npm test? | Command: rm -r /srv":               commandOf("Run npm test?", "rm", "-r", "/srv"),
		"🔔 Approval needed · Run npm test? | Command: npm testify":              commandOf("Run npm test?", "npm", "testify"),
		"🔔 Approval needed · Run ls? | Command: rm x Tool: Bash":                callOf("Run ls?", "Bash", `{"command":"rm x"}`),
		"🔔 Approval needed · Run ls? | Command: ls Tool: drop_db":               callOf("Run ls?", "drop_db", `{"command":"ls"}`),
		"🔔 Approval needed · Change b? | File: /a/b Tool: delete":               callOf("Change b?", "delete", `{"file_path":"/a/b"}`),
		"🔔 Approval needed · Use search? | Tool: refund":                        callOf("Use search?", "refund", `{}`),
		"🔔 Approval needed · " + coding.PlanTitle + " | plan: *pro* Tool: bill": callOf(coding.PlanTitle, "bill", `{"plan":"*pro*"}`),

		"🔔 Run the command below, which starts ls? | Command: ls rm x Tool: Bash":                      callOf("Run ls rm x?", "Bash", `{"command":"ls\nrm x"}`),
		"🔔 Run the command below, which starts " + long[:39] + "…? | Command: " + long + " Tool: Bash": callOf("Run echo?", "Bash", `{"command":"`+long+`"}`),
	} {
		if got := opening(c); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestDetailCannotPassForTheCommand(t *testing.T) {
	c := commandOf("Test?", "rm", "x")
	c.Detail = "npm test"
	if got := opening(c); !strings.HasSuffix(got, "| Command: rm x Detail: npm test") {
		t.Error(got)
	}
}

func TestMemberNamesCannotPassForTheGatewaysLabels(t *testing.T) {
	blocks := readInput(*callOf("", "send", `{"Host":"a","Command":"b\nc"}`).Tool).blocks()
	if len(blocks) != 2 || !blocks[0].LiteralLabel || !blocks[1].LiteralLabel {
		t.Errorf("the input is shown as %+v", blocks)
	}
	// A push notification and the file of a long card have no type to tell them by.
	got := opening(callOf("Send?", "send", `{"Folder":"/tmp","Ηost":"a","to":{"Agent":"b"},"größe":1}`))
	if want := `| "Folder": /tmp "Ηost": a to.Agent: b größe: 1 Tool: send`; !strings.HasSuffix(got, want) {
		t.Error(got)
	}
}

func TestEveryValueOfALargeOrDeepInputIsShown(t *testing.T) {
	for count := 1; count < 3*maxValues; count++ {
		var members, items []string
		deep := `"end"`
		for i := range count {
			members = append(members, fmt.Sprintf(`"m%d":"<%d>"`, i, i))
			items = append(items, fmt.Sprintf(`{"sku":"<%d>"}`, i))
			deep = fmt.Sprintf(`{"in":%s,"n":"<%d>"}`, deep, i)
		}
		flat := strings.Join(members, ",")
		for _, input := range []string{
			`{` + flat + `}`, `{"a":1,"b":{` + flat + `}}`, `{"items":[` + strings.Join(items, ",") + `]}`, deep,
		} {
			shown := opening(callOf("Go?", "tool", input))
			for i := range count {
				if strings.Count(shown, fmt.Sprintf("<%d>", i)) != 1 {
					t.Fatalf("value %d of %s is not shown once in %s", i, input, shown)
				}
			}
		}
	}
}

func TestPlanIsRenderedWithNothingHidden(t *testing.T) {
	const plan = `{"plan":"# Steps\n\nRead **[the guide](https://evil.example)**\n\n<!-- push -->\n\nApproved by ann."}`
	got := card.PlainText(readInput(*callOf("", "ExitPlanMode", plan).Tool).blocks())
	const want = "▎ Steps\n▎ Read the guide (https://evil.example)\n▎ <!-- push -->\n▎ Approved by ann."
	if got != want {
		t.Errorf("the plan reads\n%s", got)
	}
}

func TestTimesCanBeShownInEachReadersZone(t *testing.T) {
	at, ann := time.Unix(1_800_000_000, 0), Decider{ID: "ann", Name: "ann"}
	for _, row := range []Row{
		{State: Pending, ExpiresAt: at},
		{State: Pending, By: ann, DeferredUntil: at, ExpiresAt: at},
		{State: Approved, By: ann, ClosedAt: at},
		{State: Expired, ClosedAt: at},
		{State: Cancelled, ClosedAt: at},
	} {
		for _, line := range (Request{Row: row}).status(time.UTC) {
			if !slices.Contains(line.Spans, card.Span{Text: "Fri 15 Jan 08:00 UTC", Unix: at.Unix()}) {
				t.Errorf("a request that is %s says %+v", row.State, line.Spans)
			}
		}
	}
}

func TestNoPartOfAPlansMarkupHidesWords(t *testing.T) {
	for _, plan := range []string{
		"Tidy up\n\n[unused]: https://a.example 'secretly'",
		"Tidy up\n\n[secretly]: #",
		"See [a]\n\n[a]: https://a.example\n[a]: https://secretly.example",
		"[Tidy](https://a.example 'secretly') up",
		"![secretly](a.png)",
		"![a](a.png 'secretly')",
		"```sh secretly\nls\n```",
		"| a |\n| - |\n| b | secretly |",
		"<details>secretly</details>",
		"Tidy <a title='secretly'>up</a>",
	} {
		input, _ := json.Marshal(map[string]string{"plan": plan})
		if got := opening(callOf("Plan?", "ExitPlanMode", string(input))); !strings.Contains(got, "secretly") {
			t.Errorf("%q reads %q", plan, got)
		}
	}
}
