package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

var errInUse = errors.New("the PostgreSQL database already holds a gateway's data; give an empty one")

// Tables lists every table, each after those that it refers to.
func Tables() (tables []string) {
	files := migrationFiles()
	creation := regexp.MustCompile(`(?m)^CREATE TABLE (\w+)`)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		for _, match := range creation.FindAllSubmatch(files[name].Data, -1) {
			tables = append(tables, string(match[1]))
		}
	}
	return tables
}

// CopyTo copies all of a SQLite database, as it is at one moment, to a PostgreSQL one
// that holds nothing yet. It copies everything or nothing, and returns the number of rows.
func (db *DB) CopyTo(ctx context.Context, to *DB) (rows int64, err error) {
	if db.Shared() || !to.Shared() {
		return 0, errors.New("only a SQLite database can be moved, and only to PostgreSQL")
	}
	source, err := db.engine.pool.BeginTx(ctx, nil)
	if err != nil {
		return 0, err
	}
	defer source.Rollback() //nolint:errcheck // it has only read
	err = to.inSession(ctx, func(c *pgx.Conn) error {
		return pgx.BeginFunc(ctx, c, func(target pgx.Tx) error {
			const setup = "SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL synchronous_commit = on; "
			if _, err := target.Exec(ctx, setup+lockWrites); err != nil {
				return err
			}
			for _, table := range Tables() {
				n, err := copyTable(ctx, source, target, table)
				rows += n
				if errors.Is(err, errInUse) {
					return err
				} else if err != nil {
					return fmt.Errorf("table %s: %w", table, err)
				}
			}
			return nil
		})
	})
	return rows, err
}

func copyTable(ctx context.Context, source *sql.Tx, target pgx.Tx, table string) (int64, error) {
	existing, err := target.Query(ctx, "SELECT * FROM "+table+" LIMIT 1")
	if err != nil {
		return 0, err
	}
	inUse, fields := existing.Next(), slices.Clone(existing.FieldDescriptions())
	existing.Close()
	if inUse {
		return 0, errInUse
	}
	columns := make([]string, len(fields))
	for i, field := range fields {
		columns[i] = field.Name
	}
	query := `SELECT "` + strings.Join(columns, `", "`) + `" FROM ` + table //nolint:gosec // our own tables' names
	rows, err := source.QueryContext(ctx, query)
	if err != nil {
		return 0, errors.Join(existing.Err(), err)
	}
	defer rows.Close()
	return target.CopyFrom(ctx, pgx.Identifier{table}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		if !rows.Next() {
			return nil, rows.Err()
		}
		values := make([]any, len(fields))
		for i, field := range fields {
			values[i] = scanTarget(field.DataTypeOID)
		}
		return values, rows.Scan(values...)
	}))
}

// scanTarget returns something that takes SQLite's looser form of a column's value.
func scanTarget(columnType uint32) any {
	switch columnType {
	case pgtype.BoolOID:
		return new(sql.NullBool)
	case pgtype.Int8OID:
		return new(sql.NullInt64)
	case pgtype.ByteaOID:
		return new(blob)
	}
	return new(sql.NullString)
}

// blob tells no bytes from NULL.
type blob struct{ bytes []byte }

func (b *blob) Scan(value any) error {
	var text sql.NullString
	err := text.Scan(value)
	if text.Valid {
		b.bytes = append([]byte{}, text.String...)
	}
	return err
}

func (b *blob) BytesValue() ([]byte, error) { return b.bytes, nil }
