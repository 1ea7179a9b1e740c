package policy

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// safeCommand is an entry of safeCommands: some commands, and the arguments that they may be given.
type safeCommand struct {
	// names has a comma between commands. Each is granted by itself.
	names string
	// says tells the person what their grant covers, after the name. It must be true of all that follows.
	says string
	// options count only when they are spelt in full. One that ends in "=" takes a value, attached or
	// as the next word. One that ends in "[=]" may have a value attached. -NUMBER is as in "git log -5".
	options string
	// afterDashes are the options that may follow "--".
	afterDashes string
	// bundles says that the program reads "-am" as "-a -m", and "-n5" as "-n 5".
	bundles bool
	// operands judges each word that is neither an option nor its value. If it is nil, there may be none.
	operands func(word string) bool
}

// findSafe returns the name under which safeCommands has the command, and what its entry says.
// The name is nil unless the entry accepts every word.
func findSafe(words []string) (name []string, says string) {
	for _, entry := range safeCommands {
		for command := range strings.SplitSeq(entry.names, ",") {
			name = strings.Fields(command)
			if len(words) >= len(name) && slices.Equal(words[:len(name)], name) && entry.accepts(words[len(name):]) {
				return name, entry.says
			}
		}
	}
	return nil, ""
}

func (c safeCommand) accepts(args []string) bool {
	options := strings.Fields(c.options)
	pastDashes := false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" && !pastDashes {
			options = strings.Fields(c.afterDashes)
			pastDashes = true
			continue
		}
		if !strings.HasPrefix(arg, "-") {
			if c.operands == nil || !c.operands(arg) {
				return false
			}
			continue
		}
		known, takesNext := c.readOption(options, arg)
		if !known {
			return false
		}
		if takesNext {
			i++
			// Programs differ on whether such a word is the value or one more option.
			if i == len(args) || strings.HasPrefix(args[i], "-") || strings.HasPrefix(args[i], "@") {
				return false
			}
		}
	}
	return true
}

// readOption reports whether a word has only listed options, and whether the next word is the last one's value.
func (c safeCommand) readOption(options []string, word string) (known, takesNext bool) {
	if number(word[1:]) {
		return slices.Contains(options, "-NUMBER"), false
	}
	if !c.bundles || strings.HasPrefix(word, "--") {
		name, _, hasValue := strings.Cut(word, "=")
		switch {
		case slices.Contains(options, name+"="):
			return true, !hasValue
		case slices.Contains(options, name+"[=]"):
			return true, false
		}
		return !hasValue && slices.Contains(options, name), false
	}
	for i := 1; i < len(word); i++ {
		name := "-" + word[i:i+1]
		switch {
		case slices.Contains(options, name+"="):
			return true, i == len(word)-1
		case slices.Contains(options, name+"[=]"):
			return true, false
		case !slices.Contains(options, name):
			return false, false
		}
	}
	return word != "-", false
}

// inFolder accepts a path that stays in the folder and is not hidden, and a name such as a revision's or a test's.
func inFolder(word string) bool {
	// What starts otherwise may be an absolute path, a file of more arguments (@) or the top of a repository (:/).
	first, _ := utf8.DecodeRuneInString(word)
	if !unicode.IsLetter(first) && !unicode.IsDigit(first) && first != '.' && first != '_' {
		return false
	}
	// A drive, an address and a path on Windows all have one of these.
	if strings.Contains(word, ":/") || strings.Contains(word, `\`) || strings.Index(word, ":") == 1 {
		return false
	}
	steps := strings.FieldsFunc(word, func(r rune) bool { return r == '/' || r == ':' })
	// This refuses "..", and .env and .git with it. "..." is Go's word for every package.
	return !slices.ContainsFunc(steps, func(step string) bool { return step[0] == '.' && step != "." && step != "..." })
}

// localPackage accepts Go packages by their folder. An import path may be anyone's code.
func localPackage(word string) bool {
	return (word == "." || strings.HasPrefix(word, "./")) && inFolder(word)
}

// testName matches what a runner would take by itself. Other files under tests/ may be scripts that do harm.
var testName = regexp.MustCompile(`(^|/)(tests?|spec|__tests__)(/[^.]*)?$` + // a folder of tests, or one inside it
	`|(^|/)(test/[^/]+|__tests__/.+)\.[cm]?[jt]sx?$` + // what Mocha and Jest find by its place
	`|(^|/)test_\w+\.py$|[._](test|spec)\.\w+$`) // test_a.py, a_test.py, a.test.ts and a.spec.ts

// testPath accepts only what is named as tests are, because a test runner executes any file that it is given.
func testPath(word string) bool {
	file, _, _ := strings.Cut(word, "::") // pytest's way to name one test
	// A project's test script may hand NAME=VALUE to make or env.
	return testName.MatchString(file) && inFolder(word) && !strings.Contains(file, "=")
}

func number(word string) bool {
	return word != "" && strings.Trim(word, "0123456789") == ""
}
