package rule

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/vm"
)

// maxNodes bounds the size of an expression.
const maxNodes = 1000

// When is a rule's expression. It is compiled when it is first needed, since every hook reads
// the settings and most need none. The language is Expr and not CEL, which is slow to start.
type When struct {
	Text string
	// Line is where it stands in the settings file.
	Line int

	compile func() (program, error)
}

type program struct {
	*vm.Program
	// readsCall says that it looks at the tool, its input or the command.
	readsCall bool
}

// NewWhen returns nil for an empty text.
func NewWhen(text string, line int) *When {
	if text == "" {
		return nil
	}
	return &When{Text: text, Line: line, compile: sync.OnceValues(func() (program, error) { return compile(text) })}
}

// String returns the text, or "" for nil.
func (w *When) String() string {
	if w == nil {
		return ""
	}
	return w.Text
}

// Check says what is wrong with the expression, if anything.
func (w *When) Check() error {
	_, err := w.compile()
	return err
}

func (w *When) readsCall() bool {
	if w == nil {
		return false
	}
	p, _ := w.compile() // one that does not compile is refused before it is in force
	return p.readsCall
}

// holds fails if the answer cannot be known.
func (w *When) holds(v *variables, machine *vm.VM) (bool, error) {
	p, err := w.compile()
	if err != nil {
		return false, err
	}
	v.budget = maxCost
	result, err := machine.Run(p.Program, v)
	if failure, ok := errors.AsType[*file.Error](err); ok && failure.Prev == nil {
		return false, errors.New(failure.Message)
	} else if ok {
		return false, failure.Prev
	}
	met, isBool := result.(bool)
	if err == nil && !isBool {
		err = errors.New("the result is neither true nor false")
	}
	return met, err
}

// declared gives each variable's type to the checker.
var declared = map[string]any{
	"input": map[string]any{}, "argv": []string{}, "labels": map[string]string{},
	"tool": "", "agent": "", "requested_by": "", "host": "", "dir": "",
}

// builtins are those of Expr's functions that depend on nothing but their arguments, and hide no missing value.
var builtins = strings.Fields("all any none one count filter map sum len abs lower upper trim split keys values")

func compile(text string) (program, error) {
	if strings.ContainsAny(withoutStrings(text), "“”‘’„") {
		return program{}, errors.New(`use straight quotes ("), not curly ones`)
	}
	options := []expr.Option{
		expr.DisableAllBuiltins(), expr.Optimize(false),
		expr.Function("number", number, new(func(any) float64)),
	}
	for _, name := range builtins {
		options = append(options, expr.EnableBuiltin(name))
	}
	// Types are checked first, since the calls that make it strict have none.
	var check limiter
	_, err := expr.Compile(text, append(slices.Clip(options),
		expr.Env(declared), expr.AsBool(), expr.MaxNodes(maxNodes), expr.Patch(&check))...)
	if check.problem != nil {
		return program{}, check.problem
	}
	if failure, ok := errors.AsType[*file.Error](err); ok {
		return program{}, fmt.Errorf("%s, at character %d", failure.Message, failure.From+1)
	} else if err != nil {
		return program{}, err
	}
	strict, err := expr.Compile(text, slices.Concat(options, strictOptions)...)
	return program{strict, check.readsCall}, err
}

// withoutStrings leaves out what stands between straight quotes.
func withoutStrings(text string) string {
	var quote rune
	return strings.Map(func(r rune) rune {
		switch {
		case quote == 0 && strings.ContainsRune("\"'`", r):
			quote = r
		case quote == r:
			quote = 0
		case quote == 0:
			return r
		}
		return -1
	}, text)
}

// limiter refuses the parts of the language that would let a missing value pass, or escape the cost limit.
type limiter struct {
	problem   error
	readsCall bool
}

var errPresence = errors.New(`a missing or null value has no stand-in; test for one with "name" in input`)

func (l *limiter) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		l.readsCall = l.readsCall || n.Value == "tool" || n.Value == "input" || n.Value == "argv"
		switch n.Value {
		case "has", "null":
			l.problem = errPresence
		case "size":
			l.problem = errors.New("write len(x) for a size")
		case "int", "float", "double":
			l.problem = errors.New("write number(x) to read text as a number")
		case "$env":
			l.problem = errors.New("name a variable, not $env")
		}
	case *ast.NilNode, *ast.ChainNode:
		l.problem = errPresence
	case *ast.VariableDeclaratorNode:
		l.problem = errors.New("a rule has no let")
	case *ast.MemberNode:
		if n.Method {
			l.problem = errors.New(`there are no methods; write x startsWith "a", x contains "a" or any(x, # == "a")`)
		}
	case *ast.BuiltinNode:
		if !slices.Contains(builtins, n.Name) {
			l.problem = fmt.Errorf("a rule has no function %s", n.Name)
		}
	case *ast.BinaryNode:
		_, literal := n.Right.(*ast.StringNode)
		if n.Operator == "??" {
			l.problem = errPresence
		} else if n.Operator == "matches" && !literal {
			l.problem = errors.New("the pattern after matches must be written out")
		}
	}
}
