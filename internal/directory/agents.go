package directory

import (
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/store"
)

const builtinPrefix = "gateway ("

// Agent is a program that asks. It never decides.
type Agent struct {
	ID        string
	Workspace string
	Name      string
	// Owner is the id of the person whom it asks by default, if it has one.
	Owner string
}

// Actor returns the agent as the cause of an event.
func (a Agent) Actor() store.Actor {
	return store.Actor{Type: store.ActorAgent, ID: a.ID, Name: a.Name, Via: "api"}
}

func agentColumns(a *Agent) []any { return []any{&a.ID, &a.Workspace, &a.Name, &a.Owner} }

// AgentByID returns an agent, or the zero Agent if there is none.
func AgentByID(tx *store.Tx, id string) (Agent, error) {
	a, _, err := store.One(tx, agentColumns, selectAgent, id)
	return a, err
}

// AgentRemoved reports whether an agent has been removed.
func AgentRemoved(tx *store.Tx, id string) (bool, error) {
	return store.Exists(tx, selectRemovedAgent, id)
}

// EnsureAgent returns the named agent, which it creates if it is new.
func EnsureAgent(tx *store.Tx, workspace, name string) (Agent, error) {
	if err := checkName("agent", name); err != nil {
		return Agent{}, err
	}
	return ensureAgent(tx, workspace, name)
}

// FindAgent returns the named agent, which must exist.
func FindAgent(tx *store.Tx, workspace, name string) (Agent, error) {
	return store.Need(tx, noAgentNamed(name), agentColumns, selectAgentByName, workspace, nameKey(name))
}

// AgentsNamed returns every agent that has had the name, removed or not. There is at least one.
func AgentsNamed(tx *store.Tx, workspace, name string) ([]Agent, error) {
	agents, err := store.All(tx, agentColumns, selectAgentsEver, workspace)
	agents = slices.DeleteFunc(agents, func(a Agent) bool { return nameKey(a.Name) != nameKey(name) })
	if err == nil && len(agents) == 0 {
		err = noAgentNamed(name)
	}
	return agents, err
}

func noAgentNamed(name string) error {
	return fault.New(fault.NotFound, "there is no agent named %q in this workspace", name)
}

// BuiltinAgent returns the agent as which a part of the gateway asks. Its name is
// one that EnsureAgent refuses, so nobody can get a token for it.
func BuiltinAgent(tx *store.Tx, workspace, part string) (Agent, error) {
	return ensureAgent(tx, workspace, builtinPrefix+part+")")
}

func ensureAgent(tx *store.Tx, workspace, name string) (Agent, error) {
	a, found, err := store.One(tx, agentColumns, selectAgentByName, workspace, nameKey(name))
	if err != nil || found {
		return a, err
	}
	a = Agent{ID: ids.New("agt"), Workspace: workspace, Name: name}
	if err := tx.Exec(insertAgent, a.ID, workspace, name, nameKey(name), tx.Now()); err != nil {
		return a, err
	}
	return a, record(tx, workspace, store.AgentCreated, a.ID, change{Name: name})
}

// SetOwner makes the agent ask this person by default from now on, or the owners if it is the zero Person.
func SetOwner(tx *store.Tx, a Agent, owner Person) error {
	if owner.ID != "" && owner.Workspace != a.Workspace {
		return fault.New(fault.NotFound, "there is no person named %q in this workspace", owner.Name)
	}
	if a.Owner == owner.ID {
		return nil
	}
	if err := tx.Exec(updateAgentOwner, a.ID, owner.ID); err != nil {
		return err
	}
	return record(tx, a.Workspace, store.AgentUpdated, a.ID, change{Name: a.Name, Owner: owner.Name})
}

func (a Agent) builtin() bool { return strings.HasPrefix(a.Name, builtinPrefix) }

// Agents lists a workspace's agents by name, without the gateway's own.
func Agents(tx *store.Tx, workspace string) ([]Agent, error) {
	agents, err := store.All(tx, agentColumns, selectAgents, workspace)
	return slices.DeleteFunc(agents, Agent.builtin), err
}

// RemoveAgent revokes an agent's tokens. A later agent of the same name inherits nothing.
func RemoveAgent(tx *store.Tx, a Agent) error {
	if a.builtin() {
		return fault.New(fault.InvalidState, "%q is a part of the gateway, and cannot be removed", a.Name)
	}
	if err := tx.Exec(deleteTokensOf, a.ID); err != nil {
		return err
	}
	if err := tx.Exec(removeAgent, a.ID, tx.Now()); err != nil {
		return err
	}
	tx.Notify(AccessTopic())
	return record(tx, a.Workspace, store.AgentRemoved, a.ID, change{Name: a.Name})
}
