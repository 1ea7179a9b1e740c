package store

import "context"

type read struct {
	ctx  context.Context
	fn   func(*Tx) error
	done chan error
}

// Read runs fn on a snapshot that holds every commit made before the call.
// Calls do not nest: inside a transaction, use that transaction.
//
// As with Write, fn runs on the database's own goroutine. SQLite needs a deep
// stack, which each caller that goes on to wait would otherwise keep.
func (db *DB) Read(ctx context.Context, fn func(*Tx) error) error {
	return db.withLookups(ctx, db.readOnce, fn)
}

func (db *DB) readOnce(ctx context.Context, fn func(*Tx) error) error {
	r := &read{ctx: ctx, fn: fn, done: make(chan error, 1)}
	select {
	case db.reads <- r:
		return <-r.done
	case <-ctx.Done():
		return ctx.Err()
	case <-db.closing:
		return errClosed
	}
}

func (db *DB) runReader() {
	var c *conn // opened when first needed
	defer func() { c.close() }()
	for {
		select {
		case r := <-db.reads:
			var err error
			if c, err = db.engine.begin(r.ctx, c, db.engine.beginRead, db.engine.readerSetup); err == nil {
				err = recovering(r.fn, &Tx{conn: c, now: db.Now()})
				if c.run(rollback) != nil {
					c.close()
					c = nil
				}
			}
			r.done <- err
		case <-db.closing:
			return
		}
	}
}
