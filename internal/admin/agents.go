package admin

import (
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/server/webhook"
	"github.com/gateway/gateway/steering"
	"github.com/gateway/gateway/store"
)

// AgentSummary is an agent as lists show it.
type AgentSummary struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	OwnerID   string `json:"-"`
	OwnerName string `json:"owner,omitempty"`
	// Stored is what counts against [limits] storage.
	Stored int64 `json:"stored_bytes"`
}

// Agent returns the agent with the given id.
func (t Team) Agent(id string) (directory.Agent, error) {
	return find(t, directory.Agents, func(a directory.Agent) bool { return a.ID == id })
}

// FindAgent returns the named agent.
func (t Team) FindAgent(name string) (directory.Agent, error) {
	return directory.FindAgent(t.Tx, t.Workspace, name)
}

// Agents lists the agents by name.
func (t Team) Agents() ([]AgentSummary, error) {
	agents, err := directory.Agents(t.Tx, t.Workspace)
	all := make([]AgentSummary, len(agents))
	for i, a := range agents {
		all[i], err = t.Summarize(a)
		if err != nil {
			return nil, err
		}
	}
	return all, err
}

// Summarize looks up an agent's owner, and how much it has stored.
func (t Team) Summarize(a directory.Agent) (AgentSummary, error) {
	owner, _, err := directory.PersonByID(t.Tx, a.Owner)
	if err != nil {
		return AgentSummary{}, err
	}
	stored, err := store.StoredBy(t.Tx, a.ID)
	return AgentSummary{ID: a.ID, Name: a.Name, OwnerID: a.Owner, OwnerName: owner.Name, Stored: stored}, err
}

// SetOwner makes the agent ask this person by default, or the owners if it is the zero Person.
func (t Team) SetOwner(a directory.Agent, owner directory.Person) error {
	if err := t.safeguards.CheckAgentOwner(a, owner); err != nil {
		return err
	}
	return t.change(a.Workspace, func() error { return directory.SetOwner(t.Tx, a, owner) })
}

// RemoveAgent ends an agent's tokens, pending requests, unused approvals, grants, tasks and webhook.
func (t Team) RemoveAgent(a directory.Agent) error {
	return t.change(a.Workspace, func() error {
		if err := directory.RemoveAgent(t.Tx, a); err != nil {
			return err
		}
		if err := webhook.Remove(t.Tx, a); err != nil && !fault.Is(err, fault.NotFound) {
			return err
		}
		if err := consent.WithdrawAgent(t.Tx, a.ID); err != nil {
			return err
		}
		if err := policy.EndAgent(t.Tx, a); err != nil {
			return err
		}
		return steering.CancelAll(t.Tx, a)
	})
}

// Webhooks lists the agents' webhooks.
func (a Administrator) Webhooks() ([]webhook.Status, error) { return webhook.List(a.Tx, a.Workspace) }

// WebhookChange names the agent whose webhook was set or removed.
type WebhookChange struct {
	Agent string `json:"agent"`
	// Secret signs the messages of a webhook that was just set.
	Secret string `json:"secret,omitempty"`
}

// SetWebhook gives the named agent a webhook, with a new secret.
func (a Administrator) SetWebhook(name, address string) (WebhookChange, error) {
	agent, err := a.FindAgent(name)
	if err != nil {
		return WebhookChange{}, err
	}
	secret, err := webhook.Set(a.Tx, agent, address)
	return WebhookChange{Agent: agent.Name, Secret: secret}, err
}

// RemoveWebhook removes the named agent's webhook, and drops its backlog.
func (a Administrator) RemoveWebhook(name string) (WebhookChange, error) {
	agent, err := a.FindAgent(name)
	if err != nil {
		return WebhookChange{}, err
	}
	return WebhookChange{Agent: agent.Name}, webhook.Remove(a.Tx, agent)
}
