package cli

import (
	"cmp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

type person struct {
	ID         string               `json:"id"`
	Name       string               `json:"name"`
	Role       directory.Role       `json:"role"`
	TimeZone   string               `json:"time_zone,omitempty"`
	Aliases    []string             `json:"aliases,omitempty"`
	QuietHours string               `json:"quiet_hours,omitempty"`
	Accounts   []directory.Identity `json:"accounts"`
}

func describeAccounts(all []directory.Identity) string {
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
	accounts, err := directory.IdentitiesOf(tx, p.ID)
	return person{
		ID: p.ID, Name: p.Name, Role: p.Role, TimeZone: p.TimeZone, Aliases: p.Aliases(), QuietHours: p.QuietHours(),
		Accounts: list(accounts).Items,
	}, err
}

func showPerson(tx *store.Tx, p directory.Person) (output, error) {
	described, err := describePerson(tx, p)
	return output{described, peopleTable(described)}, err
}

// ensurePerson says when a name is new, since that may be a slip.
func (a *app) ensurePerson(team admin.Administrator, name, role string) (directory.Person, error) {
	p, added, err := team.EnsurePerson(name, directory.Role(role))
	if added {
		a.progress("%s is a new person, with the role %s.", p.Name, p.Role)
	}
	return p, err
}

// personName refuses an empty name, which would stand for the first owner.
func personName(cmd *cobra.Command, args []string) error {
	if len(args) == 1 && strings.TrimSpace(args[0]) == "" {
		return usage(cmd, "NAME is empty")
	}
	return one("NAME")(cmd, args)
}

func peopleTable(people ...person) string {
	rows := newTable("NAME", "ROLE", "TIME ZONE", "PAIRED WITH", "QUIET HOURS", "ALIASES")
	for _, p := range people {
		rows.add(
			p.Name, p.Role, cmp.Or(p.TimeZone, "the server's"), cmp.Or(describeAccounts(p.Accounts), "-"),
			cmp.Or(p.QuietHours, "-"), cmp.Or(strings.Join(p.Aliases, ", "), "-"),
		)
	}
	return rows.String()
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
		RunE: a.asAdmin(reading, listPeople),
	}
	addWorkspaceFlag(cmd)
	return withList(cmd, "List people and their chat accounts",
		a.addPersonCommand(), a.setPersonCommand(), a.removePersonCommand())
}

func listPeople(team admin.Administrator, _ []string) (output, error) {
	people, err := directory.People(team.Tx, team.Workspace)
	all := make([]person, len(people))
	for i, p := range people {
		all[i], err = describePerson(team.Tx, p)
		if err != nil {
			break
		}
	}
	return output{list(all), peopleTable(all...)}, err
}

// traitFlags are what add and set have in common.
type traitFlags struct {
	zone, quietHours string
	aliases          []string
	given            func(flag string) bool
}

func (f *traitFlags) add(cmd *cobra.Command) {
	f.given = cmd.Flags().Changed
	cmd.Flags().StringVar(&f.zone, "time-zone", "",
		"the `zone` of the times on their cards, such as Europe/Berlin; empty for the server's")
	cmd.Flags().StringSliceVar(&f.aliases, "alias", nil,
		"all their other `names`, such as a GitHub login, for --requested-by; empty for none")
	cmd.Flags().StringVar(&f.quietHours, "quiet-hours", "",
		"the `span` of their day in which cards arrive silently, such as 22:00-07:00, or off")
}

// save stores the person, with the traits that were given.
func (f *traitFlags) save(team admin.Administrator, p directory.Person) (_ output, err error) {
	if f.given("time-zone") {
		p.TimeZone = f.zone
	}
	if f.given("alias") {
		err = p.SetAliases(f.aliases)
	}
	if err == nil && f.given("quiet-hours") {
		err = p.SetQuietHours(f.quietHours)
	}
	if err == nil {
		err = team.UpdatePerson(p)
	}
	if err != nil {
		return output{}, err
	}
	return showPerson(team.Tx, p)
}

func (a *app) addPersonCommand() *cobra.Command {
	var role string
	var traits traitFlags
	cmd := &cobra.Command{
		Use:     "add NAME",
		Short:   "Add a person",
		Example: "  gateway person add reviewer && gateway login --person reviewer",
		Args:    personName,
		RunE: a.asAdmin(creating, func(team admin.Administrator, args []string) (output, error) {
			p, _, err := team.EnsurePerson(args[0], directory.Role(role))
			if err != nil {
				return output{}, err
			}
			if traits.zone+traits.quietHours == "" && len(traits.aliases) == 0 {
				return showPerson(team.Tx, p)
			}
			return traits.save(team, p)
		}),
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
		Args:    personName,
		RunE: a.asAdmin(changing, func(team admin.Administrator, args []string) (output, error) {
			p, err := team.FindPerson(args[0])
			if err != nil {
				return output{}, err
			}
			p.Name = cmp.Or(name, p.Name)
			p.Role = cmp.Or(directory.Role(role), p.Role)
			return traits.save(team, p)
		}),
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
		Args:    personName,
		RunE: a.asAdmin(changing, func(team admin.Administrator, args []string) (output, error) {
			p, err := team.FindPerson(args[0])
			if err == nil {
				err = team.RemovePerson(p)
			}
			if err != nil {
				return output{}, err
			}
			removed, err := describePerson(team.Tx, p)
			return outputf(removed, "Removed %s.", p.Name), err
		}),
	}
}
