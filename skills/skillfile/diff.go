package skillfile

import (
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Change is what has become of one file between two versions. A side on which it is missing is nil.
type Change struct {
	Path          string
	Before, After *Entry
}

// Changes lists the files that differ.
func Changes(before, after Manifest) (changes []Change) {
	for _, e := range after {
		if old, found := before.Find(e.Path); !found {
			changes = append(changes, Change{Path: e.Path, After: &e})
		} else if old != e {
			changes = append(changes, Change{Path: e.Path, Before: &old, After: &e})
		}
	}
	for _, e := range before {
		if _, found := after.Find(e.Path); !found {
			changes = append(changes, Change{Path: e.Path, Before: &e})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	return changes
}

// Summary says in a few words what happened to the file.
func (c Change) Summary() string {
	switch {
	case c.After == nil:
		return "removed"
	case c.Before == nil && c.After.Executable:
		return "added, executable"
	case c.Before == nil:
		return "added"
	case c.After.Executable && !c.Before.Executable:
		return "changed, and now executable"
	case !c.After.Executable && c.Before.Executable:
		return "changed, and no longer executable"
	}
	return "changed"
}

// Hunks returns the body of a unified diff of two texts.
func Hunks(before, after []byte) string {
	const headerLines = 3
	parts := strings.SplitN(string(diff.Diff("a", before, "b", after)), "\n", headerLines+1)
	return parts[len(parts)-1]
}
