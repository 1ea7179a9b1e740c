//go:build unix

package crash

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"
)

// list only grows, and is safe for concurrent use.
type list[T any] struct {
	mu    sync.Mutex
	items []T
}

func (l *list[T]) add(item T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
}

func (l *list[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.items)
}

// tally counts things by kind.
type tally struct{ list[string] }

func (t *tally) total() int { return len(t.all()) }

func (t *tally) clone() *tally { return &tally{list[string]{items: t.all()}} }

func (t *tally) counts() map[string]int {
	counts := map[string]int{}
	for _, kind := range t.all() {
		counts[kind]++
	}
	return counts
}

func (t *tally) String() string {
	var parts []string
	counts := t.counts()
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprint(kind, " ", counts[kind]))
	}
	return strings.Join(parts, ", ")
}

type promise int

const (
	nothingLost promise = iota
	staysPressable
	authorisesOnce
	onlyEntitled
	startsOnce
	tellsTruth
)

var promiseNames = [...]string{
	nothingLost:    "1 nothing acknowledged is lost",
	staysPressable: "2 a card stays pressable",
	authorisesOnce: "3 a tap authorises what its card showed once",
	onlyEntitled:   "4 only an entitled person decides",
	startsOnce:     "5 a command starts at most once",
	tellsTruth:     "6 every copy ends up telling the truth",
}

// findings are the breaches of each promise.
type findings [len(promiseNames)]list[string]

func (f *findings) add(p promise, format string, args ...any) { f[p].add(fmt.Sprintf(format, args...)) }

func (f *findings) report(t *testing.T, p promise) {
	if found := f[p].all(); len(found) > 0 {
		t.Errorf("broken %d times with seed %d, first:\n%s", len(found), *seed, strings.Join(found[:min(5, len(found))], "\n"))
	}
}
