package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/textenc"
	"github.com/gateway/gateway/mediation"
)

func (a *app) platformNames() []string {
	names := make([]string, len(a.platforms))
	for i, p := range a.platforms {
		names[i] = p.Name
	}
	return names
}

func (a *app) platformCommand() *cobra.Command {
	example := "  gateway platform add " + a.platforms[0].Name
	needsName := func(cmd *cobra.Command, _ []string) error {
		return usage(cmd, "use `gateway platform add NAME`, where NAME is one of: %s",
			strings.Join(a.platformNames(), ", "))
	}
	add := &cobra.Command{
		Use: "add", Short: "Set up a bot: check its token and save it",
		Example: example, RunE: needsName,
	}
	for _, p := range a.platforms {
		add.AddCommand(&cobra.Command{
			Use:   p.Name,
			Short: "Set up a " + p.Title + " bot",
			Long: p.Guide + "\n\nTokens are asked for, or read from stdin, one to a line. " +
				"They are never arguments,\nwhich other users of the machine could see.",
			Example: fmt.Sprintf("  gateway platform add %s\n  gateway platform add %[1]s < tokens.txt", p.Name),
			Args: func(cmd *cobra.Command, args []string) error {
				if len(args) > 0 {
					return usage(cmd, "this takes no arguments: it asks for the token, or reads it from stdin")
				}
				return nil
			},
			RunE: func(cmd *cobra.Command, _ []string) error { return a.addPlatform(cmd.Context(), p) },
		})
	}
	cmd := &cobra.Command{Use: "platform", Short: "Connect a chat app", Example: example, RunE: needsName}
	cmd.AddCommand(add)
	return cmd
}

func (a *app) addPlatform(ctx context.Context, p mediation.Driver) error {
	cfg, err := a.config()
	if err != nil {
		return err
	}
	guide := p.Guide
	if p.GuideFor != nil {
		guide, err = p.GuideFor(func(key string) string { return cfg.PlatformSetting(p.Name, key) })
		if err != nil {
			return err
		}
	}
	a.progress("%s\n", guide)
	tokens, err := a.readTokens(ctx, cfg, p)
	if err != nil {
		return err
	}
	bot, err := p.Check(ctx, func(key string) string {
		if token, entered := tokens[key]; entered {
			return token
		}
		return cfg.PlatformSetting(p.Name, key)
	})
	if err != nil {
		return fmt.Errorf("nothing was saved: %w", err)
	}
	for _, t := range p.Tokens {
		if err := cfg.SaveCredential(p.Name, t.Key, tokens[t.Key]); err != nil {
			return err
		}
	}
	if cfg, err = a.config(); err != nil {
		return err
	}
	for _, t := range p.Tokens {
		if cfg.PlatformSetting(p.Name, t.Key) != tokens[t.Key] {
			a.progress("Another token in %s or gateway.toml beats the saved one. Remove it to use this bot.",
				p.Variable(t.Key))
		}
	}
	added := struct {
		Platform string `json:"platform"`
		Name     string `json:"name"`
		Invite   string `json:"invite,omitempty"`
	}{p.Name, bot.Name, bot.Invite}
	var invite string
	if bot.Invite != "" {
		invite = "Open this link to add it to a server of yours:\n" + bot.Invite + "\n"
	}
	return a.printf(added, "%s is ready, and its token is saved.\n%sNow start `gateway serve`, or restart it. "+
		"It prints how to pair your account.", bot.Name, invite)
}

// readTokens returns each token by its key. With nothing entered, one that is already set is used.
func (a *app) readTokens(ctx context.Context, cfg config.Config, p mediation.Driver) (map[string]string, error) {
	tokens := map[string]string{}
	piped := bufio.NewReader(textenc.NewReader(io.LimitReader(a.stdin, maxStdin)))
	for _, t := range p.Tokens {
		prompt, current := "Paste the "+t.Label+" (it is not shown)", cfg.PlatformSetting(p.Name, t.Key)
		if current != "" {
			prompt += ", or press Enter for the one that is set"
		}
		entered, err := a.readSecret(ctx, piped, prompt+": ")
		if err != nil {
			return nil, err
		}
		tokens[t.Key] = cmp.Or(entered, current)
		if tokens[t.Key] == "" {
			return nil, fmt.Errorf("no %s was given: enter it at the prompt, pipe it in, or set %s",
				t.Label, p.Variable(t.Key))
		}
	}
	return tokens, nil
}
