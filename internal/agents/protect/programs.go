package protect

import (
	"path/filepath"
	"slices"
	"strings"
)

// Programs, by what they do with their arguments.
var (
	// wrappers run a command that is among their arguments.
	wrappers = strings.Fields(`sudo doas env command builtin exec nohup nice ionice time timeout stdbuf setsid
		xargs flock runuser systemd-run strace caffeinate`)
	// shells run an argument, or their input, as a script.
	shells = strings.Fields("sh bash zsh dash ksh fish pwsh powershell cmd su script")
	// joiners run all their arguments as one script.
	joiners = strings.Fields("eval ssh watch")
	// containerTools run a command after "exec".
	containerTools = strings.Fields("docker docker-compose podman kubectl")
	// interpreters take code, with paths inside it.
	interpreters = strings.Fields("python python3 node deno bun ruby perl php sqlite3")
	// namers open no file that they are given.
	namers = strings.Fields("echo printf ls stat test [ du df which realpath readlink dirname basename mkdir tree")
	// readers change no file that they are given.
	readers = strings.Fields("cat head tail less more bat grep egrep rg jq diff cmp wc file nl sha256sum")
	// gitReaders are the git commands that change no file in the work tree.
	gitReaders = strings.Fields("add blame check-ignore commit diff grep log ls-files show status")
)

func programName(word string) string {
	return strings.TrimSuffix(strings.ToLower(word[strings.LastIndexAny(word, `/\`)+1:]), ".exe")
}

// command checks one program with its arguments, and the text that it is given as input.
func (c *checker) command(words []string, stdin string) {
	if len(words) == 0 {
		return
	}
	program, args := programName(words[0]), words[1:]
	switch {
	case program == "cd" || program == "pushd":
		c.changeFolder(args)
		return
	case program == "apply_patch":
		c.patch(stdin + "\n" + strings.Join(args, "\n"))
		return
	case slices.Contains([]string{"env", "sudo", "doas", "su", "unset"}, program):
		c.disguised = true
	}
	inner := c.launch(words, stdin)
	isWrapper := slices.Contains(wrappers, program) ||
		slices.Contains(containerTools, program) && slices.Contains(args, "exec") ||
		program == "find" && slices.Contains(args, "-exec")
	if isWrapper {
		inner = args
	}
	// Each wrapper has options of its own, so any of its words may be where the command starts.
	for i := range inner {
		c.launch(inner[i:min(i+maxWords, len(inner))], stdin)
	}
	c.arguments(program, args)
}

// maxWords is how many of a wrapped command's words are looked at.
const maxWords = 32

func (c *checker) changeFolder(args []string) {
	folder := "~"
	if len(args) > 0 {
		folder = args[len(args)-1]
	}
	if folder = c.absolute(folder); len(folder) <= maxPath {
		c.dir = filepath.Clean(folder)
	}
}

// launch checks what a program would run. It returns the words of a command that the gateway would run in turn.
func (c *checker) launch(words []string, stdin string) (inner []string) {
	program, args := programName(words[0]), words[1:]
	switch {
	case c.isGateway(words[0]):
		return c.gateway(args)
	case program == "go" && len(args) > 0 && args[0] == "run":
		if i := slices.IndexFunc(args, c.isGatewaySource); i >= 0 {
			return c.gateway(args[i+1:])
		}
	case slices.Contains(joiners, program):
		c.script("command " + strings.Join(args, " "))
	case slices.Contains(shells, program):
		if i := slices.IndexFunc(args, takesScript); i >= 0 && i+1 < len(args) {
			c.script(args[i+1])
		} else if stdin != "" {
			c.script(stdin)
		}
	case slices.Contains(interpreters, program):
		for _, word := range splitAt(stdin+" "+strings.Join(args, " "), "\"'`()") {
			if strings.Contains(word, "/") {
				c.path(strings.TrimSpace(word), writes)
			}
		}
	}
	return nil
}

// takesScript reports whether a shell's option is -c, alone or among others as in -lc.
func takesScript(option string) bool {
	option = strings.ToLower(option)
	isShort := strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--")
	return isShort && strings.Contains(option, "c") || option == "--command" || option == "/c"
}

// arguments checks the paths that a program is given.
func (c *checker) arguments(program string, args []string) {
	how := programAccess(program, args)
	for i, arg := range args {
		isHomeFlag := strings.HasPrefix(arg, "--home=") || i > 0 && args[i-1] == "--home"
		isProgram := arg == c.Program && slices.Contains(wrappers, program)
		if isHomeFlag || isProgram || strings.HasPrefix(arg, "GATEWAY_HOME=") {
			continue
		}
		c.path(arg, how)
		// As in --file=PATH, @PATH, file:PATH?mode=ro and PATH:/data. A sentence that names a path is only text.
		if strings.ContainsAny(arg, "=@:") && !strings.ContainsAny(arg, " \n") {
			for _, part := range splitAt(arg, "=@:?,") {
				c.path(part, min(how, writes))
			}
		}
	}
}

func programAccess(program string, args []string) access {
	has := func(prefixes ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return hasAnyPrefix(arg, prefixes...) })
	}
	switch {
	case slices.Contains(namers, program), program == "find" && !has("-exec", "-delete"):
		return names
	case slices.Contains(readers, program), program == "sed" && !has("-i", "-Ei", "--in-place"):
		return reads
	case program == "git" && len(args) > 0 && slices.Contains(gitReaders, args[0]):
		return reads
	case program == "rm":
		return removes
	}
	return writes
}
