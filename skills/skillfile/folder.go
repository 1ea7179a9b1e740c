package skillfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
)

// Read returns the files in a folder, and refuses links and more than a skill can hold.
func Read(dir string) (files []File, err error) {
	err = walk(dir, func(f File) { files = append(files, f) })
	return files, err
}

func walk(dir string, visit func(File)) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	count, bytesLeft := 0, int64(maxBytes)
	return fs.WalkDir(root.FS(), ".", func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path != "." && isToolFile(d.Name()) && d.IsDir():
			return fs.SkipDir
		case d.IsDir() || isToolFile(d.Name()):
			return nil
		case d.Type()&fs.ModeSymlink != 0:
			return refuse(path, "is a link; a skill holds only plain files")
		case !d.Type().IsRegular():
			return refuse(path, "is not a plain file")
		}
		count++
		if count > MaxFiles {
			return refuse(path, "is past the limit of %d files", MaxFiles)
		}
		f, err := readFile(root, path, bytesLeft)
		bytesLeft -= int64(len(f.Data))
		if err == nil {
			visit(f)
		}
		return err
	})
}

func readFile(root *os.Root, path string, bytesLeft int64) (f File, err error) {
	file, err := root.Open(path)
	if err != nil {
		return f, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return f, err
	}
	if info.Size() > bytesLeft {
		return f, refuse(path, "takes the skill past the limit of 10 MiB")
	}
	f = File{Path: path, Executable: info.Mode()&0o100 != 0, Data: make([]byte, info.Size())}
	_, err = io.ReadFull(file, f.Data)
	return f, err
}

// Differs says how a folder differs from the manifest, or "" if it holds exactly those files.
func (m Manifest) Differs(dir string) (how string) {
	found := map[string]bool{}
	err := walk(dir, func(f File) {
		want, listed := m.Find(f.Path)
		found[f.Path] = true
		if runtime.GOOS == "windows" {
			f.Executable = want.Executable // it has no run bit
		}
		switch {
		case how != "":
		case !listed:
			how = f.Path + " was added"
		case describe(f) != want:
			how = f.Path + " was changed"
		}
	})
	unreadable, _ := errors.AsType[*fs.PathError](err)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "its folder is missing"
	case unreadable != nil:
		return fmt.Sprintf("%s cannot be read (%v)", unreadable.Path, unreadable.Err)
	case err != nil:
		return err.Error()
	}
	for _, e := range m {
		if how == "" && !found[e.Path] {
			how = e.Path + " was removed"
		}
	}
	return how
}
