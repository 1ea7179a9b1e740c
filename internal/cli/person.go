package cli

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

type person struct {
	ID         string         `json:"id"`
	Name       string         `json:"name"`
	Role       directory.Role `json:"role"`
	TimeZone   string         `json:"time_zone,omitempty"`
	Aliases    []string       `json:"aliases,omitempty"`
	QuietHours string         `json:"quiet_hours,omitempty"`
	Accounts   []account      `json:"accounts"`
}

type account struct {
	Platform  string `json:"platform"`
	User      string `json:"user_id"`
	UserName  string `json:"user_name"`
	InvitedBy string `json:"invited_by,omitempty"`
}

func accounts(identities []directory.Identity) []account {
	all := make([]account, len(identities))
	for i, identity := range identities {
		all[i] = account(identity)
	}
	return all
}

func describeAccounts(all []account) string {
	names := make([]string, len(all))
	for i, a := range all {
		names[i] = a.Platform + " (" + cmp.Or(a.UserName, a.User) + ")"
		if a.InvitedBy != "" {
			names[i] += " invited by " + a.InvitedBy
		}
	}
	return strings.Join(names, ", ")
}

func describePerson(tx *store.Tx, p directory.Person) (person, error) {
	identities, err := directory.IdentitiesOf(tx, p.ID)
	return person{ID: p.ID, Name: p.Name, Role: p.Role, TimeZone: p.TimeZone, Aliases: p.Aliases(), QuietHours: p.QuietHours(), Accounts: accounts(identities)}, err
}

// ensurePerson says when a name is new, since that may be a slip.
func (a *app) ensurePerson(tx *store.Tx, workspace, name, role string) (directory.Person, error) {
	_, missing := directory.FindPerson(tx, workspace, name)
	p, err := directory.EnsurePerson(tx, workspace, name, directory.Role(role))
	if err == nil && missing != nil {
		a.progress("%s is a new person, with the role %s.", p.Name, p.Role)
	}
	return p, err
}

func peopleTable(people ...person) string {
	rows := [][]string{{"NAME", "ROLE", "TIME ZONE", "PAIRED WITH", "QUIET HOURS", "ALIASES"}}
	for _, p := range people {
		rows = append(rows, []string{
			p.Name, string(p.Role), cmp.Or(p.TimeZone, "the server's"), cmp.Or(describeAccounts(p.Accounts), "-"),
			cmp.Or(p.QuietHours, "-"), cmp.Or(strings.Join(p.Aliases, ", "), "-"),
		})
	}
	return table(rows)
}

func (a *app) personCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "person",
		Short: "List, add, change and remove people",
		Example: `  gateway person list
  gateway person add reviewer --time-zone Europe/Berlin
  gateway person set reviewer --role owner
  gateway person set reviewer --alias github-login --quiet-hours 22:00-07:00
  gateway person remove reviewer`,
		Args: none,
		RunE: a.listPeople,
	}
	addWorkspaceFlag(cmd)
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List people and their chat accounts", Example: "  gateway person list --json", Args: none, RunE: a.listPeople},
		a.addPersonCommand(), a.setPersonCommand(), a.removePersonCommand(),
	)
	return cmd
}

func (a *app) listPeople(cmd *cobra.Command, _ []string) error {
	all, err := administer(a, cmd, existingWorkspace, func(tx *store.Tx, workspace string) (all []person, err error) {
		people, err := directory.People(tx, workspace)
		for _, p := range people {
			described, describeErr := describePerson(tx, p)
			all, err = append(all, described), errors.Join(err, describeErr)
		}
		return all, err
	})
	if err != nil {
		return err
	}
	return result(a, list(all), "%s", peopleTable(all...))
}

// changePerson changes the person whom the command names, and their open cards with them.
func (a *app) changePerson(cmd *cobra.Command, workspace func(*store.Tx, string) (string, error), change func(*store.Tx, string) (directory.Person, error)) (person, error) {
	if strings.TrimSpace(cmd.Flags().Arg(0)) == "" {
		return person{}, usage(cmd, "NAME is empty")
	}
	return administer(a, cmd, workspace, func(tx *store.Tx, workspace string) (person, error) {
		p, err := change(tx, workspace)
		if err != nil {
			return person{}, err
		}
		return describePerson(tx, p)
	})
}

