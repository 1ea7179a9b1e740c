package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"golang.org/x/term"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/mediation/card"
)

// output is a command's result, as the value that --json prints and as text.
type output struct {
	value any
	text  string
}

func outputf(value any, format string, args ...any) output {
	return output{value, fmt.Sprintf(format, args...)}
}

func (a *app) print(out output) error {
	if !a.json {
		_, err := fmt.Fprintln(a.stdout, out.text)
		return err
	}
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(out.value)
}

// result prints a command's result: as JSON if that was asked for, and otherwise as text.
func result(a *app, value any, format string, args ...any) error {
	return a.print(outputf(value, format, args...))
}

func (a *app) progress(format string, args ...any) { fmt.Fprintf(a.stderr, format+"\n", args...) }

func (a *app) toTerminal() bool {
	file, ok := a.stdout.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// verbatim returns somebody's text as it is, except to a terminal, which it could control.
func (a *app) verbatim(text string) string {
	if a.toTerminal() {
		return card.Reveal(text)
	}
	return text
}

// table lines cells up. They may be anybody's text, so none can move the cursor.
func table(rows [][]string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = card.RevealLine(row[i])
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // a Builder does not fail
	return strings.TrimSuffix(out.String(), "\n")
}

// list gives items the form of the API's lists.
func list[T any](items []T) client.Page[T] { return client.Page[T]{Items: append([]T{}, items...)} }

func clock(t time.Time) string { return t.Local().Format("Mon 2 Jan 15:04") }
