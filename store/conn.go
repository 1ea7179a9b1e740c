package store

import (
	"context"
	"database/sql"
)

// conn is one connection and its prepared statements. One goroutine uses it at a time.
//
// Statements run without a deadline: they are short, and interrupting one would
// roll back every write that shares its transaction.
type conn struct {
	raw      *sql.Conn
	prepared map[string]*sql.Stmt
}

func newConn(ctx context.Context, pool *sql.DB, setup ...string) (*conn, error) {
	raw, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	c := &conn{raw: raw, prepared: map[string]*sql.Stmt{}}
	for _, statement := range setup {
		if err := c.run(statement); err != nil {
			c.close()
			return nil, err
		}
	}
	return c, nil
}

func (c *conn) prepare(query string) (*sql.Stmt, error) {
	if stmt, ok := c.prepared[query]; ok {
		return stmt, nil
	}
	stmt, err := c.raw.PrepareContext(context.Background(), query)
	if err == nil {
		c.prepared[query] = stmt
	}
	return stmt, err
}

func (c *conn) exec(query string, args ...any) (int64, error) {
	stmt, err := c.prepare(query)
	if err != nil {
		return 0, err
	}
	result, err := stmt.Exec(args...)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (c *conn) run(statement string) error {
	_, err := c.exec(statement)
	return err
}

func (c *conn) query(query string, args []any, each func(*sql.Rows) error) error {
	stmt, err := c.prepare(query)
	if err != nil {
		return err
	}
	rows, err := stmt.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := each(rows); err != nil {
			return err
		}
	}
	return rows.Err()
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
