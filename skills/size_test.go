package skills_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
)

// prose returns a skill of nearly the size, whose files differ from those of any other round.
func prose(size, round int) tree {
	const line = "Write each note down, with its date and the token_count of its summary.\n"
	files := tree{"SKILL.md": guide}
	for i := range size >> 17 {
		files[fmt.Sprintf("docs/%d.md", i)] = fmt.Sprintln(size, round, i) + strings.Repeat(line, 1<<17/len(line)-1)
	}
	return files
}

type cost struct{ seconds, allocated float64 }

func (c *cost) add(work func()) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	began := time.Now()
	work()
	c.seconds += time.Since(began).Seconds()
	runtime.ReadMemStats(&after)
	c.allocated += float64(after.TotalAlloc - before.TotalAlloc)
}

// BenchmarkSize compares a skill of 10 MiB with one of 1 MiB. In proportion, each ratio would be 10.
func BenchmarkSize(b *testing.B) {
	g := newRig(b, nil)
	var publish, install [2]cost
	rounds, stored := 0.0, 0
	for b.Loop() {
		rounds++
		var v client.Skill
		for i, size := range []int{1 << 20, 10 << 20} {
			files := prose(size, int(rounds)).skill()
			publish[i].add(func() { v = must(g.owner.PublishSkill(g.ctx, files, ""))(b) })
			install[i].add(func() {
				g.approve(g.askInstall().ID)
				g.untilInstalled(v.Version)
			})
			must(g.owner.RemoveSkill(g.ctx, name, false))(b)
			g.until("the removal", func() bool { return g.count(`SELECT COUNT(*) FROM installation`) == 0 })
		}
		const everything = `SELECT (` + storedBytes + `) + SUM(LENGTH(manifest)) FROM skill_version`
		before := g.count(everything)
		must(g.edit(g.owner, "", fmt.Sprintf("%999v", rounds), v.Version, ""))(b)
		stored = g.count(everything) - before
	}
	for what, c := range map[string][2]cost{"publish": publish, "install": install} {
		b.ReportMetric(c[1].seconds/rounds*1000, what+"-ms")
		b.ReportMetric(c[1].seconds/c[0].seconds, what+"-time-ratio")
		b.ReportMetric(c[1].allocated/rounds/(1<<20), what+"-MiB")
		b.ReportMetric(c[1].allocated/c[0].allocated, what+"-memory-ratio")
	}
	b.ReportMetric(float64(stored), "edit-bytes")
}
