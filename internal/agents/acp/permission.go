package acp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/protect"
)

const (
	// maxAsks bounds the cards for one call, when a broken connection keeps withdrawing them.
	maxAsks = 3
	// attemptTimeout is how long a call that makes something may go on after the agent has stopped asking.
	attemptTimeout = 10 * time.Second
	// A permission request may overtake the update that gives its call's input. That update is
	// sure to come for a call that was sketched. Some agents never announce their calls at all.
	announcedTimeout   = 10 * time.Second
	unannouncedTimeout = 2 * time.Second
)

var errChanged = errors.New("the agent changed the call after it had asked")

// asker is one permission request.
type asker struct {
	*session
	taskID string
	// live goes on changing, under the session's lock. shown is what the card was made from.
	live  *call
	shown call
}

// RequestPermission implements sdk.Client.
func (s *session) RequestPermission(
	ctx context.Context, p sdk.RequestPermissionRequest,
) (sdk.RequestPermissionResponse, error) {
	answer := sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	a, ok := s.newAsker(p, cancel)
	if !ok {
		return answer, nil
	}
	defer s.askers.Done()

	// The lasting kinds are never chosen: the agent would stop asking, and no log would show its calls.
	allow, offered := option(p.Options, sdk.PermissionOptionKindAllowOnce)
	allowed, err := false, errors.New("the agent offers no way to allow it just once")
	if offered {
		err = a.awaitInput(ctx, p.ToolCall)
	}
	if err == nil {
		allowed, err = a.ask(ctx)
	}
	switch reject, offered := option(p.Options, sdk.PermissionOptionKindRejectOnce); {
	case allowed:
		answer.Outcome = sdk.NewRequestPermissionOutcomeSelected(allow)
	case ctx.Err() != nil:
		return answer, nil
	case offered:
		answer.Outcome = sdk.NewRequestPermissionOutcomeSelected(reject)
	}
	if err != nil {
		s.outbox.post(a.taskID, fmt.Sprintf("⚠️ “%s” was refused: %v.", oneLine(a.shown.title), err))
	}
	return answer, nil
}

// option finds the first option of a kind, unless its id could be taken for one of another kind.
func option(options []sdk.PermissionOption, kind sdk.PermissionOptionKind) (sdk.PermissionOptionId, bool) {
	i := slices.IndexFunc(options, func(o sdk.PermissionOption) bool { return o.Kind == kind })
	if i < 0 {
		return "", false
	}
	id := options[i].OptionId
	sharesID := func(o sdk.PermissionOption) bool { return o.OptionId == id && o.Kind != kind }
	return id, !slices.ContainsFunc(options, sharesID)
}

func (s *session) newAsker(p sdk.RequestPermissionRequest, cancel context.CancelFunc) (*asker, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.SessionId != s.id || s.closed || s.taskID == "" {
		return nil, false
	}
	// What the agent has said so far explains the card.
	s.postReply()
	s.spoke = false
	s.outbox.skipStatus() // the card names the call
	c := s.current(p.ToolCall.ToolCallId)
	c.mergeRequest(p.ToolCall)
	c.asking = append(c.asking, cancel)
	s.askers.Add(1)
	return &asker{session: s, taskID: s.taskID, live: c, shown: *c}, true
}

