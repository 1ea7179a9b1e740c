package api

import (
	"context"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/store"
)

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

func (s *service) installSkill(ctx context.Context, in *installInput) (*creation[client.Request], error) {
	if err := s.Skills.CheckHost(in.Body.Host); err != nil {
		return nil, err
	}
	return createAs(ctx, s.DB, Request, func(tx *store.Tx, who directory.Caller) (consent.Request, bool, error) {
		return s.Skills.Install(tx, who, in.Name, in.Key)
	})
}

func (s *service) setUpdateMode(
	tx *store.Tx, who directory.Caller, in *skillInput[client.UpdateMode],
) (client.Skill, error) {
	if err := s.Skills.SetMode(tx, *who.Person, "api", in.Name, skills.Mode(in.Body.Mode)); err != nil {
		return client.Skill{}, err
	}
	return readSkill(tx, who, in.Name, 0)
}

type removeInput struct {
	Name  string `path:"name"`
	Force bool   `query:"force" doc:"Remove local edits too."`
}

func (s *service) removeSkill(tx *store.Tx, who directory.Caller, in *removeInput) (client.Skill, error) {
	if err := s.Skills.Remove(tx, *who.Person, "api", in.Name, in.Force); err != nil {
		return client.Skill{}, err
	}
	return readSkill(tx, who, in.Name, 0)
}

func (s *service) getSetup(tx *store.Tx, who directory.Caller, in *nameInput) (client.Setup, error) {
	st, err := s.Setup.Status(tx, who.Workspace(), in.Name)
	out := client.Setup{
		State: string(st.State), Host: st.Host, Version: st.Version, Cause: st.Cause, RequestID: st.Current,
	}
	if st.ID != "" {
		out.Folder = s.Skills.Folder(st.Workspace, in.Name)
	}
	out.Steps = mapSlice(st.Items, func(i setup.Item) client.SetupStep {
		return client.SetupStep{
			Phase: string(i.Phase), Index: i.Index, Kind: i.Kind, Text: i.Text, Command: i.Command,
			State: st.StateOf(i), RequestID: i.RequestID,
		}
	})
	return out, err
}

func (s *service) retrySetup(tx *store.Tx, who directory.Caller, in *nameInput) (client.Setup, error) {
	if err := s.Setup.Retry(tx, *who.Person, in.Name); err != nil {
		return client.Setup{}, err
	}
	return s.getSetup(tx, who, in)
}

func (s *service) proposeSetup(
	ctx context.Context, in *skillInput[client.SetupProposal],
) (*creation[client.Request], error) {
	b := in.Body
	p := setup.Proposal{Phase: setup.Step, Index: b.Index, Command: b.Command, Explanation: b.Explanation}
	if b.Phase == "verify" || b.Phase == "verification" {
		p.Phase = setup.Verify
	}
	return createAs(ctx, s.DB, Request, func(tx *store.Tx, who directory.Caller) (consent.Request, bool, error) {
		return s.Setup.Propose(tx, who, in.Name, p)
	})
}
