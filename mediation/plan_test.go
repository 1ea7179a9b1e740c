package mediation

import (
	"regexp"
	"strings"
	"testing"

	"github.com/gateway/gateway/store"
)

// planOf returns how the database would run a query. PostgreSQL runs it too, and says how many rows each step met.
func (r *rig) planOf(query string, args ...any) string {
	explain, columns := "EXPLAIN QUERY PLAN ", func(s *string) []any { return []any{new(int), new(int), new(int), s} }
	if r.onPostgres {
		explain, columns = "EXPLAIN (ANALYZE, COSTS OFF, TIMING OFF) ", store.Value[string]
	}
	steps := get(r, func(tx *store.Tx) ([]string, error) { return store.All(tx, columns, explain+query, args...) })
	return strings.Join(steps, "\n")
}

func TestTheNextOfALongBacklogIsFoundByAnIndex(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.halt()
		r.ask("a")
		r.exec(`WITH RECURSIVE counter (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM counter WHERE n < 6000)
			INSERT INTO delivery (id, workspace_id, subject_id, room_id, agent_id, thread, reply_to, due_at, urgency, fresh)
			SELECT id || n, workspace_id, subject_id || n, room_id, agent_id || (n % 7), '', '', due_at - n, 1 + n % 3, n % 2 = 0
			FROM delivery, counter`)
		wasteful := regexp.MustCompile(`SCAN delivery|FOR (RIGHT PART|LAST)|Seq Scan on delivery.*actual|Bitmap.*actual|rows=\d{3}|Filter: \d{3}`)
		if r.onPostgres {
			r.exec(`ANALYZE delivery`)
		}
		now := r.db.Now()
		for name, plan := range map[string]string{
			"heads": r.planOf(selectHeads, r.ada.ID, now, "", "agent3", "agent9", ""),
			"due":   r.planOf(selectWhenDue, r.ada.ID, now),
			"news":  r.planOf(countNews, r.ada.ID, now, minDigest),
		} {
			// Only the four heads themselves may be sorted.
			if wasteful.MatchString(plan) || strings.Count(plan, "TEMP B-TREE") > 1 || !strings.Contains(plan, "delivery_") {
				t.Errorf("%s is found by:\n%s", name, plan)
			}
		}
	})
}
