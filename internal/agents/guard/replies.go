package guard

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
)

const callAgain = "Make the same call again, with the same arguments, to go on waiting. That will not run it twice."

// failure is a tool's result in the guard's own words. A model sees it, as it may not see an error of the protocol.
func failure(paragraphs ...string) reply {
	text := strings.TrimSpace(strings.Join(paragraphs, "\n\n"))
	return reply{result: object{"isError": encode(true), "content": encode([]*sdk.TextContent{{Text: text}})}}
}

func notRun(why string) reply { return failure("Not run: " + why + ".") }

func gatewayFailure(err error) verdict {
	if errors.Is(err, errAbandoned) { // only a caller that came just as the last one left hears this
		return verdict{reply: failure("Not run yet. " + callAgain)}
	}
	if client.RefusalCode(err) != "" {
		return verdict{reply: notRun("the consent gateway refused the request: " + err.Error())}
	}
	return verdict{reply: notRun("it needs consent, and the consent gateway cannot be reached: " + err.Error())}
}

func undecided() object {
	return failure("Not run yet: your user has been asked, and has not decided. " + callAgain).result
}

func runningElsewhere(r client.Request) object {
	const format = "This call was already sent (%s), by a guard that is still waiting for it or has died. %s"
	return failure(fmt.Sprintf(format, r.ID, callAgain)).result
}

func notApproved(r client.Request) reply {
	text := fmt.Sprintf("Not run: the request for your user's approval is %s.", r.State)
	switch {
	case r.State == client.Denied && r.Decision != nil:
		who := "your user " + r.Decision.By.Name
		if r.Decision.By.Type == "rule" {
			who = "your user's rule “" + r.Decision.By.Name + "”"
		}
		text = "Not run: " + who + " denied this call. Do not repeat it, or try it in another way."
		if r.Decision.Reason != "" {
			text += "\nThe reason: " + r.Decision.Reason
		}
	case r.Voided:
		text = "Not run now: its approval was withdrawn. If the gateway was restored from a backup, " +
			"it may have run before, so check that first."
	case r.Lapsed:
		text = "Not run: its approval was not used in time."
	}
	return failure(text, agents.FormatNotes(r))
}

func unknownOutcome(id, why string) string {
	const format = "The outcome of this call is unknown. %s, so it may have run in full, in part or not at all. " +
		"It will not be sent again until your user has checked, and has tapped Recover and Clear on its card (%s)."
	return fmt.Sprintf(format, why, id)
}

func interrupted(why string) reply {
	return failure("The call did not finish: " + why + ". It may have had some effect, so check before you repeat it.")
}

// ranEarlier answers for a run whose result this guard does not have.
func ranEarlier(r client.Request) reply {
	state := r.Run.State
	if state == client.RunAbandoned {
		state = r.Run.LateState
	}
	how := "nothing says whether it succeeded"
	switch state {
	case client.RunBlocked:
		return notRun(r.Run.Reason)
	case client.RunPassed:
		how = "it succeeded"
	case client.RunFailed:
		how = "it failed"
	}
	const format = "This call already ran at %s (%s), and %s. Its result is lost or went to another caller, and " +
		"it was not sent again. If you make the same call once more, that is a new call, which runs again."
	return failure(fmt.Sprintf(format, r.Run.ClaimedAt.UTC().Format(time.RFC3339), r.ID, how), news(r))
}

// news is what the model must know of an approval: what a person changed, and their notes.
func news(r client.Request) string {
	edit := ""
	if len(r.Changes) > 0 {
		edit = "Your user edited this call. It ran with these arguments in place of yours: " + string(encode(r.Changes))
	}
	return strings.TrimSpace(edit + "\n\n" + agents.FormatNotes(r))
}

func withNews(result object, r client.Request) object {
	text := news(r)
	if text != "" {
		content := read[[]json.RawMessage](result["content"])
		result["content"] = encode(append(content, encode(&sdk.TextContent{Text: text})))
	}
	return result
}
