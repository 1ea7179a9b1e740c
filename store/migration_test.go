package store

import (
	"database/sql"
	"fmt"
	"io/fs"
	"slices"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/gateway/gateway/internal/testkit/pgtest"
)

// asReleased makes a database in the released format, and runs the statements on it.
func asReleased(t *testing.T, path string, statements ...string) {
	t.Helper()
	driver, dialect := "sqlite", goose.DialectSQLite3
	var files fs.FS = migrationFiles()
	if IsPostgres(path) {
		driver, dialect = "pgx", goose.DialectPostgres
		files = bytewiseMigrations()
	}
	pool, err := sql.Open(driver, path)
	check(t, err)
	defer pool.Close()
	provider, err := goose.NewProvider(dialect, pool, files, goose.WithDisableGlobalRegistry(true))
	check(t, err)
	_, err = provider.UpTo(t.Context(), 11)
	check(t, err)
	for _, statement := range statements {
		_, err := pool.ExecContext(t.Context(), statement)
		check(t, err)
	}
}

func TestTheUpgradeListsEachOldSubjectForItsPeopleAndRoles(t *testing.T) {
	const (
		request = `INSERT INTO request (id, workspace_id, agent_id, agent_name, audience, task_id, digest, group_name,
			lifetime, created_at, state, revision, expires_at) VALUES ('%s', 'w', 'a', '', '%s', '', '', '', 1, 1, 'denied', 1, 1)`
		notice = `INSERT INTO notice (id, workspace_id, agent_id, agent_name, audience, task_id, task_title, created_at, text)
			VALUES ('%s', 'w', 'a', '', '%s', '', '', 1, '')`
		task = `INSERT INTO task (id, workspace_id, agent_id, agent_name, audience, parent_id, root_id, depth, room, mode, title,
			created_at, state, generation, latest, stopped_by) VALUES ('%s', 'w', 'a', '', '%s', '', '', 0, '', '', '', 1, '', 1, '', '')`
	)
	old := []string{
		`INSERT INTO workspace (id, name, name_key, created_at) VALUES ('w', 'w', 'w', 1), ('other', 'o', 'o', 1)`,
		`INSERT INTO agent (id, workspace_id, name, name_key, created_at) VALUES ('a', 'w', 'a', 'a', 1)`,
		`INSERT INTO person (id, workspace_id, name, name_key, role, created_at) VALUES
			('per_1', 'w', '1', '1', 'owner', 1), ('per_12', 'w', '12', '12', 'member', 1), ('per_2', 'w', '2', '2', 'member', 1)`,
		fmt.Sprintf(request, "req_1", " role:owner "),
		fmt.Sprintf(request, "req_2", " per_12 per_2 room:per_1 "),
		fmt.Sprintf(request, "req_3", " direct:per_1 per_1 role:owner room:a room:b rooms:anyone shown:room:b "),
		fmt.Sprintf(task, "tsk_1", " per_2 "),
		fmt.Sprintf(notice, "ntc_1", " per_2 "),
	}
	want := []string{"ntc_1 per_2", "req_1 role:owner", "req_2 per_12", "req_2 per_2", "req_3 per_1", "req_3 role:owner", "tsk_1 per_2"}
	test := func(t *testing.T, path string) {
		asReleased(t, path, old...)
		got, err := Fetch(t.Context(), open(t, path), func(tx *Tx) ([]string, error) {
			return All(tx, Value[string], `SELECT subject_id || ' ' || member FROM audience_member ORDER BY subject_id, member`)
		})
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q (%v), want %q", got, err, want)
		}
	}
	t.Run("SQLite", func(t *testing.T) { test(t, newPath(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, pgtest.Empty(t, "")) })
}

func TestTheUpgradeRedrawsCardsThatWentWithoutAFileAndKeepsTheQueue(t *testing.T) {
	const (
		room = `INSERT INTO room (id, workspace_id, platform, chat, thread, name, person_id, opened_at)
			VALUES ('%[1]s', 'w', '%[1]s', '1', '', '', 'p', 1)`
		file     = `INSERT INTO attachment (id, workspace_id, uploader_id, name, size, digest) VALUES ('%[1]s', 'w', '', '%[1]s', %d, '')`
		use      = `INSERT INTO attachment_use VALUES ('%s', '%s', 'w', '', '')`
		delivery = `INSERT INTO delivery (id, workspace_id, subject_id, room_id, agent_id, thread, reply_to, fresh, pressable, due_at)
			VALUES ('%[1]s %[2]s', 'w', '%[1]s', '%[2]s', '', '', '', %s)`
		shown, queued = "FALSE, TRUE, NULL", "TRUE, FALSE, 5"
	)
	old := []string{
		`INSERT INTO workspace (id, name, name_key, created_at) VALUES ('w', 'w', 'w', 1)`,
		`INSERT INTO person (id, workspace_id, name, name_key, role, created_at) VALUES ('p', 'w', '1', '1', 'owner', 1)`,
		fmt.Sprintf(room, "discord"), fmt.Sprintf(room, "slack"),
		fmt.Sprintf(file, "large", 10<<20+1), fmt.Sprintf(use, "large", "req_1"),
		fmt.Sprintf(file, "small", 10<<20), fmt.Sprintf(use, "small", "req_2"),
		fmt.Sprintf(delivery, "req_1", "discord", shown), fmt.Sprintf(delivery, "req_1", "slack", shown),
		fmt.Sprintf(delivery, "req_2", "discord", shown),
		fmt.Sprintf(delivery, "req_3", "slack", queued), fmt.Sprintf(delivery, "ntc_1", "slack", queued),
	}
	test := func(t *testing.T, path string) {
		asReleased(t, path, old...)
		db := open(t, path)
		for query, want := range map[string][]string{
			`SELECT id FROM delivery WHERE incomplete AND wanted = 2`:           {"req_1 discord"},
			`SELECT id FROM delivery WHERE due_at IS NOT NULL ORDER BY urgency`: {"req_3 slack", "req_1 discord", "ntc_1 slack"},
		} {
			got, err := Fetch(t.Context(), db, func(tx *Tx) ([]string, error) { return All(tx, Value[string], query) })
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%s gives %q (%v), want %q", query, got, err, want)
			}
		}
	}
	t.Run("SQLite", func(t *testing.T) { test(t, newPath(t)) })
	t.Run("PostgreSQL", func(t *testing.T) { test(t, pgtest.Empty(t, "")) })
}
