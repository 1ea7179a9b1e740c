package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/agents/connect"
	"github.com/gateway/gateway/internal/agents/hook"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
)

// connecting is one run of `connect`.
type connecting struct {
	*app
	// These are its flags.
	url, token, owner string
	grace             durationFlag
	undo, check       bool

	cmd   *cobra.Command
	name  string
	setup connect.Setup
	saved connection
	rules admin.Rules
	// skills is set once they are linked.
	skills *connect.Linked
	// lines are what it has to say.
	lines []string
}

type connected struct {
	Agent   string           `json:"agent"`
	URL     string           `json:"url,omitempty"`
	TokenID string           `json:"token_id,omitempty"`
	Changes []connect.Change `json:"changes"`
	Skills  *connect.Linked  `json:"skills,omitempty"`
}

func (a *app) connectCommand() *cobra.Command {
	c := &connecting{app: a}
	cmd := &cobra.Command{
		Use:   "connect " + strings.Join(coding.Connectable(), "|"),
		Short: "Set up a coding agent to ask you through the gateway",
		Long: `Set up a coding agent to ask you through the gateway. It gets a token of its own, and its user
settings get the gateway's hooks and MCP server. All else in them stays, and a backup is kept. It is safe to repeat.
Skills that the gateway installs on this machine are linked in the agent's skills folder.`,
		Example: `  gateway connect claude-code
  gateway connect codex --url https://gateway.example.com --token "$token"
  gateway connect codex --check
  gateway connect gemini --undo`,
		ValidArgs: coding.Connectable(),
		Args:      one("AGENT"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c.cmd, c.name = cmd, args[0]
			switch err := c.prepare(); {
			case err != nil:
				return err
			case c.undo:
				return c.disconnect()
			case c.check:
				return c.checkUp()
			}
			return c.install()
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&c.url, "url", "", "the `address` of a gateway on another machine (default: GATEWAY_URL)")
	flags.StringVar(&c.token, "token", "", "with --url: an agent's `token` from that gateway (default: GATEWAY_TOKEN)")
	flags.StringVar(&c.owner, "owner", "", "the `person` whom the agent asks (default: the owners)")
	flags.Var(&c.grace, "grace", fmt.Sprintf(
		"how long a card stays out of chat while you can answer at your desk (default %s)", hook.DefaultGrace))
	flags.BoolVar(&c.undo, "undo", false, "remove what connect added, and revoke its token")
	flags.BoolVar(&c.check, "check", false, "change nothing; say whether the gateway answers and a hook has fired")
	addWorkspaceFlag(cmd)
	for _, other := range []string{"url", "token", "owner", "grace", "workspace"} {
		cmd.MarkFlagsMutuallyExclusive("undo", "check", other)
	}
	return cmd
}

func (c *connecting) prepare() error {
	agent := coding.FindConnectable(c.name)
	if agent == nil {
		return usage(c.cmd, "%q is not one of %s; other agents can use `gateway run` or `gateway mcp`",
			c.name, strings.Join(coding.Connectable(), ", "))
	}
	if err := refuseEmpty(c.cmd, "url", "token", "owner", "workspace"); err != nil {
		return err
	}
	cfg, err := c.config()
	if err != nil {
		return err
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return fmt.Errorf("cannot find the agent's settings: %w", err)
	}
	if c.saved, err = loadConnection(cfg.Home, c.name); err != nil && (c.check || !errors.Is(err, errDamaged)) {
		return err
	}
	c.rules = admin.Rules(cfg.Rules)
	c.setup = connect.Setup{
		Agent: agent, Program: c.saved.Program, Home: cfg.Home, Grace: c.saved.Grace,
		Folder: agentFolder(cfg.Home, c.name), UserHome: user, Getenv: os.Getenv,
	}
	if given(c.cmd, "grace") {
		c.setup.Grace = time.Duration(c.grace).String()
	}
	// A repeat keeps the gateway that the agent has, whatever this shell's variables say.
	if c.url == "" && c.saved.Token == "" {
		c.url = cfg.URL
	}
	if c.url != "" {
		c.token = cmp.Or(c.token, cfg.Token)
	}
	return nil
}

func (c *connecting) say(format string, args ...any) {
	c.lines = append(c.lines, fmt.Sprintf(format, args...))
}

func (c *connecting) firedFile() string { return filepath.Join(c.setup.Folder, hook.FiredFile) }

// again returns this command as the user would have to type it.
func (c *connecting) again(flags ...string) string {
	if c.home != "" {
		flags = append(flags, fmt.Sprintf("--home %q", c.setup.Home))
	}
	return "`" + strings.Join(append([]string{"gateway connect", c.name}, flags...), " ") + "`"
}

func (c *connecting) install() error {
	program, keep, err := connect.Program(c.setup.Home)
	if err != nil {
		return err
	}
	c.setup.Program = program
	plan, err := c.setup.Connect()
	if err != nil {
		return err
	}
	now, err := c.credentials()
	if err != nil {
		return err
	}
	now.Program, now.Grace = program, c.setup.Grace
	if err := now.save(c.setup.Home, c.name); err != nil {
		return err
	}
	if now.Token != c.saved.Token {
		if err := c.revoke(); err != nil {
			return err
		}
	}
	if keep != nil {
		if err := keep(); err != nil {
			return fmt.Errorf("copy this temporary binary into the home: %w", err)
		}
		c.say("This binary is temporary, so the agent will use a copy: %s", program)
	}
	if err := plan.Apply(); err != nil {
		return err
	}
	if len(plan.Changes) == 0 {
		c.say("Its settings are up to date.")
	} else if err := os.RemoveAll(c.firedFile()); err != nil {
		return err
	}
	c.sayChanges("Wrote %s to %s", plan)
	if err := c.linkSkills(now); err != nil {
		return err
	}
	c.sayNext()
	return c.report(now, plan)
}

func (c *connecting) sayChanges(format string, plan connect.Plan) {
	for _, change := range plan.Changes {
		c.say(format, change.Holds, change.Path)
		if change.Backup != "" {
			c.say("  backup: %s", change.Backup)
		}
	}
}

func (c *connecting) sayNext() {
	c.say("\nNext:")
	if _, err := c.link(c.name); err != nil {
		c.say("- Start the gateway: `gateway serve`.")
	}
	c.say("- %s", c.activation())
	advice := c.setup.Settings().Advice
	if advice != "" {
		c.say("- %s", advice)
	}
	c.say("- Send it a prompt. %s then says whether a hook has fired.", c.again("--check"))
	c.say("- Run `gateway away` when you leave your desk.")
}

func (c *connecting) activation() string {
	return cmp.Or(c.setup.Settings().Activation, "Start the agent afresh, in a folder that it trusts.")
}

func (c *connecting) report(saved connection, plan connect.Plan) error {
	done := connected{Agent: c.name, URL: saved.URL, TokenID: saved.TokenID, Skills: c.skills}
	done.Changes = append([]connect.Change{}, plan.Changes...)
	return c.print(done, strings.Join(c.lines, "\n"))
}

func (c *connecting) disconnect() error {
	plan, err := c.setup.Undo()
	if err == nil {
		err = plan.Apply()
	}
	if err != nil {
		return err
	}
	c.sayChanges("Removed %s from %s", plan)
	if err := errors.Join(c.revoke(), c.unlinkSkills()); err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(connectionFile(c.setup.Home, c.name)), os.RemoveAll(c.firedFile())); err != nil {
		return err
	}
	if len(c.lines) == 0 {
		c.say("%s is not connected to the gateway in %s.", c.name, c.setup.Home)
	}
	return c.report(c.saved, plan)
}