// traitFlags are what add and set have in common.
type traitFlags struct {
	zone, quietHours string
	aliases          []string
}

func (f *traitFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.zone, "time-zone", "", "the `zone` of the times on their cards, such as Europe/Berlin; empty for the server's")
	cmd.Flags().StringSliceVar(&f.aliases, "alias", nil, "all their other `names`, such as a GitHub login, for --requested-by; empty for none")
	cmd.Flags().StringVar(&f.quietHours, "quiet-hours", "", "the `span` of their day in which cards arrive silently, such as 22:00-07:00, or off")
}

// save stores the person, with the traits that were given.
func (f *traitFlags) save(cmd *cobra.Command, tx *store.Tx, p directory.Person) (_ directory.Person, err error) {
	if cmd.Flags().Changed("time-zone") {
		p.TimeZone = f.zone
	}
	if cmd.Flags().Changed("alias") {
		err = p.SetAliases(f.aliases)
	}
	if err == nil && cmd.Flags().Changed("quiet-hours") {
		err = p.SetQuietHours(f.quietHours)
	}
	if err == nil {
		err = admin.UpdatePerson(tx, p, directory.Admin())
	}
	return p, err
}

func (a *app) addPersonCommand() *cobra.Command {
	var role string
	var traits traitFlags
	cmd := &cobra.Command{
		Use:     "add NAME",
		Short:   "Add a person",
		Example: "  gateway person add reviewer && gateway login --person reviewer",
		Args:    one("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			added, err := a.changePerson(cmd, anyWorkspace, func(tx *store.Tx, workspace string) (directory.Person, error) {
				p, err := directory.EnsurePerson(tx, workspace, args[0], directory.Role(role))
				if err != nil || traits.zone+traits.quietHours == "" && len(traits.aliases) == 0 {
					return p, err
				}
				return traits.save(cmd, tx, p)
			})
			if err != nil {
				return err
			}
			return result(a, added, "%s", peopleTable(added))
		},
	}
	addRoleFlag(cmd, &role)
	traits.add(cmd)
	return cmd
}

func (a *app) setPersonCommand() *cobra.Command {
	var name, role string
	var traits traitFlags
	cmd := &cobra.Command{
		Use:     "set NAME",
		Short:   "Change a person's name, role, time zone, aliases or quiet hours",
		Example: `  gateway person set owner --name "$USER" --time-zone America/New_York`,
		Args:    one("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			changed, err := a.changePerson(cmd, existingWorkspace, func(tx *store.Tx, workspace string) (directory.Person, error) {
				p, err := directory.FindPerson(tx, workspace, args[0])
				if err != nil {
					return p, err
				}
				p.Name, p.Role = cmp.Or(name, p.Name), cmp.Or(directory.Role(role), p.Role)
				return traits.save(cmd, tx, p)
			})
			if err != nil {
				return err
			}
			return result(a, changed, "%s", peopleTable(changed))
		},
	}
	cmd.Flags().StringVar(&name, "name", "", "the new `name`, which cards show when they decide")
	cmd.Flags().StringVar(&role, "role", "", "the new `role`: owner or member")
	traits.add(cmd)
	cmd.MarkFlagsOneRequired("name", "role", "time-zone", "alias", "quiet-hours")
	return cmd
}

func (a *app) removePersonCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "remove NAME",
		Short: "Remove a person, with their chat accounts, tokens and sessions",
		Long: `Remove a person, with their chat accounts, tokens, sessions and grants. Requests that cannot pass
without them are withdrawn. Their open tasks, unfinished runs and installed skills go to the owners.`,
		Example: "  gateway person remove reviewer",
		Args:    one("NAME"),
		RunE: func(cmd *cobra.Command, args []string) error {
			removed, err := a.changePerson(cmd, existingWorkspace, func(tx *store.Tx, workspace string) (directory.Person, error) {
				p, err := directory.FindPerson(tx, workspace, args[0])
				if err != nil {
					return p, err
				}
				return p, admin.RemovePerson(tx, p)
			})
			if err != nil {
				return err
			}
			return result(a, removed, "Removed %s.", removed.Name)
		},
	}
}
