package pgtest

import (
	"context"
	"errors"
	"io"
	"os"
	"sync"
	"testing"
)

// blank is a SQLite database that has been migrated, and holds nothing.
var blank struct {
	sync.Mutex
	data []byte
}

// writeBlank spares every test but the first its migrations, which take longer than most tests do.
func writeBlank[DB io.Closer, Options any](t testing.TB, path string, open func(context.Context, string, Options) (DB, error)) (err error) {
	blank.Lock()
	defer blank.Unlock()
	if blank.data != nil {
		return os.WriteFile(path, blank.data, 0o600)
	}
	var defaults Options
	db, err := open(t.Context(), path, defaults)
	if err != nil {
		return err
	}
	closeErr := db.Close()
	blank.data, err = os.ReadFile(path)
	return errors.Join(closeErr, err)
}
