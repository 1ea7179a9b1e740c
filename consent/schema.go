package consent

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"net/url"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
)

const (
	maxSchema  = 32 << 10
	maxPattern = 500
	// maxWeight bounds a schema's values and the steps of its patterns, with each $ref written out.
	maxWeight = 10_000
	// maxSchemaText bounds its names and texts in the same way.
	maxSchemaText = 256 << 10
	// maxSchemaDepth bounds its nesting in the same way, and so refuses one that refers to itself.
	maxSchemaDepth = 64
	// maxCheckCost bounds a schema's weight times the bytes that it checks, as that is done inside a write.
	maxCheckCost = 20_000_000

	draft7 = "http://json-schema.org/draft-07/schema#"
)

// inputSchema is an asker's JSON Schema for a tool's input. The zero value says nothing of any member.
type inputSchema struct {
	root *jsonschema.Schema
	// document is root as plain JSON, in which a $ref can be looked up.
	document any
	// weight and text count its parts and the bytes of its texts, with each $ref written out.
	weight, text int
}

// readSchema refuses a schema that could not be checked quickly and from its own text.
func readSchema(text json.RawMessage) (inputSchema, error) {
	var s inputSchema
	if text == nil {
		return s, nil
	}
	if len(text) > maxSchema {
		return s, fmt.Errorf("has %d bytes; the limit is 32 KiB", len(text))
	}
	if typeOf(text) != TypeObject {
		return s, errors.New("must be an object")
	}
	if err := json.Unmarshal(text, &s.root); err != nil {
		return s, fmt.Errorf("is no JSON Schema: %w", err)
	}
	// The library reads drafts 7 and 2020-12, and the latter is the nearest to any other.
	if strings.Contains(s.root.Schema, "draft-0") {
		s.root.Schema = draft7
	} else {
		s.root.Schema = ""
	}
	s.root.ID = ""
	// What is weighed must be what the library has read.
	if err := recode(s.root, &s.document); err != nil {
		return s, fmt.Errorf("is no JSON Schema: %w", err)
	}
	if err := s.weigh(s.document, 0); err != nil {
		return s, err
	}
	_, err := s.root.Resolve(nil) // with no loader, it loads nothing
	return s, err
}

func recode[From, To any](from From, to *To) error {
	encoded, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, to)
}

