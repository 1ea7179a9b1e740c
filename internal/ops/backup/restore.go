package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/store"
)

const (
	// scratchName is fixed, so that a restore clears away one that was killed.
	scratchName = ".restore"
	// markName says which backup an unfinished restore took the home's files from.
	markName = ".restoring"
)

// Restored says what a restore has brought back.
type Restored struct {
	Manifest
	Revived
}

// Restore fills a new or empty home from a backup. load reads the home's settings.
// The database comes last, so a restore that has failed or was killed can be repeated,
// and then keeps any corrections that were made to the settings.
func Restore(ctx context.Context, file, home string, load func() (config.Config, error)) (r Restored, err error) {
	archive, manifest, err := open(file)
	if err != nil {
		return r, err
	}
	defer archive.Close()
	r.Manifest = manifest
	if manifest.Layout > layout {
		return r, tooNew(manifest)
	}
	files := map[string][]byte{}
	for _, name := range config.BackupFiles() {
		if data, err := readSmall(archive, name); err == nil {
			files[name] = data
		} else if !errors.Is(err, fs.ErrNotExist) {
			return r, damaged(file, err)
		}
	}
	if err := checkEmpty(home, manifest); err != nil {
		return r, err
	}
	if err := (config.Config{Home: home}).EnsureHome(); err != nil {
		return r, err
	}
	lock, err := config.LockHome(ctx, home)
	if err != nil {
		return r, err
	}
	defer lock.Close()
	scratch := filepath.Join(home, scratchName)
	if err := errors.Join(checkEmpty(home, manifest), os.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return r, err
	}
	defer os.RemoveAll(scratch)

	staged := filepath.Join(scratch, databaseName)
	if err := unpack(archive, file, staged); err != nil {
		return r, err
	}
	switch format, err := store.Inspect(ctx, staged); {
	case ctx.Err() != nil:
		return r, ctx.Err()
	case err != nil:
		return r, damaged(file, err)
	case format.Found > format.Known:
		return r, tooNew(manifest)
	}
	if err := place(home, manifest, files); err != nil {
		return r, err
	}
	if r.Revived, err = reviveFile(ctx, staged, manifest, load); err != nil {
		return r, err
	}
	if err := errors.Join(checkNoDatabase(home), ctx.Err()); err != nil {
		return r, err
	}
	if err := os.Rename(staged, config.DatabasePath(home)); err != nil {
		return r, err
	}
	return r, errors.Join(os.Remove(filepath.Join(home, markName)), config.SyncFolder(home))
}

// place writes the files that go beside the database, except those that an earlier attempt has.
func place(home string, m Manifest, files map[string][]byte) error {
	if err := config.WriteFile(filepath.Join(home, markName), []byte(m.mark())); err != nil {
		return err
	}
	for name, data := range files {
		path := filepath.Join(home, name)
		if _, err := os.Lstat(path); err == nil {
			continue
		}
		if err := config.WriteFile(path, data); err != nil {
			return err
		}
	}
	return nil
}

func (m Manifest) mark() string { return m.At.UTC().Format(time.RFC3339Nano) }

func reviveFile(
	ctx context.Context, path string, m Manifest, load func() (config.Config, error),
) (r Revived, err error) {
	cfg, err := load()
	if err != nil {
		return r, fmt.Errorf("%w\nThe database is not restored yet. Correct that setting, and run this again", err)
	}
	db, err := store.Open(ctx, path, store.Options{})
	if err != nil {
		return r, err
	}
	r, err = revive(ctx, cfg, db, m.At)
	if err := errors.Join(err, db.Close()); err != nil {
		return r, err
	}
	// Closing moves the journal into the database, and does not say if it could not.
	if _, err := os.Stat(path + "-wal"); err == nil {
		return r, errors.New("the database could not be written in full; is the disk full?")
	}
	return r, nil
}

func tooNew(m Manifest) error {
	return fmt.Errorf("a newer gateway wrote this database (the backup was made by %s): upgrade the gateway; "+
		"nothing was restored", m.Version)
}

func damaged(file string, cause error) error {
	return fmt.Errorf("%s is damaged, so nothing was restored: %w", file, cause)
}

func unpack(archive fs.FS, file, to string) error {
	source, err := archive.Open(databaseName)
	if err != nil {
		return damaged(file, err)
	}
	defer source.Close()
	target, err := config.CreateFile(to)
	if err != nil {
		return err
	}
	defer target.Close()
	_, err = io.Copy(target, source)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure
	} else if err != nil {
		return damaged(file, err)
	}
	return target.Sync()
}

func checkNoDatabase(home string) error {
	if _, err := os.Lstat(config.DatabasePath(home)); err == nil {
		return fmt.Errorf("%s already has a database, which a restore never replaces; move that home aside, "+
			"or name a new one with --home", home)
	}
	return nil
}

// checkEmpty lets pass what a volume, an account or an earlier attempt leaves in a folder.
func checkEmpty(home string, m Manifest) error {
	if _, err := config.Running(home); err == nil {
		return fmt.Errorf("a gateway is running on %s; restore into a new home, with --home", home)
	}
	entries, err := os.ReadDir(home)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err := errors.Join(err, checkNoDatabase(home)); err != nil {
		return err
	}
	mark, _ := os.ReadFile(filepath.Join(home, markName))
	for _, entry := range entries {
		name := entry.Name()
		hiddenOrLock := strings.HasPrefix(name, ".") || strings.HasSuffix(name, ".lock")
		if hiddenOrLock || name == "lost+found" || name == "skills" {
			continue
		}
		if string(mark) == m.mark() && slices.Contains(config.BackupFiles(), name) {
			continue
		}
		return fmt.Errorf("%s is not empty: it has %s; move that aside, or name a new home with --home", home, name)
	}
	return nil
}
