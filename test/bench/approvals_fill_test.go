package bench

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/testkit/bintest"
)

// fill adds that many requests, shared evenly among the callers. Each is a copy,
// with its content, delivery, card, events and tap, of one that the gateway made.
func (o *office) fill(settled, pending int) {
	repeatAsAll(o.b, 0, o.approve)
	repeatAsAll(o.b, 0, func(ctx context.Context, caller int) error {
		r, err := o.desks[caller].client.Create(ctx, deployRequest(), "")
		if err == nil {
			_, err = o.tg.next(ctx, caller+1, r.ID)
		}
		return err
	})
	o.Stop()
	path := config.DatabasePath(o.Home)
	db := openBare(o.b, path, "?_pragma=journal_mode(OFF)&_pragma=synchronous(OFF)&_pragma=cache_size(-200000)")
	o.multiply(db, "approved", 0, settled)
	o.multiply(db, "pending", settled, pending)
	bintest.Must(o.b, db.Close())

	// Writing the fill out must not be left to the measurement.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	bintest.Must(o.b, err)
	bintest.Must(o.b, cmp.Or(file.Sync(), file.Close()))
	o.Restart()
}

// multiply makes the copies numbered n, from first on, of each caller's newest request in a state.
func (o *office) multiply(db *sql.DB, state string, first, count int) {
	run := func(format string, args ...any) {
		_, err := db.Exec(fmt.Sprintf(format, args...))
		bintest.Must(o.b, err)
	}
	id := func(kind string) string {
		return fmt.Sprintf(`printf('%s%%09d', n)`, ids.At(kind, time.Now().Add(-time.Hour)))
	}
	request, delivery := id("req"), id("dlv")
	run(`CREATE TEMP TABLE model AS SELECT row_number() OVER () - 1 AS caller, MAX(id) AS request FROM request WHERE state = '%s' GROUP BY agent_id`, state)
	var head, eventsEach int
	bintest.Must(o.b, db.QueryRow(`SELECT head_number, (SELECT COUNT(*) / ? FROM event JOIN model ON subject_id = request) FROM event_chain`, callers).Scan(&head, &eventsEach))

	for _, t := range []struct {
		name, belongs string
		differs       map[string]string
	}{
		{"request", "id = request", map[string]string{"id": request, "wake_at": "wake_at + n", "expires_at": "expires_at + n", "asker": "''"}},
		{"request_content", "request_id = request", map[string]string{"request_id": request}},
		{"audience_member", "subject_id = request", map[string]string{"subject_id": request}},
		{"delivery", "subject_id = request", map[string]string{"id": delivery, "subject_id": request}},
		{"card_copy", "delivery_id = (SELECT id FROM delivery WHERE subject_id = request)", map[string]string{"delivery_id": delivery, "message_id": "n + 1000000000"}},
		{"event", "subject_id = request", map[string]string{"subject_id": request, "number": fmt.Sprintf("%d + (n - %d) * %d + nth", head, first, eventsEach)}},
		// Taps have no order. These spread over the same range, but come sorted, which fills faster.
		{"inbound", "t.rowid = caller + 1 AND '" + state + "' <> 'pending'", map[string]string{"key": "rtrim(key, '0123456789') || (1000000000000000000 + n * 8000000000000)"}},
	} {
		var values []string
		rows, err := db.Query(`SELECT name FROM pragma_table_info(?)`, t.name)
		bintest.Must(o.b, err)
		for rows.Next() {
			var column string
			bintest.Must(o.b, rows.Scan(&column))
			values = append(values, cmp.Or(t.differs[column], column))
		}
		bintest.Must(o.b, cmp.Or(rows.Err(), rows.Close()))
		run(`CREATE TEMP TABLE original AS SELECT caller, row_number() OVER (PARTITION BY caller ORDER BY t.rowid) AS nth, t.*
			FROM model CROSS JOIN %s t ON %s`, t.name, t.belongs)
		run(`CREATE INDEX temp.by_caller ON original (caller, nth)`)
		run(`WITH RECURSIVE copies (n) AS (SELECT %d UNION ALL SELECT n + 1 FROM copies LIMIT %d)
			INSERT INTO %s SELECT %s FROM copies CROSS JOIN original ON caller = n %% %d`, first, count, t.name, strings.Join(values, ","), callers)
		run(`DROP TABLE original`)
	}
	run(`UPDATE event_chain SET head_number = %d`, head+count*eventsEach)
	run(`DROP TABLE model`)

	var stored int
	bintest.Must(o.b, db.QueryRow(`SELECT COUNT(*) FROM request WHERE workspace_id = ? AND state = ?`, o.Owner.Workspace, state).Scan(&stored))
	if stored != count+callers {
		o.b.Fatalf("%d requests are %s, want %d", stored, state, count+callers)
	}
}
