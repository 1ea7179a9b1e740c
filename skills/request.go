package skills

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

// offerLifetime is long, since nobody is waiting for an offer.
const offerLifetime = 30 * 24 * time.Hour

// target is what a request to install is bound to. It is the input of the request's tool, so the digest covers it.
type target struct {
	Skill   string `json:"skill"`
	Version int64  `json:"version"`
	Digest  string `json:"digest"`
	Host    string `json:"host"`
	// Replaces is the version that is installed, if any.
	Replaces int64 `json:"replaces,omitempty"`
}

func (t target) updates() bool { return t.Replaces != 0 && t.Replaces != t.Version }

func targetOf(r consent.Request) (t target, ok bool) {
	ok = r.Content.Kind == RequestKind && json.Unmarshal(r.Content.Tool.Input, &t) == nil
	return t, ok
}

// AskedFor returns the skill and the version that a request would install, if it is such a request.
func AskedFor(r consent.Request) (name string, version int64, ok bool) {
	t, ok := targetOf(r)
	return t.Skill, t.Version, ok
}

// Asker returns the agent as which the gateway asks about skills for the caller, which may be zero.
func Asker(tx *store.Tx, workspace string, who directory.Caller) (directory.Agent, error) {
	if who.Agent != nil {
		return *who.Agent, nil
	}
	return directory.BuiltinAgent(tx, workspace, "skills")
}

// CheckHost refuses any host but the gateway's. An empty one means that.
func (s *Service) CheckHost(host string) error {
	if host != "" && !strings.EqualFold(host, s.Host) {
		return fault.Invalid("host", "skills are installed on the gateway's own host, which is %s", s.Host)
	}
	return nil
}

// Install asks an owner whether to install a skill's newest version on this host.
// While the caller's request for that is open, it returns that one and reports false.
func (s *Service) Install(
	tx *store.Tx, who directory.Caller, name, idempotencyKey string,
) (r consent.Request, created bool, err error) {
	v, err := Get(tx, who.Workspace(), name, 0)
	if err != nil {
		return r, false, err
	}
	key := store.Key{
		Workspace: v.Workspace, Caller: who.ID(), Route: "installs", Value: idempotencyKey, Fingerprint: name,
	}
	id, err := key.Recall(tx)
	if err == nil && id == "" {
		if id, created, err = s.ask(tx, who, v); err == nil {
			err = key.Remember(tx, id)
		}
	}
	if err != nil {
		return r, false, err
	}
	r, err = consent.Latest(tx, id)
	return r, created, err
}

func (s *Service) ask(tx *store.Tx, who directory.Caller, v Version) (id string, created bool, err error) {
	i, err := installed(tx, v.Workspace, v.Name, s.Host)
	if err == nil {
		err = s.opts.Follower.Idle(tx, i)
	}
	if err != nil {
		return "", false, err
	}
	if i.Removing {
		return "", false, fault.New(fault.Busy, "%s is being removed; try again in a moment", v.Name)
	}
	how, err := s.localEdits(tx, i, v)
	switch {
	case err != nil:
		return "", false, err
	case how != "":
		return "", false, fault.New(fault.LocalEdits, "%s", editsWouldBeLost(how))
	}
	own := consent.Own{Content: s.content(v, i), Audience: directory.Owners()}
	if own.From, err = Asker(tx, v.Workspace, who); err != nil {
		return "", false, err
	}
	if who.Person != nil {
		own.Content.RequestedBy = who.Person.Name
	}
	if p, err := who.DefaultPerson(tx); err == nil && p.Role == directory.Owner {
		own.Audience = directory.Only(p)
	}
	open, err := s.Outstanding(tx, v.Workspace, v.Name)
	if err != nil {
		return "", false, err
	}
	for _, r := range open {
		if moves(r, i, v) && r.AgentID == own.From.ID && r.Content.RequestedBy == own.Content.RequestedBy {
			return r.ID, false, nil
		}
	}
	id, err = s.open(tx, own, open)
	return id, true, err
}

// moves reports whether a request would take an installation to a version.
func moves(r consent.Request, from Installation, to Version) bool {
	t, _ := targetOf(r)
	return t.Replaces == from.Version && t.Version == to.Number
}

func editsWouldBeLost(how string) string {
	return "Local edits would be lost: " + how + ". Publish them, undo them, or remove the skill's folder."
}

