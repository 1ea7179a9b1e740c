package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

func (a *app) installSkillCommand() *cobra.Command {
	var noWait bool
	cmd := &cobra.Command{
		Use:   "install NAME",
		Short: "Ask to install or update a skill, and wait for its files",
		Long: `Ask an owner to install a skill's newest version on the gateway's machine, and
wait for the tap and the files. Its setup then goes on in cards of its own.
Ctrl-C leaves the card open, and a repeat waits for the same one.

Exit status: 0 installed, 1 denied, 2 usage, gateway or file error, 3 expired,
stale or withdrawn, 130 interrupted with the request still open. A member
cannot follow the owners' decision, and gets 3 once they have been asked.`,
		Example: `  gateway skills install release-notes
  id=$(gateway skills install release-notes --no-wait)`,
		Args:        one("NAME"),
		Annotations: consentCommand,
		RunE: a.withSkills(func(ctx context.Context, c *client.Client, args []string) error {
			return a.installSkill(ctx, c, args[0], noWait)
		}),
	}
	cmd.Flags().BoolVar(&noWait, "no-wait", false, "print the request's id, and exit 0 without a decision")
	return cmd
}

func (a *app) installSkill(ctx context.Context, c *client.Client, name string, noWait bool) error {
	key := rand.Text()
	r, err := retry(ctx, firstCall, func(ctx context.Context) (client.Request, error) {
		return c.InstallSkill(ctx, name, client.Install{}, key)
	})
	if err != nil {
		return err
	}
	if noWait {
		return a.print(r, r.ID)
	}
	r, err = a.await(ctx, c.Wait, r)
	switch {
	case ctx.Err() != nil:
		a.progress("Stopped waiting. The card stays open, and the same command goes on waiting for it.")
		return exitInterrupted
	case client.RefusalCode(err) == client.CodeNotFound:
		return a.printAndExit(r, "The owners were asked, and only they can follow "+r.ID+".", exitUndecided)
	case err != nil:
		return err
	case !r.HasConsent():
		return a.report(r)
	}
	if r.Decision != nil {
		a.progress("%s", card.RevealLine(verdict("Approved", *r.Decision)))
	}
	s, err := awaitFiles(ctx, c, name, r)
	if err != nil {
		return err
	}
	if len(s.Steps) > 0 || s.Cause != "" {
		a.progress("Its setup goes on in cards. `gateway skills status %s --wait` follows it.", name)
	}
	return a.printf(installed{Request: r, Setup: s}, "Installed version %d of %s in %s on %s.",
		s.Version, name, card.RevealLine(s.Folder), card.RevealLine(s.Host))
}

// installed is the request, as every other outcome prints it, with what has come of it.
type installed struct {
	client.Request
	Setup client.Setup `json:"setup"`
}

// awaitFiles returns once an approved request has put its files in place, or with why it has not.
func awaitFiles(ctx context.Context, c *client.Client, name string, r client.Request) (client.Setup, error) {
	used := func(r client.Request) bool { return r.ClaimBy.IsZero() }
	if _, err := pollUntil(ctx, bind(c.Get, r.ID), used); err != nil {
		return client.Setup{}, err
	}
	read := bind(c.SkillSetup, name)
	s, err := retry(ctx, laterCall, read)
	var asked struct{ Version, Replaces int64 }
	known := r.Tool != nil && json.Unmarshal(r.Tool.Input, &asked) == nil
	if err != nil || known && s.Version == asked.Version && s.Version != asked.Replaces {
		return s, err
	}
	if err := installOutcome(ctx, c, r.ID); err != nil {
		return s, err
	}
	return retry(ctx, laterCall, read)
}

// installOutcome finds in the event log how an installation ended. That is slow, so awaitFiles tries the version first.
func installOutcome(ctx context.Context, c *client.Client, id string) error {
	for event, err := range c.Events(ctx, 0) {
		if err != nil {
			return explain(err)
		}
		if event.Subject != id {
			continue
		}
		switch store.EventType(event.Type) {
		case store.InstallFilesInstalled:
			return nil
		case store.InstallFailed:
			var data struct{ Cause string }
			_ = json.Unmarshal(event.Data, &data) // it has failed with or without a cause
			return fmt.Errorf("approved, but not installed. %s", data.Cause)
		case store.RequestVoided, store.RequestLapsed:
			return errors.New("the approval was withdrawn, or lapsed, before the files were installed")
		}
	}
	return exitInterrupted
}

func (a *app) skillStatusCommand() *cobra.Command {
	var again, wait bool
	cmd := &cobra.Command{
		Use:   "status NAME",
		Short: "Show how far a skill's setup is",
		Long: `Show how far a skill's setup is, step by step.

With --wait it exits 0 once the skill is ready, or is installed with nothing to
verify, and 1 once it needs attention or is not installed.`,
		Example: `  gateway skills status release-notes
  gateway skills status release-notes --retry --wait`,
		Args: one("NAME"),
		RunE: a.withSkills(func(ctx context.Context, c *client.Client, args []string) error {
			return a.skillStatus(ctx, c, args[0], again, wait)
		}),
	}
	cmd.Flags().BoolVar(&again, "retry", false,
		"try again where the setup needs attention; a command still waits for a tap")
	cmd.Flags().BoolVar(&wait, "wait", false, "wait until the setup has ended, or needs attention")
	return cmd
}

