package shell

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Past these a script is left whole, since nested commands are read once for each level.
const (
	maxStatements = 1000
	maxSplit      = 8 * MaxScript
)

// textCommands never run their arguments or their input.
var textCommands = []string{
	"echo", "printf", "cat", "tee", "apply_patch", "grep", "egrep", "fgrep", "rg", "head", "tail", "wc", "sort",
	"uniq", "cut", "tr", "jq", "ls", "cd", "mkdir", "true",
	"git add", "git commit", "git diff", "git grep", "git log", "git notes", "git show", "git stash", "git status",
	"git tag", "gh issue", "gh pr", "gh release", "gateway ask", "gateway notify",
}

var (
	// runsText matches the words with which one of textCommands does hand text to another command.
	runsText = regexp.MustCompile(`^printf -v| (--pre[= ]|-O|--open-files|--compress)`)
	// shellCall matches the words in front of a shell's script, as in "bash -lc".
	shellCall = regexp.MustCompile(`^(.*/)?(ba|da|z)?sh -l?c$`)
)

// Split returns the text of each command that a script may run, together with what that command is fed.
// Quoted text that nothing runs, such as a commit message, is joined into one word. Where Split cannot
// tell the commands apart, it returns the script whole. It serves to refuse a script, never to allow one.
func Split(script string) []string {
	if chain, _ := Chain(script); len(chain) == 1 && len(chain[0].Words) == 3 {
		start := strings.Join(chain[0].Words[:2], " ")
		if shellCall.MatchString(start) {
			return append(Split(chain[0].Words[2]), start)
		}
	}
	file, err := parse(script)
	if err != nil {
		return []string{script}
	}
	s := &splitter{script: effectsOf(file)}
	if s.script.definesCommands || s.script.statements > maxStatements {
		return []string{script}
	}
	syntax.Walk(file, s.joinText)
	syntax.Walk(file, s.collect)
	if s.size > maxSplit {
		return []string{script}
	}
	if strings.ContainsAny(script, "${") {
		s.addExpanded(script)
	}
	return s.texts
}

type splitter struct {
	script effects
	texts  []string
	size   int
}

// effects says what a part of a script may do with the text in it.
type effects struct {
	runs, writesFile, definesCommands bool
	statements                        int
}

func effectsOf(part syntax.Node) (e effects) {
	for node := range syntax.Preorder(part) {
		switch node := node.(type) {
		case *syntax.Stmt:
			e.statements++
			e.writesFile = e.writesFile || writesFile(node)
		case *syntax.CallExpr:
			e.runs = e.runs || !takesText(wordsOf(node))
			e.definesCommands = e.definesCommands || slices.Contains(wordsOf(node), "alias")
		case *syntax.DeclClause:
			e.runs = true
		case *syntax.FuncDecl:
			e.definesCommands = true
		}
	}
	return e
}

// wordsOf returns the start of each word, up to its first quote or expansion.
func wordsOf(call *syntax.CallExpr) (words []string) {
	for _, arg := range call.Args {
		word, plain := literal(arg)
		if start, ok := arg.Parts[0].(*syntax.Lit); ok && !plain {
			word = start.Value + Unknown
		}
		words = append(words, word)
	}
	return words
}

func takesText(words []string) bool {
	line := strings.Join(words, " ") + " "
	starts := func(command string) bool { return strings.HasPrefix(line, command+" ") }
	return slices.ContainsFunc(textCommands, starts) && !runsText.MatchString(line)
}

func writesFile(statement *syntax.Stmt) bool {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if ok && len(call.Args) > 0 && slices.Contains([]string{"tee", "apply_patch"}, call.Args[0].Lit()) {
		return true
	}
	return slices.ContainsFunc(statement.Redirs, func(r *syntax.Redirect) bool {
		return strings.Contains(r.Op.String(), ">") && !slices.Contains([]string{"/dev/null", "1", "2"}, r.Word.Lit())
	})
}

