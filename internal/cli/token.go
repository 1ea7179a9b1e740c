package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
)

func (a *app) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke API tokens",
		Example: `  gateway token create --agent ci
  gateway token list`,
		RunE: a.asAdmin(reading, listTokens),
	}
	addWorkspaceFlag(cmd)
	return withList(cmd, "List tokens and inbox sessions", a.createTokenCommand(), &cobra.Command{
		Use:     "revoke ID",
		Short:   "End a token or an inbox session at once",
		Example: "  gateway token revoke tok_01k5x3m8q2h7c9d4f6ga",
		Args:    one("ID"),
		RunE:    a.asAdmin(changing, revokeToken),
	})
}

type tokenFlags struct{ agent, owner, person, role string }

func (a *app) createTokenCommand() *cobra.Command {
	var f tokenFlags
	cmd := &cobra.Command{
		Use:   "create (--agent NAME [--owner PERSON] | --person NAME)",
		Short: "Create a token, and print it once",
		Long: `Create a token, and print it once. An agent, person or workspace that is new is created.
An agent's token asks and never decides. A person's token decides: never give one to an agent.
The person is told of it, in their chats and their inbox, and can revoke it there.`,
		Example: `  export GATEWAY_TOKEN=$(gateway token create --agent ci)
  gateway token create --agent laptop --owner reviewer
  gateway token create --person owner --json`,
		Args: none,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case (f.agent == "") == (f.person == ""):
				return usage(cmd, "give either --agent NAME or --person NAME")
			case f.owner != "" && f.agent == "":
				return usage(cmd, "--owner goes with --agent")
			case f.role != "" && f.person == "" && f.owner == "":
				return usage(cmd, "--role goes with --person or --owner")
			}
			return nil
		},
		RunE: a.asAdmin(creating, func(team admin.Administrator, _ []string) (output, error) {
			token, err := a.createToken(team, f)
			return output{token, token.Secret}, err
		}),
	}
	cmd.Flags().StringVar(&f.agent, "agent", "", "the `name` of the agent that will hold it")
	cmd.Flags().StringVar(&f.owner, "owner", "", "the `person` whom the agent asks by default")
	cmd.Flags().StringVar(&f.person, "person", "", "the `name` of the person who will hold it")
	addRoleFlag(cmd, &f.role)
	return cmd
}

func (a *app) createToken(team admin.Administrator, f tokenFlags) (token directory.Token, err error) {
	var p directory.Person
	name := cmp.Or(f.person, f.owner)
	if name != "" {
		p, err = a.ensurePerson(team, name, f.role)
		if err != nil {
			return token, err
		}
	}
	if f.agent == "" {
		return team.NewPersonToken(p)
	}
	token, _, err = team.NewAgentToken(f.agent, p)
	return token, err
}

func listTokens(team admin.Administrator, _ []string) (output, error) {
	all, err := team.Tokens()
	rows := newTable("ID", "KIND", "HOLDER", "CREATED")
	for _, t := range all {
		rows.add(t.ID, t.Kind, t.Holder, t.CreatedAt.Local().Format("2006-01-02 15:04"))
	}
	return output{list(all), rows.String()}, err
}

func revokeToken(team admin.Administrator, args []string) (output, error) {
	revoked := struct {
		ID string `json:"id"`
	}{args[0]}
	return outputf(revoked, "Revoked %s.", revoked.ID), team.RevokeToken(revoked.ID)
}
