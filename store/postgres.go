package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
)

const (
	// Every replica's writes take one lock, and so run one after another as they do in SQLite.
	// The time is read under it, so that no replica's clock matters.
	lockWrites = `SELECT (EXTRACT(EPOCH FROM clock_timestamp()) * 1000000)::BIGINT
		FROM pg_advisory_xact_lock(hashtextextended('gateway writes', 0))`
	lockNamed  = `SELECT pg_advisory_lock(hashtextextended($1, 0))`
	lockShared = `SELECT pg_advisory_lock_shared(hashtextextended($1, 0))`
	lockIsHeld = `SELECT EXISTS (SELECT FROM pg_locks
		WHERE locktype = 'advisory' AND (classid::BIGINT << 32 | objid::BIGINT) = hashtextextended($1, 0))`
	// anyReplica looks for a presenceLock, which is the only shared lock that a gateway takes.
	anyReplica = `SELECT EXISTS (SELECT FROM pg_locks JOIN pg_stat_activity USING (pid) WHERE locktype = 'advisory'
		AND mode = 'ShareLock' AND application_name = 'gateway' AND datname = current_database())`

	// describeServer gives the version, the encoding, and a table in a database that no gateway has
	// set up. A first start that failed leaves goose's table, and extensions may bring their own.
	describeServer = `SELECT current_setting('server_version_num')::INT / 10000,
		current_setting('server_encoding'), COALESCE((
		SELECT MIN(relname) FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
		WHERE nspname = current_schema() AND relkind IN ('r', 'p') AND relname <> 'goose_db_version'
		AND to_regclass('card_copy') IS NULL
		AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = c.oid AND deptype = 'e')), '')`
	// oldestServer is the first version with idle_session_timeout, without which no replica could lead.
	oldestServer = 14

	// statementTimeout ends a wait for a server that has vanished.
	statementTimeout = 30 * time.Second
	connectTimeout   = 5 * time.Second
)

// IsPostgres reports whether a database's location is a PostgreSQL address.
func IsPostgres(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// splitPassword finds an address whose password would be read in part as a host or a database, which errors name.
var splitPassword = regexp.MustCompile(`://.*[/?#].*@`)

// postgresConfig fails without repeating the address, which may hold a password.
func postgresConfig(address string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(address)
	if err != nil || splitPassword.MatchString(address) {
		return nil, errors.New("its address is not valid; give a user, password, host and database as a URL, " +
			"with any / ? # @ or % in them percent-encoded, and check any options such as sslmode")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	config.RuntimeParams["application_name"] = "gateway"
	config.RuntimeParams["default_transaction_isolation"] = "read committed"
	// A replica that freezes in a transaction must not hold up the others.
	config.RuntimeParams["idle_in_transaction_session_timeout"] = "8s"
	return config, nil
}

func openPostgres(ctx context.Context, address string) (*engine, error) {
	config, err := postgresConfig(address)
	if err != nil {
		return nil, err
	}
	pool := stdlib.OpenDB(*config)
	pool.SetMaxIdleConns(0)
	if err := migratePostgres(ctx, pool); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &engine{
		pool: pool, postgres: config, readers: 8,
		beginRead: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", beginWrite: "BEGIN",
		// Nothing is acknowledged before it is on disk, but a stricter setting stays.
		writerSetup: []string{`SELECT set_config('synchronous_commit', 'on', FALSE)
			WHERE current_setting('synchronous_commit') = 'off'`},
	}, nil
}

func migratePostgres(ctx context.Context, pool *sql.DB) error {
	// Replicas that start together must not both migrate. Closing the connection frees the lock.
	lock, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := lock.ExecContext(ctx, lockNamed, "gateway migrations"); err != nil {
		return err
	}
	var s server
	if err := lock.QueryRowContext(ctx, describeServer).Scan(&s.version, &s.encoding, &s.foreignTable); err != nil {
		return err
	}
	if err := s.check(); err != nil {
		return err
	}
	var inUse bool
	if err := lock.QueryRowContext(ctx, anyReplica).Scan(&inUse); err != nil {
		return err
	}
	return migrate(ctx, pool, goose.DialectPostgres, bytewiseMigrations(), inUse)
}

// server is the answer to describeServer.
type server struct {
	version                int
	encoding, foreignTable string
}

func (s server) check() error {
	switch {
	case s.version < oldestServer:
		return fmt.Errorf("its server is version %d, and the gateway needs %d or later", s.version, oldestServer)
	case s.encoding != "UTF8" && s.encoding != "SQL_ASCII": // the latter keeps any bytes as they are
		return fmt.Errorf("its encoding is %s; give one that was created with ENCODING 'UTF8'", s.encoding)
	case s.foreignTable != "":
		return fmt.Errorf("it holds another program's tables, such as %q; give an empty one", s.foreignTable)
	}
	return nil
}

// bytewiseMigrations has text sort by its bytes, as in SQLite, whatever the database's language. Ids rely on that.
func bytewiseMigrations() fs.FS {
	files, text := migrationFiles(), regexp.MustCompile(`\bTEXT\b`)
	for _, file := range files {
		file.Data = text.ReplaceAll(file.Data, []byte(`TEXT COLLATE "C"`))
	}
	return files
}

// storable replaces what PostgreSQL's TEXT cannot hold. What people type goes in
// BYTEA or JSON, so this only keeps a strange name from being an error instead of a miss.
func storable(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

// ErrUnreachable is in the error of a transaction that lost its connection to the
// database. If it was a write, it may have been committed.
var ErrUnreachable = errors.New("the database cannot be reached")

// lostPostgres reports whether an error came with the loss of the connection, and is not one statement's.
func lostPostgres(c *sql.Conn, err error) bool {
	if c == nil || errors.Is(err, driver.ErrBadConn) {
		return true
	}
	return c.Raw(func(inner any) error {
		if pg, ok := inner.(*stdlib.Conn); ok && pg.Conn().IsClosed() {
			return ErrUnreachable
		}
		return nil
	}) != nil
}
