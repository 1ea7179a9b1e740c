package api

import (
	"context"
	"net/http"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/store"
)

func (s *service) addInstalls() {
	const install, state = "/v1/skills/{name}/install", "/v1/skills/{name}/setup"
	add(s, route{
		method: http.MethodPost, path: install, id: "install-skill", summary: "Ask an owner to install a skill",
		token: anyToken, body: optionalBody, status: http.StatusCreated,
	}, s.installSkill)
	add(s, route{
		method: http.MethodPut, path: install, id: "set-update-mode", summary: "Say what a new version does", token: ownerToken, body: jsonBody,
	}, s.setUpdateMode)
	add(s, route{method: http.MethodDelete, path: install, id: "remove-skill", summary: "Take a skill off the host", token: ownerToken}, s.removeSkill)
	add(s, route{method: http.MethodGet, path: state, id: "get-setup", summary: "Read the state of a skill's setup", token: anyToken}, s.getSetup)
	add(s, route{
		method: http.MethodPost, path: state + "/retry", id: "retry-setup", summary: "Try again where a setup needs attention", token: ownerToken,
	}, s.retrySetup)
	add(s, route{
		method: http.MethodPost, path: state + "/proposals", id: "propose-setup-command", summary: "Propose a command for a step",
		token: anyToken, body: jsonBody, status: http.StatusCreated,
	}, s.proposeSetup)
}

type skillInput[T any] struct {
	Name string `path:"name"`
	Body T
}

type nameInput struct {
	Name string `path:"name"`
}

type installInput struct {
	Name string `path:"name"`
	Key  string `header:"Idempotency-Key" doc:"Up to 240 characters. A repeat returns what the first call made."`
	Body client.Install
}

func (s *service) makeRequest(ctx context.Context, create func(*store.Tx, directory.Caller) (consent.Request, bool, error)) (*creation[client.Request], error) {
	return as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (*creation[client.Request], error) {
		r, created, err := create(tx, who)
		if err != nil {
			return nil, err
		}
		out, err := Request(tx, r)
		return createdIf(created, out), err
	})
}

func (s *service) installSkill(ctx context.Context, in *installInput) (*creation[client.Request], error) {
	if err := s.Skills.CheckHost(in.Body.Host); err != nil {
		return nil, err
	}
	return s.makeRequest(ctx, func(tx *store.Tx, who directory.Caller) (consent.Request, bool, error) {
		return s.Skills.Install(tx, who, in.Name, in.Key)
	})
}

func (s *service) setUpdateMode(ctx context.Context, in *skillInput[client.UpdateMode]) (*reply[client.Skill], error) {
	return as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (*reply[client.Skill], error) {
		if err := s.Skills.SetMode(tx, *who.Person, "api", in.Name, skills.Mode(in.Body.Mode)); err != nil {
			return nil, err
		}
		return skillReply(tx, who, in.Name, 0)
	})
}

type removeInput struct {
	Name  string `path:"name"`
	Force bool   `query:"force" doc:"Remove local edits too."`
}

func (s *service) removeSkill(ctx context.Context, in *removeInput) (*reply[client.Skill], error) {
	return as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (*reply[client.Skill], error) {
		if err := s.Skills.Remove(tx, *who.Person, "api", in.Name, in.Force); err != nil {
			return nil, err
		}
		return skillReply(tx, who, in.Name, 0)
	})
}

func (s *service) setupReply(tx *store.Tx, who directory.Caller, name string) (*reply[client.Setup], error) {
	st, err := s.Setup.Status(tx, who.Workspace(), name)
	out := client.Setup{State: string(st.State), Host: st.Host, Version: st.Version, Cause: st.Cause, RequestID: st.Current}
	if st.ID != "" {
		out.Folder = s.Skills.Folder(st.Workspace, name)
	}
	out.Steps = page(st.Items, "", func(i setup.Item) client.SetupStep {
		return client.SetupStep{
			Phase: string(i.Phase), Index: i.Index, Kind: i.Kind, Text: i.Text, Command: i.Command, State: st.StateOf(i), RequestID: i.RequestID,
		}
	}).Body.Items
	return &reply[client.Setup]{Body: out}, err
}

func (s *service) getSetup(ctx context.Context, in *nameInput) (*reply[client.Setup], error) {
	return as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (*reply[client.Setup], error) {
		return s.setupReply(tx, who, in.Name)
	})
}

func (s *service) retrySetup(ctx context.Context, in *nameInput) (*reply[client.Setup], error) {
	return as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (*reply[client.Setup], error) {
		if err := s.Setup.Retry(tx, *who.Person, in.Name); err != nil {
			return nil, err
		}
		return s.setupReply(tx, who, in.Name)
	})
}

func (s *service) proposeSetup(ctx context.Context, in *skillInput[client.SetupProposal]) (*creation[client.Request], error) {
	p := setup.Proposal{Phase: setup.Step, Index: in.Body.Index, Command: in.Body.Command, Explanation: in.Body.Explanation}
	if in.Body.Phase == "verify" || in.Body.Phase == "verification" {
		p.Phase = setup.Verify
	}
	return s.makeRequest(ctx, func(tx *store.Tx, who directory.Caller) (consent.Request, bool, error) {
		return s.Setup.Propose(tx, who, in.Name, p)
	})
}
