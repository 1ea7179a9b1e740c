// Package backup saves a home in one file, and makes a new home from that.
//
// The file is a zip archive, whose checksums catch damage that SQLite would not
// notice. It appears whole or not at all, and so does a restored database.
package backup

import (
	"archive/zip"
	"bufio"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/store"
)

const (
	manifestName = "backup.json"
	databaseName = "gateway.db"
	// layout rises when an older release could no longer restore the archive in full.
	layout = 1
)

// Manifest describes a backup.
type Manifest struct {
	Layout  int       `json:"layout"`
	Version string    `json:"version"`
	At      time.Time `json:"at"`
}

// Options say what to save, and where.
type Options struct {
	Home, File string
	// Version is this release's.
	Version string
	// Replace allows a backup that is already at File to be overwritten.
	Replace bool
}

// Save writes a backup. A server may be running on the home.
func Save(ctx context.Context, opts Options) (Manifest, error) {
	m := Manifest{Layout: layout, Version: opts.Version, At: time.Now().UTC()}
	if _, err := os.Stat(config.DatabasePath(opts.Home)); errors.Is(err, fs.ErrNotExist) {
		return m, fmt.Errorf("%s has no database to back up; name the gateway's home with --home", opts.Home)
	}
	if err := opts.checkTarget(); err != nil {
		return m, err
	}
	// The folder is private, and on the file system of the result.
	scratch, err := os.MkdirTemp(filepath.Dir(opts.File), ".gateway-backup-")
	if err != nil {
		return m, fmt.Errorf("cannot write in %s: %w", filepath.Dir(opts.File), errors.Unwrap(err))
	}
	defer os.RemoveAll(scratch)
	snapshot, archive := filepath.Join(scratch, databaseName), filepath.Join(scratch, "backup.zip")
	if err := store.Snapshot(ctx, config.DatabasePath(opts.Home), snapshot); err != nil {
		return m, fmt.Errorf("copy the database: %w", err)
	}
	if _, err := store.Inspect(ctx, snapshot); err != nil {
		return m, fmt.Errorf("check the copy: %w", err)
	}
	if err := errors.Join(pack(archive, m, snapshot, opts.Home), ctx.Err()); err != nil {
		return m, err
	}
	// Unlike a rename, a link refuses a file that has appeared meanwhile. Not every file system has links.
	if opts.Replace || os.Link(archive, opts.File) != nil {
		if err := opts.checkTarget(); err != nil {
			return m, err
		}
		if err := os.Rename(archive, opts.File); err != nil {
			return m, err
		}
	}
	return m, config.SyncFolder(filepath.Dir(opts.File))
}

func (o Options) checkTarget() error {
	switch info, err := os.Lstat(o.File); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.IsDir():
		return fmt.Errorf("%s is a folder; name a file, such as %s", o.File, filepath.Join(o.File, "gateway.zip"))
	case !o.Replace:
		return fmt.Errorf("%s exists; choose another name, or replace it with --force", o.File)
	}
	archive, _, err := open(o.File)
	if err != nil {
		return fmt.Errorf("--force replaces only a backup: %w", err)
	}
	return archive.Close()
}

func pack(path string, m Manifest, snapshot, home string) error {
	file, err := config.CreateFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	buffer := bufio.NewWriterSize(file, 1<<16)
	archive := zip.NewWriter(buffer)
	archive.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		return flate.NewWriter(w, flate.BestSpeed)
	})
	entry := func(name string) (io.Writer, error) {
		header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: m.At}
		header.SetMode(0o600)
		return archive.CreateHeader(header)
	}
	add := func(name, from string) error {
		source, err := os.Open(from)
		if err != nil {
			return err
		}
		defer source.Close()
		w, err := entry(name)
		if err == nil {
			_, err = io.Copy(w, source)
		}
		return err
	}
	w, err := entry(manifestName)
	if err != nil {
		return err
	}
	if err := errors.Join(json.NewEncoder(w).Encode(m), add(databaseName, snapshot)); err != nil {
		return err
	}
	for _, name := range config.BackupFiles() {
		if err := add(name, filepath.Join(home, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return errors.Join(archive.Close(), buffer.Flush(), file.Sync())
}

func open(path string) (*zip.ReadCloser, Manifest, error) {
	var m Manifest
	archive, err := zip.OpenReader(path)
	if _, unreadable := errors.AsType[*fs.PathError](err); unreadable {
		return nil, m, err
	}
	if err == nil {
		var data []byte
		if data, err = readSmall(archive, manifestName); err == nil {
			err = json.Unmarshal(data, &m)
		}
		if err == nil && m.Layout > 0 {
			return archive, m, nil
		}
		_ = archive.Close()
	}
	return nil, m, fmt.Errorf("%s is not a file that `gateway backup` wrote, or is cut short or damaged", path)
}

// readSmall reads an entry to its end, which is where its checksum is checked.
func readSmall(archive fs.FS, name string) ([]byte, error) {
	const limit = 16 << 20
	if info, err := fs.Stat(archive, name); err == nil && info.Size() > limit {
		return nil, fmt.Errorf("%s is too large", name)
	}
	return fs.ReadFile(archive, name)
}
