package cli

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/files"
)

// meansConsent marks the commands whose exit status 0 is an approval, or says that evidence is valid.
const meansConsent = "means consent"

// consentCommand is the annotations of a command that has only that mark.
var consentCommand = map[string]string{meansConsent: "yes"}

const exitStatuses = `Exit status: 0 approved, 1 denied, 2 usage or gateway error, 3 expired or
withdrawn, 130 interrupted with the request still open. For a question, 0 is
answered and 1 is skipped or dismissed. A task that was stopped gives 3, and
an approval that --once has already used gives 4. --help gives 2.`

type askFlags struct {
	request                client.NewRequest
	key, expires           string
	labels, fields, files  []string
	noWait, noOrigin, once bool
	question               questionFlags
}

func (a *app) askCommand() *cobra.Command {
	var f askFlags
	cmd := &cobra.Command{
		Use:   "ask TITLE",
		Short: "Ask for approval or for an answer, and wait",
		Long: `Ask for approval, and wait for the decision. The wait outlasts a restart of the
gateway. Ctrl-C withdraws the request, unless it has a --key.

With --choice or --text it asks a question instead, and prints only the answer.
A person may always give an answer that is none of the choices.

With --field a person may change values before they approve. It then prints only
the approved values, as NAME=VALUE lines: use those, and not the ones you gave.

` + exitStatuses,
		Example: `  gateway ask "Deploy api to production?" && ./deploy
  git diff | gateway ask "Commit this?" --detail - --expires 2h
  gateway ask "Apply the plan?" --attach plan.txt --key "apply-$BUILD_ID"
  gateway ask "Scale the api?" --field replicas=10
  region=$(gateway ask "Which region?" --choice eu --choice us)
  name=$(gateway ask "What should the release be called?" --text)
  gateway ask -- "$title_from_elsewhere"`,
		Args:        one("TITLE"),
		Annotations: consentCommand,
		RunE: func(cmd *cobra.Command, args []string) error {
			f.request.Title = args[0]
			if err := f.complete(cmd, a); err != nil {
				return err
			}
			return a.ask(cmd.Context(), f)
		},
	}
	flags := cmd.Flags()
	f.question.add(cmd)
	f.addShared(cmd)
	flags.BoolVar(&f.noOrigin, "no-origin", false,
		"leave this host and folder off the card, so that --key also works from another")
	flags.BoolVar(&f.once, "once", false, "also use the approval up, so that a second call with the same --key exits 4")
	flags.BoolVar(&f.noWait, "no-wait", false, `print the id for "gateway wait", and exit 0 without a decision`)
	return cmd
}

// addShared adds the flags that ask and exec have in common.
func (f *askFlags) addShared(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.request.TaskID, "task", "", "the `id` of the task that asks; a reply to the card then steers it")
	flags.StringVar(&f.request.Detail, "detail", "", "`text` to show under the title; - reads it from stdin")
	flags.StringVar(&f.expires, "expires", "",
		"how long it stays open, as a `duration` such as 90s, 1h30m or 2d (default 1d)")
	flags.StringVar(&f.key, "key", "", "asking again with this `key` continues the same request")
	flags.StringSliceVar(&f.request.To, "to", nil,
		"the `names` of those who may decide, or room:NAME (default: the agent's owner, or the owners)")
	flags.IntVar(&f.request.Quorum, "quorum", 0, "the `number` of people who must approve (default 1)")
	flags.StringArrayVar(&f.labels, "label", nil, "a `NAME=VALUE` to show; may be repeated")
	flags.StringArrayVar(&f.fields, "field", nil, "a `NAME=VALUE` that a person may change; may be repeated")
	flags.StringVar(&f.request.Group, "group", "",
		"withdraw this agent's older pending requests in the group with this `name`")
	flags.StringVar(&f.request.RequestedBy, "requested-by", "", "the `name` of the person on whose behalf you ask")
	flags.StringArrayVar(&f.request.Links, "link", nil, "a `URL` to offer as a button; may be repeated")
	flags.StringArrayVar(&f.files, "attach", nil, "a `file` to send with the card; may be repeated")
}

