package protect

import (
	"io"
	"io/fs"
	"os"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxScripts bounds the scripts within scripts of one call, and maxListings the folders read for its patterns.
	maxScripts  = 64
	maxListings = 64
)

// variables are a shell's.
type variables map[string]string

func (v variables) userHome() string {
	if v["HOME"] != "" {
		return v["HOME"]
	}
	return v["USERPROFILE"]
}

// script checks every command in a shell script, whether or not its branch would be taken.
func (c *checker) script(text string) {
	c.scripts++
	if c.scripts > maxScripts {
		c.decide(AlwaysAsk, "This call holds too many scripts within scripts to check. A person must approve it.")
		return
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		c.roughScript(text)
		return
	}
	c.inSubshell(file.Stmts)
}

// roughScript checks a script that is not Bash. Another shell may run it, and Bash runs the lines before a mistake.
func (c *checker) roughScript(text string) {
	for _, line := range splitAt(text, "\n;|&(){}") {
		c.command(splitAt(line, " \t\r\"'<>"), "")
	}
}

func splitAt(text, separators string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(separators, r) })
}

// inSubshell checks statements whose change of folder ends with them.
func (c *checker) inSubshell(statements []*syntax.Stmt) {
	dir := c.dir
	for _, statement := range statements {
		syntax.Walk(statement, c.visit)
	}
	c.dir = dir
}

func (c *checker) visit(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.Subshell:
		c.inSubshell(node.Stmts)
		return false
	case *syntax.CmdSubst:
		c.inSubshell(node.Stmts)
		return false
	case *syntax.DeclClause:
		c.assignAll(node.Args, true)
	case *syntax.WordIter:
		// The last value stands for all the turns of a loop, so each is also checked here.
		for _, item := range c.expand(node.Items...) {
			c.path(item, reads)
			c.assign(node.Name.Value, item)
		}
	case *syntax.Stmt:
		c.statement(node)
	}
	return true
}

// assignAll follows assignments. Those before a command are not lasting.
func (c *checker) assignAll(assignments []*syntax.Assign, lasting bool) {
	for _, assignment := range assignments {
		if assignment.Name == nil || assignment.Naked {
			continue
		}
		value, _ := expand.Literal(c.expansion(), assignment.Value) // as in expand
		if value == "" {
			c.disguised = true
		}
		if lasting {
			c.assign(assignment.Name.Value, value)
		}
	}
}

func (c *checker) assign(name, value string) {
	c.variables[name] = value[:min(len(value), maxPath)]
}

func (c *checker) statement(statement *syntax.Stmt) {
	var stdin string
	for _, redirect := range statement.Redirs {
		target := strings.Join(c.expand(redirect.Word), " ")
		switch redirect.Op {
		case syntax.Hdoc, syntax.DashHdoc:
			stdin, _ = expand.Document(c.expansion(), redirect.Hdoc) // as in expand
		case syntax.WordHdoc:
			stdin = target
		case syntax.RdrIn:
			c.path(target, reads)
		default:
			c.path(target, writes)
		}
	}
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		c.assignAll(command.Assigns, len(command.Args) == 0)
		c.command(c.expand(command.Args...), stdin)
	case *syntax.BinaryCmd:
		// As in: echo "gateway login" | sh
		from, fromCall := command.X.Cmd.(*syntax.CallExpr)
		to, toCall := command.Y.Cmd.(*syntax.CallExpr)
		if command.Op == syntax.Pipe && fromCall && toCall && len(from.Args) > 1 && len(to.Args) == 1 {
			c.command(c.expand(to.Args...), strings.Join(c.expand(from.Args[1:]...), " "))
		}
	}
}

// expand returns the words as a program would get them, as far as that is known without running anything.
func (c *checker) expand(words ...*syntax.Word) []string {
	var all []string
	for _, word := range words {
		if word == nil {
			continue
		}
		fields, _ := expand.Fields(c.expansion(), word) // a word that cannot be expanded names nothing
		all = append(all, fields...)
	}
	return all
}

func (c *checker) expansion() *expand.Config {
	c.variables["PWD"] = c.dir
	return &expand.Config{
		Env:       expand.FuncEnviron(func(name string) string { return c.variables[name] }),
		CmdSubst:  c.substitute,
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return os.DevNull, nil },
		ReadDir2: func(dir string) ([]fs.DirEntry, error) {
			c.listings++
			if c.listings > maxListings {
				return nil, nil
			}
			return os.ReadDir(dir)
		},
	}
}

// substitute stands in for a command's output, which it knows only for $(which NAME) and $(pwd).
func (c *checker) substitute(out io.Writer, substitution *syntax.CmdSubst) error {
	output := "unknown"
	for _, statement := range substitution.Stmts {
		call, isCall := statement.Cmd.(*syntax.CallExpr)
		if !isCall || len(call.Args) == 0 {
			continue
		}
		switch call.Args[0].Lit() {
		case "which", "command":
			output = call.Args[len(call.Args)-1].Lit()
		case "pwd":
			output = c.dir
		}
	}
	_, err := io.WriteString(out, output)
	return err
}
