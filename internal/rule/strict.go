package rule

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
)

// Expr reads a missing member as nil, and finds values of different types unequal, so that
// `input.env != "prod"` would hold for a request that has no env. The calls here make each
// of those an error. They also count what is read, which is what bounds an expression's work.

const (
	// maxCost is the most that one expression may read, in values.
	maxCost = 200_000
	// bytesPerValue is how much text costs as much as a value.
	bytesPerValue = 8
)

var (
	errMissing = errors.New("is missing")
	errMasked  = errors.New("holds a masked value")
	errCost    = errors.New("is too large to check")
	errNoList  = errors.New("is no list")
)

// Each call has the variables as its first argument. No user can write a name that has a space.
const (
	readCall     = "read value"
	memberCall   = "get member"
	equalCall    = "is equal"
	containsCall = "is in"
	listCall     = "as list"
)

// takeLists are the functions that go through a list. Expr would go through a text's bytes too.
var takeLists = strings.Fields("all any none one count filter map sum")

var strictOptions = []expr.Option{
	expr.Patch(strictCalls{}),
	expr.Function(readCall, func(args ...any) (any, error) {
		if args[1] == nil {
			return nil, named(args[2], errMissing)
		}
		return args[1], named(args[2], args[0].(*variables).read(args[1]))
	}),
	expr.Function(memberCall, func(args ...any) (any, error) {
		value, err := member(args[1], args[2])
		return value, named(args[3], err)
	}),
	expr.Function(listCall, func(args ...any) (any, error) {
		items := asList(args[1])
		if items == nil {
			return nil, named(args[2], errNoList)
		}
		return items, nil
	}),
	expr.Function(equalCall, func(args ...any) (any, error) { return equal(args[1], args[2]) }),
	expr.Function(containsCall, func(args ...any) (any, error) {
		return args[0].(*variables).contains(args[1], args[2])
	}),
}

// named puts the text that was read, such as input.amount, before what is wrong with it.
func named(text any, err error) error {
	if err != nil {
		return fmt.Errorf("%s %w", text, err)
	}
	return nil
}

// strictCalls rewrites an expression, from its leaves up.
type strictCalls struct{}

func (strictCalls) Visit(node *ast.Node) {
	read := func(value ast.Node, text string) { *node = call(readCall, value, &ast.StringNode{Value: text}) }
	get := func(from, key ast.Node, text string) {
		read(call(memberCall, from, key, &ast.StringNode{Value: text}), text)
	}
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		if _, isVariable := declared[n.Value]; isVariable {
			get(&ast.IdentifierNode{Value: "$env"}, &ast.StringNode{Value: n.Value}, n.Value)
		}
	case *ast.PointerNode:
		read(n, "#")
	case *ast.BuiltinNode:
		if slices.Contains(takeLists, n.Name) {
			_, text := unread(n.Arguments[0])
			n.Arguments[0] = call(listCall, n.Arguments[0], &ast.StringNode{Value: text})
		}
	case *ast.MemberNode:
		// Only the member is read, so a masked value beside it does no harm.
		from, text := unread(n.Node)
		if name, ok := n.Property.(*ast.StringNode); ok {
			text += "." + name.Value
		} else {
			_, index := unread(n.Property)
			text += "[" + index + "]"
		}
		get(from, n.Property, text)
	case *ast.BinaryNode:
		switch n.Operator {
		case "==":
			*node = call(equalCall, n.Left, n.Right)
		case "!=":
			*node = &ast.UnaryNode{Operator: "not", Node: call(equalCall, n.Left, n.Right)}
		case "in":
			collection, _ := unread(n.Right)
			*node = call(containsCall, collection, n.Left)
		}
	}
}

func call(name string, args ...ast.Node) ast.Node {
	args = slices.Insert(args, 0, ast.Node(&ast.IdentifierNode{Value: "$env"}))
	return &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: args}
}

