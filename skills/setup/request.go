package setup

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/skillfile"
	"github.com/gateway/gateway/store"
)

const maxExplanation = 2000

// binding is what a step's consent is bound to, beside its command. It is the
// input of the request's tool, so the digest covers it.
type binding struct {
	Setup   string `json:"setup"`
	Skill   string `json:"skill"`
	Version int64  `json:"version"`
	Digest  string `json:"digest"`
	Phase   Phase  `json:"phase"`
	Index   int    `json:"index"`
}

func bindingOf(r consent.Request) (b binding, ok bool) {
	ok = r.Content.Kind == RequestKind && json.Unmarshal(r.Content.Tool.Input, &b) == nil
	return b, ok
}

// positionOf returns the position of the item that a request is for.
func (s Setup) positionOf(r consent.Request) int {
	b, _ := bindingOf(r)
	return s.position(b.Phase, b.Index)
}

// proposal is a command for an item. One that the skill declares has no proposer.
type proposal struct {
	command, explanation string
	proposer             string
	caller               directory.Caller
}

func (p proposal) check() error {
	var problems fault.Fields
	if err := skillfile.CheckCommand(p.command); err != nil {
		problems.Add("command", "%s", err)
	}
	problems.Length("explanation", p.explanation, maxExplanation)
	if mask.Text(p.explanation) != p.explanation {
		problems.Add("explanation", "looks as if it holds a credential")
	}
	return problems.Err()
}

func shell(command string) []string {
	if runtime.GOOS == "windows" {
		return []string{"powershell", "-NoProfile", "-Command", command}
	}
	return []string{"sh", "-c", command}
}

func (sv *Service) workFolder(s Setup) string { return filepath.Join(sv.opts.Dir, s.Workspace, s.Name) }

// ask makes the item's request the current one.
func (sv *Service) ask(tx *store.Tx, s *Setup, at int, p proposal) (r consent.Request, err error) {
	item := &s.Items[at]
	v, err := skills.Get(tx, s.Workspace, s.Name, s.Version)
	if err != nil {
		return r, err
	}
	input, _ := json.Marshal(binding{s.ID, s.Name, s.Version, v.Digest, item.Phase, item.Index}) // strings and numbers
	own := consent.Own{Audience: s.audience(), Content: consent.Content{
		Kind: RequestKind, Title: fmt.Sprintf("Set up %s: %s", s.Name, strings.ToLower(s.Label(*item))),
		Detail: p.explanation, RequestedBy: p.proposer, Tool: &consent.Tool{Name: "setup", Input: input},
	}}
	if item.Phase != Prerequisite {
		own.Content.Command = &consent.Command{Argv: shell(p.command), Dir: sv.workFolder(*s), Host: s.Host}
		own.Content.ClaimWithin = time.Hour
	}
	if own.From, err = skills.Asker(tx, s.Workspace, p.caller); err != nil {
		return r, err
	}
	if r, err = sv.opts.Consent.CreateOwn(tx, own); err != nil {
		return r, err
	}
	s.Current, item.RequestID = r.ID, r.ID
	s.endLease()
	return r, s.setState(tx, Pending, "")
}

// Proposal is a command that an agent or a person suggests for a step or the verification.
type Proposal struct {
	Phase                Phase
	Index                int
	Command, Explanation string
}

// Propose puts a command before the person who installed the skill, in the place of the current card.
// The same proposal, while its card is open, returns that request and reports false.
func (sv *Service) Propose(
	tx *store.Tx, who directory.Caller, name string, in Proposal,
) (r consent.Request, created bool, err error) {
	p := proposal{command: strings.TrimSpace(in.Command), explanation: in.Explanation, caller: who}
	p.proposer = fmt.Sprintf("%s (%s)", who.Actor().Name, who.Actor().Type)
	if err := p.check(); err != nil {
		return r, false, err
	}
	s, err := sv.Status(tx, who.Workspace(), name)
	if err != nil {
		return r, false, err
	}
	if who.Person != nil && who.Person.ID != s.PersonID && who.Person.Role != directory.Owner {
		return r, false, fault.New(fault.Forbidden, "only an owner or an agent proposes a setup command")
	}
	if s.ID != "" {
		if s, err = load(tx, s.ID); err != nil {
			return r, false, err
		}
	}
	id, created, err := sv.propose(tx, &s, s.position(in.Phase, in.Index), p)
	if err != nil {
		return r, false, err
	}
	r, err = consent.Latest(tx, id)
	return r, created, err
}

