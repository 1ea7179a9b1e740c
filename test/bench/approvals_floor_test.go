package bench

import (
	"context"
	"crypto/rand"
	"database/sql"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/testkit/bintest"
)

// durable are the settings with which the gateway opens SQLite.
const durable = "?_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)&_pragma=fullfsync(ON)&_pragma=foreign_keys(ON)&_pragma=temp_store(MEMORY)"

func openBare(b *testing.B, path, settings string) *sql.DB {
	db, err := sql.Open("sqlite", "file:"+path+settings)
	bintest.Must(b, err)
	db.SetMaxOpenConns(1)
	b.Cleanup(func() { _ = db.Close() })
	return db
}

// groupFloor writes the rows of an approval to a copy of an office's database, and
// does nothing else: no read, savepoint, hash, JSON or HTTP. One connection
// commits together all the steps that are waiting.
type groupFloor struct {
	desks    *[callers]desk
	db       *sql.DB
	prepared map[string]*sql.Stmt
	steps    chan floorStep
	messages atomic.Int64
}

// floorStep must be durable before its caller goes on.
type floorStep struct {
	statements []statement
	done       chan error
}

type statement struct {
	text string
	args []any
}

func sqlOf(text string, args ...any) statement { return statement{text, args} }

func newGroupFloor(b *testing.B, o *office) *groupFloor {
	path := filepath.Join(b.TempDir(), "floor.db")
	_, err := openBare(b, config.DatabasePath(o.Home), "").Exec(`VACUUM INTO ?`, path)
	bintest.Must(b, err)
	f := &groupFloor{desks: &o.desks, db: openBare(b, path, durable), prepared: map[string]*sql.Stmt{}, steps: make(chan floorStep, callers)}
	var writer sync.WaitGroup
	writer.Go(f.write)
	b.Cleanup(func() {
		close(f.steps)
		writer.Wait()
	})
	return f
}

func (f *groupFloor) write() {
	for first := range f.steps {
		group, err := []floorStep{first}, f.run(sqlOf("BEGIN IMMEDIATE"))
		for i := 0; err == nil && i < len(group); i++ {
			if err = f.run(group[i].statements...); len(f.steps) > 0 {
				group = append(group, <-f.steps)
			}
		}
		if err == nil {
			err = f.run(sqlOf("COMMIT"))
		}
		for _, step := range group {
			step.done <- err
		}
	}
}

func (f *groupFloor) run(statements ...statement) (err error) {
	for _, s := range statements {
		if f.prepared[s.text] == nil {
			if f.prepared[s.text], err = f.db.Prepare(s.text); err != nil {
				return err
			}
		}
		if _, err := f.prepared[s.text].Exec(s.args...); err != nil {
			return err
		}
	}
	return nil
}

// approve makes the seven durable steps of an approval, with texts as long as the gateway's.
func (f *groupFloor) approve(_ context.Context, caller int) error {
	agent, room := f.desks[caller].agent, f.desks[caller].room
	request, delivery, message := ids.New("req"), ids.New("dlv"), strconv.FormatInt(f.messages.Add(1), 10)
	workspace, person, now, hash := agent.Workspace, room.Person, time.Now().UnixMicro(), strings.Repeat("0", 64)
	tomorrow, text := now+(24*time.Hour).Microseconds(), strings.Repeat("x", 120)

	advance := sqlOf(`UPDATE event_chain SET head_number = head_number + 1, head_hash = ? WHERE workspace_id = ?`, hash, workspace)
	event := func(kind string) statement {
		return sqlOf(`INSERT INTO event (workspace_id, number, type, subject_id, agent_id, audience, actor_type, actor_id, actor_name, via, at, data, hash)
			VALUES (?, (SELECT head_number FROM event_chain), ?, ?, ?, ?, 'agent', ?, ?, '', ?, ?, ?)`,
			workspace, kind, request, agent.ID, person.ID, agent.ID, agent.Name, now, text, hash)
	}
	lease := sqlOf(`UPDATE delivery SET lease_token = ?, due_at = ?, tried = TRUE WHERE id = ?`, rand.Text(), tomorrow, delivery)
	release := sqlOf(`UPDATE delivery SET lease_token = '', due_at = NULL, fresh = FALSE WHERE id = ?`, delivery)
	done := make(chan error, 1)
	for _, statements := range [][]statement{
		{ // the agent asks
			sqlOf(`INSERT INTO request (id, workspace_id, agent_id, agent_name, audience, task_id, digest, group_name, lifetime,
				created_at, state, revision, expires_at, wake_at) VALUES (?, ?, ?, ?, ?, '', ?, '', 86400000000, ?, 'pending', 1, ?, ?)`,
				request, workspace, agent.ID, agent.Name, person.ID, hash, now, tomorrow, tomorrow),
			sqlOf(`INSERT INTO request_content (request_id, workspace_id, body) VALUES (?, ?, ?)`, request, workspace, text),
			advance, event("request.created"),
			sqlOf(`INSERT INTO delivery (id, workspace_id, subject_id, room_id, agent_id, thread, reply_to, due_at) VALUES (?, ?, ?, ?, ?, '', '', ?)`,
				delivery, workspace, request, room.ID, agent.ID, now),
		},
		{sqlOf(`UPDATE request SET asker = 'waiting' WHERE id = ?`, request)},
		{lease},
		{ // the card was sent
			sqlOf(`INSERT INTO card_copy (room_id, message_id, workspace_id, delivery_id, shown, created_at) VALUES (?, ?, ?, ?, 1, ?)`,
				room.ID, message, workspace, delivery, now),
			advance, event("delivery.sent"), release,
		},
		{ // the tap
			sqlOf(`INSERT INTO inbound (platform, key, parked, at) VALUES ('telegram', ?, FALSE, ?)`, rand.Text(), now),
			sqlOf(`UPDATE request SET state = 'approved', revision = 2, wake_at = NULL, closed_at = ?, decider_id = ?, decider_name = ?, via = 'telegram'
				WHERE id = ?`, now, person.ID, person.Name, request),
			sqlOf(`UPDATE delivery SET wanted = 2, due_at = ? WHERE id = ?`, now, delivery),
			advance, event("request.approved"),
		},
		{lease},
		{sqlOf(`UPDATE card_copy SET shown = 2 WHERE room_id = ? AND message_id = ?`, room.ID, message), release}, // the card was edited
	} {
		f.steps <- floorStep{statements, done}
		if err := <-done; err != nil {
			return err
		}
	}
	return nil
}
