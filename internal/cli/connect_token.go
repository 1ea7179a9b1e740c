package cli

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/store"
)

// credentials returns the agent's way to its gateway: the one given, the one that it has, or a new one.
func (c *connecting) credentials() (connection, error) {
	switch {
	case c.url == "" && c.saved.URL == "" && c.token != "":
		return connection{}, usage(c.cmd, "--token goes with --url; for the gateway on this machine, give neither")
	case c.url == "" && c.saved.URL == "":
		return c.localToken()
	case given(c.cmd, "owner", "workspace"):
		return connection{}, usage(c.cmd, "--owner and --workspace are for the gateway on this machine; "+
			"elsewhere, give them to `gateway token create`")
	case c.url == "" && c.token == "":
		c.say("%s keeps its token for the gateway at %s.", c.name, c.saved.URL)
		return c.saved, nil
	case c.url == "":
		c.url = c.saved.URL
	}
	return c.remoteToken()
}

func (c *connecting) remoteToken() (connection, error) {
	remote := connection{URL: strings.TrimRight(config.CleanSecret(c.url), "/"), Token: config.CleanSecret(c.token)}
	advice := fmt.Sprintf("`gateway token create --agent %s` on the gateway's machine makes one", c.name)
	switch u, err := url.Parse(remote.URL); {
	case err != nil, u.Scheme != "http" && u.Scheme != "https", u.Host == "",
		u.User != nil, u.RawQuery != "", u.Fragment != "":
		return remote, usage(c.cmd, "--url must be an address such as https://gateway.example.com")
	case remote.Token == "":
		return remote, fmt.Errorf("a gateway at an address needs --token too; %s", advice)
	case strings.HasPrefix(remote.Token, "gwp_"):
		return remote, fmt.Errorf("that is a person's token, with which the agent could approve its own requests. "+
			"It needs an agent's; %s", advice)
	case !strings.HasPrefix(remote.Token, "gwa_"):
		return remote, fmt.Errorf("that is not an agent's token; %s", advice)
	}
	if err := accepts(c.cmd.Context(), &client.Client{URL: remote.URL, Token: remote.Token}); err != nil {
		return remote, err
	}
	if remote.Token == c.saved.Token {
		remote.TokenID, remote.Workspace = c.saved.TokenID, c.saved.Workspace
	}
	c.say("Saved the token for the gateway at %s in %s", remote.URL, connectionFile(c.setup.Home, c.name))
	return remote, nil
}

// accepts checks that a gateway answers, and knows the client's token.
func accepts(ctx context.Context, c *client.Client) error {
	ctx, cancel := context.WithTimeout(ctx, agents.CallTimeout)
	defer cancel()
	_, err := c.ListTasks(ctx, client.TaskSealed, "")
	return explain(err)
}

func (c *connecting) localToken() (connection, error) {
	return administer(c.app, c.cmd, creating, func(team admin.Administrator) (connection, error) {
		holder, err := directory.Authenticate(team.Tx, c.saved.Token)
		if err != nil && !fault.Is(err, fault.Unauthorized) {
			return connection{}, err
		}
		if holder.Agent != nil && (holder.Workspace() == team.Workspace || !given(c.cmd, "workspace")) {
			c.say("%s keeps its token.", c.name)
			return c.saved, c.setOwner(admin.AsAdministrator(team.Tx, holder.Workspace()), *holder.Agent)
		}
		made, err := c.createToken(team, tokenFlags{agent: c.name, owner: c.owner})
		if err == nil {
			holder, err = directory.Authenticate(team.Tx, made.Secret)
		}
		if err != nil {
			return connection{}, err
		}
		c.say("Made a token for %s, and saved it in %s", c.name, connectionFile(c.setup.Home, c.name))
		err = c.assumeOwner(team.Tx, *holder.Agent)
		return connection{Token: made.Secret, TokenID: made.ID, Workspace: team.Workspace}, err
	})
}

func (c *connecting) setOwner(team admin.Administrator, agent directory.Agent) error {
	if c.owner == "" {
		return c.assumeOwner(team.Tx, agent)
	}
	p, err := c.ensurePerson(team, c.owner, "")
	if err != nil {
		return err
	}
	return team.SetOwner(agent, p)
}

func (c *connecting) assumeOwner(tx *store.Tx, agent directory.Agent) error {
	p, err := c.rules.AssumeOwner(tx, agent)
	if p.ID != "" {
		c.say("A rule bars self-approval, so %s is taken to work for %s. --owner names someone else.", c.name, p.Name)
	}
	return err
}

// revoke ends the token that was saved before this run, if that can be done from here.
func (c *connecting) revoke() error {
	if c.saved.TokenID == "" {
		if c.saved.URL != "" {
			c.say("Forgot the old token for %s. It works until you run `gateway token revoke` on that machine.",
				c.saved.URL)
		}
		return nil
	}
	_, err := administer(c.app, c.cmd, creating, func(team admin.Administrator) (struct{}, error) {
		return struct{}{}, admin.AsAdministrator(team.Tx, c.saved.Workspace).RevokeToken(c.saved.TokenID)
	})
	switch {
	case err == nil:
		c.say("Revoked the token %s.", c.saved.TokenID)
	case fault.Is(err, fault.NotFound):
		c.say("The token %s was already revoked.", c.saved.TokenID)
	default:
		return errors.Join(fmt.Errorf("cannot revoke the token %s", c.saved.TokenID), err)
	}
	return nil
}
