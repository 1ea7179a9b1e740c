package sdk

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

var renewPythonTypes = flag.Bool("python-types", false, "write the Python SDK's wire.py from the OpenAPI document")

const (
	pythonTypesFile   = "../../sdk/python/src/gateway_consent/wire.py"
	pythonTypesRenew  = "go test ./test/sdk -run TestPythonWireTypes -python-types"
	pythonTypesHeader = `"""The API's types, generated from its OpenAPI document. Do not edit; renew them with:

` + pythonTypesRenew + `
"""

from typing import Any, Literal, NotRequired, TypedDict
`
)

// pythonTypeRoots are the schemas that the SDK sends or reads. Those that they refer to come with them.
var pythonTypeRoots = []string{
	"NewRequest", "Request", "Changed", "Claimed", "Outcome", "Reported", "NewNotification", "Notification",
	"NewTask", "Task", "NewUpdate", "Finish", "Mailbox", "WebhookMessage", "Problem",
}

func TestPythonWireTypesAreUpToDate(t *testing.T) {
	t.Parallel()
	url := bintest.NewMachine(t).Serve().Stdout.Await(t, `listening on (http://[\d.:]+)`)
	response, err := http.Get(url + "/openapi.json")
	bintest.Must(t, err)
	defer response.Body.Close()
	var document struct {
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}
	bintest.Must(t, json.NewDecoder(response.Body).Decode(&document))

	module := pythonModule{t: t, schemas: document.Components.Schemas, defined: map[string]bool{}}
	for _, name := range pythonTypeRoots {
		module.define(name, module.schemas[name])
	}
	want := pythonTypesHeader + module.text.String()
	if *renewPythonTypes {
		bintest.Must(t, os.WriteFile(pythonTypesFile, []byte(want), 0o600))
	}
	got, err := os.ReadFile(pythonTypesFile)
	bintest.Must(t, err)
	if string(got) != want {
		t.Errorf("wire.py is out of date; run %s", pythonTypesRenew)
	}
}

// pythonModule writes schemas as TypedDicts, each after those that it uses.
type pythonModule struct {
	t       *testing.T
	schemas map[string]*jsonschema.Schema
	defined map[string]bool
	text    strings.Builder
}

func (m *pythonModule) define(name string, schema *jsonschema.Schema) string {
	if schema == nil {
		m.t.Fatalf("the OpenAPI document has no schema %s", name)
	}
	if m.defined[name] {
		return name
	}
	m.defined[name] = true
	// "from" is a keyword, so a type with that member needs the form that is a call.
	asCall := schema.Properties["from"] != nil
	var required, optional string
	for _, member := range slices.Sorted(maps.Keys(schema.Properties)) {
		property := schema.Properties[member]
		kind := m.typeOf(name+strings.ToUpper(member[:1])+member[1:], property)
		lines := &required
		if !slices.Contains(schema.Required, member) {
			kind, lines = "NotRequired["+kind+"]", &optional
		}
		*lines += pythonMember(member, kind, property.Description, asCall)
	}
	switch {
	case asCall:
		fmt.Fprintf(&m.text, "\n\n%s = TypedDict(%q, {\n%s%s})\n", name, name, required, optional)
	case strings.HasPrefix(name, "New"): // its optional members are a method's keyword arguments
		fmt.Fprintf(&m.text, "\n\nclass %sOptions(TypedDict):\n%s", name, optional)
		fmt.Fprintf(&m.text, "\n\nclass %s(%sOptions):\n%s", name, name, required)
	default:
		fmt.Fprintf(&m.text, "\n\nclass %s(TypedDict):\n%s%s", name, required, optional)
	}
	return name
}

func pythonMember(name, kind, description string, asCall bool) string {
	switch {
	case asCall && description != "":
		return fmt.Sprintf("    # %s\n    %q: %s,\n", description, name, kind)
	case asCall:
		return fmt.Sprintf("    %q: %s,\n", name, kind)
	case description != "":
		return fmt.Sprintf("    %s: %s\n    \"\"%q\"\"\n", name, kind, description)
	}
	return fmt.Sprintf("    %s: %s\n", name, kind)
}

// typeOf returns a schema's annotation. An object that has no name of its own gets the one given.
func (m *pythonModule) typeOf(name string, schema *jsonschema.Schema) string {
	if schema == nil {
		return "Any"
	}
	if schema.Ref != "" {
		referred := strings.TrimPrefix(schema.Ref, "#/components/schemas/")
		return m.define(referred, m.schemas[referred])
	}
	var union []string
	for _, value := range schema.Enum {
		union = append(union, strconv.Quote(fmt.Sprint(value)))
	}
	if len(union) > 0 {
		return "Literal[" + strings.Join(union, ", ") + "]"
	}
	for _, alternative := range slices.Concat(schema.OneOf, schema.AnyOf) {
		union = append(union, m.typeOf(name, alternative))
	}
	simple := map[string]string{"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
	for _, kind := range append([]string{schema.Type}, schema.Types...) {
		switch {
		case kind == "array":
			union = append(union, "list["+m.typeOf(strings.TrimSuffix(name, "s"), schema.Items)+"]")
		case kind == "object" && len(schema.Properties) > 0:
			union = append(union, m.define(name, schema))
		case kind == "object":
			union = append(union, "dict[str, "+m.typeOf(name, schema.AdditionalProperties)+"]")
		case kind != "":
			union = append(union, simple[kind])
		}
	}
	if len(union) == 0 {
		return "Any"
	}
	return strings.Join(union, " | ")
}
