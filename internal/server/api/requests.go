package api

import (
	"context"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/store"
)

type createInput[T any] struct {
	Key  string `header:"Idempotency-Key" doc:"Up to 240 characters. A repeat returns what the first call made."`
	Body T
}

func (s *service) createRequest(
	ctx context.Context, in *createInput[client.NewRequest],
) (*creation[client.Request], error) {
	var attached []files.Attachment
	if len(in.Body.Attachments) > 0 {
		var err error
		attached, err = as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) ([]files.Attachment, error) {
			return files.Uploaded(tx, who, in.Body.Attachments)
		})
		if err != nil {
			return nil, err
		}
	}
	asked, err := content(in.Body, attached)
	if err != nil {
		return nil, err
	}
	draft, err := consent.NewDraft(asked, seconds(in.Body.ExpiresIn))
	if err != nil {
		return nil, err
	}
	if in.Body.Again {
		draft = draft.Again()
	}
	return createAs(ctx, s.DB, Request, func(tx *store.Tx, who directory.Caller) (consent.Request, bool, error) {
		if in.Body.TakeOver && in.Body.Tool != nil {
			if err := runs.OfferUnwatched(tx, *who.Agent, consent.Tool(*in.Body.Tool), draft, in.Key); err != nil {
				return consent.Request{}, false, err
			}
		}
		return s.Consent.Create(tx, *who.Agent, draft, in.Key)
	})
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

// maxPageOutput ends a page early, so that a list of runs takes little memory.
const maxPageOutput = 1 << 20

type listInput struct {
	State string `query:"state" enum:"pending,approved,denied,answered,expired,cancelled,stale,edited,unfinished" doc:"With unfinished: approved requests whose runs are going on or unknown."`
	Paging
}

func listRequests(tx *store.Tx, who directory.Caller, in *listInput) (client.Page[client.Request], error) {
	wanted := consent.Page{State: consent.State(in.State), Cursor: in.Cursor, Limit: in.Limit}
	requests, next, err := consent.List(tx, who, wanted)
	if err != nil {
		return client.Page[client.Request]{}, err
	}
	items, output := []client.Request{}, 0
	for _, r := range requests {
		if output > maxPageOutput {
			next = items[len(items)-1].ID
			break
		}
		item, err := Request(tx, r)
		if err != nil {
			return client.Page[client.Request]{}, err
		}
		items = append(items, item)
		if item.Run != nil {
			output += len(item.Run.Output)
		}
	}
	return page(items, next), nil
}

type getInput struct {
	ID    string  `path:"id"`
	Wait  float64 `query:"wait" minimum:"0" maximum:"3600" doc:"Seconds to wait for it to stop being pending."`
	After int64   `query:"after" minimum:"-1" default:"-1" doc:"With wait: return once the revision is past this one instead."`
}

func (in *getInput) satisfiedBy(r consent.Row) bool {
	if in.After >= 0 {
		return r.Revision > in.After
	}
	return r.State != consent.Pending
}

// getRequest returns a pointer, since a request is large and every waiting call keeps its stack.
func (s *service) getRequest(ctx context.Context, in *getInput) (out *reply[client.Request], err error) {
	var settled bool
	var leave func(settled, hungUp bool)
	defer func() {
		if leave != nil {
			leave(settled, ctx.Err() != nil)
		}
	}()
	err = s.await(ctx, consent.Topic(in.ID), in.Wait, func(last bool) (done bool, ownTask string, err error) {
		var r consent.Row
		var byItsAgent bool
		out, err = as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (*reply[client.Request], error) {
			byItsAgent = who.Agent != nil
			if r, err = consent.GetRow(tx, who, in.ID); err != nil || !in.satisfiedBy(r) && !last {
				return nil, err
			}
			body, err := withWire(tx, Request)(r.Request(tx))
			return &reply[client.Request]{body}, err
		})
		settled = r.ID != "" && r.State != consent.Pending
		if err != nil || !byItsAgent {
			return in.satisfiedBy(r), "", err
		}
		if leave == nil && in.Wait > 0 && r.State == consent.Pending {
			leave = s.Consent.Attend(ctx, r.Awaited())
		}
		return in.satisfiedBy(r), r.TaskID, nil
	})
	return out, err
}

func (s *service) decideRequest(ctx context.Context, in *bodyInput[client.NewDecision]) (client.Request, error) {
	d := consent.Decision{
		Action: consent.Action(in.Body.Action), Via: "api", Reason: in.Body.Reason, Until: in.Body.Until,
		Digest: in.Body.Digest, Grant: policy.Term(in.Body.Grant), Changes: in.Body.Changes,
	}
	var r consent.Request
	out, err := as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (_ client.Request, err error) {
		if runs.Handles(d.Action) {
			return withWire(tx, Request)(s.Runs.Decide(tx, *who.Person, in.ID, d))
		}
		r, err = s.Consent.Decide(tx, *who.Person, in.ID, d)
		return withWire(tx, Request)(r, err)
	})
	if err == nil && d.Action == consent.Approve && r.State == consent.Stale {
		stale := fault.New(fault.ContentChanged, "the request is stale, and was not approved: %s", r.Reason)
		return out, fault.WithState(r.State, stale)
	}
	return out, err
}

type idInput struct {
	ID string `path:"id"`
}

func forgetKey(tx *store.Tx, who directory.Caller, in *idInput) (client.Request, error) {
	return withWire(tx, Request)(consent.ForgetKey(tx, *who.Agent, in.ID))
}

func cancelRequest(tx *store.Tx, who directory.Caller, in *idInput) (client.Request, error) {
	return withWire(tx, Request)(consent.Cancel(tx, *who.Agent, in.ID))
}
