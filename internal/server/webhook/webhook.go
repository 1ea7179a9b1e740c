// Package webhook posts the final states of an agent's requests and runs to an
// address that an administrator has set.
//
// A webhook is a cursor into the event log, so what is committed is queued. The
// cursor passes an event once the endpoint has accepted it, or it is stored to be
// tried again. Each is delivered once or more, and in order within its request.
// Webhooks never wait for each other.
package webhook

import (
	"crypto/rand"
	"encoding/base64"
	"net/url"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

const (
	maxURL = 2048
	// overlap is how long a secret still signs after a new one has been made.
	overlap = 24 * time.Hour
)

// hooksTopic changes when a webhook is set or removed, or a lease on one ends.
var hooksTopic = store.Topic{Kind: "webhooks"}

type hook struct {
	agentID, workspace, agentName string
	url                           string
	secret, oldSecret             []byte
	oldUntil                      time.Time
	delivered                     int64
	idleUntil                     time.Time
	failures                      int
	lastError                     string
	gone                          bool
}

func hookColumns(h *hook) []any {
	return []any{
		&h.agentID, &h.workspace, &h.agentName, &h.url, &h.secret, &h.oldSecret, &h.oldUntil,
		&h.delivered, &h.idleUntil, &h.failures, &h.lastError, &h.gone,
	}
}

// Set gives the agent a webhook, and returns its new secret. It reports what
// happens from now on, after the backlog of any webhook that it replaces.
func Set(tx *store.Tx, agent directory.Agent, address string) (secret string, err error) {
	target, err := url.Parse(strings.Trim(address, " \t\r\n\"'"))
	isWeb := err == nil && (target.Scheme == "http" || target.Scheme == "https")
	if !isWeb || target.Hostname() == "" || len(address) > maxURL {
		return "", fault.Invalid("url",
			"must start with https:// or http://, name a host, and have at most %d characters", maxURL)
	}
	// The rest of an address is often a credential.
	if err := record(tx, agent, store.WebhookSet, target.Host); err != nil {
		return "", err
	}
	last, err := store.LastEvent(tx, agent.Workspace)
	if err != nil {
		return "", err
	}
	if err := tx.Exec(hastenRetries, tx.Now(), agent.ID); err != nil {
		return "", err
	}
	key := make([]byte, 32)
	rand.Read(key)
	err = tx.Exec(upsertHook, agent.ID, agent.Workspace, agent.Name, target.String(), key, last, tx.Now().Add(overlap))
	return "whsec_" + base64.StdEncoding.EncodeToString(key), err
}

// Remove ends the agent's webhook, and drops its backlog.
func Remove(tx *store.Tx, agent directory.Agent) error {
	removed, err := tx.Changed(deleteHook, agent.ID)
	if err != nil {
		return err
	}
	if !removed {
		return fault.New(fault.NotFound, "the agent %q has no webhook", agent.Name)
	}
	if err := tx.Exec(deleteRetries, agent.ID); err != nil {
		return err
	}
	return record(tx, agent, store.WebhookRemoved, "")
}

func record(tx *store.Tx, agent directory.Agent, eventType store.EventType, host string) error {
	tx.Notify(hooksTopic)
	e := store.Event{Workspace: agent.Workspace, Type: eventType, Subject: agent.ID, Actor: directory.Admin()}
	return store.Record(tx, e, struct {
		Name string `json:"name"`
		Host string `json:"host,omitempty"`
	}{agent.Name, host})
}

// Status is how a webhook is doing.
type Status struct {
	Agent string `json:"agent"`
	URL   string `json:"url"`
	// Backlog is how many final states the endpoint has yet to accept.
	Backlog int64 `json:"backlog"`
	// Failures and LastError are about the attempts since the last that succeeded.
	Failures  int    `json:"failures"`
	LastError string `json:"last_error,omitempty"`
	// Gone says that the endpoint answered 410, so nothing is sent until the webhook is set again.
	Gone bool `json:"gone,omitempty"`
}

// List returns the workspace's webhooks.
func List(tx *store.Tx, workspace string) ([]Status, error) {
	hooks, err := store.All(tx, hookColumns, selectHooksOf, workspace)
	all := make([]Status, len(hooks))
	for i, h := range hooks {
		all[i] = Status{Agent: h.agentName, Failures: h.failures, LastError: h.lastError, Gone: h.gone}
		if target, err := url.Parse(h.url); err == nil {
			all[i].URL = target.Redacted()
		}
		if all[i].Backlog, err = h.backlog(tx); err != nil {
			return nil, err
		}
	}
	return all, err
}

func (h hook) backlog(tx *store.Tx) (int64, error) {
	untried, err := store.CountEndings(tx, h.agentID, h.delivered)
	if err != nil {
		return 0, err
	}
	failed, err := store.Scalar[int64](tx, countRetries, h.agentID)
	return untried + failed, err
}

// oldest returns the first event of the backlog.
func (h hook) oldest(tx *store.Tx) (store.Event, bool, error) {
	number, failed, err := store.One(tx, store.Value[int64], selectOldestRetry, h.agentID)
	if err != nil {
		return store.Event{}, false, err
	}
	if failed {
		return store.NextEnding(tx, h.agentID, number-1)
	}
	return store.NextEnding(tx, h.agentID, h.delivered)
}

// OldestNeeded returns the oldest event that any of the workspace's webhooks has
// yet to deliver, and reports whether there is one. Retention must keep the log
// from there on, and the requests that ended at its time or later.
func OldestNeeded(tx *store.Tx, workspace string) (oldest store.Event, needed bool, err error) {
	hooks, err := store.All(tx, hookColumns, selectHooksOf, workspace)
	for _, h := range hooks {
		e, found, err := h.oldest(tx)
		if err != nil {
			return oldest, false, err
		}
		if found && (!needed || e.Number < oldest.Number) {
			oldest, needed = e, true
		}
	}
	return oldest, needed, err
}

// FreeLeases ends every lease and has what failed tried at once, for a server that knows it is the only one.
func FreeLeases(tx *store.Tx) error {
	if err := tx.Exec(hastenAllRetries, tx.Now()); err != nil {
		return err
	}
	return tx.Exec(freeLeases)
}
