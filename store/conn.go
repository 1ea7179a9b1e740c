package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
)

// conn is one connection and its prepared statements. One goroutine uses it at a time.
//
// Statements do not end with their caller's context: they are short, and
// interrupting one would roll back every write that shares its transaction.
type conn struct {
	raw      *sql.Conn
	prepared map[string]*sql.Stmt
	postgres bool
}

func (e *engine) connect(ctx context.Context, setup []string) (*conn, error) {
	c := &conn{prepared: map[string]*sql.Stmt{}, postgres: e.postgres != nil}
	var err error
	if c.raw, err = e.pool.Conn(ctx); err != nil {
		return nil, c.markUnreachable(err)
	}
	for _, statement := range setup {
		if err := c.run(statement); err != nil {
			c.close()
			return nil, err
		}
	}
	return c, nil
}

// begin starts a transaction on c or, if that is nil or has been lost, on a new connection.
// With an error it returns nil.
func (e *engine) begin(ctx context.Context, c *conn, statement string, setup []string) (_ *conn, err error) {
	if c != nil {
		if err = c.run(statement); err == nil {
			return c, nil
		}
		c.close()
		if !errors.Is(err, ErrUnreachable) {
			return nil, err
		}
	}
	if c, err = e.connect(ctx, setup); err != nil {
		return nil, err
	}
	if err := c.run(statement); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

// markUnreachable marks an error that means that the connection is gone.
func (c *conn) markUnreachable(err error) error {
	if err != nil && c.postgres && lostPostgres(c.raw, err) {
		return fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return err
}

// statement prepares a query, and returns the context in which to run it.
func (c *conn) statement(query string, args []any) (stmt *sql.Stmt, ctx context.Context, done func(), err error) {
	ctx, done = context.Background(), func() {}
	if c.postgres {
		ctx, done = context.WithTimeout(ctx, statementTimeout)
		for i, arg := range args {
			if text, ok := arg.(string); ok {
				args[i] = storable(text)
			}
		}
	}
	stmt = c.prepared[query]
	if stmt == nil {
		if stmt, err = c.raw.PrepareContext(ctx, query); err == nil {
			c.prepared[query] = stmt
		}
	}
	return stmt, ctx, done, c.markUnreachable(err)
}

func (c *conn) exec(query string, args ...any) (int64, error) {
	stmt, ctx, done, err := c.statement(query, args)
	defer done()
	if err != nil {
		return 0, err
	}
	result, err := stmt.ExecContext(ctx, args...)
	if err != nil {
		return 0, c.markUnreachable(err)
	}
	return result.RowsAffected()
}

func (c *conn) run(statement string) error {
	_, err := c.exec(statement)
	return err
}

func (c *conn) query(query string, args []any, each func(*sql.Rows) error) error {
	stmt, ctx, done, err := c.statement(query, args)
	defer done()
	if err != nil {
		return err
	}
	rows, err := stmt.QueryContext(ctx, args...)
	if err != nil {
		return c.markUnreachable(err)
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return c.markUnreachable(rows.Err())
}

func (c *conn) close() {
	if c == nil {
		return
	}
	for _, stmt := range c.prepared {
		_ = stmt.Close()
	}
	_ = c.raw.Close()
}