func asPipe(command syntax.Command) (*syntax.BinaryCmd, bool) {
	pipe, ok := command.(*syntax.BinaryCmd)
	return pipe, ok && (pipe.Op == syntax.Pipe || pipe.Op == syntax.PipeAll)
}

// joinText visits only the nodes whose output nothing runs.
func (s *splitter) joinText(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.WordIter, *syntax.Assign, *syntax.CoprocClause:
		return false
	case *syntax.Stmt:
		if writesFile(node) && s.script.runs { // another command may run the file
			return false
		}
		if pipe, ok := asPipe(node.Cmd); ok && s.mayRunInput(pipe.Y) {
			syntax.Walk(pipe.Y, s.joinText)
			return false
		}
		call, ok := node.Cmd.(*syntax.CallExpr)
		if !ok {
			return len(node.Redirs) == 0 || !effectsOf(node).runs
		}
		if !takesText(wordsOf(call)) {
			return false
		}
		for _, arg := range call.Args {
			joinParts(arg.Parts)
		}
		for _, redirect := range node.Redirs {
			joinParts(redirect.Word.Parts)
			if redirect.Hdoc != nil {
				joinParts(redirect.Hdoc.Parts)
			}
		}
	}
	return true
}

func (s *splitter) mayRunInput(statement *syntax.Stmt) bool {
	e := effectsOf(statement)
	return e.runs || e.writesFile && s.script.runs
}

func joinParts(parts []syntax.WordPart) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			part.Value = oneWord(part.Value)
		case *syntax.SglQuoted:
			part.Value = oneWord(part.Value)
		case *syntax.DblQuoted:
			joinParts(part.Parts)
		}
	}
}

func oneWord(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(";&|()`<>", r) {
			return '_'
		}
		return r
	}, text)
}

func (s *splitter) collect(node syntax.Node) bool {
	switch node := node.(type) {
	case *syntax.WordIter:
		for _, item := range node.Items {
			s.add(source(item))
		}
	case *syntax.Stmt:
		s.add(s.textOf(node))
	}
	return s.size <= maxSplit
}

// textOf leaves out the statements within a compound one, which are visited in their turn.
func (s *splitter) textOf(statement *syntax.Stmt) (text string) {
	if pipe, ok := asPipe(statement.Cmd); ok && effectsOf(pipe.Y).runs {
		return source(pipe.Y) + "\n" + source(pipe.X) // as xargs does, it may take its input for arguments
	}
	switch statement.Cmd.(type) {
	case *syntax.CallExpr, *syntax.DeclClause, *syntax.TestClause:
		text = source(statement.Cmd)
	default:
		if len(statement.Redirs) > 0 && effectsOf(statement).runs {
			return source(statement)
		}
	}
	for _, redirect := range statement.Redirs {
		text += " " + source(redirect.Word)
		switch {
		case redirect.Hdoc == nil:
		case effectsOf(statement).runs:
			text += "\n" + source(redirect.Hdoc)
		default: // it may become a script file
			s.add(strings.Split(strings.ReplaceAll(source(redirect.Hdoc), "\\\n", ""), "\n")...)
		}
	}
	return text
}

// addExpanded adds the commands as they read once the script's own variables are put in.
func (s *splitter) addExpanded(script string) {
	for _, step := range Guess(script, map[string]string{}) {
		if takesText(step.Words) {
			for i, word := range step.Words {
				step.Words[i] = oneWord(word)
			}
		}
		s.add(strings.Join(step.Words, " "))
	}
}

func (s *splitter) add(texts ...string) {
	for _, text := range texts {
		s.texts = append(s.texts, text)
		s.size += len(text)
	}
}

func source(node syntax.Node) string {
	var text strings.Builder
	_ = syntax.NewPrinter().Print(&text, node) // it fails only on types of node that are not passed here
	return text.String()
}
