package gatewaytest

import (
	"context"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

func change[T any](g *Gateway, fn func(*store.Tx) (T, error)) T {
	g.t.Helper()
	result, err := store.Change(context.Background(), g.DB(), fn)
	g.check(err)
	return result
}

// Person returns the named person of the named workspace, and makes either if it is new.
func (g *Gateway) Person(workspace, name string) directory.Person {
	g.t.Helper()
	return change(g, func(tx *store.Tx) (directory.Person, error) {
		id, err := directory.EnsureWorkspace(tx, workspace)
		if err != nil {
			return directory.Person{}, err
		}
		return directory.EnsurePerson(tx, id, name, "")
	})
}

// As returns a client with a new token of the person's.
func (g *Gateway) As(p directory.Person) *client.Client {
	g.t.Helper()
	token := change(g, func(tx *store.Tx) (directory.Token, error) { return directory.NewPersonToken(tx, p) })
	return g.client(token.Secret)
}

// NewAgent returns a client for an agent in the person's workspace.
func (g *Gateway) NewAgent(beside directory.Person, name string) *client.Client {
	g.t.Helper()
	token := change(g, func(tx *store.Tx) (directory.Token, error) {
		agent, err := directory.EnsureAgent(tx, beside.Workspace, name)
		if err != nil {
			return directory.Token{}, err
		}
		return directory.NewAgentToken(tx, agent)
	})
	return g.client(token.Secret)
}

// PairingCode returns a new code for the person.
func (g *Gateway) PairingCode(p directory.Person) string {
	g.t.Helper()
	return change(g, func(tx *store.Tx) (string, error) { return directory.NewPairingCode(tx, p, directory.Admin()) })
}

// LoginURL returns a new link to the person's inbox.
func (g *Gateway) LoginURL(p directory.Person) string {
	g.t.Helper()
	return admin.LoginURL(g.URL, change(g, func(tx *store.Tx) (string, error) { return directory.NewLogin(tx, p) }))
}

// Ask makes a request as Agent.
func (g *Gateway) Ask(r client.NewRequest) client.Request {
	g.t.Helper()
	made, err := g.Agent.Create(context.Background(), r, "")
	g.check(err)
	return made
}

// Get reads one of Agent's requests.
func (g *Gateway) Get(id string) client.Request {
	g.t.Helper()
	r, err := g.Agent.Get(context.Background(), id)
	g.check(err)
	return r
}

// Until waits for one of Agent's requests to match, and returns it.
func (g *Gateway) Until(id string, match func(client.Request) bool) client.Request {
	g.t.Helper()
	watch := g.DB().Watch(store.EventsTopic(g.Owner.Workspace))
	defer watch.Stop()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for {
		r := g.Get(id)
		if match(r) {
			return r
		}
		// A retry changes a delivery's state without an event.
		if !watch.Wait(ctx, g.Now().Add(20*time.Millisecond)) {
			g.t.Fatalf("gave up waiting for a change to %+v", r)
		}
	}
}

// Settled waits for one of Agent's requests to stop being pending.
func (g *Gateway) Settled(id string) client.Request {
	g.t.Helper()
	return g.Until(id, func(r client.Request) bool { return r.State != client.Pending })
}
