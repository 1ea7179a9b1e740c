package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/backoff"
)

const (
	callTimeout = 15 * time.Second
	// connectTimeout is how long a gateway that has just started may take to reach its platforms.
	connectTimeout = 10 * time.Second
)

// NewTokenAdvice is the fix for a token that is missing or refused.
const NewTokenAdvice = "Run `gateway token create --agent NAME` on the gateway's machine, " +
	"and put the result in GATEWAY_TOKEN."

// Server checks that a gateway answers, can receive, and takes the token. It reports whether a card can be sent.
func (r *Report) Server(ctx context.Context, c *client.Client) bool {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout+callTimeout)
	defer cancel()
	problem, err := readiness(ctx, c)
	giveUp := time.Now().Add(connectTimeout)
	for strings.Contains(problem, "still connecting") && time.Now().Before(giveUp) {
		backoff.Sleep(ctx, 100*time.Millisecond)
		problem, err = readiness(ctx, c)
	}
	switch {
	case err != nil:
		r.Fail("server", err.Error(), "Check that `gateway serve` is running, "+
			"that GATEWAY_URL is its address, and any proxy and certificate in between.")
		return false
	case problem != "":
		r.Fail("server", problem, "Mend that on the gateway's machine, where `gateway doctor` says more. "+
			"After a change of token or settings, restart the gateway.")
	default:
		r.Pass("server", "%s answers, and every platform that it has is connected", c.URL)
	}
	_, err = c.List(ctx, client.Pending, "")
	switch refusal, refused := errors.AsType[*client.Error](err); {
	case err == nil:
		r.Pass("token", "accepted")
	case refused && refusal.Status == http.StatusUnauthorized:
		r.Fail("token", err.Error(), NewTokenAdvice)
	default:
		r.Fail("token", "it could not be checked: "+err.Error(),
			"Read the gateway's log, and see that any proxy passes /v1 on.")
	}
	return err == nil
}

// readiness returns what the gateway says is wrong with it, if anything.
func readiness(ctx context.Context, c *client.Client) (problem string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimRight(c.URL, "/")+"/readyz", nil)
	if err != nil {
		return "", err
	}
	resp, err := cmp.Or(c.HTTP, http.DefaultClient).Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	var refusal client.Error
	var health struct{ Status string }
	switch body, _ := io.ReadAll(io.LimitReader(resp.Body, 1<<16)); {
	case resp.StatusCode == http.StatusOK && json.Unmarshal(body, &health) == nil && health.Status == "ready":
		return "", nil
	case json.Unmarshal(body, &refusal) == nil && refusal.Code == client.CodeUnavailable:
		return refusal.Detail, nil
	}
	return "", fmt.Errorf("%s answers %s, and not as a gateway does", req.URL.Redacted(), resp.Status)
}

// Card sends a card, waits for a tap on it, and withdraws it if none comes. It
// asks a question, which no rule or grant can answer and which allows nothing.
func (r *Report) Card(ctx context.Context, c *client.Client, to []string, timeout time.Duration, sent func()) {
	const title = "A test from gateway doctor. Did this card arrive?"
	callCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	request, err := c.Create(callCtx, client.NewRequest{
		Title: title, To: to, ExpiresIn: (timeout + time.Minute).Seconds(),
		Questions: []client.Question{{ID: "arrived", Text: title, Choices: client.Choices("It arrived")}},
	}, rand.Text())
	if err != nil {
		r.Fail("card", err.Error(), "Use an agent's token, and a person or room:NAME that exists in --to. "+
			"If the cause is not named, read the gateway's log.")
		return
	}
	sent()
	waitCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	settled, err := c.Wait(waitCtx, request, func(client.Request, error) {})
	if err != nil {
		callCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
		defer cancel()
		// Withdrawing would hide why a room never got the card, so read that first.
		if settled, err = c.Get(callCtx, request.ID); err == nil && settled.State == client.Pending {
			_, _ = c.Cancel(callCtx, request.ID) // it expires in any case
		}
	}
	if err = errors.Join(ctx.Err(), err); err != nil {
		r.Fail("card", err.Error(), "Check that the gateway is still running, and try again.")
		return
	}
	r.judgeCard(settled, timeout)
}

func (r *Report) judgeCard(request client.Request, timeout time.Duration) {
	for _, d := range request.Deliveries {
		switch place := d.Room + " " + consent.Where(d.Platform); {
		case d.State == "sent":
			r.Pass("card", "sent to %s", place)
		case d.Error != "":
			r.Fail("card", "not sent to "+place+": "+d.Error,
				"See that the bot is not blocked and may post there, and send it any message in that chat.")
		case request.Decision == nil:
			r.Fail("card", "still queued for "+place,
				"See that the platform is on. If it is, other cards are ahead: try a longer --timeout.")
		}
	}
	switch d := request.Decision; {
	case d != nil && d.By.Type != "person":
		r.Add("tap", Warning, "a rule settled the card, so nobody was asked",
			"Find the rule with `gateway rules check`, or use another agent's token.")
	case d != nil && len(request.Deliveries) > 0 && (d.Via == "inbox" || d.Via == "api"):
		r.Add("tap", Warning, d.By.Name+" answered "+consent.Where(d.Via)+", so no chat's buttons were tested",
			"Run this again, and tap the card in a chat.")
	case d != nil:
		r.Pass("tap", "%s answered %s", d.By.Name, consent.Where(d.Via))
	case len(request.Deliveries) == 0:
		r.Fail("tap", fmt.Sprintf("none within %s, and the card was only in the inbox", timeout),
			"`gateway login` opens the inbox, and `gateway pair` adds a chat.")
	default:
		r.Fail("tap", fmt.Sprintf("none within %s", timeout),
			"If you did tap, see that no other program uses this bot's token. If not, try a longer --timeout.")
	}
}
