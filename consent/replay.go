package consent

import (
	"errors"
	"slices"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/store"
)

const replayPage = 200

// Replayed is a past request, and what other rules would have made of it.
type Replayed struct {
	Request
	// Would is the request as it would stand once made. If Refusal is set, it would not be made.
	Would   Row
	Refusal string
}

// Replay tries a workspace's rules on the requests made since a time, oldest first, and stores nothing.
// It takes the people and rooms of today, and no grants.
func Replay(tx *store.Tx, workspace string, rules rule.List, since time.Time, each func(Replayed)) error {
	for after := ids.At(IDPrefix, since); ; {
		rows, err := store.All(tx, rowColumns, selectAfter, workspace, after, replayPage)
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			r, err := row.Request(tx)
			if err != nil {
				return err
			}
			if r.Kind().Own {
				continue
			}
			replayed, err := r.replay(tx, rules)
			if refusal, ok := errors.AsType[*fault.Error](err); ok {
				replayed.Refusal = refusal.Message
			} else if err != nil {
				return err
			}
			each(replayed)
		}
		after = rows[len(rows)-1].ID
	}
}

func (r Request) replay(tx *store.Tx, rules rule.List) (Replayed, error) {
	met := rules.Match(r.Content.sample(r.AgentName))
	would := r
	var err error
	// Its audience may be its rule's. An edited one starts from the people of the request before it.
	if r.Terms.Rule != "" && len(r.Content.Edits) == 0 {
		would.Audience, err = r.unroutedAudience(tx)
	}
	if err == nil {
		err = would.route(tx, met)
	}
	would.State, would.By = r.Content.verdict(met), Decider{}
	if would.State != Pending {
		would.By = ruleDecider(met)
	}
	return Replayed{Request: r, Would: would.Row}, err
}

// unroutedAudience returns whom the request would ask if no rule had a say.
func (r Request) unroutedAudience(tx *store.Tx) (directory.Audience, error) {
	agent, err := directory.AgentByID(tx, r.AgentID)
	if err != nil {
		return directory.Audience{}, err
	}
	if r.TaskID != "" && len(r.Content.To) == 0 {
		t, err := task.Load(tx, r.TaskID)
		return t.Audience, err
	}
	return directory.Address(tx, agent, r.Content.To)
}

// Differs reports whether the rules would have decided it otherwise, or asked others or more of them.
func (r Replayed) Differs() bool {
	byRule := r.By.Type == store.ActorRule
	switch {
	case r.Refusal != "":
		return true
	case byRule || r.Would.State != Pending:
		return !byRule || r.State != r.Would.State
	}
	was, would := r.Terms, r.Would.Terms
	if was.Quorum != would.Quorum || !slices.Equal(was.Barred, would.Barred) {
		return true
	}
	if was.Escalated {
		return !r.Audience.Equal(r.Would.Audience.Widen(was.EscalateTo))
	}
	return !was.HandedOver && !r.Audience.Equal(r.Would.Audience)
}
