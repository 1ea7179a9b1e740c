package cli

import (
	"encoding/json"
	"fmt"
	"io"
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

// print writes a command's result: the value as JSON if that was asked for, and otherwise the text.
func (a *app) print(value any, text string) error {
	if !a.json {
		_, err := fmt.Fprintln(a.stdout, text)
		return err
	}
	return writeJSON(a.stdout, value)
}

func writeJSON(w io.Writer, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printf is print with a format for the text.
func (a *app) printf(value any, format string, args ...any) error {
	return a.print(value, fmt.Sprintf(format, args...))
}

// deniedIf returns the status of a command whose answer is yes or no.
func deniedIf(no bool) error {
	if no {
		return exitDenied
	}
	return nil
}

// printAndExit is print for a result that has an exit status, which is nil for 0.
func (a *app) printAndExit(value any, text string, status error) error {
	if err := a.print(value, text); err != nil {
		return err
	}
	return status
}

func (a *app) progress(format string, args ...any) { fmt.Fprintf(a.stderr, format+"\n", args...) }

func (a *app) toTerminal() bool {
	file, ok := a.stdout.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// verbatim returns a user's text unchanged, but shows control characters if stdout is a terminal.
func (a *app) verbatim(text string) string {
	if a.toTerminal() {
		return card.Reveal(text)
	}
	return text
}

// table is rows of cells.
type table [][]any

func newTable(headings ...any) table { return table{headings} }

func (t *table) add(cells ...any) { *t = append(*t, cells) }

// String lines the cells up. They may hold a user's text, so control characters are made visible.
func (t table) String() string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range t {
		var cells []string
		for _, cell := range row {
			cells = append(cells, card.RevealLine(fmt.Sprint(cell)))
		}
		fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // a Builder does not fail
	return strings.TrimSuffix(out.String(), "\n")
}

// list gives items the form of the API's lists.
func list[T any](items []T) client.Page[T] { return client.Page[T]{Items: append([]T{}, items...)} }

func clock(t time.Time) string { return t.Local().Format("Mon 2 Jan 15:04") }
