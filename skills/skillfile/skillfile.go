// Package skillfile reads and checks the files of a skill: a folder with a
// SKILL.md, and perhaps a setup.yaml.
//
// A package that passes can be written byte for byte on Linux, macOS and Windows,
// and stays inside its folder. An error names the file and the cause, and never
// repeats a credential.
package skillfile

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/gateway/gateway/internal/digest"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
)

// The files that have a meaning.
const (
	Guide = "SKILL.md"
	Setup = "setup.yaml"
)

// The limits of a package.
const (
	MaxFiles = 200
	maxBytes = 10 << 20
	maxPath  = 240
)

// File is one file of a skill. Its Path has forward slashes.
type File struct {
	Path       string
	Data       []byte
	Executable bool
}

// Entry describes a File.
type Entry struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Digest     string `json:"digest"`
	Executable bool   `json:"executable,omitempty"`
}

// Manifest lists a package's files, in the order of their paths.
type Manifest []Entry

// Checked is a file that may be part of a skill.
type Checked struct {
	Entry
	Data []byte
	// Front is set for SKILL.md.
	Front *Front
}

func refuse(path, format string, args ...any) error {
	return fault.Invalid(card.RevealLine(card.Brief(mask.Text(path), maxPath)), format, args...)
}

// IsText reports whether a file can travel, and be shown, as text.
func IsText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

func describe(f File) Entry {
	return Entry{Path: f.Path, Size: int64(len(f.Data)), Digest: digest.Of(f.Data), Executable: f.Executable}
}

// Check judges one file by itself.
func Check(f File) (c Checked, err error) {
	if err := checkPath(f.Path); err != nil {
		return c, err
	}
	if where := findCredential(f.Data); where != "" {
		return c, refuse(f.Path,
			"%s looks like a credential; a skill is shared, so name an environment variable instead", where)
	}
	c = Checked{Entry: describe(f), Data: f.Data}
	switch f.Path {
	case Guide:
		c.Front, err = parseFront(f.Data)
	case Setup:
		_, err = ParsePlan(f.Data)
	}
	return c, err
}

// findCredential says where a file has a credential, or "" if it has none.
func findCredential(data []byte) (where string) {
	text := string(data)
	at := mask.IndexCredential(text)
	switch {
	case at >= 0 && IsText(data):
		return fmt.Sprintf("line %d", 1+strings.Count(text[:at], "\n"))
	// Without its zero bytes, the ASCII in UTF-16 or UTF-32 reads as itself.
	case at >= 0, strings.Contains(text, "\x00") && mask.IndexCredential(strings.ReplaceAll(text, "\x00", "")) >= 0:
		return "some text in it"
	}
	return ""
}

var windowsDevices = strings.Fields(`con prn aux nul com1 com2 com3 com4 com5 com6 com7 com8 com9
	lpt1 lpt2 lpt3 lpt4 lpt5 lpt6 lpt7 lpt8 lpt9`)

func isInvisible(r rune) bool { return !unicode.IsGraphic(r) }

func checkPath(path string) error {
	switch {
	case path == "":
		return fault.Invalid("path", "a file's path is empty")
	case strings.HasPrefix(path, "/") || len(path) > 1 && path[1] == ':':
		return refuse(path, "the path is absolute; give it from the skill's folder")
	case len(path) > maxPath:
		return refuse(path, "the path has %d bytes; the limit is %d", len(path), maxPath)
	case mask.IndexCredential(path) >= 0:
		return refuse(path, "the name looks like a credential")
	}
	for name := range strings.SplitSeq(path, "/") {
		stem, _, _ := strings.Cut(strings.ToLower(name), ".")
		switch {
		case name == "..":
			return refuse(path, "the path has .. in it, and may leave the skill's folder")
		case name == "" || name != strings.TrimRight(name, ". "):
			return refuse(path, "a name in the path is empty, or ends in a dot or a space")
		case !utf8.ValidString(name) || strings.ContainsAny(name, `\:*?"<>|`) ||
			strings.ContainsFunc(name, isInvisible):
			return refuse(path, `a name cannot hold \ : * ? " < > | or an invisible character; separate folders with /`)
		case slices.Contains(windowsDevices, stem):
			return refuse(path, "Windows keeps that name for a device")
		case isToolFile(name):
			return refuse(path, "%s is left by a tool, and is no part of a skill", name)
		}
	}
	return nil
}

// isToolFile reports whether a file or folder is one that tools leave about. Reading a folder passes over these.
func isToolFile(name string) bool {
	names := []string{".git", ".ds_store", "thumbs.db", "desktop.ini", "__pycache__"}
	return slices.Contains(names, strings.ToLower(name))
}

// NewManifest judges files together.
func NewManifest(entries []Entry) (Manifest, error) {
	if len(entries) > MaxFiles {
		return nil, fault.Invalid("files", "has %d files; the limit is %d", len(entries), MaxFiles)
	}
	m := Manifest(slices.Clone(entries))
	slices.SortFunc(m, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	if size := m.Size(); size > maxBytes {
		return nil, fault.New(fault.TooLarge, "the skill has %d bytes; the limit is 10 MiB", size)
	}
	if _, found := m.Find(Guide); !found {
		return nil, refuse(Guide, "is missing; a skill is a folder with this file, named in exactly these letters")
	}
	if err := m.checkNames(); err != nil {
		return m, err
	}
	return m, m.checkSetupName()
}

// checkSetupName refuses a plan that would be passed over, leaving the skill without its setup.
func (m Manifest) checkSetupName() error {
	if _, found := m.Find(Setup); found {
		return nil
	}
	for _, e := range m {
		if name := strings.TrimSuffix(strings.ToLower(e.Path), ".txt"); name == Setup || name == "setup.yml" {
			return refuse(e.Path,
				"would not be read; rename it to %s or, if it is not the skill's setup, move it into a folder", Setup)
		}
	}
	return nil
}

// checkNames refuses names that some file system takes for one.
func (m Manifest) checkNames() error {
	type use struct {
		spelling string
		isFile   bool
	}
	seen, fold := map[string]use{}, cases.Fold()
	for _, e := range m {
		names := strings.Split(e.Path, "/")
		for i := range names {
			this := use{strings.Join(names[:i+1], "/"), i == len(names)-1}
			key := fold.String(norm.NFC.String(this.spelling))
			other, taken := seen[key]
			switch {
			case taken && other.spelling != this.spelling:
				return refuse(e.Path, "collides with %s, which differs only in letter case or accents", other.spelling)
			case taken && (other.isFile || this.isFile):
				return refuse(e.Path, "%s is given twice, or as both a file and a folder", this.spelling)
			}
			seen[key] = this
		}
	}
	return nil
}

// Find returns the entry with the path.
func (m Manifest) Find(path string) (Entry, bool) {
	if i := slices.IndexFunc(m, func(e Entry) bool { return e.Path == path }); i >= 0 {
		return m[i], true
	}
	return Entry{}, false
}

// Size returns the bytes of all of the files.
func (m Manifest) Size() (size int64) {
	for _, e := range m {
		size += e.Size
	}
	return size
}

// Digest stands for every path, byte and run bit. It hashes a line for each
// file: its digest, x or -, and its path, with spaces between.
func (m Manifest) Digest() string {
	hash := sha256.New()
	for _, e := range m {
		mode := "-"
		if e.Executable {
			mode = "x"
		}
		fmt.Fprintln(hash, e.Digest, mode, e.Path)
	}
	return digest.Sum(hash)
}