// awaitInput holds the card back until the call is whole. opencode leaves a command's folder out of its request.
func (a *asker) awaitInput(ctx context.Context, request sdk.ToolCallUpdate) error {
	input, _ := request.RawInput.Value()
	_, named := a.shown.folder(a.Dir)
	if a.shown.updateInput != nil || isEmpty(input) || named {
		return nil
	}
	timeout := unannouncedTimeout
	if a.shown.folderOnly {
		timeout = announcedTimeout
	}
	select {
	case <-a.shown.described:
	case <-time.After(timeout):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if !agree(a.live.updateInput, input) {
		return errChanged
	}
	a.live.mergeRequest(request)
	a.shown = *a.live
	return nil
}

// ask reports whether the call may go ahead. An error is a refusal that the person did not make.
func (a *asker) ask(ctx context.Context) (bool, error) {
	spec, err := a.shown.request(a.Name, a.Dir)
	if err != nil {
		return false, err
	}
	switch verdict := a.shown.check(a.Dir, a.Places); verdict.Action {
	case protect.Refuse:
		a.keepReason(fmt.Sprintf("The gateway refused your request %q. %s", spec.Title, verdict.Reason))
		return false, errors.New("an agent may not administer the gateway, or touch its database, tokens or settings")
	case protect.AlwaysAsk:
		spec.AlwaysAsk, spec.Detail = true, paragraphs(verdict.Reason, spec.Detail)
	}
	spec.TaskID = a.taskID
	a.outbox.drain(ctx)
	for range maxAsks {
		r, err := a.decision(ctx, spec)
		switch {
		case err != nil:
		case r.State == client.Approved:
			err = a.claim(ctx, r.ID, spec.Tool)
			if err == nil {
				a.keepReason(agents.FormatNotes(r))
				return true, nil
			}
		case r.State == client.Denied:
			a.keepReason(paragraphs(denial(r), agents.FormatNotes(r)))
			return false, nil
		case r.State == client.Expired:
			a.keepReason(agents.FormatNotes(r))
			return false, errors.New("nobody answered in time")
		}
		task, readErr := a.Link.ReadTask(ctx, agents.Forever, a.taskID)
		if readErr == nil && agents.Ended(task.State) {
			// An answer now would let the turn go on until the bridge has cancelled it.
			<-ctx.Done()
		}
		if err != nil || ctx.Err() != nil {
			return false, err
		}
	}
	return false, errors.New("its card was withdrawn again and again")
}

// finishAttempt is for a call that makes something, which may have to be undone.
var finishAttempt = agents.RetryPolicy{Grace: attemptTimeout}

func (a *asker) decision(ctx context.Context, spec client.NewRequest) (client.Request, error) {
	if err := ctx.Err(); err != nil {
		return client.Request{}, err
	}
	key := rand.Text()
	made, err := agents.Retry(ctx, finishAttempt, func(ctx context.Context) (client.Request, error) {
		return a.Link.Create(ctx, spec, key)
	})
	if err != nil {
		return made, err
	}
	r, err := a.Link.Wait(ctx, made, nil)
	if err != nil {
		a.outbox.withdraw(made.ID)
	}
	return r, err
}

func (a *asker) claim(ctx context.Context, requestID string, tool *client.Tool) error {
	claim := client.Claim{ClaimID: rand.Text(), Tool: tool, Heartbeat: new(false)}
	err := ctx.Err()
	if err == nil {
		_, err = agents.Retry(ctx, finishAttempt, func(ctx context.Context) (client.Claimed, error) {
			return a.Link.Claim(ctx, requestID, claim)
		})
	}
	if err != nil {
		a.outbox.withdraw(requestID)
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case ctx.Err() != nil:
		err = errors.New("the agent was no longer asking")
	case a.live.differsFrom(&a.shown, a.Dir):
		err = errChanged
	default:
		a.live.runs = append(a.live.runs, run{requestID, claim.ClaimID})
		return nil
	}
	a.outbox.report(requestID, client.Outcome{ClaimID: claim.ClaimID, State: client.RunBlocked, Reason: err.Error()})
	return err
}

// keepReason saves what came with a decision for the next prompt, since the protocol's answer has no room for it.
func (a *asker) keepReason(reason string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.reasons = paragraphs(a.reasons, reason)
}

// denial is empty if it would add nothing to the rejection.
func denial(r client.Request) string {
	switch d := r.Decision; {
	case d != nil && d.By.Type == "rule":
		const format = "The rule %q denied your request %q. Do not try it in another way. %s"
		return strings.TrimSpace(fmt.Sprintf(format, d.By.Name, r.Title, d.Reason))
	case d != nil && d.Reason != "":
		return fmt.Sprintf("I denied your request %q. My reason: %s", r.Title, d.Reason)
	case len(agents.Notes(r)) > 0:
		return fmt.Sprintf("I denied your request %q.", r.Title)
	}
	return ""
}
