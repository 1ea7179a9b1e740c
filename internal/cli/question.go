package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/mediation/card"
)

// questionFlags turn `ask` from an approval into a question.
type questionFlags struct {
	choices     []string
	multi, text bool
}

func (f *questionFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.choices, "choice", nil, "an `answer` to offer; may be given up to 10 times")
	cmd.Flags().BoolVar(&f.multi, "multi", false, "let several choices be picked, and print each on a line")
	cmd.Flags().BoolVar(&f.text, "text", false, "ask for free text")
}

// batch returns the one question that the flags ask, or none.
func (f *questionFlags) batch(cmd *cobra.Command, title string) ([]client.Question, error) {
	switch {
	case f.text && len(f.choices) > 0:
		return nil, usage(cmd, "give either --text or --choice; beside choices, a person can always tap Other")
	case f.multi && len(f.choices) == 0:
		return nil, usage(cmd, "--multi goes with --choice")
	case slices.ContainsFunc(f.choices, func(c string) bool { return strings.TrimSpace(c) == "" }):
		return nil, usage(cmd, "--choice is empty")
	case !f.text && len(f.choices) == 0:
		return nil, nil
	}
	return []client.Question{{ID: "answer", Text: title, Choices: client.Choices(f.choices...), Multi: f.multi}}, nil
}

// reportAnswers is report for questions. Nothing but answers goes to stdout, which a script takes for one.
func (a *app) reportAnswers(r client.Request) error {
	var lines []string
	for _, q := range r.Questions {
		lines = append(lines, strings.Join(r.Answers[q.ID].Texts, "\n"))
	}
	news, status := "Not answered: the request is "+string(r.State)+".", error(exitUndecided)
	switch {
	case r.State == client.Answered && r.Decision != nil && strings.Join(lines, "") != "":
		news, status = verdict("Answered", *r.Decision), nil
	case r.State == client.Answered && r.Decision != nil:
		news, status = verdict("Skipped", *r.Decision), exitDenied
	case r.State == client.Denied && r.Decision != nil:
		news, status = verdict("Dismissed", *r.Decision), exitDenied
	case r.State == client.Expired:
		news = "Expired before it was answered."
	case r.State == client.Cancelled:
		news = strings.TrimSpace("Withdrawn. " + r.CancelReason)
	}
	a.progress("%s", card.Reveal(news))
	if status != nil && !a.json {
		return status
	}
	return a.printAndExit(r, a.verbatim(strings.Join(lines, "\n")), status)
}
