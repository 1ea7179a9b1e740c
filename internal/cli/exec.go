package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/shell"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// passesStatusOn marks exec, which exits with its command's status, and so uses exitNotStarted for its own failures.
const passesStatusOn = "passes status on"

type execFlags struct {
	askFlags
	timeout, killAfter durationFlag
	claimWithin        durationFlag
}

func (a *app) execCommand() *cobra.Command {
	f := execFlags{killAfter: durationFlag(10 * time.Second)}
	cmd := &cobra.Command{
		Use:   "exec [flags] -- CMD ARG...",
		Short: "Ask for approval, and then run a command here, once",
		Long: `Show a command on a card and, once it is approved, run it here, exactly as shown and
at most once. Stdin, stdout, stderr and signals pass through, and the card becomes
its result. No shell is involved.

With --key, a later call continues the same request. If its command has run, that
call gives the recorded status and runs nothing, even on another host; --again asks
afresh.

With --field NAME=VALUE, each {NAME} in an argument stands for a value that a
person may change before they approve. It cannot be in a program's name or in a
script: give a script its values as arguments, as in the last example.

Exit status: the command's, or 125 if this call did not start it and has no
recorded status to give. It is 1 if Stop or the time limit interrupted a command
that then exited with 0. With --json the request is printed last, on stderr.`,
		Example: `  gateway exec --attach plan -- terraform apply plan
  gateway exec --key "backup-$(date +%F)" --timeout 2h -- ./backup.sh
  gateway exec --title "Clear the cache?" -- sh -c 'rm -rf cache/*'
  gateway exec --field replicas=10 -- kubectl scale deploy/api --replicas={replicas}
  gateway exec --field days=30 -- sh -c 'find logs -mtime "+$1" | wc -l' sh {days}`,
		Annotations: map[string]string{meansConsent: "yes", passesStatusOn: "yes"},
		RunE: func(cmd *cobra.Command, argv []string) error {
			if err := f.describe(cmd, a, argv); err != nil {
				return err
			}
			return a.exec(cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // what follows the command is its own
	f.addShared(cmd)
	flags.Lookup("detail").Usage = "`text` to show under the title" // stdin is the command's
	flags.StringVar(&f.request.Title, "title", "", "the `question` on the card (default: from the command)")
	flags.Var(&f.timeout, "timeout", "interrupt the command after this long (default: no limit)")
	flags.Var(&f.killAfter, "kill-after", "kill it this long after an interruption by Stop or --timeout")
	flags.Var(&f.claimWithin, "claim-within", "how long the approval holds if nobody is waiting to run it (default 1h)")
	flags.BoolVar(&f.request.Again, "again", false, "with --key: ask afresh if the key's request is done with")
	return cmd
}

// describe fills in the request with the command exactly as it would run.
func (f *execFlags) describe(cmd *cobra.Command, a *app, argv []string) (err error) {
	switch {
	case len(argv) == 0 || argv[0] == "":
		return usage(cmd, "CMD is missing")
	case f.request.Again && f.key == "":
		return usage(cmd, "--again goes with --key")
	case f.request.Detail == "-":
		return usage(cmd, `stdin is the command's; use --detail "$(...)" or --attach`)
	}
	f.noOrigin = true // the command has its own host and folder
	if err := f.complete(cmd, a); err != nil {
		return err
	}
	for _, path := range f.files {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("--attach: %s is not a regular file, "+
				"so it could not be checked again before the start", path)
		}
	}
	// The gateway checks this too, but a placeholder would first be taken for a missing program.
	if len(f.request.Fields) > 0 {
		if err := shell.Fields(f.request.Fields).CheckPlaces(argv); err != nil {
			return fmt.Errorf("--field: %w", err)
		}
	}
	command := &client.Command{Argv: argv, StdinPiped: isPiped(a.stdin)}
	command.Path, err = exec.LookPath(argv[0])
	if failed, ok := errors.AsType[*exec.Error](err); ok {
		return fmt.Errorf("cannot run %s: %w", argv[0], failed.Err)
	} else if err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		if err := executor.CheckBatchFile(command.Path, argv); err != nil {
			return err
		}
	}
	// With its links resolved, the folder cannot come to mean another while the card waits.
	if command.Dir, err = os.Getwd(); err == nil {
		command.Dir, err = filepath.EvalSymlinks(command.Dir)
	}
	if err != nil {
		return fmt.Errorf("find the working folder: %w", err)
	}
	if command.Host, err = os.Hostname(); err != nil {
		return fmt.Errorf("find this host's name: %w", err)
	}
	if !filepath.IsAbs(command.Path) {
		command.Path = absolute(command.Dir, command.Path)
	}
	for _, text := range append([]string{command.Path, command.Dir}, argv...) {
		if !utf8.ValidString(text) {
			return fmt.Errorf("%q is not UTF-8, so a card could not show it exactly", text)
		}
	}
	f.request.Kind, f.request.Command = "command", command
	f.request.ClaimWithin = time.Duration(f.claimWithin).Seconds()
	if f.request.Title == "" {
		f.request.Title = titleFor(argv)
	}
	return nil
}

// absolute leaves any ".." in place, since after a link it does not undo the name before it.
func absolute(dir, path string) string {
	if slices.Contains(strings.Split(filepath.ToSlash(path), "/"), "..") {
		return dir + string(filepath.Separator) + path
	}
	return filepath.Join(dir, path)
}

func isPiped(stdin *os.File) bool {
	info, err := stdin.Stat()
	return err == nil && info.Mode()&fs.ModeCharDevice == 0
}

// titleFor names the program and its subcommand. Any other argument might be a secret.
func titleFor(argv []string) string {
	name := card.Brief(filepath.Base(argv[0]), 100)
	if len(argv) > 1 && regexp.MustCompile(`^[a-z][a-z-]{0,19}$`).MatchString(argv[1]) {
		name += " " + argv[1]
	}
	return "Run " + name + "?"
}

func (a *app) exec(ctx context.Context, f execFlags) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	c, err := clientFor(cfg)
	if err != nil {
		return err
	}
	// Nobody should be asked for a command that could not then take its lock.
	if err := os.MkdirAll(config.RunLocks(cfg.Home), 0o700); err != nil {
		return fmt.Errorf("make the folder for the run's lock: %w; --home names another", err)
	}
	key := keyOrRandom(f.key)
	r, err := f.submit(ctx, c, key)
	if refusal, ok := errors.AsType[*client.Error](err); ok && refusal.Code == client.CodeIdempotencyConflict {
		if r, same := askedElsewhere(ctx, c, f.request, key, refusal.ExistingID); same {
			return a.reportOtherHost(r)
		}
		return fmt.Errorf("%w, or --again. The folder, the program's path, "+
			"attached files and whether stdin is piped count as content", err)
	} else if err != nil {
		return err
	}
	r, err = a.await(ctx, c.Follow, r)
	switch {
	case ctx.Err() != nil:
		return abandon(ctx, c, r, f.key != "")
	case err != nil:
		return err
	case r.Run != nil:
		return a.reportEarlierRun(r)
	case r.State != client.Approved || r.Decision == nil || r.ClaimBy.IsZero():
		a.showRequest(r)
		return notApproved(r, f.key != "")
	}
	a.progress("%s", card.Reveal(approval(r)+noteLines(r)))
	// The lock is the same for every request under one key, so that a successor cannot run beside its predecessor.
	lock := store.Fingerprint(r.Agent, key)[:32]
	return a.run(ctx, cfg, &journal{app: a, client: c, request: r, command: f.request.Command, lock: lock}, f)
}

