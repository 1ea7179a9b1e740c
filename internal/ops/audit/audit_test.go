package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/store"
)

// log is a database whose workspace "w" has a log. Its nth row is from n seconds after the epoch, if added alone.
type log struct {
	t    testing.TB
	db   *store.DB
	keys []byte
	now  time.Time
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newLog(t testing.TB, rows int) *log {
	l := &log{t: t, now: time.Unix(0, 0)}
	l.db = must(store.Open(t.Context(), pgtest.Or(t, filepath.Join(t.TempDir(), "db"), store.Open), store.Options{Now: func() time.Time { return l.now }}))
	t.Cleanup(func() { _ = l.db.Close() })
	l.write(runs.EnsureKey)
	l.keys = must(store.Fetch(t.Context(), l.db, runs.Keys))
	for range rows {
		l.add(1)
	}
	return l
}

func (l *log) write(fn func(*store.Tx) error) {
	l.t.Helper()
	if err := l.db.Write(l.t.Context(), fn); err != nil {
		l.t.Fatal(err)
	}
}

func (l *log) add(rows int) {
	l.now = l.now.Add(time.Second)
	e := store.Event{
		Workspace: "w", Type: "request.denied", Subject: "req_1", Agent: "agt_1", Audience: " per_1 ",
		Actor: store.Actor{Type: "person", ID: "per_1", Name: "Zoë <\xff\xfe>\u2028", Via: "inbox"},
	}
	l.write(func(tx *store.Tx) (err error) {
		for i := 0; i < rows && err == nil; i++ {
			err = store.Record(tx, e, map[string]string{"state": "denied", "reason": "R&D said \"no\"\n\x00"})
		}
		return err
	})
}

func (l *log) export(since Since) []string {
	var out bytes.Buffer
	must(Export(l.t.Context(), l.db, "w", since, &out))
	return slices.Collect(strings.Lines(out.String()))
}

func (l *log) verify(lines []string) (Seal, error) {
	return VerifyFile(strings.NewReader(strings.Join(lines, "")), l.keys)
}

func wantBroken(t *testing.T, name string, err error, row int64, cause string) {
	t.Helper()
	if b, ok := errors.AsType[*BrokenError](err); !ok || b.Row != row || !strings.Contains(b.Cause, cause) {
		t.Errorf("%s: got %#v, want row %d and %q", name, err, row, cause)
	}
}

func TestVerifyNamesTheFirstChangedOrRemovedRowOfAnExport(t *testing.T) {
	l := newLog(t, 5)
	good := l.export(Since{})
	edit := func(i int, from, to string) []string {
		lines := slices.Clone(good)
		lines[i] = strings.Replace(lines[i], from, to, 1)
		return lines
	}
	without := func(i, j int) []string { return slices.Delete(slices.Clone(good), i, j) }
	other := newLog(t, 0)
	other.add(5)
	forged := other.export(Since{})
	proof := must(store.Fetch(t.Context(), l.db, func(tx *store.Tx) (string, error) { return runs.Sign(tx, "other", []byte("{}")) }))
	for name, c := range map[string]struct {
		lines []string
		row   int64
		cause string
	}{
		"type":               {edit(2, "request.denied", "request.approved"), 3, "changed"},
		"data":               {edit(0, "said", "says"), 1, "changed"},
		"actor":              {edit(4, "Zoë", "Zoe"), 5, "changed"},
		"time":               {edit(1, "02Z", "02.000000001Z"), 2, "changed"},
		"key added":          {edit(1, `"via"`, `"note":"x","via"`), 2, "line 2"},
		"key repeated":       {edit(1, `"type"`, `"type":"x","type"`), 2, "line 2"},
		"first removed":      {without(0, 2), 1, "missing"},
		"middle removed":     {without(2, 3), 3, "missing"},
		"last removed":       {without(4, 5), 5, "missing"},
		"all removed":        {without(0, 5), 1, "missing"},
		"cut off":            {good[:3], 4, "cut off"},
		"cut within a line":  {append(good[:3:3], good[3][:50]), 4, "line 4"},
		"repeated":           {slices.Insert(slices.Clone(good), 2, good[1]), 3, "belongs"},
		"added at the end":   {slices.Concat(good, good[4:5]), 0, "added"},
		"rewritten":          {slices.Concat(forged[:5], good[5:]), 0, "rewritten"},
		"signed by another":  {forged, 0, "none of the given keys"},
		"signed as another":  {append(good[:5:5], fmt.Sprintf(`{"signature":%q}`, proof)), 0, "not the signature"},
		"empty":              {nil, 0, "empty"},
		"line without limit": {append(good[:1:1], strings.Repeat("x", 2*maxLine)), 2, "line 2"},
	} {
		_, err := l.verify(c.lines)
		wantBroken(t, name, err, c.row, c.cause)
	}
	saved := "\uFEFF" + strings.ReplaceAll(strings.Join(good, ""), "\n", " \r\n\r\n")
	if seal, err := l.verify([]string{saved}); err != nil || seal.Rows() != 5 {
		t.Errorf("as Windows saves it: %+v, %v", seal, err)
	}
}

func TestAChangedDatabaseIsNamedAndNeverSigned(t *testing.T) {
	for change, row := range map[string]int64{
		`UPDATE event SET actor_name = 'x' WHERE number = 2`: 2,
		`UPDATE event SET data = 'x' WHERE number = 3`:       3,
		`UPDATE event SET hash = ''`:                         1,
		`DELETE FROM event WHERE number = 1`:                 1,
		`DELETE FROM event WHERE number = 2`:                 2,
		`DELETE FROM event WHERE number = 3`:                 3,
	} {
		l := newLog(t, 3)
		l.write(func(tx *store.Tx) error { return tx.Exec(change) })
		for range 2 { // a later row must not heal it
			_, err := VerifyStored(t.Context(), l.db, "w")
			wantBroken(t, change, err, row, "")
			l.add(1)
		}
		var out strings.Builder
		_, err := Export(t.Context(), l.db, "w", Since{}, &out)
		if wantBroken(t, change, err, row, ""); strings.Contains(out.String(), "signature") || !strings.Contains(out.String(), `"id":5`) {
			t.Errorf("after %s, the export is %s", change, &out)
		}
	}
}

func TestAPartOfTheLogVerifies(t *testing.T) {
	l := newLog(t, 6)
	l.add(2 * batch)
	l.write(func(tx *store.Tx) error { return second(store.PruneEvents(tx, "w", time.Unix(3, 0), 10)) })
	const last = 6 + 2*batch
	if span, err := VerifyStored(t.Context(), l.db, "w"); err != nil || span.Rows() != last-2 {
		t.Errorf("the pruned log: %+v, %v", span, err)
	}
	for since, after := range map[Since]int64{
		{}: 2, {After: 2}: 2, {After: 6}: 6, {After: last}: last,
		{Time: time.Unix(1, 0)}: 2, {Time: time.Unix(5, 0)}: 4, {Time: time.Unix(99, 0)}: last,
	} {
		lines := l.export(since)
		if seal, err := l.verify(lines); err != nil || seal.After.Number != after || int64(len(lines)) != last-after+1 {
			t.Errorf("%+v gave %d lines: %+v, %v", since, len(lines), seal, err)
		}
	}
	_, err := l.verify(l.export(Since{})[1:])
	wantBroken(t, "without its first row", err, 3, "missing")
	for _, after := range []int64{1, last + 1} {
		if _, err := Export(t.Context(), l.db, "w", Since{After: after}, io.Discard); err == nil {
			t.Errorf("the rows after %d were exported", after)
		}
	}
}

func second[T any](_ T, err error) error { return err }

func TestASearchPageLooksAtABoundedStretch(t *testing.T) {
	l := newLog(t, 0)
	l.write(func(tx *store.Tx) error {
		return store.Record(tx, store.Event{Workspace: "w", Type: "rare"}, struct{}{})
	})
	l.add(searchWindow)
	search := func(cursor int64) Page {
		return must(store.Fetch(t.Context(), l.db, func(tx *store.Tx) (Page, error) {
			return Search(tx, directory.Person{Workspace: "w", Role: directory.Owner}, Query{Type: "rare", Cursor: cursor})
		}))
	}
	first := search(0)
	if rest := search(first.Next); len(first.Events) != 0 || len(rest.Events) != 1 || rest.Next != 0 {
		t.Errorf("the pages are %+v and %+v", first, rest)
	}
}

// Whatever passes must hold the very rows that were exported.
func FuzzVerifyFile(f *testing.F) {
	l := newLog(f, 3)
	good := l.export(Since{After: 1})
	want := must(l.verify(good))
	f.Add(0, 0, "")
	f.Add(7, 1, "9")
	f.Add(0, 10_000, `{"id":9223372036854775807}`)
	file := strings.Join(good, "")
	f.Fuzz(func(t *testing.T, at, cut int, insert string) {
		at = min(max(at, 0), len(file))
		changed := file[:at] + insert + file[at+min(max(cut, 0), len(file)-at):]
		seal, err := l.verify([]string{changed})
		if _, ok := errors.AsType[*BrokenError](err); !ok && (err != nil || seal != want || strings.Count(changed, `R\u0026D said \"no\"`) != 2) {
			t.Errorf("got %+v, %v for %s", seal, err, changed)
		}
	})
}

// heapWatcher notes the most live memory, once for each mebibyte written to it.
type heapWatcher struct{ written, next, peak uint64 }

func (h *heapWatcher) Write(p []byte) (int, error) {
	if h.written += uint64(len(p)); h.written > h.next {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		h.next, h.peak = h.written+1<<20, max(h.peak, stats.HeapAlloc)
	}
	return len(p), nil
}

// repeatLast chains copies of the newest row, in one statement.
func (l *log) repeatLast(rows int) {
	l.write(func(tx *store.Tx) error {
		last := must(store.LastEvent(tx, "w"))
		e, hashes := must(store.EventsAfter(tx, "w", last-1, 1))[0], make([]string, rows)
		for i := range hashes {
			e.Number++
			e.Hash = e.Sum(e.Hash)
			hashes[i] = e.Hash
		}
		return errors.Join(
			tx.Exec(`INSERT INTO event SELECT workspace_id, number + 1 + h.key, e.type, subject_id, agent_id, audience, actor_type, actor_id,
				actor_name, via, at, data, h.value FROM event e, json_each($2) h WHERE workspace_id = 'w' AND number = $1`, last, store.JSON[[]string]{Of: &hashes}),
			tx.Exec(`UPDATE event_chain SET head_number = $1, head_hash = $2`, e.Number, e.Hash))
	})
}

func BenchmarkExport(b *testing.B) {
	const few, many = 10_000, 1_000_000
	l := newLog(b, 0)
	l.add(few)
	for range many/few - 1 {
		l.repeatLast(few)
	}
	var small, large heapWatcher
	for b.Loop() {
		small.written, small.next, large.written, large.next = 0, 0, 0, 0
		must(Export(b.Context(), l.db, "w", Since{After: many - few}, &small))
		must(Export(b.Context(), l.db, "w", Since{}, &large))
	}
	b.ReportMetric(float64(small.peak)/(1<<20), "MiB-heap-10k")
	b.ReportMetric(float64(large.peak)/(1<<20), "MiB-heap-1M")
	b.ReportMetric(float64(large.peak)/float64(small.peak), "ratio")
	b.ReportMetric(float64(large.written)/(1<<20), "MiB-written")
}
