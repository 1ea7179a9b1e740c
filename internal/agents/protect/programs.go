package protect

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/shell"
)

// Programs, by what they do with their arguments.
const (
	// wrappers run the command that follows their options.
	wrappers = "sudo doas env command exec nohup nice time timeout stdbuf setsid xargs runuser"
	// shells run an argument, or their input, as a script.
	shells = "sh bash zsh dash ksh fish pwsh powershell su"
	// containerTools run the command that follows "exec" and a container's name.
	containerTools = "docker docker-compose podman kubectl"
	// interpreters take code, with paths inside it.
	interpreters = "python python3 node deno bun ruby perl php sqlite3"
	// namers open no file that they are given.
	namers = "echo printf ls stat test [ du df which realpath readlink dirname basename mkdir tree"
	// readers change no file that they are given.
	readers = "cat head tail less more bat grep egrep rg jq diff cmp wc file nl sha256sum"
	// gitReaders are the git commands that change no file in the work tree.
	gitReaders = "add blame check-ignore commit diff grep log ls-files show status"
)

// maxScripts bounds the scripts within scripts, so that no call can hold a bridge up.
const maxScripts = 64

// takesScript matches a shell's option -c, alone or among others as in -lc.
var takesScript = regexp.MustCompile(`^(-[a-z]*c[a-z]*|-Command|--command)$`)

func (c *checker) script(text string) {
	c.scripts++
	if c.scripts > maxScripts {
		c.decide(AlwaysAsk, "This call holds too many scripts within scripts to check. A person must approve it.")
		return
	}
	for _, step := range shell.Guess(text, c.variables) {
		c.paths(step.Reads, reads)
		c.paths(step.Writes, writes)
		c.command(step.Words, step.Stdin)
	}
}

// command checks one program with its arguments, and the text that it is given as input.
func (c *checker) command(words []string, stdin string) {
	if len(words) == 0 {
		return
	}
	program, args := programName(words[0]), words[1:]
	switch {
	case isIn("gateway gateway-admin", program), program == programName(c.Program), c.isProgram(words[0]):
		c.gateway(words)
	case isIn("cd pushd", program):
		folder := "~"
		if len(args) > 0 {
			folder = args[len(args)-1]
		}
		c.dir = filepath.Clean(c.absolute(folder))
	case program == "apply_patch":
		c.patch(stdin + "\n" + strings.Join(args, "\n"))
	case isIn(wrappers, program):
		c.command(afterOptions(args, "-u", "--user", "-g"), stdin)
	case program == "go" && slices.Index(args, "run") == 0:
		c.command(afterOptions(args[1:], "-tags"), stdin)
	case isIn(containerTools, program) && slices.Contains(args, "exec"):
		c.command(afterTarget(args[slices.Index(args, "exec")+1:], "-u", "--user", "-n", "-w"), stdin)
	case program == "ssh":
		c.script(strings.Join(afterTarget(args, "-i", "-l", "-F", "-J"), " "))
	case program == "eval":
		c.script(strings.Join(args, " "))
	case isIn(shells, program):
		if i := slices.IndexFunc(args, takesScript.MatchString); i >= 0 && i+1 < len(args) {
			c.script(args[i+1])
		} else if stdin != "" {
			c.script(stdin)
		}
		c.paths(args, reads)
	default:
		c.arguments(program, args, stdin)
	}
}

func programName(word string) string {
	name, _, _ := strings.Cut(path.Base(filepath.ToSlash(word)), "@") // as in: go run PACKAGE@VERSION
	return strings.TrimSuffix(strings.ToLower(name), ".exe")
}

// afterOptions passes over options, settings and numbers. Those that are named take the next word as their value.
func afterOptions(args []string, valued ...string) []string {
	for i, arg := range args {
		isValue := i > 0 && slices.Contains(valued, args[i-1])
		if !isValue && strings.IndexAny(arg, "-0123456789") != 0 && !strings.Contains(arg, "=") {
			return slices.Clip(args[i:])
		}
	}
	return nil
}

// afterTarget passes over options, and the host or container that follows them.
func afterTarget(args []string, valued ...string) []string {
	args = afterOptions(args, valued...)
	return afterOptions(args[min(1, len(args)):])
}

func hasOption(args []string, prefixes ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return hasAnyPrefix(arg, prefixes...) })
}

// arguments checks the paths that a program is given.
func (c *checker) arguments(program string, args []string, stdin string) {
	how := writes
	switch {
	case isIn(namers, program), program == "find" && !hasOption(args, "-exec", "-delete"):
		return
	case isIn(readers, program), program == "sed" && !hasOption(args, "-i", "-Ei", "--in-place"),
		program == "git" && len(args) > 0 && isIn(gitReaders, args[0]):
		how = reads
	case program == "rm":
		how = removes
	}
	c.paths(args, how)
	for _, arg := range append(slices.Clip(args), stdin) {
		// As in --file=PATH, @PATH, file:PATH?mode=ro and open("PATH"). A sentence that names a path is only text.
		if !isIn(interpreters, program) && strings.ContainsAny(arg, " \n") {
			continue
		}
		for _, part := range strings.FieldsFunc(arg, endsPath) {
			if part != arg && strings.Contains(part, "/") {
				c.path(part, min(how, writes))
			}
		}
	}
}

func endsPath(r rune) bool { return strings.ContainsRune("=@:?,\"'`()", r) }
