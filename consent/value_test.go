package consent

import (
	"encoding/json"
	"strings"
	"testing"
)

func typedFields(t testing.TB) map[string]Field {
	tool := Content{
		Tool:     &Tool{Input: []byte(`{"whole":1,"ratio":0.5,"text":"a","file":"a\n","on":true,"zone":"eu","list":[],"size":1}`)},
		Editable: []string{"whole", "ratio", "text", "file", "on", "zone", "list", "size"},
		Schema:   []byte(`{"properties":{"whole":{"type":"integer"},"zone":{"enum":["eu","US"]},"size":{"enum":[1,2]}}}`),
	}
	line := Content{Fields: map[string]string{"count": "10", "name": "web"}, Editable: []string{"count", "name"}}
	fields := map[string]Field{}
	for _, f := range append(tool.EditableFields(), line.EditableFields()...) {
		fields[f.Name] = f
	}
	if got := strings.Join(append(fields["on"].Choices, fields["zone"].Choices...), " "); got != "true false eu US" {
		t.Fatalf("the choices are %q", got)
	}
	return fields
}

func TestTypedTextBecomesAValueOrNamesItsField(t *testing.T) {
	fields := typedFields(t)
	// With nothing wanted, it is refused.
	for _, c := range [][3]string{
		{"whole", " 3\u00a0", "3"}, {"whole", "３０", "30"}, {"whole", "٣", "3"}, {"whole", "3.0", "3"}, {"whole", "−3", "-3"},
		{"whole", "+007", "7"}, {"whole", "1,000"}, {"whole", "1.000"}, {"whole", "1 000"}, {"whole", "2.5"},
		{"whole", "three"}, {"whole", ""}, {"whole", "9007199254740993"},
		{"ratio", ".25", "0.25"}, {"ratio", "-２．５０", "-2.5"}, {"ratio", "1e3", "1000"}, {"ratio", "1,5"}, {"ratio", "."},
		{"ratio", "-"}, {"ratio", "NaN"}, {"ratio", `"1"`}, {"ratio", "0x10"},
		{"text", "“３” ", `"“３”"`}, {"text", `"a"`, `"\"a\""`}, {"text", "null", `"null"`}, {"text", "", `""`},
		{"text", "a\r\nb", `"a\nb"`}, {"text", "\xff"}, {"file", "a", `"a\n"`}, {"file", " b\r\n", `" b\n"`},
		{"on", "No", "false"}, {"on", "maybe"}, {"zone", " us", `"US"`}, {"zone", "ap"}, {"size", "２", "2"},
		{"list", `[1, "a"]`, `[1,"a"]`}, {"list", `[“a”]`}, {"list", `{}`},
		{"count", "３.0", `"3"`}, {"count", "0644", `"0644"`}, {"count", "1,000"}, {"name", "3", `"3"`}, {"name", "a\nb"},
	} {
		value, err := fields[c[0]].Parse(c[1])
		if string(value) != c[2] || c[2] == "" && !strings.HasPrefix(err.Error(), c[0]+": ") {
			t.Errorf("%s reads %q as %s, %v; want %s", c[0], c[1], value, err, c[2])
		}
	}
}

func FuzzTypedValue(f *testing.F) {
	fields := typedFields(f)
	f.Add("-０1.50")
	f.Fuzz(func(t *testing.T, text string) {
		for _, field := range fields {
			value, err := field.Parse(text)
			if err == nil && (!json.Valid(value) || typeOf(value) != typeOf(field.current)) {
				t.Errorf("%s reads %q as %s", field.Name, text, value)
			}
		}
	})
}

func FuzzSchema(f *testing.F) {
	f.Add(`{"$defs":{"a":{"enum":[1,2]}},"properties":{"n":{"anyOf":[{"$ref":"#/$defs/a"},{"pattern":"a+"}]}}}`)
	f.Add(`{"properties":{"m":{"items":[{}]},"n":{"$ref":"#/properties/m/items/0"}}}`)
	f.Fuzz(func(_ *testing.T, schema string) {
		c := Content{Tool: &Tool{Input: []byte(`{"n":1}`)}, Editable: []string{"n"}, Schema: []byte(schema)}
		c.EditableFields()
		_ = checkAgainstSchema(c.Schema, c.values(), Changes{"n": []byte("2")}) // it must only return
	})
}