func (s *inputSchema) weigh(node any, depth int) error {
	s.weight++
	if s.weight > maxWeight || depth > maxSchemaDepth {
		return fmt.Errorf("refers to itself or, with each $ref written out, has over %d parts or %d levels",
			maxWeight, maxSchemaDepth)
	}
	var children []any
	switch node := node.(type) {
	case string:
		s.text += len(node)
	case []any:
		children = node
	case map[string]any:
		referred, err := s.weighKeywords(node)
		if err != nil {
			return err
		}
		children = append(slices.Collect(maps.Values(node)), referred...)
		for name := range node {
			s.text += len(name)
		}
	}
	if s.text > maxSchemaText {
		return errors.New("has over 256 KiB of text, with each $ref written out")
	}
	for _, child := range children {
		if err := s.weigh(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

// weighKeywords adds the weight of a schema's patterns, and returns what it refers to.
func (s *inputSchema) weighKeywords(node map[string]any) (referred []any, err error) {
	for _, keyword := range []string{"$id", "$dynamicRef"} {
		if _, found := node[keyword].(string); found {
			return nil, fmt.Errorf("has %s inside it; use a $ref such as #/$defs/NAME", keyword)
		}
	}
	byPattern, _ := node["patternProperties"].(map[string]any)
	patterns := slices.Collect(maps.Keys(byPattern))
	if pattern, found := node["pattern"].(string); found {
		patterns = append(patterns, pattern)
	}
	for _, pattern := range patterns {
		if len(pattern) > maxPattern || s.weight > maxWeight {
			return nil, fmt.Errorf("has too many patterns, or one of over %d bytes", maxPattern)
		}
		parsed, err := syntax.Parse(pattern, syntax.Perl)
		if err != nil {
			return nil, fmt.Errorf("has a pattern that RE2 cannot read: %w", err)
		}
		program, err := syntax.Compile(parsed.Simplify())
		if err != nil {
			return nil, err
		}
		s.weight += len(program.Inst)
	}
	ref, found := node["$ref"].(string)
	if !found {
		return nil, nil
	}
	target := s.lookUp(ref)
	if target == nil {
		return nil, fmt.Errorf("has the $ref %.100q; only a part of the schema, such as #/$defs/NAME, is followed", ref)
	}
	return []any{target}, nil
}

// lookUp returns the part of the schema that a $ref points to, or nil.
func (s *inputSchema) lookUp(ref string) any {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" || !strings.HasPrefix(ref, "#") {
		return nil
	}
	node := s.document
	for _, step := range steps[1:] {
		object, _ := node.(map[string]any)
		list, _ := node.([]any)
		node = object[strings.NewReplacer("~1", "/", "~0", "~").Replace(step)]
		index, err := strconv.Atoi(step)
		if err == nil && index >= 0 && index < len(list) {
			node = list[index]
		}
	}
	return node
}

// follow returns what a schema refers to, or else the schema itself.
func (s *inputSchema) follow(schema *jsonschema.Schema) *jsonschema.Schema {
	var target jsonschema.Schema
	if schema.Ref == "" || recode(s.lookUp(schema.Ref), &target) != nil {
		return schema
	}
	return s.follow(&target)
}

// member returns the schema of one member of the input, or nil.
func (s *inputSchema) member(name string) *jsonschema.Schema {
	if s.root == nil {
		return nil
	}
	return s.follow(s.root).Properties[name]
}

// alternatives lists a schema, and those that it is made of.
func (s *inputSchema) alternatives(schema *jsonschema.Schema) []*jsonschema.Schema {
	all := []*jsonschema.Schema{schema}
	if schema.Ref != "" {
		schema = s.follow(schema)
		all = append(all, schema)
	}
	for _, part := range slices.Concat(schema.AllOf, schema.AnyOf, schema.OneOf) {
		all = append(all, s.alternatives(part)...)
	}
	return all
}

// describe adds to a field what the schema says of it.
func (s *inputSchema) describe(f *Field) {
	member := s.member(f.Name)
	if member == nil {
		return
	}
	var types []ValueType
	takesOthers := false
	for _, part := range s.alternatives(member) {
		if f.Description == "" {
			f.Description = part.Description
		}
		choices := slices.Clone(part.Enum)
		if part.Const != nil {
			choices = append(choices, *part.Const)
		}
		for _, choice := range choices {
			value, _ := json.Marshal(choice) // it was read from JSON
			if !isMasked(value) {
				f.Choices, f.choices = append(f.Choices, valueText(value)), append(f.choices, value)
				types = append(types, typeOf(value))
			}
		}
		for _, name := range slices.DeleteFunc(append([]string{part.Type}, part.Types...), blank) {
			types = slices.Insert(types, 0, ValueType(name))
			isLeaf := len(part.AllOf)+len(part.AnyOf)+len(part.OneOf) == 0 && part != member
			takesOthers = takesOthers || isLeaf && len(choices) == 0 && ValueType(name) != typeNull
		}
	}
	if takesOthers {
		f.Choices, f.choices = nil, nil
	}
	f.schemaTyped, f.nullable = len(types) > 0, slices.Contains(types, typeNull)
	types = slices.DeleteFunc(types, func(t ValueType) bool { return t == typeNull })
	switch {
	case len(types) == 0 || slices.Contains(types, f.Type):
	case f.Type == TypeNumber && slices.Contains(types, TypeInteger):
		f.Type = TypeInteger
	default:
		f.Type = types[len(types)-1]
	}
}

// checkAgainstSchema checks each new value, and then the whole input. The whole is held only
// to what it met before, since a masked member may break a pattern that the real one fits.
func checkAgainstSchema(text json.RawMessage, before map[string]json.RawMessage, changes Changes) error {
	s, err := readSchema(text) // a copy of its own, which it changes
	if err != nil {
		return err
	}
	after := maps.Clone(before)
	maps.Copy(after, changes)
	size := 0
	for name := range after {
		size += len(name) + max(len(before[name]), len(after[name]))
	}
	if size > maxCheckCost/s.weight {
		return fault.Invalid("changes", "the input has %d bytes; its schema can check %d", size, maxCheckCost/s.weight)
	}
	for name, value := range changes {
		s.settleMultiples(name, value)
	}
	top := s.follow(s.root).CloneSchemas()
	members := &jsonschema.Schema{
		Schema: s.root.Schema, Defs: s.root.Defs, Definitions: s.root.Definitions, Properties: top.Properties,
		PatternProperties: top.PatternProperties, AdditionalProperties: top.AdditionalProperties,
	}
	var problems fault.Fields
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if err := validate(members, Changes{name: changes[name]}); err != nil {
			problems.Add(changeOf(name), "%s", err)
		}
	}
	if err := problems.Err(); err != nil {
		return err
	}
	for name := range s.root.Properties {
		if isMasked(before[name]) {
			s.root.Properties[name] = &jsonschema.Schema{}
		}
	}
	err = validate(s.root, after)
	if err == nil || validate(s.root, before) != nil {
		return nil
	}
	return fault.Invalid(changeOf(strings.Join(slices.Sorted(maps.Keys(changes)), ", ")), "%s", err)
}

// settleMultiples takes a multipleOf that a new value meets out of its member's schema.
// The library divides floats, and so would refuse 19.99 as no multiple of 0.01.
func (s *inputSchema) settleMultiples(name string, value json.RawMessage) {
	member := s.member(name)
	if member == nil || typeOf(value) != TypeNumber {
		return
	}
	for _, part := range s.alternatives(member) {
		if part.MultipleOf == nil || *part.MultipleOf == 0 {
			continue
		}
		number, _ := new(big.Rat).SetString(string(value)) // both were read as numbers
		step, _ := new(big.Rat).SetString(strconv.FormatFloat(*part.MultipleOf, 'g', -1, 64))
		if number.Quo(number, step).IsInt() {
			part.MultipleOf = nil
		}
	}
}

func validate(schema *jsonschema.Schema, input map[string]json.RawMessage) error {
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return errors.New("cannot be checked against its schema")
	}
	var instance any
	if err := recode(input, &instance); err != nil {
		return err
	}
	err = resolved.Validate(instance)
	if err == nil {
		return nil
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return errors.New(explainSchemaError(err.Error()))
}

// explainSchemaError rewords the library's commonest errors, which write 3 as 3/1 or 3.000000.
func explainSchemaError(text string) string {
	// Of a choice between schemas, the first is the one that the value was most likely meant for.
	if lines := strings.Split(text, "\n"); strings.HasPrefix(text, "anyOf:") && len(lines) > 1 {
		text = lines[1]
		for strings.HasPrefix(text, "validating ") && strings.Contains(text, ": ") {
			_, text, _ = strings.Cut(text, ": ")
		}
	}
	keyword, _, _ := strings.Cut(text, ":")
	bound := text[strings.LastIndex(text, " ")+1:]
	number, err := strconv.ParseFloat(bound, 64)
	if err == nil {
		bound = strconv.FormatFloat(number, 'f', -1, 64)
	}
	switch keyword {
	case "minimum":
		return "must be at least " + bound
	case "maximum":
		return "must be at most " + bound
	case "exclusiveMinimum":
		return "must be more than " + bound
	case "exclusiveMaximum":
		return "must be less than " + bound
	case "multipleOf":
		return "must be a multiple of " + bound
	case "minLength":
		return "must have at least " + bound + " characters"
	case "maxLength":
		return "must have at most " + bound + " characters"
	}
	return "does not fit its schema: " + card.Brief(mask.Text(text), maxTitle)
}
