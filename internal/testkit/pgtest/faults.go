package pgtest

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"
)

// Break returns a statement, for the chosen database, that makes a kind of write fail with a cause.
// A write is such as "INSERT ON event". The condition may speak of the row as new.
func Break(write, condition, cause string) string {
	if !Chosen() {
		return fmt.Sprintf(`CREATE TRIGGER broken BEFORE %s WHEN %s BEGIN SELECT RAISE(ABORT, '%s'); END`, write, condition, cause)
	}
	return fmt.Sprintf(`DO $$ BEGIN
		CREATE FUNCTION broken() RETURNS trigger LANGUAGE plpgsql AS $body$ BEGIN RAISE '%s'; END $body$;
		CREATE TRIGGER broken BEFORE %s FOR EACH ROW WHEN (%s) EXECUTE FUNCTION broken();
	END $$`, cause, write, condition)
}

// Mend returns the statement that undoes Break's.
func Mend() string {
	if !Chosen() {
		return `DROP TRIGGER broken`
	}
	return `DROP FUNCTION broken CASCADE`
}

// Dump returns the bytes of every value in a database's tables.
func Dump(t testing.TB, address string, tables []string) []byte {
	t.Helper()
	c, err := pgx.Connect(t.Context(), address)
	check(t, err)
	defer c.Close(t.Context())
	var all bytes.Buffer
	for _, table := range tables {
		_, err := c.PgConn().CopyTo(t.Context(), &all, "COPY "+table+" TO STDOUT (FORMAT binary)")
		check(t, err)
	}
	return all.Bytes()
}
