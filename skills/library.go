// Package skills keeps a workspace's skills, and installs them on the gateway's host.
//
// A version never changes, and a write names the version that it builds on. Files
// reach a host only after an owner's approval of exactly that version, or their
// standing choice for versions that people wrote. They appear whole or not at all,
// nothing is run, and local edits are never overwritten.
//
// This package is not stable API, and may change in any release.
package skills

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/skills/skillfile"
	"github.com/gateway/gateway/store"
)

var errNotFound = fault.New(fault.NotFound, "skill not found")

// Version is one state of a skill's files.
type Version struct {
	Workspace, Name string
	// Number counts from 1.
	Number int64
	Digest string
	// The author is a person or an agent. An agent's version has a TaskID.
	AuthorType         store.ActorType
	AuthorName, TaskID string
	CreatedAt          time.Time
	Description        string
	// Files is empty in a list.
	Files skillfile.Manifest
}

func summaryColumns(v *Version) []any {
	return []any{
		&v.Workspace, &v.Name, &v.Number, &v.Digest, &v.AuthorType, &v.AuthorName, &v.TaskID, &v.CreatedAt,
		store.Text{Of: &v.Description},
	}
}

func versionColumns(v *Version) []any {
	return append(summaryColumns(v), store.JSON[skillfile.Manifest]{Of: &v.Files})
}

// Get returns a version of a skill or, for 0, the newest.
func Get(tx *store.Tx, workspace, name string, number int64) (Version, error) {
	if !skillfile.IsName(name) {
		return Version{}, errNotFound
	}
	v, err := store.Need(tx, errNotFound, versionColumns, selectNewest, workspace, name)
	switch {
	case err != nil || number == 0 || number == v.Number:
		return v, err
	case number < 0 || number > v.Number:
		return v, fault.New(fault.NotFound, "%s has versions 1 to %d", name, v.Number)
	}
	v, _, err = store.One(tx, versionColumns, selectVersion, workspace, name, number)
	return v, err
}

// List returns the newest version of the skills whose names follow after, in their order.
func List(tx *store.Tx, workspace, after string, limit int) (versions []Version, next string, err error) {
	if after != "" && !skillfile.IsName(after) {
		return nil, "", fault.BadCursor()
	}
	versions, err = store.All(tx, summaryColumns, selectLibrary, workspace, after, limit+1)
	if len(versions) > limit {
		versions, next = versions[:limit], versions[limit-1].Name
	}
	return versions, next, err
}

// History returns a page of a skill's versions, newest first, and the cursor of the next page if there is one.
func History(tx *store.Tx, workspace, name, cursor string, limit int) (versions []Version, next string, err error) {
	below, err := strconv.ParseInt(cmp.Or(cursor, "0"), 10, 64)
	if err != nil {
		return nil, "", fault.BadCursor()
	}
	if _, err := Get(tx, workspace, name, 0); err != nil {
		return nil, "", err
	}
	if below <= 0 {
		below = math.MaxInt64
	}
	versions, err = store.All(tx, summaryColumns, selectVersions, workspace, name, below, limit)
	last := len(versions) - 1
	if last >= 0 && versions[last].Number > 1 {
		next = strconv.FormatInt(versions[last].Number, 10)
	}
	return versions, next, err
}

// File returns one of the version's files.
func (v Version) File(tx *store.Tx, path string) (skillfile.Entry, []byte, error) {
	e, found := v.Files.Find(path)
	if !found {
		return e, nil, fault.New(fault.NotFound, "version %d of %s has no such file", v.Number, v.Name)
	}
	data, err := v.load(tx, &e)
	return e, data, err
}

// load returns nothing for a nil entry.
func (v Version) load(tx *store.Tx, e *skillfile.Entry) ([]byte, error) {
	if e == nil {
		return nil, nil
	}
	return store.Scalar[[]byte](tx, selectBlob, v.Workspace, e.Digest)
}

// Difference is a change to one file.
type Difference struct {
	skillfile.Change
	// Hunks is a unified diff without its header. It is empty for a Binary file.
	Hunks  string
	Binary bool
}

// Compare lists the changes between two versions. For to, 0 is the newest; for from, the one before to.
func Compare(tx *store.Tx, workspace, name string, from, to int64) ([]Difference, error) {
	later, err := Get(tx, workspace, name, to)
	var earlier Version
	from = cmp.Or(from, later.Number-1)
	if err == nil && from != 0 {
		earlier, err = Get(tx, workspace, name, from)
	}
	if err != nil {
		return nil, err
	}
	var differences []Difference
	for _, change := range skillfile.Changes(earlier.Files, later.Files) {
		before, err := later.load(tx, change.Before)
		if err != nil {
			return nil, err
		}
		after, err := later.load(tx, change.After)
		if err != nil {
			return nil, err
		}
		d := Difference{Change: change, Binary: !skillfile.IsText(before) || !skillfile.IsText(after)}
		if !d.Binary {
			d.Hunks = skillfile.Hunks(before, after)
		}
		differences = append(differences, d)
	}
	return differences, nil
}
