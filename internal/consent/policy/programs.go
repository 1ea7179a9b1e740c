package policy

import (
	"path"
	"slices"
	"strings"
)

// No list of these can be complete. A program that is missing is still widened
// only with its subcommand, only on a person's tap, and the card says so.
const (
	// shellBuiltins change the shell that runs the rest of a chain.
	shellBuiltins = `. : alias autoload bind builtin cd chdir command compgen declare emulate enable eval exec exit export fc float getopts hash
		history integer jobs let local mapfile popd print printf pushd read readarray readonly return set setopt shift shopt source test trap
		typeset ulimit umask unalias unset unsetopt wait zmodload`

	// wrappers run a command that is among their arguments.
	wrappers = `arch at batch bunx busybox bwrap caffeinate catchsegv chpst chroot chrt corepack cross-env direnv doas dotenv entr env faketime
		fakeroot fd find firejail flock gateway gdb gosu hyperfine ionice lldb ltrace mosh nice nocorrect noglob nohup npx nsenter numactl open
		parallel perf pipx pkexec pnpx proxychains repeat rlwrap rsync runuser scp screen script setpriv setsid sg ssh start stdbuf strace su sudo
		systemd-run taskset time timeout tmux torsocks toybox unbuffer unshare uvx valgrind watch watchexec wsl xargs xcrun xdg-open xvfb-run`

	// interpreters run code that is among their arguments, or in a file that one names.
	interpreters = `ash awk bash bc clojure cmd csh dash dc deno ed elixir emacs erl ex expect fish gawk ghci groovy guile ipython irb java
		jq jruby jshell julia ksh kotlin lua luajit m mawk mongosh mysql nawk node nodejs nu nvim osascript perl php powershell psql pwsh py
		pypy python r racket rscript ruby scala sed sh sqlite swift tclsh tcsh ts-node tsx vi vim wish xonsh zsh`

	// fileTools have no subcommands: their second word is a file, a host or a process.
	fileTools = `ag cat chgrp chmod chown cmp cp curl cut dd diff du echo egrep file grep gunzip gzip head install kill killall less ln ls mkdir
		more mount mv nc ncat patch pkill rg rm rmdir shred sort stat tail tar tee touch tr tree truncate uniq unlink unzip wc wget which zip`

	// openEnded programs take any number of subcommands: "make test" may go on with "deploy".
	openEnded = `ant az gcloud gmake gradle gradlew just make mvn mvnw ninja rake sbt task`

	// launchingVerbs are subcommands that run something else, or change what later commands run.
	launchingVerbs = `alias bisect call clone config credential daemon debug difftool dlx do env eval exec execute explore filter-branch foreach
		generate instaweb mergetool repl run run-script send-email sh shell spawn ssh tool with x`

	// scriptRunners take "run NAME" to mean a script of the project's.
	scriptRunners = `bun npm pnpm yarn`

	// groups are programs, and programs' subcommands, after which one more word says what is done.
	groups = `aws gh glab docker/compose docker/container docker/image docker/network docker/system docker/volume
		git/notes git/reflog git/remote git/stash git/submodule git/worktree go/mod go/work uv/pip`

	// launchingOptions are parts of the names of options that start a program, or reach outside the folder.
	launchingOptions = `cmd command compiler config cwd dir editor eval exec flags global helper hook loader manifest modfile open-files options
		output overlay pager plugin prefix program receive-pack registry require script shell template tool upload-pack`
)

// head returns the program and subcommand that may stand for a command, or nil if only the whole of it may.
func head(words []string) []string {
	if len(words) < 2 || !isProgram(words[0]) {
		return nil
	}
	program, verb, n := programName(words[0]), words[1], 2
	runsScript := verb == "run" && listed(scriptRunners, program)
	if runsScript || listed(groups, program) || listed(groups, program+"/"+verb) {
		n = 3
	}
	launches := func(word string) bool { return listed(launchingVerbs, word) || listed(interpreters, word) }
	switch {
	case len(words) < n, !isName(verb), !isName(words[n-1]):
	case listed(wrappers, program), listed(interpreters, program), listed(fileTools, program), listed(openEnded, program):
	case !runsScript && slices.ContainsFunc(words[1:n], launches):
	case plainArguments(program, verb, words[n:]):
		return words[:n]
	}
	return nil
}

