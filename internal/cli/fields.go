package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/shell"
	"github.com/gateway/gateway/mediation/card"
)

// announceEdit says who changed a request, if anyone did.
func (a *app) announceEdit(r client.Request) {
	if r.EditedBy == nil {
		return
	}
	var values []string
	for _, name := range slices.Sorted(maps.Keys(r.Changes)) {
		values = append(values, name+" is now "+plainJSON(r.Changes[name]))
	}
	if values == nil {
		values = []string{"it is back as it was asked"}
	}
	text := fmt.Sprintf("Edited by %s, as %s: %s.", r.EditedBy.Name, r.ID, strings.Join(values, ", "))
	a.progress("%s", card.RevealLine(text))
}

// plainJSON writes a value with no needless escapes.
func plainJSON(value json.RawMessage) string {
	canonical, err := proof.Canonical(value)
	if err != nil {
		return "nothing"
	}
	return string(canonical)
}

// printVerdict keeps stdout for the values, if the request has fields.
func (a *app) printVerdict(r client.Request, text string, status error) error {
	if len(r.Fields) == 0 || a.json {
		return a.printAndExit(r, text, status)
	}
	a.progress("%s", text)
	return status
}

// reportFields is report, followed for an approval by the fields that were sent, with its changes.
func (a *app) reportFields(r client.Request, sent map[string]string) error {
	if err := a.report(r); err != nil || len(sent) == 0 || a.json {
		return err
	}
	fields, err := r.ApplyToFields(sent)
	if err != nil {
		return err
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		// A caller that did not ask has only the gateway's copy, and a mark must not pass for a value.
		if !mask.HasMark(fields[name]) {
			lines = append(lines, name+"="+fields[name]+"\n")
		}
	}
	_, err = fmt.Fprint(a.stdout, a.verbatim(strings.Join(lines, "")))
	return err
}

// approvedArguments returns the command that was sent, with the approved values in it.
func approvedArguments(approved client.Request, sent client.NewRequest) ([]string, error) {
	values, err := approved.ApplyToFields(sent.Fields)
	if err != nil {
		return nil, err
	}
	fields := shell.Fields(values)
	return fields.Fill(sent.Command.Argv), fields.CheckValues(sent.Command.Argv)
}
