package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"testing/fstest"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	_ "modernc.org/sqlite" // registers the driver
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrationFiles returns a copy of the migrations, by name.
func migrationFiles() fstest.MapFS {
	files := fstest.MapFS{}
	entries, _ := migrations.ReadDir("migrations") // they are embedded
	for _, entry := range entries {
		data, _ := migrations.ReadFile("migrations/" + entry.Name())
		files[entry.Name()] = &fstest.MapFile{Data: data}
	}
	return files
}

// selectPages gives the bytes of all of the database's pages, and of those that are empty.
const selectPages = `SELECT page_count * page_size, freelist_count * page_size
	FROM pragma_page_count, pragma_freelist_count, pragma_page_size`

func openSQLite(ctx context.Context, path string, inUse func() bool) (*engine, error) {
	// Two processes that meet a fresh home must not both migrate it.
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, 10*time.Millisecond); err != nil {
		return nil, err
	}
	defer lock.Close()

	// SQLite would make the file readable by all, and gives its journal the same mode.
	// An existing file is left alone: closing it would drop this process's locks on it.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}

	settings := url.Values{"_pragma": {
		"busy_timeout(5000)",
		"journal_mode(WAL)",
		"synchronous(FULL)",
		"fullfsync(ON)", // on macOS a plain fsync stops at the drive's cache
		"foreign_keys(ON)",
		"temp_store(MEMORY)",
		"journal_size_limit(8388608)", // a journal that a large file has stretched shrinks again
	}}
	location := url.URL{Path: filepath.ToSlash(path)}
	pool, err := sql.Open("sqlite", "file:"+location.EscapedPath()+"?"+settings.Encode())
	if err != nil {
		return nil, err
	}
	// A connection that we let go is broken or read-only, so the pool keeps none.
	pool.SetMaxIdleConns(0)
	if err := migrate(ctx, pool, goose.DialectSQLite3, migrationFiles(), inUse != nil && inUse()); err != nil {
		return nil, errors.Join(err, pool.Close())
	}
	return &engine{
		pool: pool, path: path, readers: 4, beginRead: "BEGIN", readerSetup: []string{"PRAGMA query_only = ON"},
		// A deferred write could find its snapshot outdated by another process and fail.
		beginWrite: "BEGIN IMMEDIATE",
		// Up to 16 MiB. A reader's cache is dropped at every commit, so only the writer's is worth having large.
		writerSetup: []string{"PRAGMA cache_size = -16384"},
	}, nil
}

// migrate leaves a database that is in use as it is, since the server would go on with the queries of its own format.
func migrate(ctx context.Context, pool *sql.DB, dialect goose.Dialect, files fs.FS, inUse bool) error {
	provider, err := goose.NewProvider(dialect, pool, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case current > known:
		return fmt.Errorf("a newer gateway wrote this database "+
			"(format %d; this one reads up to %d): upgrade the gateway", current, known)
	case current < known && current > 0 && inUse:
		return fmt.Errorf("an older gateway is running on this database "+
			"(format %d; this one needs %d), so nothing was changed: "+
			"stop it, with all its replicas, and start this release, which upgrades the database",
			current, known)
	case current < known:
		_, err = provider.Up(ctx)
	}
	return err
}