// plainArguments reports whether each is of the kind that stays in the folder and starts no other program.
func plainArguments(program, verb string, args []string) bool {
	for i, arg := range args {
		isMessage := program == "git" && verb == "commit" && i > 0 && listed("-m -am --message", args[i-1]) && !slices.Contains(args[:i], "--")
		if strings.HasPrefix(arg, "-") {
			if !plainOption(program, arg) {
				return false
			}
		} else if !isMessage && !plainOperand(program, arg) {
			return false
		}
	}
	return true
}

func plainOperand(program, arg string) bool {
	name, _, assigns := strings.Cut(arg, "=")
	// A later word of these is a branch, a package or a test, and never one more subcommand.
	mayBeVerb := !listed("cargo git go", program)
	return !reachesOut(program, arg) && (!assigns || strings.ContainsAny(name, " \t\n")) && (!mayBeVerb || !listed(launchingVerbs, arg))
}

func plainOption(program, arg string) bool {
	option, value, _ := strings.Cut(arg, "=")
	name, isLong := strings.ToLower(strings.TrimLeft(option, "-")), strings.HasPrefix(arg, "--")
	launches := slices.ContainsFunc(strings.Fields(launchingOptions), func(word string) bool {
		// A long option may be cut short.
		return strings.Contains(strings.ReplaceAll(name, "description", ""), word) || isLong && name != "" && strings.HasPrefix(word, name)
	})
	if launches || reachesOut(program, value) || strings.ContainsAny(option, `/\.`) {
		return false
	}
	// Short options run together, and the last may have its value attached.
	switch {
	case program == "go":
		return strings.TrimLeft(option, "-") != "C" // its options are words, after one dash or two
	case isLong:
		return true
	case program == "git":
		return !strings.ContainsAny(option, "xO")
	default:
		return !strings.ContainsAny(option, "CcegxX")
	}
}

// reachesOut reports whether the text names a place outside the folder, another host, or settings.
func reachesOut(program, text string) bool {
	items := strings.FieldsFunc(strings.ReplaceAll(text, `\`, "/"), func(r rune) bool { return r == '=' || r == ',' })
	return slices.ContainsFunc(items, func(item string) bool {
		host, rest, hasColon := strings.Cut(item, ":")
		isRemote := hasColon && (strings.Contains(item, ":/") || strings.ContainsAny(host, "@.") && !strings.ContainsAny(host, "/ ") ||
			program == "git" && strings.HasPrefix(rest, ":"))
		steps := strings.FieldsFunc(item, func(r rune) bool { return r == '/' || r == ':' })
		return isRemote || path.IsAbs(item) || item[0] == '~' || slices.Contains(steps, "..") || holdsSettings(item)
	})
}

const lowerCase = "abcdefghijklmnopqrstuvwxyz"

func isName(word string) bool {
	return word != "" && strings.ContainsRune(lowerCase, rune(word[0])) && strings.Trim(word, lowerCase+"0123456789:_-") == ""
}

// isProgram refuses a name that would not read as one word on a card.
func isProgram(word string) bool {
	return word != "" && word[0] != '-' && strings.Trim(strings.ToLower(word), lowerCase+"0123456789_-+./") == ""
}

// programName reads "/usr/bin/Python3.12" and "python.exe" as "python".
func programName(word string) string {
	name := strings.TrimSuffix(strings.ToLower(path.Base(word)), ".exe")
	return strings.TrimRight(name, "0123456789.-")
}

func listed(list, word string) bool {
	for entry := range strings.FieldsSeq(list) {
		if entry == word {
			return true
		}
	}
	return false
}
