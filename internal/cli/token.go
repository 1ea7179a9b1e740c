package cli

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

type token struct {
	ID        string    `json:"id"`
	Kind      string    `json:"kind"`
	Holder    string    `json:"holder"`
	CreatedAt time.Time `json:"created_at"`
	Secret    string    `json:"token,omitempty"`
}

func (a *app) tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Create, list and revoke API tokens",
		Example: `  gateway token create --agent ci
  gateway token list`,
		Args: none,
		RunE: a.listTokens,
	}
	addWorkspaceFlag(cmd)
	cmd.AddCommand(
		a.createTokenCommand(),
		&cobra.Command{Use: "list", Short: "List tokens and inbox sessions", Example: "  gateway token list --json", Args: none, RunE: a.listTokens},
		&cobra.Command{
			Use: "revoke ID", Short: "End a token or an inbox session at once", Args: one("ID"), RunE: a.revokeToken,
			Example: "  gateway token revoke tok_01k5x3m8q2h7c9d4f6ga",
		},
	)
	return cmd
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
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case (f.agent == "") == (f.person == ""):
				return usage(cmd, "give either --agent NAME or --person NAME")
			case f.owner != "" && f.agent == "":
				return usage(cmd, "--owner goes with --agent")
			case f.role != "" && f.person == "" && f.owner == "":
				return usage(cmd, "--role goes with --person or --owner")
			}
			made, err := administer(a, cmd, anyWorkspace, func(tx *store.Tx, workspace string) (directory.Token, error) {
				return a.createToken(tx, workspace, f)
			})
			if err != nil {
				return err
			}
			return result(a, token(made), "%s", made.Secret)
		},
	}
	cmd.Flags().StringVar(&f.agent, "agent", "", "the `name` of the agent that will hold it")
	cmd.Flags().StringVar(&f.owner, "owner", "", "the `person` whom the agent asks by default")
	cmd.Flags().StringVar(&f.person, "person", "", "the `name` of the person who will hold it")
	addRoleFlag(cmd, &f.role)
	return cmd
}

func (a *app) createToken(tx *store.Tx, workspace string, f tokenFlags) (none directory.Token, err error) {
	var p directory.Person
	if name := f.person + f.owner; name != "" {
		if p, err = a.ensurePerson(tx, workspace, name, f.role); err != nil {
			return none, err
		}
	}
	if f.agent == "" {
		return admin.NewPersonToken(tx, p)
	}
	agent, err := directory.EnsureAgent(tx, workspace, f.agent)
	if err == nil && f.owner != "" {
		err = directory.SetOwner(tx, agent, p)
	}
	if err != nil {
		return none, err
	}
	return directory.NewAgentToken(tx, agent)
}

func (a *app) listTokens(cmd *cobra.Command, _ []string) error {
	stored, err := administer(a, cmd, existingWorkspace, directory.Tokens)
	if err != nil {
		return err
	}
	var all []token
	rows := [][]string{{"ID", "KIND", "HOLDER", "CREATED"}}
	for _, t := range stored {
		all, rows = append(all, token(t)), append(rows, []string{t.ID, t.Kind, t.Holder, t.CreatedAt.Local().Format("2006-01-02 15:04")})
	}
	return result(a, list(all), "%s", table(rows))
}

func (a *app) revokeToken(cmd *cobra.Command, args []string) error {
	type revoked struct {
		ID string `json:"id"`
	}
	done, err := administer(a, cmd, existingWorkspace, func(tx *store.Tx, workspace string) (revoked, error) {
		return revoked{ID: args[0]}, admin.RevokeToken(tx, workspace, args[0])
	})
	if err != nil {
		return err
	}
	return result(a, done, "Revoked %s.", done.ID)
}
