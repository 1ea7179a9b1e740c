package cli

import (
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
)

func (a *app) skillsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "skills",
		Short: "Keep a library of skills, and install them with a tap",
		Long: `Keep a library of skills, and install them with a tap.

With GATEWAY_TOKEN these commands act as that token. Without one, on the
gateway's machine, they act as the first owner, except that a publish from
a coding agent's shell is that agent's. They approve nothing.`,
		Example: `  gateway skills publish ./release-notes
  gateway skills install release-notes
  gateway skills status release-notes --wait`,
		Args: none,
		RunE: a.withSkills(a.listSkills),
	}
	cmd.PersistentFlags().String("person", "", "act as the person with this `name` (default: the first owner)")
	addWorkspaceFlag(cmd)
	cmd.AddCommand(a.publishCommand(), a.listSkillsCommand(), a.showSkillCommand(), a.diffSkillCommand(),
		a.installSkillCommand(), a.skillStatusCommand(), a.updatesCommand(), a.removeSkillCommand(), a.policyCommand())
	return cmd
}

// withSkills gives a command the client of whoever it acts as.
func (a *app) withSkills(run func(context.Context, *client.Client, []string) error) runFunc {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && strings.TrimSpace(args[0]) == "" {
			return usage(cmd, "%s is empty", strings.Trim(strings.Fields(cmd.Use)[1], "[]"))
		}
		if changesSkills(cmd) && a.insidePlanMode() {
			return agents.ErrPlanning
		}
		c, err := a.skillsClient(cmd)
		if err != nil {
			return err
		}
		return run(cmd.Context(), c, args)
	}
}

func (a *app) skillsClient(cmd *cobra.Command) (*client.Client, error) {
	cfg, err := a.config()
	if err != nil {
		return nil, err
	}
	if cfg.Token != "" {
		if given(cmd, "person", "workspace") {
			return nil, usage(cmd, "GATEWAY_TOKEN says who acts, so --person and --workspace do not go with it")
		}
		return clientFor(cfg)
	}
	if sign, inside := insideAgent(); inside && cmd.Name() == "publish" {
		return a.publishingAgent(cmd, cfg, sign)
	}
	// With no token this succeeds only for the home's own server.
	c, err := clientFor(cfg)
	if err != nil {
		return nil, err
	}
	renew := func() (directory.Token, error) {
		return administer(a, cmd, changing, func(team admin.Administrator) (directory.Token, error) {
			return team.NewTemporaryToken(cmd.Flag("person").Value.String())
		})
	}
	brief := &briefTransport{next: homeTransport{home: cfg.Home, direct: &http.Transport{}}, renew: renew}
	if brief.token, err = brief.renew(); err != nil {
		return nil, err
	}
	if info, err := config.Running(cfg.Home); err == nil {
		c.URL = info.URL
	}
	c.Token, c.HTTP = brief.token.Secret, &http.Client{Transport: brief}
	return c, nil
}

// briefTransport renews a token that lasts minutes, since a wait may last days. It takes one call at a time.
type briefTransport struct {
	next  http.RoundTripper
	renew func() (directory.Token, error)
	token directory.Token
}

func (t *briefTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.send(req, req.Body)
	if err != nil || resp.StatusCode != http.StatusUnauthorized {
		return resp, err
	}
	token, err := t.renew()
	if err != nil {
		return resp, nil //nolint:nilerr // the refusal stands, as when the person was removed
	}
	_ = resp.Body.Close()
	t.token = token
	body := req.Body
	if req.GetBody != nil {
		if body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	return t.send(req, body)
}

func (t *briefTransport) send(req *http.Request, body io.ReadCloser) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Body = body
	req.Header.Set("Authorization", "Bearer "+t.token.Secret)
	return t.next.RoundTrip(req)
}
