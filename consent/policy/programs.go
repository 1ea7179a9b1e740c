package policy

// No list of these can be complete. A program that is missing is still widened
// only with its subcommand, only on a person's tap, and the card says so.
const (
	// shellBuiltins change the shell that runs the rest of a chain.
	shellBuiltins = `. : alias bind builtin cd command declare emulate enable eval exec exit export getopts hash let local mapfile popd
		printf pushd read readarray readonly return set setopt shift shopt source trap typeset ulimit umask unalias unset wait`

	// wrappers run a command that is among their arguments.
	wrappers = `arch at batch bunx busybox bwrap caffeinate catchsegv chpst chroot chrt cross-env direnv doas dotenv entr env faketime fakeroot
		fd find firejail flock gateway gdb gosu hyperfine ionice lldb ltrace mosh nice nocorrect noglob nohup npx nsenter numactl open parallel
		perf pipx pkexec pnpx proxychains rlwrap rsync runuser scp screen script setpriv setsid sg ssh start stdbuf strace su sudo systemd-run
		taskset time timeout tmux torsocks toybox unbuffer unshare uvx valgrind watch watchexec wsl xargs xcrun xdg-open xvfb-run`

	// interpreters run code that is among their arguments, or in a file that one names.
	interpreters = `ash awk bash bc clojure cmd csh dash dc deno ed elixir emacs erl ex expect fish gawk ghci groovy guile ipython irb java
		jq jruby jshell julia ksh kotlin lua luajit m mawk mongosh mysql nawk node nodejs nu nvim osascript perl php powershell psql pwsh py
		pypy python r racket rscript ruby scala sed sh sqlite swift tclsh tcsh ts-node tsx vi vim wish xonsh zsh`

	// fileTools have no subcommands: their second word is a file, a host or a process.
	fileTools = `ag cat chgrp chmod chown cmp cp curl cut dd diff du echo egrep file grep gunzip gzip head install kill killall less ln ls mkdir
		more mount mv nc ncat patch pkill rg rm rmdir shred sort stat tail tar tee touch tr tree truncate uniq unlink unzip wc wget which zip`

	// launchingVerbs are subcommands that run something else, or change what later commands run.
	launchingVerbs = `alias bisect call config debug difftool dlx do env eval exec execute filter-branch foreach generate mergetool
		repl run run-script sh shell spawn ssh tool with x`

	// scriptRunners take "run NAME" to mean a script of the project's.
	scriptRunners = `bun npm pnpm yarn`

	// launchingOptions are parts of the names of options that start a program, or move to another folder.
	launchingOptions = `cmd command config cwd dir editor eval exec flags helper hook loader manifest output pack pager plugin prefix program
		require script shell template tool`

	// harmlessOptions start with a letter that is otherwise taken for -C, -c, -x or -e with its value attached.
	harmlessOptions = `count cover cpu`
)
