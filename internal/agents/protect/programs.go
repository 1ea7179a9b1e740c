package protect

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/shell"
)

// Programs, by what they do with their arguments.
const (
	// shells run an argument, or their input, as a script.
	shells = "sh bash zsh dash ksh fish pwsh powershell su script"
	// containerTools run the command that follows "exec" or "run" and the name of a container or an image.
	containerTools = "docker docker-compose podman kubectl"
	// interpreters take code, with paths inside it.
	interpreters = "python python3 node deno bun ruby perl php sqlite3"
	// namers open no file that they are given.
	namers = "echo printf ls stat test [ du df which realpath readlink dirname basename mkdir tree"
	// listers are the namers whose output is often used as the names of files.
	listers = "echo find ls"
	// readers change no file that they are given.
	readers = "cat head tail less more bat grep egrep rg jq diff cmp wc file nl sha256sum"
	// gitReaders are the git commands that change no file in the work tree.
	gitReaders = "add blame check-ignore commit diff grep log ls-files show status"
)

// wrappers run the command that follows their options. Each has those of its options that take a word as their value.
var wrappers = map[string]string{
	"caffeinate": "", "command": "", "nice": "", "nohup": "", "setsid": "", "unbuffer": "", "ionice": "-c",
	"doas": "-u -C", "env": "-u -C --unset --chdir", "exec": "-a", "runuser": "-u -g --user", "stdbuf": "-i -o -e",
	"strace": "-e -o -u", "sudo": "-u -g -D -h -p --user --group --chdir", "time": "-f -o", "timeout": "-s --signal",
	"xargs": "-a -d -E -I", "parallel": "", shell.Unknown: "",
}

// containerOptions take a word as their value.
const containerOptions = "-u --user -n --namespace -w --workdir -v --volume -e --env --env-file --name --network -c"

// maxScripts bounds the scripts within scripts, so that no call can hold a bridge up.
const maxScripts = 64

// takesScript matches a shell's option -c, alone or among others as in -lc.
var takesScript = regexp.MustCompile(`^(-[a-z]*c[a-z]*|-Command|--command)$`)

// inPlace matches the option with which sed changes its files, alone or among others as in -ri.
var inPlace = regexp.MustCompile(`^(-[a-zA-Z]*[iI]|--i)`)

func (c *checker) script(text string) {
	c.scripts++
	if c.scripts > maxScripts {
		c.decide(AlwaysAsk, "This call holds too many scripts within scripts to check. A person must approve it.")
		return
	}
	if len(text) > shell.MaxScript {
		c.decide(AlwaysAsk, "This script is too long to check. A person must approve it.")
	}
	steps := shell.Guess(text, c.variables)
	for _, step := range steps {
		if slices.Contains(step.Words, "xargs") || slices.Contains(step.Words, shell.Unknown) {
			c.toListed = max(c.toListed, min(writes, accessOf(unwrap(step.Words))))
		}
	}
	for _, step := range steps {
		c.paths(step.Reads, reads)
		c.paths(step.Writes, writes)
		c.command(step.Words, step.Stdin)
	}
}

// command checks one program with its arguments, and the text that it is given as input.
func (c *checker) command(words []string, stdin string) {
	words = unwrap(words)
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
	case coding.FindTool(program).Kind == coding.Patch:
		c.paths(coding.PatchFiles(stdin+"\n"+strings.Join(args, "\n")), writes)
	case isIn("flock chroot", program):
		c.command(afterTarget(args, ""), stdin)
	case program == "find":
		for i, arg := range args {
			if isIn("-exec -execdir -ok -okdir", arg) {
				end := slices.IndexFunc(args[i:], func(word string) bool { return isIn(`; \; +`, word) })
				c.command(args[i+1:i+max(end, 1)], "")
			}
		}
		c.arguments(words, stdin)
	case program == "go" && slices.Index(args, "run") == 0:
		c.command(afterOptions(args[1:], "-tags"), stdin)
	case isIn(containerTools, program) && slices.Contains(args, "exec"):
		c.command(afterTarget(args[slices.Index(args, "exec")+1:], containerOptions), stdin)
	case isIn(containerTools, program) && slices.Contains(args, "run"):
		c.container(afterOptions(args[slices.Index(args, "run")+1:], containerOptions), stdin)
		c.arguments(words, stdin)
	case program == "ssh":
		c.script(strings.Join(afterTarget(args, "-i -l -F -J"), " "))
	case program == "eval":
		c.script(strings.Join(args, " "))
	case program == "watch":
		c.script(strings.Join(afterOptions(args, ""), " "))
	case program == "cmd":
		isSwitch := func(arg string) bool { return len(arg) == len("/c") && arg[0] == '/' }
		c.script(strings.Join(slices.DeleteFunc(slices.Clone(args), isSwitch), " "))
	case isIn(shells, program):
		if i := slices.IndexFunc(args, takesScript.MatchString); i >= 0 && i+1 < len(args) {
			c.script(args[i+1])
		} else if stdin != "" {
			c.script(stdin)
		}
		c.paths(args, reads)
	default:
		c.arguments(words, stdin)
	}
}

// unwrap returns the command that is left once the wrappers in front of it are taken off.
func unwrap(words []string) []string {
	for len(words) > 0 {
		valued, wraps := wrappers[programName(words[0])]
		if !wraps {
			break
		}
		words = afterOptions(words[1:], valued)
	}
	return words
}

// container checks an image's name with the words after it, which are a command or go to the image's own program.
func (c *checker) container(words []string, stdin string) {
	if len(words) == 0 {
		return
	}
	image, _, _ := strings.Cut(programName(words[0]), ":")
	if image == "gateway" {
		c.gateway(append([]string{"./" + image}, words[1:]...)) // it may be a project's own
	}
	c.command(words[1:], stdin)
}

func programName(word string) string {
	name, _, _ := strings.Cut(path.Base(filepath.ToSlash(word)), "@") // as in: go run PACKAGE@VERSION
	return strings.TrimSuffix(strings.ToLower(name), ".exe")
}

// afterOptions passes over options, settings, numbers and unknown words.
// The options that valued lists take the next word as their value.
func afterOptions(args []string, valued string) []string {
	for i, arg := range args {
		isValue := i > 0 && isIn(valued, args[i-1])
		isOption := strings.IndexAny(arg, "-0123456789") == 0 || strings.Contains(arg, "=") || arg == shell.Unknown
		if !isValue && !isOption {
			return slices.Clip(args[i:])
		}
	}
	return nil
}

// afterTarget passes over options, and the host or container that follows them.
func afterTarget(args []string, valued string) []string {
	args = afterOptions(args, valued)
	return afterOptions(args[min(1, len(args)):], "")
}

func hasOption(args []string, prefixes ...string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return hasAnyPrefix(arg, prefixes...) })
}

// accessOf says what a command does to the paths that it is given.
func accessOf(words []string) access {
	if len(words) == 0 {
		return names
	}
	program, args := programName(words[0]), words[1:]
	switch {
	case isIn(namers, program), program == "find" && !hasOption(args, "-exec", "-ok", "-delete"):
		return names
	case isIn(readers, program), program == "sed" && !slices.ContainsFunc(args, inPlace.MatchString),
		program == "git" && len(args) > 0 && isIn(gitReaders, args[0]):
		return reads
	case program == "rm":
		return removes
	}
	return writes
}

// arguments checks the paths that a command is given.
func (c *checker) arguments(words []string, stdin string) {
	program, args, how := programName(words[0]), words[1:], accessOf(words)
	if isIn(listers, program) {
		how = max(how, c.toListed)
	}
	if how == names {
		return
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