// complete fills in the parts of the request that the flags do not set directly.
func (f *askFlags) complete(cmd *cobra.Command, a *app) (err error) {
	if err := refuseEmpty(cmd, "to", "key", "expires", "task"); err != nil {
		return err
	}
	if f.request.Questions, err = f.question.batch(cmd, f.request.Title); err != nil {
		return err
	}
	if f.once && (f.noWait || len(f.request.Questions) > 0) {
		return usage(cmd, "--once goes with neither --no-wait nor a question")
	} else if f.once {
		f.request.ClaimWithin = time.Hour.Seconds()
	}
	if given(cmd, "quorum") && f.request.Quorum < 1 {
		return usage(cmd, "--quorum must be at least 1")
	}
	if err := checkKey(cmd, f.key); err != nil {
		return err
	}
	if f.expires != "" {
		lifetime, err := config.ParseDuration(f.expires)
		if err == nil && (lifetime < time.Second || lifetime > 366*24*time.Hour) {
			err = errors.New("must be from a second to 366 days")
		}
		if err != nil {
			return usage(cmd, "--expires: %v", err)
		}
		f.request.ExpiresIn = lifetime.Seconds()
	}
	f.request.Labels, err = namedValues(cmd, "--label", f.labels)
	if err != nil {
		return err
	}
	f.request.Fields, err = namedValues(cmd, "--field", f.fields)
	if err != nil {
		return err
	}
	if !f.noOrigin {
		// Where these cannot be known, the card does without them.
		host, _ := os.Hostname()
		dir, _ := os.Getwd()
		f.request.Origin = &client.Origin{Host: strings.ToValidUTF8(host, "?"), Dir: strings.ToValidUTF8(dir, "?")}
	}
	f.request.Detail, err = a.textOrStdin(cmd.Context(), f.request.Detail)
	return err
}

func namedValues(cmd *cobra.Command, flag string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		name, value, ok := strings.Cut(pair, "=")
		_, repeated := values[name]
		if !ok || name == "" || repeated {
			return nil, usage(cmd, "%s takes NAME=VALUE, and each name once, not %q", flag, pair)
		}
		values[name] = value
	}
	return values, nil
}

func checkKey(cmd *cobra.Command, key string) error {
	if strings.ContainsFunc(key, unicode.IsControl) {
		return usage(cmd, "--key cannot hold line breaks or other control characters")
	}
	return nil
}

// submit uploads the files, and makes the request.
func (f *askFlags) submit(ctx context.Context, c *client.Client, key string) (r client.Request, err error) {
	f.request.Attachments, err = upload(ctx, c, f.files)
	if err != nil {
		return r, err
	}
	return retry(ctx, firstCall, bind2(c.Create, f.request, key))
}

func (a *app) ask(ctx context.Context, f askFlags) error {
	c, err := a.connect()
	if err != nil {
		return err
	}
	r, err := f.submit(ctx, c, keyOrRandom(f.key))
	if client.RefusalCode(err) == client.CodeIdempotencyConflict && !f.noOrigin {
		return fmt.Errorf("%w. This host and folder count as content, unless every call has --no-origin", err)
	} else if err != nil {
		return err
	}
	if f.noWait {
		a.announceEdit(r)
		return a.print(r, r.ID)
	}
	r, err = a.await(ctx, c.Follow, r)
	switch {
	case ctx.Err() == nil && err != nil:
		return err
	case ctx.Err() == nil && f.once && r.State == client.Approved:
		return a.useOnce(ctx, c, r, f.request.Fields)
	case ctx.Err() == nil:
		return a.reportFields(r, f.request.Fields)
	case f.key != "":
		a.progress("Stopped waiting. Ask again with the same --key to continue %s.", r.ID)
		return exitInterrupted
	}
	withdrawn, err := retry(ctx, firstCall, bind(c.Cancel, r.ID))
	if err != nil {
		// Even if it was approved a moment ago, whoever interrupted does not want to go on.
		a.progress("Interrupted, but %s was not withdrawn: %v.", r.ID, err)
		return exitInterrupted
	}
	return a.report(withdrawn)
}

// useOnce claims an approval, so that no other call can act on it.
func (a *app) useOnce(ctx context.Context, c *client.Client, r client.Request, sent map[string]string) error {
	claim := client.Claim{ClaimID: rand.Text(), Changes: r.Changes, Heartbeat: new(false)}
	claimed, err := retry(ctx, laterCall, bind2(c.Claim, r.ID, claim))
	switch code := client.RefusalCode(err); {
	case err == nil:
		return a.reportFields(claimed.Request, sent)
	case code == client.CodeAlreadyClaimed:
		return a.printVerdict(r, "Approved earlier, and already used.", exitUsed)
	case code == client.CodeNotApproved:
		return a.printVerdict(r, "Not approved: "+err.Error()+".", exitUndecided)
	}
	return err
}

func upload(ctx context.Context, c *client.Client, paths []string) ([]string, error) {
	if len(paths) > files.MaxCount {
		return nil, fmt.Errorf("--attach is given %d times; the limit is %d", len(paths), files.MaxCount)
	}
	var uploaded []string
	for _, path := range paths {
		data, err := readFile(path, files.MaxSize)
		if err != nil {
			return nil, fmt.Errorf("--attach: %w", err)
		}
		file, err := c.Upload(ctx, filepath.Base(path), data)
		if err != nil {
			return nil, fmt.Errorf("upload %s: %w", path, explain(err))
		}
		uploaded = append(uploaded, file.ID)
	}
	return uploaded, nil
}
