// Package cli holds the gateway's commands.
//
// Results go to stdout, and progress and logs to stderr. `ask` and `wait` exit 0
// for an approval or an answer and for no failure, since scripts act on that.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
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

type runFunc = func(cmd *cobra.Command, args []string) error

// app is what every command shares.
type app struct {
	platforms      []mediation.Driver
	stdin          *os.File
	stdout, stderr io.Writer

	home string
	json bool
}

// Main runs the process's command line and returns its exit status.
func Main(platforms ...mediation.Driver) int {
	a := &app{platforms: platforms, stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	root := a.root()
	// The server has its own use for SIGHUP, and under nohup it is ignored.
	chosen, _, _ := root.Find(os.Args[1:])
	if chosen.Name() != "serve" && !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		// `ask "$title" && ./deploy` must not pass when the title is -h. `gateway help ask` exits 0.
		help, _ := cmd.Flags().GetBool("help")
		if help && cmd.Annotations[meansConsent] != "" {
			return int(failureOf(cmd, nil))
		}
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(a.stderr, "gateway:", strings.TrimSpace(card.Reveal(mask.Text(err.Error()))))
	return int(failureOf(cmd, err))
}

// failureOf returns the status with which a command fails for an error.
func failureOf(cmd *cobra.Command, err error) exitStatus {
	switch code := client.RefusalCode(err); {
	case cmd.Annotations[passesStatusOn] != "":
		return exitNotStarted
	case code == client.CodeTaskStopped:
		return exitUndecided
	case code == client.CodeUnreadMessages:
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
	root.PersistentFlags().StringVar(&a.home, "home", "",
		"the data `folder` (default: GATEWAY_HOME, or gateway in your state folder)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error { return usage(cmd, "%v", err) })
	groups := []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Ask:", []*cobra.Command{
			a.askCommand(), a.execCommand(), a.waitCommand(), a.notifyCommand(), a.pendingCommand(),
			a.proofCommand(), a.verifyCommand(), a.taskCommand(),
		}},
		{"Coding agents:", []*cobra.Command{
			a.hookCommand(),
			a.connectCommand(),
			a.mcpCommand(),
			a.guardCommand(),
			a.runCommand(),
			a.skillsCommand(),
			a.awayCommand(),
			a.backCommand(),
		}},
		{"Run and administer, on the gateway's machine:", []*cobra.Command{
			a.serveCommand(), a.serviceCommand(), a.loginCommand(), a.platformCommand(),
			a.pairCommand(), a.unpairCommand(), a.personCommand(), a.tokenCommand(),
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

// findHome reads no settings, so it works while they are broken.
func (a *app) findHome() (string, error) { return config.FindHome(a.home, os.Getenv) }

func (a *app) config() (config.Config, error) {
	sections := make([]config.Platform, len(a.platforms))
	for i, p := range a.platforms {
		sections[i].Name = p.Name
		for _, t := range p.Tokens {
			sections[i].Keys = append(sections[i].Keys, t.Key)
		}
		sections[i].Keys = append(sections[i].Keys, p.Keys...)
	}
	return config.Load(a.home, os.Getenv, sections)
}

// running returns what the home's server has published.
func (a *app) running() (config.ServerInfo, error) {
	home, err := a.findHome()
	if err != nil {
		return config.ServerInfo{}, err
	}
	return config.Running(home)
}
