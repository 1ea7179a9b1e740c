package agents

import (
	"fmt"
	"strings"

	"github.com/gateway/gateway/client"
)

// Notes returns all that people wrote on a request but the reason of its denial:
// what came with each approval, and then the notes that no tap took.
func Notes(r client.Request) (notes []client.Note) {
	for _, a := range r.Approvals {
		if a.Reason != "" {
			notes = append(notes, client.Note{By: a.By, Via: a.Via, At: a.At, Text: a.Reason})
		}
	}
	return append(notes, r.Notes...)
}

// FormatNotes puts a settled request's Notes into words for a model. It is empty if there are none.
func FormatNotes(r client.Request) string {
	var parts []string
	for _, n := range Notes(r) {
		const format = "Note from your user %s, on your request %q:\n%s"
		parts = append(parts, fmt.Sprintf(format, n.By.Name, r.Title, n.Text))
	}
	if len(parts) > 0 && r.State == client.Approved {
		parts = append(parts, "That request was approved. A note changes nothing in the call that was approved.")
	}
	return strings.Join(parts, "\n\n")
}
