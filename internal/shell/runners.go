package shell

import (
	"slices"
	"strings"
)

// options says which of a program's one-letter options take a value, and for which that value is a script.
type options struct{ script, value string }

// interpreter is a program whose script is its first operand, unless an option gives it.
type interpreter struct {
	options
	// mixed says that options may follow operands, and that their values are data.
	mixed bool
	// scriptIsLast says that all that follows an option's script is the script's own.
	scriptIsLast bool
	// scriptless says that no operand is a script.
	scriptless bool
}

// findInterpreter takes a name from programName.
func findInterpreter(name string) (interpreter, bool) {
	if isShell(name) {
		return interpreter{options: options{value: "oO"}}, true // after -c, the first operand is the script
	}
	switch name {
	case "python", "pypy", "py":
		return interpreter{options: options{script: "cm", value: "WXQ"}, scriptIsLast: true}, true
	case "node", "nodejs", "tsx", "ts-node":
		return interpreter{options: options{script: "ep", value: "rC"}}, true
	case "perl", "ruby", "lua", "luajit", "osascript", "rscript", "julia", "groovy", "tclsh":
		return interpreter{options: options{script: "eE", value: "IrClL"}}, true
	case "php":
		return interpreter{options: options{script: "rBREfF", value: "cdz"}}, true
	case "awk", "gawk", "mawk", "nawk":
		return interpreter{options: options{script: "efiEl", value: "vF"}, mixed: true}, true
	case "sed", "gsed":
		return interpreter{options: options{script: "ef", value: "l"}, mixed: true}, true
	case "psql":
		return interpreter{options: options{script: "cf", value: "dhpUv"}, mixed: true, scriptless: true}, true
	case "mysql", "mariadb", "mongosh":
		return interpreter{options: options{script: "ef", value: "DhPu"}, mixed: true, scriptless: true}, true
	}
	return interpreter{}, false
}

func isShell(name string) bool {
	return among(name, "sh bash dash ash zsh ksh mksh csh tcsh fish")
}

// joinsArguments reports whether any argument of the program may become part of a script.
func joinsArguments(name string) bool {
	return among(name, "ssh autossh sshpass mosh rsh su runuser sg eval watch script parallel tmux screen at "+
		"cmd powershell pwsh wsl adb sqlite duckdb deno bun expect")
}

// wrapper is a program that starts the one that its arguments name.
type wrapper struct {
	options
	// operands is how many come before that name.
	operands int
}

func findWrapper(name string) (wrapper, bool) {
	switch name {
	case "env":
		return wrapper{options: options{script: "S", value: "uCa"}}, true
	case "sudo", "doas", "run", "pkexec":
		return wrapper{options: options{script: "si", value: "ugCDhpRrtTU"}}, true
	case "xargs":
		return wrapper{options: options{value: "adEILnPs"}}, true
	case "nice", "ionice", "stdbuf", "time", "strace", "systemd-run", "nsenter", "unshare":
		return wrapper{options: options{value: "ncioefut"}}, true
	case "nohup", "setsid", "busybox", "command", "exec", "caffeinate", "chronic", "unbuffer", "npx", "uvx":
		return wrapper{options: options{script: "c"}}, true
	case "timeout", "chroot", "taskset", "chrt", "gosu", "su-exec":
		return wrapper{options: options{value: "sk"}, operands: 1}, true
	case "flock":
		return wrapper{options: options{script: "c", value: "wE"}, operands: 1}, true
	}
	return wrapper{}, false
}

// findInnerCommand is findWrapper for a program that starts another only after some word, as "docker exec"
// does. It returns the arguments after that word.
func findInnerCommand(name string, args []string) (wrapper, []string, bool) {
	var w wrapper
	var words string
	switch name {
	case "docker", "podman", "nerdctl", "docker-compose":
		w, words = wrapper{options: options{value: "euwvplhm"}, operands: 1}, "exec run"
	case "kubectl", "oc":
		words = "--"
	case "find":
		words = "-exec -execdir -ok -okdir"
	case "uv", "poetry", "pipenv", "pipx", "conda", "bundle":
		w, words = wrapper{options: options{value: "np"}}, "exec run"
	}
	at := slices.IndexFunc(args, func(arg string) bool { return among(arg, words) })
	return w, args[at+1:], at >= 0
}

// The long options, of any of these programs, that give a script, and those of wrappers that take a value.
const (
	longScript = "--eval --print --command --execute --expression --file --source --init-command --split-string " +
		"--shell --login --call --entrypoint"
	longValue = "--user --group --unset --chdir --signal --kill-after --adjustment --max-args --max-procs " +
		"--delimiter --arg-file --env --env-file --workdir --volume --name --publish --network --with --unit"
)

// isCodeVariable reports whether a variable of the environment says what code a program runs.
func isCodeVariable(name string) bool {
	return strings.HasPrefix(name, "LD_") || strings.HasPrefix(name, "DYLD_") || strings.HasSuffix(name, "_COMMAND") ||
		among(name, "PATH SHELL ENV BASH_ENV NODE_OPTIONS PYTHONPATH PERL5OPT RUBYOPT EDITOR PAGER")
}

// programName leaves out the folder and the version, as in /usr/bin/python3.12.
func programName(path string) string {
	name := strings.ToLower(path[1+strings.LastIndexAny(path, `/\`):])
	return strings.TrimRight(strings.TrimSuffix(name, ".exe"), "0123456789.")
}

func among(word, list string) bool { return slices.Contains(strings.Fields(list), word) }