type checked struct {
	Agent     string    `json:"agent"`
	OK        bool      `json:"ok"`
	HookFired time.Time `json:"hook_fired_at,omitzero"`
	Problems  []string  `json:"problems"`
}

func (c *connecting) checkUp() error {
	state := checked{Agent: c.name, Problems: []string{}}
	note := func(part string, err error, fine string) {
		if err != nil {
			fine = card.RevealLine(mask.Text(err.Error()))
			state.Problems = append(state.Problems, part+": "+fine)
		}
		c.say("%-9s %s", part+":", fine)
	}
	if c.saved.Token == "" {
		note("Settings", fmt.Errorf("not connected; run %s", c.again()), "")
	} else {
		note("Settings", c.checkSettings(), "in place")
		link, err := c.link(c.name)
		if err == nil {
			err = accepts(c.cmd.Context(), link.Client)
		}
		note("Gateway", err, "answers, and accepts the token")
		fired, err := os.Stat(c.firedFile())
		if err == nil {
			state.HookFired = fired.ModTime()
		} else {
			err = fmt.Errorf("none has fired since connecting. %s Then send it a prompt", c.activation())
		}
		note("Hooks", err, "one last fired at "+state.HookFired.Format("2006-01-02 15:04"))
	}
	state.OK = len(state.Problems) == 0
	return c.printAndExit(state, strings.Join(c.lines, "\n"), deniedIf(!state.OK))
}

func (c *connecting) checkSettings() error {
	plan, err := c.setup.Connect()
	if err != nil {
		return err
	}
	if len(plan.Changes) > 0 {
		return fmt.Errorf("%s lacks some of the gateway's entries; run %s", plan.Changes[0].Path, c.again())
	}
	if _, err := os.Stat(c.saved.Program); err != nil {
		return fmt.Errorf("they name %s, which is gone; run %s", c.saved.Program, c.again())
	}
	return nil
}
