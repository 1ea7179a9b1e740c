package shell

import (
	"errors"
	"io"
	"os"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// MaxScript is as much of a script as is read. It is the most that Linux passes
	// to "sh -c", and bounds how deep the parser can recurse.
	MaxScript = 128 << 10
	// Unknown stands for a value that only running the script would give.
	Unknown = "unknown"

	// maxRepeated bounds, in bytes, how much of a script is read again for the later rounds of its loops.
	maxRepeated = 16 << 10
	// maxExpanded bounds, in bytes, what a script's variables and braces may grow to. The server reads scripts too.
	maxExpanded = 8 * MaxScript
	// maxValue keeps a variable from doubling without end.
	maxValue = 4096
)

// Step is a command that a script may run.
type Step struct {
	Words []string
	// Stdin is the text of its here-document.
	Stdin string
	// Reads and Writes are the files of its redirections.
	Reads, Writes []string
}

// Guess lists the commands of any script in their order, whether or not their branches would be taken.
// It expands words as far as it can without running anything, and leaves file patterns as they are.
// The script's assignments are made in variables. A guess may be used to refuse a script, never to allow one.
func Guess(script string, variables map[string]string) []Step {
	script = script[:min(len(script), MaxScript)]
	g := &guesser{variables: variables}
	g.config = &expand.Config{
		Env:       expand.FuncEnviron(g.value),
		CmdSubst:  substitute,
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return os.DevNull, nil },
	}
	if !g.read(script) {
		// Another shell may run it, and Bash runs the lines before a mistake.
		for line := range strings.Lines(script) {
			g.read(line)
		}
	}
	return g.steps
}

type guesser struct {
	variables map[string]string
	config    *expand.Config
	steps     []Step
	// unknown names the variables that the word in hand uses with no default.
	unknown  map[string]bool
	repeated uint
	expanded int
}

func parse(script string) (*syntax.File, error) {
	if len(script) > MaxScript {
		return nil, errors.New("the script is too long")
	}
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

// value does not take an unknown variable for empty, or "$dir/" would be the top of the disk.
func (g *guesser) value(name string) string {
	g.expanded += len(g.variables[name])
	if g.variables[name] == "" && g.unknown[name] || g.variables[name] != "" && g.expanded > maxExpanded {
		return Unknown
	}
	return g.variables[name]
}

// prepare returns the settings with which to expand a word, which may be nil.
func (g *guesser) prepare(word *syntax.Word) *expand.Config {
	g.unknown = map[string]bool{}
	if word == nil {
		return g.config
	}
	syntax.Walk(word, func(node syntax.Node) bool {
		if use, ok := node.(*syntax.ParamExp); ok && use.Param != nil {
			g.unknown[use.Param.Value] = use.Exp == nil || !strings.ContainsAny(use.Exp.Op.String(), "-=+")
			use.Repl = nil // replacements within replacements multiply a value's length
		}
		_, isCommand := node.(*syntax.Stmt)
		return !isCommand
	})
	return g.config
}

func (g *guesser) read(script string) bool {
	file, err := parse(script)
	if err == nil {
		syntax.Walk(file, g.visit)
	}
	return err == nil
}

func (g *guesser) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.DeclClause:
		g.assign(node.Args)
	case *syntax.ForClause:
		if loop, ok := node.Loop.(*syntax.WordIter); ok {
			g.loop(node, loop)
			return false
		}
	case *syntax.Stmt:
		g.statement(node)
	}
	return true
}

// loop reads the body once for each item.
func (g *guesser) loop(clause *syntax.ForClause, loop *syntax.WordIter) {
	items := g.fields(loop.Items...)
	// Not every item may get its round, so each counts as a file that is read.
	g.steps = append(g.steps, Step{Reads: items})
	syntax.Walk(loop, g.visit)
	if len(items) == 0 {
		items = []string{Unknown}
	}
	for _, item := range items {
		g.variables[loop.Name.Value] = item[:min(len(item), maxValue)]
		for _, statement := range clause.Do {
			syntax.Walk(statement, g.visit)
		}
		g.repeated += clause.End().Offset() - clause.Pos().Offset()
		if g.repeated > maxRepeated {
			return
		}
	}
}

func (g *guesser) statement(statement *syntax.Stmt) {
	var step Step
	for _, redirect := range statement.Redirs {
		switch target := g.fields(redirect.Word); redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			step.Stdin, _ = expand.Document(g.prepare(redirect.Hdoc), redirect.Hdoc) // as in fields
		case syntax.WordHdoc:
			step.Stdin = strings.Join(target, " ")
		case syntax.RdrIn:
			step.Reads = append(step.Reads, target...)
		default:
			step.Writes = append(step.Writes, target...)
		}
	}
	if call, ok := statement.Cmd.(*syntax.CallExpr); ok {
		step.Words = g.fields(call.Args...)
		if len(call.Args) == 0 { // assignments before a command do not last
			g.assign(call.Assigns)
		}
	}
	g.steps = append(g.steps, step)
}

func (g *guesser) assign(assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		if assignment.Name != nil && !assignment.Naked {
			value, _ := expand.Literal(g.prepare(assignment.Value), assignment.Value) // as in fields
			g.variables[assignment.Name.Value] = value[:min(len(value), maxValue)]
		}
	}
}

func (g *guesser) fields(words ...*syntax.Word) (all []string) {
	for _, word := range words {
		for field, err := range expand.FieldsSeq(g.prepare(word), word) {
			if err != nil {
				break // a word that cannot be expanded names nothing
			}
			all = append(all, field)
			g.expanded += len(field) + 1
			if g.expanded > maxExpanded {
				break
			}
		}
	}
	return all
}

// substitute stands in for a command's output, which it knows only for $(which NAME) and $(command -v NAME).
func substitute(out io.Writer, substitution *syntax.CmdSubst) error {
	output := Unknown
	for _, statement := range substitution.Stmts {
		call, ok := statement.Cmd.(*syntax.CallExpr)
		if ok && len(call.Args) > 1 && (call.Args[0].Lit() == "which" || call.Args[0].Lit() == "command") {
			output = call.Args[len(call.Args)-1].Lit()
		}
	}
	_, err := io.WriteString(out, output)
	return err
}
