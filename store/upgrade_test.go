package store

import (
	"database/sql"
	"io/fs"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/pressly/goose/v3"

	"github.com/gateway/gateway/internal/testkit/pgtest"
)

const releasedFormat = 11

func migrateToRelease(t *testing.T, pool *sql.DB, dialect goose.Dialect, files fs.FS) {
	provider, err := goose.NewProvider(dialect, pool, files, goose.WithDisableGlobalRegistry(true))
	check(t, err)
	_, err = provider.UpTo(t.Context(), releasedFormat)
	check(t, err)
	check(t, pool.Close())
}

// wantUpgradeOnlyAfter checks that Open changes nothing until stop has ended the older server.
func wantUpgradeOnlyAfter(t *testing.T, location string, opts Options, stop func()) {
	_, err := Open(t.Context(), location, opts)
	wantError(t, err, "an older gateway is running.*stop it")
	if format, err := Inspect(t.Context(), location); err != nil || format.Found != releasedFormat {
		t.Fatalf("after the refusal the format is %+v, %v", format, err)
	}
	stop()
	openWith(t, location, opts)
	if format, err := Inspect(t.Context(), location); err != nil || format.Found != format.Known {
		t.Errorf("after the server stopped the format is %+v, %v", format, err)
	}
}

func TestSQLiteIsNotUpgradedWhileItIsInUse(t *testing.T) {
	path := newPath(t)
	pool, err := sql.Open("sqlite", path)
	check(t, err)
	migrateToRelease(t, pool, goose.DialectSQLite3, migrationFiles())
	inUse := true
	wantUpgradeOnlyAfter(t, path, Options{InUse: func() bool { return inUse }}, func() { inUse = false })
}

func TestPostgresIsNotUpgradedUnderAnOlderReplica(t *testing.T) {
	address := pgtest.Empty(t, "")
	pool, err := openAsIs(address)
	check(t, err)
	migrateToRelease(t, pool, goose.DialectPostgres, bytewiseMigrations())

	config, err := postgresConfig(address)
	check(t, err)
	replica, err := pgx.ConnectConfig(t.Context(), config)
	check(t, err)
	defer replica.Close(t.Context())
	_, err = replica.Exec(t.Context(), lockShared, presenceLock+"older")
	check(t, err)
	wantUpgradeOnlyAfter(t, address, Options{}, func() {
		_, err := replica.Exec(t.Context(), "SELECT pg_advisory_unlock_all()")
		check(t, err)
	})
}
