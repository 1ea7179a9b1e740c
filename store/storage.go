package store

import (
	"database/sql/driver"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/gateway/gateway/internal/fault"
)

const (
	// rowOverhead stands for what a row takes beyond its values: its header, its numbers and its indexes.
	rowOverhead = 256
	// overdraft is more than the work that an agent has under way ordinarily takes to finish.
	overdraft = 4 << 20
)

// meter counts the rows that a transaction adds, whichever package adds them.
type meter struct {
	bytes int64
	// subject is what the rows are about. Their bytes are given back when it is removed.
	subject string
	// admit, if set, may refuse the transaction before a row brings it to so many bytes.
	admit func(bytes int64) error
}

// Account says whom a transaction's rows are counted against.
type Account struct {
	AgentID string
	// Limit is the most that the agent may have stored. With zero nothing is refused, not even
	// on a nearly full disk, which is for finishing work that is under way.
	Limit int64
}

// Charge runs fn, and counts the rows that it adds against an agent. A row that would pass the limit
// or eat the disk's reserve is refused before it is written, so a repeat that adds none always passes.
func (tx *Tx) Charge(account Account, fn func() error) error {
	tx.meter = meter{}
	if account.Limit > 0 {
		tx.meter.admit = tx.admission(account)
	}
	err := fn()
	used := tx.meter
	tx.meter = meter{}
	// A heartbeat has no subject: it only rewrites a row that was counted.
	if err != nil || used.bytes == 0 || used.subject == "" {
		return err
	}
	bytes := used.bytes + rowOverhead // for the charge's own row
	if err := tx.Exec(addCharge, used.subject, account.AgentID, bytes); err != nil {
		return err
	}
	return tx.Exec(addToTotal, account.AgentID, bytes)
}

// Overdrawn reports whether an agent is so far past its limit, or the disk so far into its reserve,
// that even a call which finishes work should bring no more text than it has to.
func (tx *Tx) Overdrawn(account Account) (bool, error) {
	stored, err := StoredBy(tx, account.AgentID)
	if err != nil {
		return false, err
	}
	space, err := tx.Space()
	return stored > account.Limit+overdraft || space.Free < space.Reserve/2, err
}

// ChargeTo names the subject that Charge puts the rows down to. Without it, that is
// the subject of the last event or idempotency key.
func (tx *Tx) ChargeTo(subject string) { tx.meter.subject = subject }

func (tx *Tx) admission(account Account) func(int64) error {
	var (
		stored int64
		read   bool
	)
	return func(bytes int64) (err error) {
		if !read {
			if stored, err = StoredBy(tx, account.AgentID); err != nil {
				return err
			}
			read = true
		}
		if stored+bytes > account.Limit {
			return fault.New(fault.LimitExceeded,
				"this agent has %s stored, and this would pass its limit of %s "+
					"([limits] storage, GATEWAY_LIMITS_STORAGE); "+
					"an administrator can remove its finished work with `gateway agent prune`, or raise the limit",
				Size(stored), Size(account.Limit))
		}
		return tx.checkSpace(bytes, stored)
	}
}

// rowSize estimates the row that a statement adds. It is zero for one that adds none.
// It replaces each Valuer among args by its value, so that JSON is encoded only once.
func rowSize(query string, args []any) int64 {
	if !strings.HasPrefix(query, "INSERT") {
		return 0
	}
	size := rowOverhead
	for i, arg := range args {
		if column, ok := arg.(driver.Valuer); ok {
			if value, err := column.Value(); err == nil { // otherwise the statement reports the error
				args[i] = value
			}
		}
		switch value := args[i].(type) {
		case string:
			size += len(value)
		case []byte:
			size += len(value)
		}
	}
	return int64(size)
}

// StoredBy returns how many bytes count against an agent.
func StoredBy(tx *Tx, agentID string) (int64, error) {
	return Scalar[int64](tx, selectTotal, agentID)
}

// Refund gives back the bytes of a subject that is being removed.
func Refund(tx *Tx, subject string) error {
	type charge struct {
		agentID string
		bytes   int64
	}
	refund := func(tx *Tx, c charge) error { return tx.Exec(takeFromTotal, c.agentID, c.bytes) }
	return Each(tx, refund, func(c *charge) []any { return []any{&c.agentID, &c.bytes} }, deleteCharges, subject)
}

// BelongsTo reports whether a subject counts against an agent, or has an event that concerns it.
func BelongsTo(tx *Tx, subject, agentID string) (bool, error) {
	return Exists(tx, selectBelonging, subject, agentID)
}

// Size words a number of bytes for people.
func Size(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) }
