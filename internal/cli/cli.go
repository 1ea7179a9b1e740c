// Package cli holds the gateway's commands.
//
// Results go to stdout, and progress and logs to stderr. `ask` and `wait` exit 0
// for an approval or an answer and for no failure, since scripts act on that.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/mediation/card"
)

// exitStatus ends a command that has already said all it has to say.
type exitStatus int //nolint:errname // a status, which travels as an error

//nolint:errname // named as statuses
const (
	exitDenied      exitStatus = 1
	exitError       exitStatus = 2
	exitUndecided   exitStatus = 3
	exitUsed        exitStatus = 4
	exitNotStarted  exitStatus = 125
	exitInterrupted exitStatus = 130
)

func (e exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(e)) }

// app is what every command shares.
type app struct {
	platforms      []Platform
	stdin          *os.File
	stdout, stderr io.Writer

	home string
	json bool
}

// Main runs the process's command line and returns its exit status.
func Main(platforms []Platform) int {
	a := &app{platforms: platforms, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	cmd, err := a.root().ExecuteContextC(ctx)
	if err == nil {
		// Help for `ask "$title" -h && ./deploy` must not pass for consent.
		if help, _ := cmd.Flags().GetBool("help"); help && cmd.Annotations[meansConsent] != "" && cmd.Flags().NArg() > 0 {
			return int(failureOf(cmd, nil))
		}
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(a.stderr, "gateway:", strings.TrimSpace(card.Reveal(card.Mask(err.Error()))))
	return int(failureOf(cmd, err))
}

// failureOf returns the status with which a command fails for an error.
func failureOf(cmd *cobra.Command, err error) exitStatus {
	switch refusal, _ := errors.AsType[*client.Error](err); {
	case cmd.Annotations[passesStatusOn] != "":
		return exitNotStarted
	case refusal != nil && refusal.Code == "task_stopped":
		return exitUndecided
	case refusal != nil && refusal.Code == "unread_messages":
		return exitDenied
	}
	return exitError
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "gateway",
		Short: "Ask a person for consent, in a chat app or a web inbox",
		Example: `  gateway serve
  gateway ask "Deploy api to production?" && ./deploy`,
		Version:       version().Version,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.PersistentFlags().StringVar(&a.home, "home", "", "the data `folder` (default: GATEWAY_HOME, or gateway in your state folder)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usage(cmd, "%v", err) })
	groups := []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Ask:", []*cobra.Command{a.askCommand(), a.execCommand(), a.waitCommand(), a.notifyCommand(), a.pendingCommand(), a.proofCommand(), a.verifyCommand(), a.taskCommand()}},
		{"Coding agents:", []*cobra.Command{
			a.hookCommand(),
			a.connectCommand(),
			a.mcpCommand(),
			a.runCommand(),
			a.skillsCommand(),
			a.awayCommand(),
			a.backCommand(),
		}},
		{"Run and administer, on the gateway's machine:", []*cobra.Command{
			a.serveCommand(), a.serviceCommand(), a.loginCommand(), a.platformCommand(), a.pairCommand(), a.unpairCommand(), a.personCommand(), a.tokenCommand(),
			a.agentCommand(), a.roomCommand(), a.rulesCommand(), a.auditCommand(), a.webhookCommand(),
			a.doctorCommand(), a.backupCommand(), a.restoreCommand(), a.migrateCommand(),
		}},
	}
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(a.versionCommand())
	a.addCompletion(root)
	return root
}

func usage(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s\nSee `%s --help`", fmt.Sprintf(format, args...), cmd.CommandPath())
}

// one accepts exactly one argument, and names it if it is missing.
func one(name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch len(args) {
		case 0:
			return usage(cmd, "%s is missing", name)
		case 1:
			return nil
		default:
			return usage(cmd, "got %d arguments, but takes one %s; put quotes around text with spaces", len(args), name)
		}
	}
}

func none(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case cmd.HasSubCommands():
		return usage(cmd, "%q is not a command of `%s`", args[0], cmd.CommandPath())
	default:
		return usage(cmd, "`%s` takes flags only, not %q", cmd.CommandPath(), args[0])
	}
}

// refuseEmpty keeps an unset shell variable from standing for a flag's default,
// which may be another person or a wider audience.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed && strings.Trim(flag.Value.String(), "[] ") == "" {
			return usage(cmd, "--%s is empty", name)
		}
	}
	return nil
}

func (a *app) config() (config.Config, error) {
	sections := make([]config.Platform, len(a.platforms))
	for i, p := range a.platforms {
		sections[i] = p.section()
	}
	return config.Load(a.home, os.Getenv, sections)
}

// result prints a command's result: as JSON if that was asked for, and otherwise as text.
func result[T any](a *app, value T, format string, args ...any) error {
	if !a.json {
		_, err := fmt.Fprintf(a.stdout, format+"\n", args...)
		return err
	}
	encoder := json.NewEncoder(a.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func (a *app) progress(format string, args ...any) { fmt.Fprintf(a.stderr, format+"\n", args...) }

// verbatim returns somebody's text as it is, except to a terminal, which it could control.
func (a *app) verbatim(text string) string {
	if file, ok := a.stdout.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return card.Reveal(text)
	}
	return text
}

// table lines cells up. They may be anybody's text, so none can move the cursor.
func table(rows [][]string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i := range row {
			row[i] = card.RevealLine(row[i])
		}
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // a Builder does not fail
	return strings.TrimSuffix(out.String(), "\n")
}
