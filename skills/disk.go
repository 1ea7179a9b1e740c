package skills

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/skills/skillfile"
	"github.com/gateway/gateway/store"
)

// Disk is the machine on which skills are installed.
type Disk consent.Machine

// Folder returns where a skill is installed on this host.
func (d Disk) Folder(workspace, name string) string {
	if workspace == d.FirstWorkspace {
		return filepath.Join(d.Dir, name)
	}
	return filepath.Join(d.Dir, ".workspaces", workspace, name)
}

// scratch is beside the skills, since a folder can be renamed only within one file system.
func (s *Service) scratch() string { return filepath.Join(s.Dir, ".scratch") }

// localEdits says what would be lost by replacing the skill's folder with the
// wanted version, or "" if nothing would. Either argument may be zero.
func (d Disk) localEdits(tx *store.Tx, i Installation, wanted Version) (string, error) {
	have, err := i.version(tx)
	if err != nil {
		return "", err
	}
	folder := d.Folder(cmp.Or(wanted.Workspace, i.Workspace), cmp.Or(wanted.Name, i.Name))
	type editsKey struct {
		folder       string
		have, wanted int64
	}
	key := editsKey{folder, have.Number, wanted.Number}
	return store.Outside(tx, key, func() string { return editsIn(folder, have, wanted) })
}

// editsIn is the part of localEdits that reads the disk.
func editsIn(folder string, have, wanted Version) string {
	if _, err := os.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
		return ""
	}
	how := have.Files.Differs(folder)
	// Differs passes over .git, but the history in one would go with the folder.
	if how == "" {
		how = addedRepository(folder)
	}
	if how != "" && wanted.Number != 0 && wanted.Files.Differs(folder) == "" {
		return ""
	}
	return how
}

// Changes says how a skill's folder on this host differs from a version, or "" if it does not.
func (d Disk) Changes(tx *store.Tx, v Version) (string, error) {
	type changesKey struct {
		folder  string
		version int64
	}
	folder := d.Folder(v.Workspace, v.Name)
	return store.Outside(tx, changesKey{folder, v.Number}, func() string { return v.Files.Differs(folder) })
}

func addedRepository(folder string) (how string) {
	// Differs has just read the folder, and reports what cannot be read.
	_ = fs.WalkDir(os.DirFS(folder), ".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Name() == ".git" {
			how = path + " was added"
			return fs.SkipAll
		}
		return err
	})
	return how
}

// place makes the skill's folder hold the target's files, or says why it did not. It is safe to repeat after a crash.
func (s *Service) place(ctx context.Context, workspace string, t target) (why string, err error) {
	var v Version
	err = s.db.Read(ctx, func(tx *store.Tx) (err error) {
		var i Installation
		if i, v, why, err = resolveTarget(tx, workspace, t); err != nil || why != "" {
			return err
		}
		why, err = s.localEdits(tx, i, v)
		if why != "" {
			why = editsWouldBeLost(why)
		}
		return err
	})
	if err != nil || why != "" || v.Files.Differs(s.Folder(workspace, t.Skill)) == "" {
		return why, err
	}
	err = s.writeFolder(ctx, v)
	if err != nil && !errors.As(err, new(loadError)) {
		return "The files could not be written: " + err.Error(), nil
	}
	return "", err
}

// loadError is a failure of the database, not of the disk, so the installation is tried again.
type loadError struct{ error }

func (e loadError) Unwrap() error { return e.error }

// writeFolder writes a version aside, and then puts it in the place of the skill's folder.
func (s *Service) writeFolder(ctx context.Context, v Version) error {
	return s.inScratch(func(fresh string) error {
		for _, e := range v.Files {
			data, err := store.Fetch(ctx, s.db, func(tx *store.Tx) ([]byte, error) { return v.load(tx, &e) })
			if err != nil {
				return loadError{err}
			}
			if err := writeFile(fresh, e, data); err != nil {
				return err
			}
		}
		return replace(fresh, s.Folder(v.Workspace, v.Name))
	})
}

// inScratch gives fn a path that does not exist yet, and removes whatever is there afterwards.
func (s *Service) inScratch(fn func(path string) error) error {
	if err := os.MkdirAll(s.scratch(), 0o700); err != nil {
		return err
	}
	dir, err := os.MkdirTemp(s.scratch(), "")
	if err != nil {
		return err
	}
	defer os.Remove(s.scratch())
	defer os.RemoveAll(dir)
	return fn(filepath.Join(dir, "skill"))
}

func writeFile(dir string, e skillfile.Entry, data []byte) error {
	path, mode := filepath.Join(dir, filepath.FromSlash(e.Path)), fs.FileMode(0o644)
	if e.Executable {
		mode = 0o755
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil { //nolint:gosec // an agent may run as another user
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// replace moves a complete folder into the place of another, which need not exist.
func replace(fresh, folder string) error {
	err := filepath.WalkDir(fresh, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			err = syncFolder(path)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(folder), 0o755); err != nil { //nolint:gosec // as in writeFile
		return err
	}
	if exchange(fresh, folder) != nil {
		// A crash between these leaves no folder, and the next start puts the new one there.
		if err := os.Rename(folder, fresh+".old"); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := os.Rename(fresh, folder); err != nil {
			_ = os.Rename(fresh+".old", folder)
			return err
		}
	}
	return syncFolder(filepath.Dir(folder))
}

func syncFolder(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

// uninstall removes an installation's folder, and then its record.
func (s *Service) uninstall(ctx context.Context, i Installation) error {
	_, lock := s.Lock(i.Workspace, i.Name)
	release, err := executor.Hold(ctx, lock, "removal")
	if err != nil {
		return err
	}
	defer release()
	err = s.inScratch(func(gone string) error { return os.Rename(s.Folder(i.Workspace, i.Name), gone) })
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	defer s.opts.OnChange()
	return s.db.Write(ctx, func(tx *store.Tx) error { return tx.Exec(deleteInstallation, i.Workspace, i.Name, i.Host) })
}
