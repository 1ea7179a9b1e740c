package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/executor"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/digest"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/mediation/card"
)

// runCall waits longer for a gateway that is away, to start a run or to report its end.
var runCall = agents.RetryPolicy{Timeout: 2 * time.Minute, Permanent: laterCall.Permanent}

// maxReason cuts a cause short, since the gateway refuses an outcome with a long one.
const maxReason = 500

// run runs an approved command, and returns its status.
func (a *app) run(ctx context.Context, cfg config.Config, j *journal, f execFlags) error {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, executor.Relayed()...)
	defer signal.Stop(signals)
	command := j.command
	argv, err := approvedArguments(j.request, f.request)
	if err != nil {
		return fmt.Errorf("not started: %w", err)
	}
	outcome, err := executor.Run(ctx, executor.Job{
		ID: j.request.ID, Lock: runs.LockPath(config.RunLocks(cfg.Home), j.lock),
		Path: command.Path, Argv: argv, Dir: command.Dir, Env: a.withoutTokens(os.Environ(), j.client.Token),
		Stdin: a.stdin, Stdout: a.stdout, Stderr: a.stderr, Signals: signals,
		Check:   func() error { return checkUnchanged(f.files, j.request.Attachments) },
		Timeout: time.Duration(f.timeout), KillAfter: max(time.Duration(f.killAfter), time.Nanosecond),
	}, j)
	switch {
	case errors.Is(err, executor.ErrUnrecorded):
		a.progress("gateway: %v. Its card will say that the outcome is unknown.", err)
	case err != nil && ctx.Err() != nil:
		return abandon(ctx, j.client, j.request, f.key != "")
	case client.RefusalCode(err) == client.CodeAlreadyClaimed:
		// Another call with this key was waiting too.
		r, readErr := retry(ctx, laterCall, bind(j.client.Get, j.request.ID))
		if readErr == nil && r.Run != nil {
			return a.reportEarlierRun(r)
		}
		fallthrough
	case err != nil:
		return fmt.Errorf("not started: %w", err)
	}
	a.showRequest(j.request)
	if outcome.State == executor.Blocked {
		return errors.New("not started: " + outcome.Cause)
	}
	if outcome.Cause != "" {
		a.progress("gateway: the command did not end as usual: %s.", outcome.Cause)
	}
	return statusOf(outcome.ExitCode, outcome.State == executor.Failed)
}

// checkUnchanged fails if an attached file is no longer what the card showed.
func checkUnchanged(paths []string, shown []client.Attachment) error {
	if len(paths) != len(shown) {
		return errors.New("the attached files are not the ones that were shown")
	}
	for i, path := range paths {
		data, err := readFile(path, files.MaxSize)
		if err != nil {
			return fmt.Errorf("an attached file cannot be read again: %w", err)
		}
		if digest.Of(data) != shown[i].Digest {
			return fmt.Errorf("%s has changed since it was shown", shown[i].Name)
		}
	}
	return nil
}

// withoutTokens drops the gateway's credentials, and any variable that holds the token in use.
func (a *app) withoutTokens(environ []string, token string) []string {
	secret := []string{"GATEWAY_TOKEN", "GATEWAY_DATABASE_URL", "GATEWAY_MODEL_KEY"}
	for _, p := range a.platforms {
		for _, t := range p.Tokens {
			secret = append(secret, p.Variable(t.Key), "GATEWAY_"+p.Variable(t.Key))
		}
	}
	return slices.DeleteFunc(environ, func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains(secret, strings.ToUpper(name)) || token != "" && strings.Contains(value, token)
	})
}

// journal records a run through the API.
type journal struct {
	app     *app
	client  *client.Client
	request client.Request
	// command is as it was sent, with its placeholders.
	command *client.Command
	// lock names the lock that the run holds.
	lock string
}

func (j *journal) Claim(ctx context.Context, id string) error {
	claim := client.Claim{ClaimID: id, Command: j.command, Changes: j.request.Changes, Lock: j.lock}
	_, err := retry(ctx, runCall, bind2(j.client.Claim, j.request.ID, claim))
	return err
}

func (j *journal) Running(ctx context.Context, id string) (bool, error) {
	running := client.Outcome{ClaimID: id, State: client.RunRunning}
	reported, err := retry(ctx, runCall, bind2(j.client.Report, j.request.ID, running))
	if err == nil && (reported.ID != j.request.ID || reported.Run == nil || reported.Run.State != client.RunRunning) {
		err = errors.New("the gateway did not confirm the start")
	}
	return reported.Stop, err
}

func (j *journal) Beat(ctx context.Context, id string) (bool, error) {
	reported, err := j.client.Beat(ctx, j.request.ID, id)
	return reported.Stop, err
}

func (j *journal) Finish(ctx context.Context, id string, o executor.Outcome) error {
	outcome := client.Outcome{
		ClaimID: id, State: client.RunState(o.State), ExitCode: o.Exit(), Signal: o.Signal,
		Reason: card.Brief(strings.ToValidUTF8(o.Cause, "?"), maxReason),
		Output: o.Output.Text(), OutputBytes: o.Output.Bytes, OutputDigest: o.Output.Digest,
		Duration: o.Duration.Seconds(),
	}
	// The command has ended, so from here an interruption is meant for us.
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	warn := time.AfterFunc(2*time.Second, func() {
		j.app.progress("gateway: the command has ended; waiting for the gateway, to record that.")
	})
	defer warn.Stop()
	reported, err := retry(ctx, runCall, bind2(j.client.Report, j.request.ID, outcome))
	if err == nil {
		j.request = reported.Request
	}
	return err
}