func (s *Service) content(v Version, i Installation) consent.Content {
	t := target{Skill: v.Name, Version: v.Number, Digest: v.Digest, Host: s.Host, Replaces: i.Version}
	title := fmt.Sprintf("Install the skill %s, version %d", v.Name, v.Number)
	if t.updates() {
		title = fmt.Sprintf("Update the skill %s from version %d to %d", v.Name, i.Version, v.Number)
	}
	input, _ := json.Marshal(t) // strings and numbers
	return consent.Content{Kind: RequestKind, Title: title, Tool: &consent.Tool{Name: "install", Input: input}}
}

// Outstanding lists the requests to install a skill here that are pending, or approved and not carried out.
func (s *Service) Outstanding(tx *store.Tx, workspace, name string) (open []consent.Request, err error) {
	requestIDs, err := store.All(tx, store.Value[string], selectOpenFor, s.Host, workspace, name)
	for _, id := range requestIDs {
		r, err := consent.Latest(tx, id)
		if err != nil {
			return nil, err
		}
		if r.State == consent.Pending && tx.Now().Before(r.ExpiresAt) || r.Unspent() {
			open = append(open, r)
		}
	}
	return open, err
}

// open makes a request to install, in the place of those that are pending.
func (s *Service) open(tx *store.Tx, own consent.Own, older []consent.Request) (string, error) {
	r, err := s.opts.Consent.CreateOwn(tx, own)
	for i := 0; err == nil && i < len(older); i++ {
		if older[i].State == consent.Pending {
			err = consent.Withdraw(tx, older[i], r.ID)
		}
	}
	if err != nil {
		return "", err
	}
	return r.ID, placement{state: placementOpen}.save(tx, r)
}

// offer brings a skill's newest version to the person who has an older one.
func (s *Service) offer(tx *store.Tx, i Installation) error {
	person, present, err := directory.PersonByID(tx, i.PersonID)
	if err != nil || !present || person.Role != directory.Owner {
		return err
	}
	v, err := Get(tx, i.Workspace, i.Name, 0)
	if err != nil {
		return err
	}
	own := consent.Own{Content: s.content(v, i), Audience: directory.Only(person), Lifetime: offerLifetime}
	// A person's version may be built on an agent's, which nobody has seen yet.
	byAgents, err := store.Scalar[int](tx, countByAgents, i.Workspace, i.Name, i.Version)
	if i.Mode == Auto && byAgents == 0 {
		own.ApprovedBy = &consent.Decider{Type: store.ActorRule, Name: "automatic updates"}
	}
	muted, muteErr := store.Exists(tx, selectMuted, person.ID)
	open, openErr := s.Outstanding(tx, i.Workspace, i.Name)
	if err := cmp.Or(err, muteErr, openErr); err != nil || muted && own.ApprovedBy == nil {
		return err
	}
	i.offered = v.Number
	for _, r := range open {
		// A request that is being carried out changes what the offer would replace.
		if r.Unspent() {
			return nil
		}
		if moves(r, i, v) {
			return i.save(tx)
		}
	}
	if own.From, err = Asker(tx, i.Workspace, directory.Caller{}); err != nil {
		return err
	}
	if _, err := s.open(tx, own, open); err != nil {
		return err
	}
	return i.save(tx)
}

func outdated(tx *store.Tx, m consent.Machine, r consent.Request) (string, error) {
	t, _ := targetOf(r)
	i, v, why, err := resolveTarget(tx, r.Workspace, t)
	if err != nil || why != "" || t.Host != m.Host {
		return why, err
	}
	how, err := Disk(m).localEdits(tx, i, v)
	if how == "" {
		return "", err
	}
	return editsWouldBeLost(how), err
}

// resolveTarget returns what is installed, what the target would put there, and why it no longer can, if so.
func resolveTarget(tx *store.Tx, workspace string, t target) (i Installation, v Version, why string, err error) {
	if i, err = installed(tx, workspace, t.Skill, t.Host); err != nil {
		return i, v, "", err
	}
	if i.Version != t.Replaces || i.Removing {
		why = "What is installed has changed since this was asked. Ask to install it again."
	}
	v, err = Get(tx, workspace, t.Skill, t.Version)
	return i, v, why, err
}
