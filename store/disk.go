package store

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"github.com/gateway/gateway/internal/fault"
)

const (
	// The least reserve holds the journal at its usual size, and thousands of decisions.
	minReserve = 16 << 20
	maxReserve = 256 << 20

	// With ampleSpace free, no write is near being refused. The disk is then measured
	// only once in each ampleInterval, and the database's pages are not counted.
	ampleSpace    = 2 << 30
	ampleInterval = time.Second

	// probeSize is more than a decision writes.
	probeSize = 128 << 10
)

// Space is the disk space that a SQLite database has. It is zero for PostgreSQL, whose disk cannot be seen from here.
type Space struct {
	// Free is what the disk has left, less what the database's file is yet to take over from its journal.
	Free int64
	// Reusable is the pages inside the file that removed rows have left empty.
	Reusable int64
	// Reserve is kept from new work, so that people can still decide, remove an agent and restart.
	Reserve int64
}

// Fits reports whether there is space for new work of so many bytes, from an agent that has so many stored.
func (s Space) Fits(bytes, stored int64) bool {
	if s.Reserve == 0 {
		return true
	}
	// An agent that holds much has to stop sooner. That leaves space for those that hold little,
	// and for removing it: ending its open work can take nearly as much as it holds.
	keep := s.Reserve + min(stored, maxReserve)
	// The bytes are written twice: to the journal, which cannot use the file's empty pages, and then to the file.
	return s.Free+s.Reusable-2*bytes >= keep && s.Free-bytes >= s.Reserve/2
}

// Short reports whether new work is being refused, or soon will be.
func (s Space) Short() bool { return !s.Fits(s.Reserve/2, s.Reserve) }

// disk is what the writer finds out between groups of writes, so that none of them has to.
type disk struct {
	free, reserve, fileSize int64
	measuredAt              time.Time
	// journalled is what has been written since.
	journalled int64
}

func (d disk) ample() bool { return d.free-d.journalled > ampleSpace }

// current reports whether the measurement will do for another group of writes.
func (d disk) current(now time.Time) bool { return d.ample() && now.Sub(d.measuredAt) < ampleInterval }

func measureDisk(path string) (disk, error) {
	free, total, err := diskSpace(filepath.Dir(path))
	if err != nil {
		return disk{}, err
	}
	d := disk{free: free, measuredAt: time.Now()}
	// Some network file systems give no size, and then there is nothing to go by.
	if total > 0 {
		d.reserve = min(max(total/10, minReserve), maxReserve)
	}
	if file, err := os.Stat(path); err == nil {
		d.fileSize = file.Size()
	}
	return d, nil
}

func (d disk) space(p pages) Space {
	return Space{Free: d.free - d.journalled - max(p.all-d.fileSize, 0), Reusable: p.empty, Reserve: d.reserve}
}

// pages is the answer to selectPages, in bytes.
type pages struct{ all, empty int64 }

// SpaceAt measures the space of the SQLite database at a path, which need not exist or be sound.
func SpaceAt(ctx context.Context, path string) (Space, error) {
	d, err := measureDisk(path)
	if err != nil {
		return Space{}, err
	}
	var p pages
	if pool, err := openAsIs(path); err == nil {
		defer pool.Close()
		_ = pool.QueryRowContext(ctx, selectPages).Scan(&p.all, &p.empty) // Inspect reports damage
	}
	return d.space(p), nil
}

// Space returns the space that a write had when it first asked. In a read it is zero.
func (tx *Tx) Space() (Space, error) {
	if tx.disk.reserve == 0 || tx.space.Reserve != 0 {
		return tx.space, nil
	}
	if tx.disk.ample() {
		return tx.disk.space(pages{}), nil
	}
	p, _, err := One(tx, func(p *pages) []any { return []any{&p.all, &p.empty} }, selectPages)
	tx.space = tx.disk.space(p)
	return tx.space, err
}

// CheckSpace refuses to store a file of so many bytes if that would eat the disk's reserve.
// It is for what people send too; Charge does as much for an agent's every row.
func (tx *Tx) CheckSpace(bytes int64) error { return tx.checkSpace(bytes, 0) }

func (tx *Tx) checkSpace(bytes, stored int64) error {
	space, err := tx.Space()
	if err != nil || space.Fits(bytes, stored) {
		return err
	}
	return fault.New(fault.LimitExceeded,
		"the gateway's disk is nearly full, and what is left is kept for work that is under way; "+
			"an administrator can make room on it, or remove finished work with `gateway agent prune`")
}

// CheckWrites returns why the database takes no writes, if it does not. It makes one itself only when
// there is cause for doubt: a write has failed since the last check that passed, or the disk is full.
func (db *DB) CheckWrites(ctx context.Context) error {
	d := db.engine.disk()
	diskFull := d.reserve != 0 && d.free < probeSize
	if !diskFull && !db.writeFailed.Load() {
		return nil
	}
	// SQLite would not write bytes that are already there.
	filler := make([]byte, probeSize)
	_, _ = rand.Read(filler) // documented never to fail
	err := db.Write(ctx, func(tx *Tx) error { return tx.Exec(saveProbe, filler) })
	if err == nil {
		db.writeFailed.Store(false)
	}
	return err
}

// disk is zero where it cannot be measured. Writes then go on until one fails.
func (e *engine) disk() disk {
	if e.path == "" {
		return disk{}
	}
	d, _ := measureDisk(e.path) // doctor reports the error
	return d
}
