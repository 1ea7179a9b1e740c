package cli

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"
	"golang.org/x/net/http/httpguts"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/guard"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/config"
)

type guardFlags struct {
	name, url, listen, agent string
	headers                  []string
	wait                     durationFlag
}

func (a *app) guardCommand() *cobra.Command {
	f := guardFlags{wait: durationFlag(guard.DefaultWait)}
	cmd := &cobra.Command{
		Use:   "guard --name NAME [flags] (-- SERVER ARG... | --url URL)",
		Short: "Ask before each tool call of an MCP server, and make it at most once",
		Long: `Stand in for an MCP server. Put this command in place of the server's in an MCP
client's settings. Each tool call then needs a rule, a grant or a person's
approval, and is sent at most once. To rules, the tools are mcp__NAME__TOOL.
Resources and prompts pass without asking.

With --listen it serves streamable HTTP instead of stdin and stdout. Callers send
an agent's token as their bearer token, and never see the server's credentials.`,
		Example: `  gateway guard --name files -- npx -y @modelcontextprotocol/server-filesystem ~/notes
  gateway guard --name crm --url https://crm.example.com/mcp --header-env Authorization=CRM_AUTH
  gateway guard --name db --listen 127.0.0.1:8790 -- ./db-server`,
		PreRunE: notEmpty("name", "url", "listen", "agent"),
		RunE: func(cmd *cobra.Command, argv []string) error {
			o, err := f.options(cmd, argv)
			if err != nil {
				return err
			}
			cfg, err := a.config()
			if err != nil {
				return err
			}
			saved, err := loadConnection(cfg.Home, f.agentName())
			if err != nil {
				return err
			}
			o.Env = a.withoutTokens(a.withoutTokens(os.Environ(), cfg.Token), saved.Token)
			local, _ := config.LocalToken(cfg.Home) // a home with no server has none
			o.Env = a.withoutTokens(o.Env, local)
			o.Stderr, o.Version, o.Gateway = a.stderr, version().Version, a.guardClients(f.agentName())
			if f.listen == "" {
				return guard.Serve(cmd.Context(), &sdk.StdioTransport{}, o)
			}
			listener, err := net.Listen("tcp", f.listen)
			if err != nil {
				return fmt.Errorf("--listen: %w", err)
			}
			a.progress("Guarding %s at http://%s/mcp", f.name, listener.Addr())
			return guard.Listen(cmd.Context(), listener, o)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // the server's flags are its own
	flags.StringVar(&f.name, "name", "", "the server's `name` in rules and on cards, as in the client's settings")
	flags.StringVar(&f.url, "url", "", "the `address` of a streamable HTTP server")
	flags.StringArrayVar(&f.headers, "header-env", nil,
		"with --url: send `HEADER=VARIABLE`, with its value from that environment variable (repeatable)")
	flags.StringVar(&f.listen, "listen", "", "serve HTTP on this `address`, to holders of agents' tokens")
	flags.StringVar(&f.agent, "agent", "", "use the token that connect saved for this `name`, if there is one")
	flags.Var(&f.wait, "wait", "how long a call waits before it says to call again; keep it under the client's timeout")
	return cmd
}

// agentName is that of the coding agent that started the guard, if it shows, so that its hook's approvals count.
func (f guardFlags) agentName() string {
	if f.agent != "" {
		return f.agent
	}
	for _, known := range coding.All {
		if os.Getenv(known.SessionVariable) != "" {
			return known.Name
		}
	}
	return "mcp"
}

func (f guardFlags) options(cmd *cobra.Command, argv []string) (guard.Options, error) {
	o := guard.Options{Name: f.name, Command: argv, Wait: time.Duration(f.wait), Header: http.Header{}}
	// With two underscores in a row, or one at its end, a name could pass for another server's.
	validName := regexp.MustCompile(`^[A-Za-z0-9-]+(_[A-Za-z0-9-]+)*$`)
	switch {
	case f.name == "":
		return o, usage(cmd, "--name is missing")
	case len(f.name) > 64 || !validName.MatchString(f.name):
		return o, usage(cmd, "--name takes up to 64 letters, digits and hyphens, with single underscores between them")
	case (len(argv) == 0) == (f.url == ""):
		return o, usage(cmd, "give either the server's command or --url")
	case o.Wait <= 0 || o.Wait > 24*time.Hour:
		return o, usage(cmd, "--wait must be more than zero, and at most a day")
	case f.listen != "" && f.agent != "":
		return o, usage(cmd, "--agent does not go with --listen, where each caller brings its own token")
	case f.url == "" && len(f.headers) > 0:
		return o, usage(cmd, "--header-env goes with --url")
	case f.url == "":
		if _, err := exec.LookPath(argv[0]); err != nil {
			return o, fmt.Errorf("cannot start the server: %w", err)
		}
		dir, err := os.Getwd()
		o.Origin = agents.Origin(dir)
		return o, err
	}
	var err error
	o.Origin = agents.Origin("")
	o.URL, err = url.Parse(f.url)
	if err != nil || o.URL.Host == "" || o.URL.Scheme != "http" && o.URL.Scheme != "https" {
		return o, usage(cmd, "--url must be an http or https address")
	}
	if o.URL.User != nil {
		return o, usage(cmd, "--url must hold no credentials; give them with --header-env")
	}
	for _, pair := range f.headers {
		// No message repeats what follows the name, in case the secret itself was given.
		name, variable, _ := strings.Cut(pair, "=")
		value := strings.TrimSpace(os.Getenv(variable))
		switch {
		case !httpguts.ValidHeaderFieldName(name) || variable == "":
			return o, usage(cmd, "--header-env takes HEADER=VARIABLE, such as Authorization=CRM_AUTH")
		case value == "":
			return o, fmt.Errorf("--header-env: the variable that was named for %s is not set", name)
		case !httpguts.ValidHeaderFieldValue(value):
			return o, fmt.Errorf("--header-env: the value for %s has a line break or a control character", name)
		}
		o.Header.Add(name, value)
	}
	return o, nil
}

// guardClients finds the gateway when a call first needs it, so that a guard can start before its gateway does.
func (a *app) guardClients(agent string) func(token string) (*client.Client, error) {
	var mu sync.Mutex
	var found *client.Client
	return func(token string) (*client.Client, error) {
		mu.Lock()
		defer mu.Unlock()
		if found == nil {
			c, err := a.guardClient(agent, token)
			if err != nil {
				return nil, err
			}
			found = c
		}
		if token == "" {
			return found, nil
		}
		return &client.Client{URL: found.URL, HTTP: found.HTTP, Token: token}, nil
	}
}

func (a *app) guardClient(agent, token string) (*client.Client, error) {
	if token == "" {
		link, err := a.link(agent)
		return link.Client, err
	}
	cfg, err := a.config()
	if err != nil {
		return nil, err
	}
	cfg.Token = token
	return clientFor(cfg)
}
