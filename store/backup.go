package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// openAsIs opens a database that exists, and neither migrates it nor changes its journal's mode.
func openAsIs(path string) (*sql.DB, error) {
	if IsPostgres(path) {
		config, err := postgresConfig(path)
		if err != nil {
			return nil, err
		}
		return stdlib.OpenDB(*config), nil
	}
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	location := url.URL{Path: filepath.ToSlash(path)}
	return sql.Open("sqlite", "file:"+location.EscapedPath()+"?mode=rw&_pragma=busy_timeout(5000)")
}

// Snapshot copies the database at path, as it is at one moment, to a new file. Writers carry on meanwhile.
func Snapshot(ctx context.Context, path, to string) error {
	pool, err := openAsIs(path)
	if err != nil {
		return err
	}
	_, err = pool.ExecContext(ctx, "VACUUM INTO $1", to)
	return errors.Join(err, pool.Close())
}

// Format is the version of a database's tables, and the one that this release writes.
type Format struct{ Found, Known int64 }

// Inspect checks a SQLite database for damage, or that a PostgreSQL one answers. It changes nothing.
func Inspect(ctx context.Context, path string) (f Format, err error) {
	pool, err := openAsIs(path)
	if err != nil {
		return f, err
	}
	defer pool.Close()
	verdict := "ok"
	if IsPostgres(path) {
		err = pool.PingContext(ctx)
	} else {
		err = pool.QueryRowContext(ctx, "PRAGMA integrity_check(1)").Scan(&verdict)
	}
	if err != nil {
		return f, err
	}
	if verdict != "ok" {
		return f, fmt.Errorf("the database is damaged: %s", verdict)
	}
	err = pool.QueryRowContext(ctx, "SELECT MAX(version_id) FROM "+goose.DefaultTablename).Scan(&f.Found)
	if err != nil {
		return f, fmt.Errorf("this is not a gateway's database: %w", err)
	}
	names, err := fs.Glob(migrations, "migrations/*.sql")
	if err != nil {
		return f, err
	}
	f.Known, err = goose.NumericComponent(names[len(names)-1])
	return f, err
}

// Full reports whether a write failed because the disk would not take it. Under a
// quota or a limit on the size of files, SQLite says only that writing failed.
func Full(err error) bool {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return false
	}
	code := failure.Code()
	return code == sqlite3.SQLITE_FULL || code == sqlite3.SQLITE_IOERR_WRITE || code == sqlite3.SQLITE_IOERR_SHMSIZE
}

// Cause words a failed write for someone who has no token, and so names no host or user.
func Cause(err error) string {
	if Full(err) {
		return "its disk is full or takes no writes"
	}
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Error()
	}
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && !errors.Is(err, ErrUnreachable) {
		return failure.Message
	}
	return "the gateway's log gives the cause"
}