// unread returns a node without the read round it, and the text that it came from.
func unread(node ast.Node) (ast.Node, string) {
	if c, ok := node.(*ast.CallNode); ok && c.Callee.(*ast.IdentifierNode).Value == readCall {
		return c.Arguments[1], c.Arguments[2].(*ast.StringNode).Value
	}
	if index, ok := node.(*ast.IntegerNode); ok {
		return node, strconv.Itoa(index.Value)
	}
	return node, "…"
}

// variables are what an expression sees, as JSON's values. One that the request lacks is absent.
type variables struct {
	values map[string]any
	// unknown says why a variable is absent although the request has something for it.
	unknown map[string]error
	budget  int
}

// read pays for a value, and fails if any of it is masked.
func (v *variables) read(value any) error {
	v.budget--
	switch value := value.(type) {
	case string:
		v.budget -= len(value) / bytesPerValue
		if strings.Contains(value, maskMark) {
			return errMasked
		}
	case []any:
		for _, item := range value {
			if err := v.read(item); err != nil {
				return err
			}
		}
	case map[string]any:
		for name, item := range value {
			if err := v.read([]any{name, item}); err != nil {
				return err
			}
		}
	}
	if v.budget < 0 {
		return errCost
	}
	return nil
}

func member(from, key any) (value any, err error) {
	name, _ := key.(string)
	switch from := from.(type) {
	case *variables:
		if from.unknown[name] != nil {
			return nil, from.unknown[name]
		}
		value = from.values[name]
	case map[string]any:
		value = from[name]
	default:
		items := asList(from)
		index, isIndex := key.(int)
		if index < 0 {
			index += len(items)
		}
		if isIndex && index >= 0 && index < len(items) {
			value = items[index]
		}
	}
	if value == nil {
		return nil, errMissing
	}
	return value, nil
}

// asList returns nil for what is no list.
func asList(value any) []any {
	switch value := value.(type) {
	case []string:
		return anyOf(value)
	case []int:
		return anyOf(value)
	}
	items, _ := value.([]any)
	return items
}

func anyOf[T any](items []T) []any {
	all := make([]any, len(items))
	for i, item := range items {
		all[i] = item
	}
	return all
}

// contains looks for a member's name in an object, or for an item in a list.
func (v *variables) contains(collection, wanted any) (bool, error) {
	object, isObject := collection.(map[string]any)
	name, isName := wanted.(string)
	if isObject && isName {
		return object[name] != nil, nil
	}
	items := asList(collection)
	if items == nil {
		return false, errors.New("in needs a list, or a name and an object")
	}
	if err := v.read(items); err != nil {
		return false, named("a list", err)
	}
	for _, item := range items {
		if same, err := equal(wanted, item); same || err != nil {
			return same, err
		}
	}
	return false, nil
}

func equal(a, b any) (bool, error) {
	a, b = wholeAsFloat(a), wholeAsFloat(b)
	if kind(a) != kind(b) {
		return false, fmt.Errorf("%s is compared with %s", kind(a), kind(b))
	}
	switch a.(type) {
	case string, float64, bool:
		return a == b, nil
	}
	left, right := asList(a), asList(b)
	if left == nil {
		return false, fmt.Errorf("%s cannot be compared", kind(a))
	}
	if len(left) != len(right) {
		return false, nil
	}
	for i := range left {
		if same, err := equal(left[i], right[i]); !same || err != nil {
			return false, err
		}
	}
	return true, nil
}

func wholeAsFloat(value any) any {
	if whole, ok := value.(int); ok {
		return float64(whole)
	}
	return value
}

func kind(value any) string {
	switch value.(type) {
	case nil:
		return "null"
	case string:
		return "text"
	case float64:
		return "a number"
	case bool:
		return "true or false"
	case map[string]any:
		return "an object"
	}
	return "a list"
}

// number reads text, such as a label or an argument, as a number.
func number(args ...any) (any, error) {
	switch value := wholeAsFloat(args[0]).(type) {
	case float64:
		return value, nil
	case string:
		n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
		if err == nil && !math.IsNaN(n) && !math.IsInf(n, 0) {
			return n, nil
		}
	}
	return nil, errors.New("number was given something that is no number")
}
