//go:build unix

package store

import (
	"regexp"
	"strings"
	"testing"
)

func planOf(t *testing.T, db *DB, query string) []string {
	t.Helper()
	step := func(detail *string) []any { return []any{new(int), new(int), new(int), detail} }
	plan, err := Change(t.Context(), db, func(tx *Tx) ([]string, error) {
		return All(tx, step, "EXPLAIN QUERY PLAN "+query, make([]any, strings.Count(query, "$"))...)
	})
	check(t, err)
	return plan
}

func TestEndingsAreFoundThroughTheirIndex(t *testing.T) {
	if plan := planOf(t, open(t, newPath(t)), selectNextEnding); !strings.Contains(strings.Join(plan, "\n"), "event_endings") {
		t.Errorf("the plan is %q", plan)
	}
}

func TestNoQueryScansTheTasksOrMessages(t *testing.T) {
	db := open(t, newPath(t))
	// mailbox_fetching holds only the messages whose files are on their way.
	scan := regexp.MustCompile(`^SCAN (task|message|mailbox|task_update|batch)\b`)
	// An index of the whole workspace would walk every task that has ever run.
	narrowed := map[string]string{"liveOfPerson": "task_live ", "liveInRoom": "room=?", "selectBelow": "parent_id=?", "selectOpenOfTask": "task_id=?"}
	for _, q := range moduleQueries(t) {
		plan := planOf(t, db, q.text)
		for _, line := range plan {
			if scan.MatchString(line) && !strings.Contains(line, "mailbox_fetching") {
				t.Errorf("%s: %s", q.name, line)
			}
		}
		for name, want := range narrowed {
			if strings.HasSuffix(q.name, name) {
				if delete(narrowed, name); !strings.Contains(strings.Join(plan, "\n"), want) {
					t.Errorf("%s does not use %s: %q", q.name, want, plan)
				}
			}
		}
	}
	if len(narrowed) > 0 {
		t.Errorf("the search missed %v", narrowed)
	}
}