func (sv *Service) propose(tx *store.Tx, s *Setup, at int, p proposal) (id string, created bool, err error) {
	if s.open() && s.Current != "" {
		// The step before may have passed a moment ago.
		if _, err := s.checkCurrent(tx); err != nil {
			return "", false, err
		}
	}
	if err := sv.mayPropose(tx, *s, at); err != nil {
		return "", false, err
	}
	var older consent.Request
	if s.Current != "" {
		if older, err = consent.Load(tx, s.Current); err != nil {
			return "", false, err
		}
		same := s.Items[at].RequestID == older.ID && commandOf(older) == p.command &&
			older.Content.RequestedBy == p.proposer
		switch {
		case same && (older.State == consent.Pending || older.Unspent()):
			return older.ID, false, nil
		case older.Unspent():
			return "", false, fault.New(fault.Busy, "busy: another step has been approved, and is about to start")
		}
	}
	r, err := sv.ask(tx, s, at, p)
	if err == nil && older.State == consent.Pending {
		err = consent.Withdraw(tx, older, r.ID)
	}
	return r.ID, true, err
}

func (sv *Service) mayPropose(tx *store.Tx, s Setup, at int) error {
	if err := s.checkIdle(tx); err != nil {
		return err
	}
	refuse := func(format string, args ...any) error {
		return fault.WithState(s.State, fault.New(fault.InvalidState, format, args...))
	}
	switch {
	case !s.open():
		return refuse("%s has no setup under way: it is %s", s.Name, strings.ReplaceAll(string(s.State), "_", " "))
	case at < 0 || s.Items[at].Phase == Prerequisite:
		return fault.Invalid("index",
			"phase and index must name one of the skill's steps, counting from 0, or its verification")
	case s.Items[at].Passed:
		return refuse("that has already passed")
	case s.Items[at].Phase == Verify && at != s.next():
		return refuse("verification comes after every prerequisite and step has passed")
	}
	why, err := sv.blocker(tx, s)
	if err == nil && why != "" {
		err = refuse("%s", why)
	}
	return err
}

// commandOf returns the line that a step's shell is given, or "" for a prerequisite.
func commandOf(r consent.Request) string {
	if c := r.Content.Command; c != nil {
		return c.Argv[len(c.Argv)-1]
	}
	return ""
}

func outdated(tx *store.Tx, m consent.Machine, r consent.Request) (string, error) {
	b, _ := bindingOf(r)
	s, err := load(tx, b.Setup)
	switch {
	case err != nil:
		return "", err
	case s.State == Superseded:
		return "This version is superseded.", nil
	case s.Current == "":
		return "The setup has moved on; Status leads to where it is.", nil
	}
	if current, err := consent.Latest(tx, s.Current); err != nil || current.ID != r.ID {
		return "There is a newer card for this setup; Status leads to it.", err
	}
	return s.changedFiles(tx, skills.Disk(m))
}

// Status returns the setup of a skill on this host, as its files are now.
func (sv *Service) Status(tx *store.Tx, workspace, name string) (Setup, error) {
	if _, err := skills.Get(tx, workspace, name, 0); err != nil {
		return Setup{}, err
	}
	s, err := newest(tx, workspace, name, sv.opts.Skills.Host)
	if err != nil || s.ID == "" || s.State == Superseded {
		return Setup{Workspace: workspace, Name: name, Host: s.Host, State: NotInstalled}, err
	}
	why, err := s.changedFiles(tx, sv.opts.Skills.Disk)
	if why != "" {
		s.State, s.Cause = NeedsAttention, why
	}
	return s, err
}

// Retry has the setup of a skill on this host try again what went wrong. It runs nothing without a new tap.
func (sv *Service) Retry(tx *store.Tx, who directory.Person, name string) error {
	if _, err := skills.Get(tx, who.Workspace, name, 0); err != nil {
		return err
	}
	s, err := newest(tx, who.Workspace, name, sv.opts.Skills.Host)
	switch {
	case err != nil:
		return err
	case s.ID != "" && s.PersonID != who.ID:
		return fault.New(fault.Forbidden, "only the person who installed a skill sets it up")
	}
	return s.retry(tx)
}
