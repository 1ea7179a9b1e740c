package policy

// safeCommands lists the only commands whose grant covers other arguments than its card showed.
//
// Any two uses of one entry must do about the same harm, since a grant for either covers the other.
// So leave out an option that writes a file, starts a program, reaches further or skips a check,
// and also one that does less, such as --dry-run: a grant for it would cover the real thing.
var safeCommands = []safeCommand{
	{
		names: "git status",
		says:  printsPaths,
		options: "-s -b -v -z -u[=] --short --branch --long --verbose " +
			"--porcelain[=] --untracked-files[=] --ignored[=]",
		bundles:  true,
		operands: inFolder,
	},
	{
		names:    "git diff",
		says:     printsHistory,
		options:  gitDiffOptions + "--cached --staged --merge-base --check --exit-code --quiet",
		bundles:  true,
		operands: inFolder,
	},
	{
		names: "git log, git show",
		says:  printsHistory,
		options: gitDiffOptions + `-NUMBER -n= -i --max-count= --skip= --oneline --graph --decorate[=] --abbrev-commit
			--pretty[=] --format[=] --date= --all --first-parent --merges --no-merges --reverse --follow
			--since= --until= --after= --before= --author= --grep=`,
		bundles:  true,
		operands: inFolder,
	},
	{
		names:    "git blame",
		says:     printsHistory,
		options:  "-L= -w -s -e -l --porcelain --line-porcelain",
		bundles:  true,
		operands: inFolder,
	},
	{
		// An operand would make a branch.
		names:   "git branch",
		says:    "with options that only list branches",
		options: "-a -r -v -l --all --remotes --verbose --list --show-current --merged --no-merged --sort= --format=",
		bundles: true,
	},
	{
		names:    "git add",
		says:     "with any of the project's files that git does not ignore",
		options:  "-A -u -v --all --update --verbose",
		bundles:  true,
		operands: inFolder,
	},
	{
		names:    "git commit",
		says:     "with any of the project's changes and any message, but not to amend or to skip hooks",
		options:  "-m= -a -q -s --message= --all --quiet --signoff",
		bundles:  true,
		operands: inFolder,
	},
	{
		names: "go test",
		says:  runsTests,
		options: `-v -race -short -failfast -json -cover -benchmem -count= -run= -skip= -timeout= -parallel= -p=
			-shuffle= -bench= -benchtime=`,
		operands: localPackage,
	},
	{
		names:    "go build, go vet",
		says:     builds,
		options:  "-v -race -trimpath",
		operands: localPackage,
	},
	{
		names:       "cargo test",
		says:        runsTests,
		options:     cargoOptions + "--doc --test= --no-fail-fast",
		afterDashes: "--nocapture --no-capture --show-output --exact --skip= --test-threads=",
		bundles:     true,
		operands:    inFolder,
	},
	{
		names:   "cargo build, cargo check",
		says:    builds,
		options: cargoOptions,
		bundles: true,
	},
	{
		names:       "cargo clippy",
		says:        builds,
		options:     cargoOptions + "--no-deps",
		afterDashes: "-D= -W= -A=",
		bundles:     true,
	},
	{
		names:       "npm test, npm run test, pnpm test, pnpm run test, yarn test",
		says:        runsTests,
		options:     "--silent",
		afterDashes: "-t= --testNamePattern= --run --runInBand --verbose --silent",
		operands:    testPath,
	},
	{
		names: "pytest, python -m pytest, python3 -m pytest",
		says:  runsTests,
		options: `-k= -x -q -v -s -r= --quiet --verbose --exitfirst --maxfail= --tb= --lf --ff --no-header
			--durations= --disable-warnings`,
		bundles:  true,
		operands: testPath,
	},
	{
		names:    "gh pr view, gh issue view",
		says:     "with any number, and options that only change what it prints",
		options:  "-c --comments --json=",
		operands: number,
	},
	{
		names:    "gh pr diff, gh pr checks",
		says:     "with any number",
		operands: number,
	},
}

const (
	gitDiffOptions = `-p -s -w -U[=] -M[=] -S= -G= --patch --no-patch --unified[=] --stat[=] --shortstat --numstat
		--summary --name-only --name-status --diff-filter= --word-diff[=] --ignore-all-space --color[=] --no-color `
	cargoOptions = `-p= -q -v -j= --package= --workspace --all --lib --bins --bin= --tests --all-targets --release
		--quiet --verbose --jobs= `
)

// What cards say of the entries.
const (
	printsPaths   = "with any paths in the project, and options that only change what it prints"
	printsHistory = "with any revisions or paths in the project, and options that only change what it prints"
	runsTests     = "with any of the project's tests, and options that only change how they run or report"
	builds        = "with any of the project's packages, and options that only change how they compile or report"
)
