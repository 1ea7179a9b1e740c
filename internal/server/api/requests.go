package api

import (
	"context"
	"net/http"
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

func (s *service) addRequests() {
	add(s, route{
		method: http.MethodPost, path: "/v1/requests", id: "create-request", summary: "Ask for a decision",
		token: agentToken, body: jsonBody, status: http.StatusCreated,
	}, s.createRequest)
	add(s, route{
		method: http.MethodGet, path: "/v1/requests", id: "list-requests", summary: "List requests, newest first", token: anyToken,
	}, s.listRequests)
	add(s, route{
		method: http.MethodGet, path: "/v1/requests/{id}", id: "get-request", summary: "Read a request, or wait for it",
		token: anyToken, checksToken: true,
	}, s.getRequest)
	add(s, route{
		method: http.MethodPost, path: "/v1/requests/{id}/decision", id: "decide-request", summary: "Decide a request, or act on its run",
		token: personToken, body: jsonBody,
	}, s.decideRequest)
	add(s, route{
		method: http.MethodPost, path: "/v1/requests/{id}/cancel", id: "cancel-request", summary: "Withdraw a request", token: agentToken,
	}, s.cancelRequest)
}

type createInput[T any] struct {
	Key  string `header:"Idempotency-Key" doc:"Up to 240 characters. A repeat returns what the first call made."`
	Body T
}

func (s *service) createRequest(ctx context.Context, in *createInput[client.NewRequest]) (*creation[client.Request], error) {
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
	return as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (*creation[client.Request], error) {
		r, created, err := s.Consent.Create(tx, *who.Agent, draft, in.Key)
		if err != nil {
			return nil, err
		}
		out, err := Request(tx, r)
		return createdIf(created, out), err
	})
}

func seconds(n float64) time.Duration { return time.Duration(n * float64(time.Second)) }

// maxPageOutput ends a page early, so that a list of runs takes little memory.
const maxPageOutput = 1 << 20

type listInput struct {
	State  string `query:"state" enum:"pending,approved,denied,answered,expired,cancelled,stale,unfinished" doc:"With unfinished: approved requests whose runs are going on or unknown."`
	Cursor string `query:"cursor" doc:"The value of next from the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (s *service) listRequests(ctx context.Context, in *listInput) (*reply[client.Page[client.Request]], error) {
	return as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (*reply[client.Page[client.Request]], error) {
		requests, next, err := consent.List(tx, who, consent.Page{State: consent.State(in.State), Cursor: in.Cursor, Limit: in.Limit})
		if err != nil {
			return nil, err
		}
		var items []client.Request
		for output := 0; len(items) < len(requests); {
			if output > maxPageOutput {
				next = items[len(items)-1].ID
				break
			}
			item, err := Request(tx, requests[len(items)])
			if err != nil {
				return nil, err
			}
			if items = append(items, item); item.Run != nil {
				output += len(item.Run.Output)
			}
		}
		return page(items, next, func(r client.Request) client.Request { return r }), nil
	})
}

type getInput struct {
	ID    string  `path:"id"`
	Wait  float64 `query:"wait" minimum:"0" maximum:"3600" doc:"Seconds to wait for it to stop being pending."`
	After int64   `query:"after" minimum:"-1" default:"-1" doc:"With wait: return once the revision is past this one instead."`
}

func (in *getInput) satisfiedBy(r consent.Request) bool {
	if in.After >= 0 {
		return r.Revision > in.After
	}
	return r.State != consent.Pending
}

func (s *service) getRequest(ctx context.Context, in *getInput) (out *reply[client.Request], err error) {
	var settled bool
	var leave func(settled, hungUp bool)
	defer func() {
		if leave != nil {
			leave(settled, ctx.Err() != nil)
		}
	}()
	err = s.await(ctx, consent.Topic(in.ID), in.Wait, func(last bool) (done bool, ownTask string, err error) {
		var r consent.Request
		var byItsAgent bool
		out, err = as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (*reply[client.Request], error) {
			byItsAgent = who.Agent != nil
			if r, err = consent.Find(tx, who, in.ID); err != nil || !in.satisfiedBy(r) && !last {
				return nil, err
			}
			return requestReply(tx)(consent.Whole(tx, r))
		})
		settled = r.ID != "" && r.State != consent.Pending
		if err != nil || !byItsAgent {
			return in.satisfiedBy(r), "", err
		}
		if leave == nil && in.Wait > 0 && r.State == consent.Pending {
			leave = s.Consent.Attend(ctx, r)
		}
		return in.satisfiedBy(r), r.TaskID, nil
	})
	return out, err
}

func (s *service) decideRequest(ctx context.Context, in *bodyInput[client.NewDecision]) (*reply[client.Request], error) {
	d := consent.Decision{
		Action: consent.Action(in.Body.Action), Via: "api", Reason: in.Body.Reason, Until: in.Body.Until, Digest: in.Body.Digest,
		Grant: policy.Term(in.Body.Grant),
	}
	var r consent.Request
	out, err := as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (_ *reply[client.Request], err error) {
		if runs.Handles(d.Action) {
			return requestReply(tx)(s.Runs.Decide(tx, *who.Person, in.ID, d))
		}
		r, err = s.Consent.Decide(tx, *who.Person, in.ID, d)
		return requestReply(tx)(r, err)
	})
	if err == nil && d.Action == consent.Approve && r.State == consent.Stale {
		return nil, fault.WithState(r.State, fault.New(fault.ContentChanged, "the request is stale, and was not approved: %s", r.Reason))
	}
	return out, err
}

type idInput struct {
	ID string `path:"id"`
}

func (s *service) cancelRequest(ctx context.Context, in *idInput) (*reply[client.Request], error) {
	return as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (*reply[client.Request], error) {
		return requestReply(tx)(consent.Cancel(tx, *who.Agent, in.ID))
	})
}
