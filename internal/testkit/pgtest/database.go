package pgtest

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

const (
	// Password is in every address, so that a test can look for it where it must not be.
	Password = "pg-test-s3cret"
	port     = "5432" // only the socket's name

	// English makes a database sort text as a dictionary does, as most servers are set up to.
	English = "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'"
)

func (s *Server) address(database string) string {
	return "postgres://test:" + Password + "@/" + database + "?" + url.Values{"host": {s.dir}, "port": {port}, "sslmode": {"disable"}}.Encode()
}

func (s *Server) exec(statement string) error {
	ctx := context.Background()
	c, err := pgx.Connect(ctx, s.address("postgres"))
	if err != nil {
		return err
	}
	defer c.Close(ctx)
	_, err = c.Exec(ctx, statement)
	return err
}

func (s *Server) create(t testing.TB, options string) (name string) {
	t.Helper()
	name = fmt.Sprint("test", s.databases.Add(1))
	check(t, s.exec("CREATE DATABASE "+name+" "+options))
	return name
}

// Database returns the address of a new database with no tables.
func (s *Server) Database(t testing.TB) string {
	t.Helper()
	return s.address(s.create(t, ""))
}

// shared is the test process's own server, and the database that Fresh copies.
var shared struct {
	sync.Mutex
	server   *Server
	template string
}

// Empty returns the address of a database with no tables, on the process's shared server, until
// the test ends. The options are those of CREATE DATABASE.
func Empty(t testing.TB, options string) string {
	t.Helper()
	s := sharedServer(t)
	name := s.create(t, options)
	t.Cleanup(func() { check(t, s.exec("DROP DATABASE "+name+" WITH (FORCE)")) })
	return s.address(name)
}

func sharedServer(t testing.TB) *Server {
	t.Helper()
	shared.Lock()
	defer shared.Unlock()
	if shared.server == nil {
		s, err := create(programs(t))
		check(t, err)
		shared.server = s
	}
	return shared.server
}

// Fresh is Empty with tables. It copies a database that open, which is store.Open, migrated once.
func Fresh[DB io.Closer, Options any](t testing.TB, open func(context.Context, string, Options) (DB, error)) string {
	t.Helper()
	return Empty(t, "TEMPLATE "+template(t, func(address string) (io.Closer, error) {
		var defaults Options
		return open(t.Context(), address, defaults)
	}))
}

func template(t testing.TB, open func(address string) (io.Closer, error)) string {
	t.Helper()
	s := sharedServer(t)
	shared.Lock()
	defer shared.Unlock()
	if shared.template == "" {
		name := s.create(t, "")
		db, err := open(s.address(name))
		check(t, err)
		check(t, db.Close())
		shared.template = name
	}
	return shared.template
}

// Chosen reports whether GATEWAY_TEST_DATABASE has the suites run on PostgreSQL.
func Chosen() bool {
	switch choice := os.Getenv("GATEWAY_TEST_DATABASE"); choice {
	case "postgres":
		return true
	case "", "sqlite":
		return false
	default:
		panic("GATEWAY_TEST_DATABASE is " + choice + "; use sqlite or postgres")
	}
}

// Or returns a Fresh database if PostgreSQL is Chosen, and otherwise an empty one at the path sqlite.
func Or[DB io.Closer, Options any](t testing.TB, sqlite string, open func(context.Context, string, Options) (DB, error)) string {
	t.Helper()
	if Chosen() {
		return Fresh(t, open)
	}
	if err := writeBlank(t, sqlite, open); err != nil {
		t.Fatal(err)
	}
	return sqlite
}
