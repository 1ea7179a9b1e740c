package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/rule"
	"github.com/gateway/gateway/store"
)

// replay is what the rules in the file would have made of past requests.
type replay struct {
	Checked int              `json:"checked"`
	Changed []changedRequest `json:"changed"`
}

type changedRequest struct {
	ID        string    `json:"id"`
	CreatedAt time.Time `json:"created_at"`
	Agent     string    `json:"agent"`
	Title     string    `json:"title"`
	State     string    `json:"state"`
	// Outcome is as in a ruleCheck. Was and Would put both into words.
	Outcome string `json:"outcome"`
	Was     string `json:"was"`
	Would   string `json:"would"`
}

func (a *app) replayRules(cmd *cobra.Command, all rule.List, argv []string) error {
	since, ok := parseSince(cmd.Flag("since").Value.String(), time.Now())
	switch {
	case len(argv) > 0:
		return usage(cmd, "--since goes with no program")
	case !ok || since.Time.IsZero():
		return usage(cmd, "--since must be an age such as 30d, or a date such as 2026-01-31")
	}
	agent, oneAgent := cmd.Flag("agent").Value.String(), given(cmd, "agent")
	result, err := administer(a, cmd, reading, func(team admin.Administrator) (replay, error) {
		result := replay{Changed: []changedRequest{}}
		key, err := directory.WorkspaceKey(team.Tx, team.Workspace)
		if err != nil {
			return result, err
		}
		people, err := directory.People(team.Tx, team.Workspace)
		if err != nil {
			return result, err
		}
		err = consent.Replay(team.Tx, team.Workspace, rule.NewSet(all).In(key), since.Time, func(r consent.Replayed) {
			if !oneAgent || strings.EqualFold(agent, r.AgentName) {
				result.add(r, people)
			}
		})
		return result, err
	})
	if err != nil {
		return err
	}
	summary := fmt.Sprintf("The file would have changed %d of %d requests.", len(result.Changed), result.Checked)
	if len(result.Changed) == 0 {
		return a.print(result, summary)
	}
	rows := newTable("REQUEST", "AGENT", "TITLE", "WAS", "WOULD BE")
	for _, r := range result.Changed {
		rows.add(r.ID, r.Agent, r.Title, r.Was, r.Would)
	}
	return a.print(result, strings.TrimSpace(rows.String())+"\n"+summary)
}

func (result *replay) add(r consent.Replayed, people []directory.Person) {
	result.Checked++
	if !r.Differs() {
		return
	}
	changed := changedRequest{
		ID: r.ID, CreatedAt: r.CreatedAt, Agent: r.AgentName, Title: r.Content.Title, State: string(r.State),
		Outcome: string(r.Would.State), Was: describeHandling(r.Row, people), Would: describeHandling(r.Would, people),
	}
	if r.Refusal != "" {
		changed.Outcome, changed.Would = refusedOutcome, "refused: "+r.Refusal
	}
	result.Changed = append(result.Changed, changed)
}

// describeHandling says which rule decided a request, or whom it asked and what came of that.
func describeHandling(r consent.Row, people []directory.Person) string {
	if r.By.Type == store.ActorRule {
		return fmt.Sprintf("%s by the rule %q", r.State, r.By.Name)
	}
	text := "put to " + strings.Join(r.Audience.Names(people), ", ")
	if r.Terms.Quorum > 1 {
		text += fmt.Sprintf("; quorum %d", r.Terms.Quorum)
	}
	if len(r.Terms.Barred) > 0 {
		text += "; no self-approval"
	}
	if r.State != consent.Pending {
		text += "; " + string(r.State)
	}
	return text
}
