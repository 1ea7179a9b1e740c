package shell

import (
	"io"
	"os"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxGuessed is the longest script that Linux passes to "sh -c". It bounds how deep the parser can recurse.
	maxGuessed = 128 << 10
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
	script = script[:min(len(script), maxGuessed)]
	g := &guesser{variables: variables}
	g.config = &expand.Config{
		Env:       expand.FuncEnviron(func(name string) string { return variables[name] }),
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
}

func (g *guesser) read(script string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err == nil {
		syntax.Walk(file, g.visit)
	}
	return err == nil
}

func (g *guesser) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.DeclClause:
		g.assign(node.Args)
	case *syntax.WordIter:
		// The loop's body is read once, so each item counts as a file that it reads.
		g.steps = append(g.steps, Step{Reads: g.fields(node.Items...)})
	case *syntax.Stmt:
		g.statement(node)
	}
	return true
}

func (g *guesser) statement(statement *syntax.Stmt) {
	var step Step
	for _, redirect := range statement.Redirs {
		switch target := g.fields(redirect.Word); redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			step.Stdin, _ = expand.Document(g.config, redirect.Hdoc) // as in fields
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
			value, _ := expand.Literal(g.config, assignment.Value) // as in fields
			g.variables[assignment.Name.Value] = value[:min(len(value), maxValue)]
		}
	}
}

func (g *guesser) fields(words ...*syntax.Word) (all []string) {
	for _, word := range words {
		fields, _ := expand.Fields(g.config, word) // a word that cannot be expanded names nothing
		all = append(all, fields...)
	}
	return all
}

// substitute stands in for a command's output, which it knows only for $(which NAME) and $(command -v NAME).
func substitute(out io.Writer, substitution *syntax.CmdSubst) error {
	output := "unknown"
	for _, statement := range substitution.Stmts {
		call, ok := statement.Cmd.(*syntax.CallExpr)
		if ok && len(call.Args) > 1 && (call.Args[0].Lit() == "which" || call.Args[0].Lit() == "command") {
			output = call.Args[len(call.Args)-1].Lit()
		}
	}
	_, err := io.WriteString(out, output)
	return err
}