// askedElsewhere returns the key's request if another host asked for the same thing. The
// gateway judges that, since only it knows the request as it was before masking.
func askedElsewhere(
	ctx context.Context, c *client.Client, ours client.NewRequest, key, id string,
) (r client.Request, same bool) {
	r, err := retry(ctx, laterCall, bind(c.Get, id))
	if err != nil || r.Command == nil || r.Command.Host == ours.Command.Host {
		return r, false
	}
	theirs := *ours.Command
	theirs.Host, theirs.Path = r.Command.Host, r.Command.Path // each host installs a program where it likes
	ours.Command = &theirs
	r, err = retry(ctx, laterCall, bind2(c.Create, ours, key))
	return r, err == nil && r.Command != nil
}

// reportOtherHost answers for a request whose card shows another host. It never runs anything.
func (a *app) reportOtherHost(r client.Request) error {
	a.progress("This key's request was made on %s.", card.RevealLine(r.Command.Host))
	if r.Run != nil {
		return a.reportEarlierRun(r)
	}
	a.showRequest(r)
	if r.State == client.Pending || !r.ClaimBy.IsZero() {
		return fmt.Errorf("not started: %s is %s for that host only; --again withdraws it and asks for this one",
			r.ID, r.State)
	}
	return notApproved(r, true)
}

