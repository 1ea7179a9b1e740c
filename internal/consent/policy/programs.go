package policy

// safeCommands lists the only commands whose grant covers other arguments than its card showed.
//
// Any two uses of one entry must do about the same harm, since a grant for either covers the other.
// So leave out an option that writes a file, starts a program, reaches further or skips a check,
// and also one that does less, such as --dry-run: a grant for it would cover the real thing.
var safeCommands = []safeCommand{
	{
		names:    "git status",
		options:  "-s -b -v -z -u[=] --short --branch --long --verbose --porcelain[=] --untracked-files[=] --ignored[=]",
		bundles:  true,
		operands: inFolder,
	},
	{
		names:    "git diff",
		options:  gitDiffOptions + "--cached --staged --merge-base --check --exit-code --quiet",
		bundles:  true,
		operands: inFolder,
	},
	{
		names: "git log, git show",
		options: gitDiffOptions + `-NUMBER -n= -i --max-count= --skip= --oneline --graph --decorate[=] --abbrev-commit
			--pretty[=] --format[=] --date= --all --first-parent --merges --no-merges --reverse --follow
			--since= --until= --after= --before= --author= --grep=`,
		bundles:  true,
		operands: inFolder,
	},
	{
		names:    "git blame",
		options:  "-L= -w -s -e -l --porcelain --line-porcelain",
		bundles:  true,
		operands: inFolder,
	},
	{
		// An operand would make a branch.
		names:   "git branch",
		options: "-a -r -v -l --all --remotes --verbose --list --show-current --merged --no-merged --sort= --format=",
		bundles: true,
	},
	{
		names:    "git add",
		options:  "-A -u -v --all --update --verbose",
		bundles:  true,
		operands: inFolder,
	},
	{
		names:    "git commit",
		options:  "-m= -a -q -s --message= --all --quiet --signoff",
		bundles:  true,
		operands: inFolder,
	},
	{
		names: "go test",
		options: `-v -race -short -failfast -json -cover -benchmem -count= -run= -skip= -timeout= -parallel= -p=
			-shuffle= -bench= -benchtime=`,
		operands: localPackage,
	},
	{
		names:    "go build, go vet",
		options:  "-v -race -trimpath",
		operands: localPackage,
	},
	{
		names:    "cargo test",
		options:  cargoOptions + "--doc --test= --no-fail-fast",
		passed:   "--nocapture --no-capture --show-output --exact --skip= --test-threads=",
		bundles:  true,
		operands: inFolder,
	},
	{
		names:   "cargo build, cargo check",
		options: cargoOptions,
		bundles: true,
	},
	{
		names:   "cargo clippy",
		options: cargoOptions + "--no-deps",
		passed:  "-D= -W= -A=",
		bundles: true,
	},
	{
		names:    "npm test, npm run test, pnpm test, pnpm run test, yarn test",
		options:  "--silent",
		passed:   "-t= --testNamePattern= --run --runInBand --verbose --silent",
		operands: testPath,
	},
	{
		names: "pytest, python -m pytest, python3 -m pytest",
		options: `-k= -x -q -v -s -r= --quiet --verbose --exitfirst --maxfail= --tb= --lf --ff --no-header
			--durations= --disable-warnings`,
		bundles:  true,
		operands: testPath,
	},
	{
		names:    "gh pr view, gh issue view",
		options:  "-c --comments --json=",
		operands: number,
	},
	{
		names:    "gh pr diff, gh pr checks",
		operands: number,
	},
}

const (
	gitDiffOptions = `-p -s -w -U[=] -M[=] -S= -G= --patch --no-patch --unified[=] --stat[=] --shortstat --numstat
		--summary --name-only --name-status --diff-filter= --word-diff[=] --ignore-all-space --color[=] --no-color `
	cargoOptions = `-p= -q -v -j= --package= --workspace --all --lib --bins --bin= --tests --all-targets --release
		--quiet --verbose --jobs= `
)