func (a *app) skillStatus(ctx context.Context, c *client.Client, name string, again, wait bool) error {
	read := bind(c.SkillSetup, name)
	s, err := retry(ctx, firstCall, read)
	if err == nil && again {
		s, err = c.RetrySetup(ctx, name)
	}
	if err == nil && wait {
		told := ""
		s, err = pollUntil(ctx, read, func(s client.Setup) bool {
			going := s.State == "pending" || s.State == "waiting_for_model"
			i := slices.IndexFunc(s.Steps, func(step client.SetupStep) bool { return step.State == "current" })
			if going && i >= 0 {
				now := fmt.Sprintf("%s. %s: %s", describeSetupState(s), stepLabel(s.Steps[i]), s.Steps[i].Text)
				if now != told {
					told = now
					a.progress("%s", card.RevealLine(now))
				}
			}
			return !going
		})
	}
	if err != nil {
		return explain(err)
	}
	unready := s.State != "ready" && s.State != "installed"
	return a.printAndExit(s, describeSetup(name, s), deniedIf(wait && unready))
}

func describeSetupState(s client.Setup) string {
	return cmp.Or(map[string]string{
		"installed": "Installed; nothing was verified", "pending": "Setup in progress",
		"waiting_for_model": "Setup waiting for model", "needs_attention": "Setup needs attention", "ready": "Ready",
	}[s.State], s.State)
}

func stepLabel(step client.SetupStep) string {
	switch step.Phase {
	case "prerequisite":
		return fmt.Sprint("Prerequisite ", step.Index+1)
	case "verify":
		return "Verification"
	}
	return fmt.Sprint("Step ", step.Index+1)
}

func describeSetup(name string, s client.Setup) string {
	if s.State == "not_installed" {
		return card.RevealLine(fmt.Sprintf("%s is not installed on %s.", name, s.Host))
	}
	lines := []string{
		fmt.Sprintf("%s, version %d, on %s: %s", name, s.Version, s.Host, describeSetupState(s)),
		"Folder: " + s.Folder,
	}
	if s.Cause != "" {
		lines = append(lines, "Cause: "+s.Cause)
	}
	if s.RequestID != "" {
		lines = append(lines, "Request: "+s.RequestID)
	}
	for i := range lines {
		lines[i] = card.RevealLine(lines[i])
	}
	if len(s.Steps) > 0 {
		rows := newTable("STEP", "STATE", "TEXT", "COMMAND")
		for _, step := range s.Steps {
			rows.add(stepLabel(step), step.State, step.Text, cmp.Or(step.Command, "-"))
		}
		lines = append(lines, "", rows.String())
	}
	return strings.Join(lines, "\n")
}

func (a *app) updatesCommand() *cobra.Command {
	effects := map[string]string{
		"ask":    "A new version of %s now sends an Update card.",
		"auto":   "A new version of %s is now installed at once, unless an agent had a hand in it.",
		"manual": "A new version of %s now waits for `gateway skills install`.",
	}
	return &cobra.Command{
		Use:   "updates NAME ask|auto|manual",
		Short: "Say what a new version of an installed skill does",
		Long: `Say what a new version of an installed skill does: ask sends an Update card, auto
installs it with a notice, and manual does nothing. An agent's version never installs without a tap.`,
		Example: "  gateway skills updates release-notes auto",
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 2 || effects[args[1]] == "" {
				return usage(cmd, "give the skill's NAME, and then ask, auto or manual")
			}
			return nil
		},
		RunE: a.withSkills(func(ctx context.Context, c *client.Client, args []string) error {
			s, err := retry(ctx, firstCall, bind2(c.SetUpdateMode, args[0], client.UpdateMode{Mode: args[1]}))
			if err != nil {
				return err
			}
			return a.printf(s, effects[args[1]], s.Name)
		}),
	}
}

const removalTimeout = time.Minute

func (a *app) removeSkillCommand() *cobra.Command {
	var force bool
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "Take an installed skill off the gateway's machine",
		Long: `Take an installed skill off the gateway's machine, and wait until it is gone.
The library keeps its versions, and what its setup did is not undone.`,
		Example: `  gateway skills remove release-notes
  gateway skills remove release-notes --force`,
		Args: one("NAME"),
		RunE: a.withSkills(func(ctx context.Context, c *client.Client, args []string) error {
			setup, err := retry(ctx, firstCall, bind(c.SkillSetup, args[0]))
			if err != nil {
				return err
			}
			_, err = c.RemoveSkill(ctx, args[0], force)
			if client.RefusalCode(err) == client.CodeLocalEdits {
				return fmt.Errorf("%w with --force", err)
			} else if err != nil {
				return explain(err)
			}
			gone := func(s client.Skill) bool {
				return !slices.ContainsFunc(s.Installations, func(i client.Installation) bool {
					return i.Host == setup.Host && i.Removing
				})
			}
			giveUp := time.Now().Add(removalTimeout)
			read := bind2(c.GetSkill, args[0], 0)
			s, err := pollUntil(ctx, read, func(s client.Skill) bool { return gone(s) || time.Now().After(giveUp) })
			if err != nil {
				return err
			}
			if !gone(s) {
				return fmt.Errorf("the files of %s are still there; the gateway keeps trying, "+
					"and its log gives the cause", s.Name)
			}
			return a.printf(s, "Removed %s from %s. It is still in the library.", s.Name, card.RevealLine(setup.Host))
		}),
	}
	cmd.Flags().BoolVar(&force, "force", false, "remove local edits too")
	return cmd
}