// abandon ends a call that was interrupted before its command started.
func abandon(ctx context.Context, c *client.Client, r client.Request, keyed bool) error {
	if keyed {
		return fmt.Errorf("interrupted; %s stays open for the next call with this --key", r.ID)
	}
	if _, err := retry(ctx, firstCall, bind(c.Cancel, r.ID)); err != nil {
		return fmt.Errorf("interrupted, and %s was not withdrawn: %w", r.ID, err)
	}
	return errors.New("interrupted; the request is withdrawn")
}

func notApproved(r client.Request, keyed bool) error {
	why := "the request is " + string(r.State)
	switch {
	case r.State == client.Denied && r.Decision != nil:
		why = verdict("denied", *r.Decision)
	case r.Voided:
		why = "its approval was withdrawn; if that was by a restore from a backup, it may have run since, " +
			"so check first"
	case r.State == client.Approved:
		why = "its approval was not used in time"
	}
	why += noteLines(r)
	if keyed {
		return fmt.Errorf("not started: %s\nThis key stays with that request; --again asks afresh", why)
	}
	return fmt.Errorf("not started: %s", why)
}

// reportEarlierRun answers for a request whose approval an earlier call has used.
func (a *app) reportEarlierRun(r client.Request) error {
	a.showRequest(r)
	switch run := r.Run; run.State {
	case client.RunPassed, client.RunFailed:
		status, how := 0, "no exit status"
		if run.ExitCode != nil {
			status = *run.ExitCode
			how = fmt.Sprintf("exit status %d", status)
		}
		if run.Reason != "" {
			how += " (" + card.RevealLine(run.Reason) + ")"
		}
		a.progress("Not run again: %s %s, with %s, as reported on %s. --again asks afresh.",
			r.ID, run.State, how, clock(run.EndedAt))
		return statusOf(status, run.State == client.RunFailed)
	case client.RunEnded:
		return fmt.Errorf("not run again: %s has ended, and nothing says whether it succeeded; "+
			"--again asks afresh", r.ID)
	case client.RunBlocked:
		return fmt.Errorf("not started: %s was blocked (%s), and is not retried; --again asks afresh", r.ID, run.Reason)
	case client.RunAbandoned:
		if run.LateState != "" {
			return fmt.Errorf("not started: %s was cleared, and later reported as %s; --again asks afresh",
				r.ID, run.LateState)
		}
		return fmt.Errorf("not started: %s was cleared with its outcome unknown; tap Recheck on its card, "+
			"or use --again", r.ID)
	case client.RunUnknown:
		return fmt.Errorf("not started: unfinished: the outcome of %s is unknown; "+
			"a person must tap Recover and Clear on its card", r.ID)
	default:
		return fmt.Errorf("not started: unfinished: %s is still %s in an earlier call", r.ID, run.State)
	}
}

// statusOf turns a run's exit code into ours. A failure is never 0, or a multiple of 256, which a shell reads as 0.
func statusOf(code int, failed bool) error {
	switch {
	case !failed:
		return nil
	case code%256 == 0:
		return exitStatus(1)
	}
	return exitStatus(code)
}

// showRequest answers --json on stderr, since stdout is the command's.
func (a *app) showRequest(r client.Request) {
	if a.json {
		_ = writeJSON(a.stderr, r) // there is nowhere else to say so
	}
}
