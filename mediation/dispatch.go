package mediation

import (
	"context"
	"errors"

	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

// Press applies a press from a surface that is no chat, as a Receiver does for one that is.
func (h *Hub) Press(tx *store.Tx, a Action) (Result, error) {
	responder, responds := h.subjects[ids.Kind(a.Subject)].(Responder)
	if !responds {
		return Result{}, errNotFound
	}
	return responder.Press(tx, a)
}

// Reply gives text to the subject that it answers, and then, unless that claims
// it, to the subject's task.
func (h *Hub) Reply(tx *store.Tx, a Action) (result Result, err error) {
	if responder, responds := h.subjects[ids.Kind(a.Subject)].(Responder); responds {
		if result, err = responder.Reply(tx, a); err != nil || !result.Steers {
			return result, err
		}
	}
	task, err := h.taskOf(tx, a.Subject)
	switch {
	case err != nil:
		return result, err
	case task == "" && len(result.Say) == 0:
		return Refuse("That message belongs to no task, so your reply was not passed on. " + aboutCards), nil
	case task == "":
		return result, nil
	}
	heard, err := h.opts.Listener.HandleText(tx, a, task)
	heard.Say = result.then(heard.Say...).Say
	heard.Hint, heard.Saved = true, result.Saved
	return heard, err
}

func (h *Hub) taskOf(tx *store.Tx, subject string) (string, error) {
	if part, ok := h.subjects[ids.Kind(subject)].(OfTask); ok && h.opts.Listener != nil {
		return part.TaskOf(tx, subject)
	}
	return "", nil
}

// Adapters are those of the platforms that are on.
type Adapters []Adapter

// Fetch downloads a file that came with a message on the named platform.
func (all Adapters) Fetch(ctx context.Context, platform, ref string, limit int64) ([]byte, error) {
	for _, adapter := range all {
		fetcher, fetches := adapter.(Fetcher)
		if fetches && adapter.Platform().Name == platform {
			return fetcher.Fetch(ctx, ref, limit)
		}
	}
	return nil, &SendError{Class: Rejected, Err: errors.New("the gateway is no longer connected to that platform")}
}
