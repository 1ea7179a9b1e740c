package store

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"fmt"
	"time"
)

// Tx is a transaction. It is valid only inside the function that received it.
//
// Queries use numbered placeholders ($1). A time.Time, as an argument or as a
// scan target, stands for a column of microseconds, and its zero value for NULL.
//
// After a statement fails, every later one fails too. SQLite may have rolled the
// transaction back, as on a full disk, and would then commit each by itself.
type Tx struct {
	conn    *conn
	now     time.Time
	notices []Topic
	failure error
	// statementFailed outlasts an Attempt, and is not set by a refusal.
	statementFailed bool
	// admin is who stands in for the administrator; see AdministerAs.
	admin   Actor
	lookups *lookups

	meter meter
	// added is the size of all the rows that it has added.
	added int64
	disk  disk
	space Space
}

// Now returns the time of the transaction. It does not advance.
func (tx *Tx) Now() time.Time { return tx.now }

// Exec runs a statement.
func (tx *Tx) Exec(query string, args ...any) error {
	_, err := tx.Changed(query, args...)
	return err
}

// Changed runs a statement and reports whether it changed any row.
func (tx *Tx) Changed(query string, args ...any) (bool, error) {
	if tx.failure != nil {
		return false, tx.failure
	}
	size := rowSize(query, args)
	if size > 0 && tx.meter.admit != nil {
		if err := tx.meter.admit(tx.meter.bytes + size); err != nil {
			tx.failure = err
			return false, err
		}
	}
	rows, err := tx.conn.exec(query, encodeTimes(args)...)
	tx.meter.bytes += rows * size
	tx.added += rows * size
	return rows > 0, tx.note(err)
}

func (tx *Tx) note(err error) error {
	if err != nil {
		tx.failure = fmt.Errorf("database: %w", err)
		tx.statementFailed = true
	}
	return tx.failure
}

// Attempt runs fn and, if that fails, undoes what it did so that the transaction
// can go on. Where even that is impossible, every later statement fails.
func (tx *Tx) Attempt(fn func() error) error {
	if err := tx.Exec(beginAttempt); err != nil {
		return err
	}
	before := tx.meter
	err := fn()
	err = cmp.Or(err, tx.failure)
	if err != nil {
		if undoErr := tx.conn.run(undoAttempt); undoErr != nil {
			tx.failure = cmp.Or(tx.failure, undoErr)
			return err
		}
		tx.failure, tx.meter = nil, before
	}
	releaseErr := tx.Exec(releaseAttempt)
	return cmp.Or(releaseErr, err)
}

// Columns lists where each column of a row goes in a T.
type Columns[T any] func(*T) []any

// Value is the Columns of a query with one column.
func Value[T any](v *T) []any { return []any{v} }

// All runs a query and returns its rows.
func All[T any](tx *Tx, columns Columns[T], query string, args ...any) ([]T, error) {
	if tx.failure != nil {
		return nil, tx.failure
	}
	var all []T
	err := tx.conn.query(query, encodeTimes(args), func(rows *sql.Rows) error {
		var row T
		targets := columns(&row)
		for i, target := range targets {
			if t, ok := target.(*time.Time); ok {
				targets[i] = (*timeColumn)(t)
			}
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		all = append(all, row)
		return nil
	})
	return all, tx.note(err)
}

// One runs a query that gives at most one row, and reports whether it did.
func One[T any](tx *Tx, columns Columns[T], query string, args ...any) (row T, found bool, err error) {
	all, err := All(tx, columns, query, args...)
	if err != nil || len(all) == 0 {
		return row, false, err
	}
	return all[0], true, nil
}

// Need is One for a row that must exist. If there is none, it returns missing.
func Need[T any](tx *Tx, missing error, columns Columns[T], query string, args ...any) (T, error) {
	row, found, err := One(tx, columns, query, args...)
	if err == nil && !found {
		err = missing
	}
	return row, err
}

// Scalar runs a query that gives one value. With no row it returns the zero T.
func Scalar[T any](tx *Tx, query string, args ...any) (T, error) {
	value, _, err := One(tx, Value[T], query, args...)
	return value, err
}

// Each reads all of a query's rows and then calls fn on each, which may run statements. It stops at an error.
func Each[T any](tx *Tx, fn func(*Tx, T) error, columns Columns[T], query string, args ...any) error {
	rows, err := All(tx, columns, query, args...)
	if err != nil {
		return err
	}
	for _, row := range rows {
		if err := fn(tx, row); err != nil {
			return err
		}
	}
	return nil
}

// JSON is a column that holds a value as JSON text. It is an argument and a scan target.
type JSON[T any] struct{ Of *T }

// Value implements driver.Valuer.
func (j JSON[T]) Value() (driver.Value, error) {
	text, err := json.Marshal(j.Of)
	return string(text), err
}

// Scan implements sql.Scanner.
func (j JSON[T]) Scan(value any) error {
	var text sql.Null[[]byte]
	if err := text.Scan(value); err != nil {
		return err
	}
	return json.Unmarshal(text.V, j.Of)
}

// Text is a BYTEA column of what people type, which may hold a NUL. It is an
// argument and a scan target.
type Text struct{ Of *string }

// Value implements driver.Valuer.
func (t Text) Value() (driver.Value, error) { return []byte(*t.Of), nil }

// Scan implements sql.Scanner.
func (t Text) Scan(value any) error {
	var text sql.NullString
	err := text.Scan(value)
	*t.Of = text.String
	return err
}

func encodeTimes(args []any) []any {
	for i, arg := range args {
		if t, ok := arg.(time.Time); ok {
			args[i] = sql.NullInt64{Int64: t.UnixMicro(), Valid: !t.IsZero()}
		}
	}
	return args
}

type timeColumn time.Time

func (t *timeColumn) Scan(value any) error {
	var micros sql.NullInt64
	if err := micros.Scan(value); err != nil || !micros.Valid {
		return err
	}
	*t = timeColumn(time.UnixMicro(micros.Int64).UTC())
	return nil
}
