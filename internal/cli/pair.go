package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gateway/gateway/internal/admin"
)

func describePairing(p admin.Pairing) string {
	var out strings.Builder
	for _, bot := range p.Bots {
		if bot.Link == "" {
			fmt.Fprintf(&out, "To pair %s, send %s a direct message:\n\n  pair %s\n\n", bot.Title, bot.Name, p.Code)
			continue
		}
		fmt.Fprintf(&out, "To pair %s, open this link or scan the code, and tap Start:\n\n  %s\n\n%s\n",
			bot.Title, bot.Link, qr(bot.Link))
		fmt.Fprintf(&out, "Or send %s a direct message: pair %s\n", bot.Name, p.Code)
	}
	if len(p.Bots) == 0 {
		fmt.Fprintf(&out, "Send your bot a direct message, while `gateway serve` is running:\n\n  pair %s\n\n", p.Code)
	}
	fmt.Fprintf(&out, "The code works once, for ten minutes. Whoever sends it decides as %s.", p.Person)
	return out.String()
}

func qr(link string) string {
	code, err := qrcode.New(link, qrcode.Low)
	if err != nil {
		return "" // the link is printed too
	}
	// The blocks are the light squares, so on a terminal their colours are pinned.
	start, end := "  ", "\n"
	if term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" {
		start, end = "  \x1b[97;40m", "\x1b[0m\n"
	}
	var out strings.Builder
	for line := range strings.Lines(code.ToSmallString(false)) {
		out.WriteString(start + strings.TrimSuffix(line, "\n") + end)
	}
	return out.String()
}

func (a *app) pairCommand() *cobra.Command {
	var name, role string
	cmd := &cobra.Command{
		Use:   "pair",
		Short: "Print a one-time code that links a chat account to a person",
		Long: "Print a one-time code that links a chat account to a person. A person or\n" +
			"workspace that is new is created.",
		Example: `  gateway pair
  gateway pair --person reviewer --role member`,
		Args: none,
		RunE: a.asAdmin(creating, func(team admin.Administrator, _ []string) (output, error) {
			p, err := a.ensurePerson(team, name, role)
			if err != nil {
				return output{}, err
			}
			info, _ := a.running() // without a server there is a code and no link
			offer, err := team.NewPairing(p, info.Bots)
			return output{offer, describePairing(offer)}, err
		}),
	}
	addPersonFlag(cmd, &name)
	addRoleFlag(cmd, &role)
	addWorkspaceFlag(cmd)
	return cmd
}

func addPersonFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVar(name, "person", "", "the person's `name` (default: the first owner)")
}

func addRoleFlag(cmd *cobra.Command, role *string) {
	cmd.Flags().StringVar(role, "role", "",
		"the `role` of a new person: owner or member (default: owner for a workspace's first)")
}

func (a *app) unpairCommand() *cobra.Command {
	var name, platform string
	cmd := &cobra.Command{
		Use:   "unpair",
		Short: "Unlink a person's chat accounts",
		Long: "Unlink a person's chat accounts. They lose their say at once, on open cards too,\n" +
			"and the person's unused pairing codes stop working.",
		Example: `  gateway unpair
  gateway unpair --person reviewer --platform ` + a.platforms[0].Name,
		Args: none,
		PreRunE: func(cmd *cobra.Command, _ []string) error {
			platform = strings.ToLower(platform)
			if platform != "" && !slices.Contains(a.platformNames(), platform) {
				return usage(cmd, "--platform must be one of: %s", strings.Join(a.platformNames(), ", "))
			}
			return nil
		},
		RunE: a.asAdmin(changing, func(team admin.Administrator, _ []string) (output, error) {
			p, err := team.FindPerson(name)
			if err != nil {
				return output{}, err
			}
			unlinked, err := team.Unpair(p, platform)
			text := "Unpaired " + p.Name + " from " + describeAccounts(unlinked) + "."
			if len(unlinked) == 0 {
				text = p.Name + " had no such account. Their unused pairing codes no longer work."
			}
			return output{list(unlinked), text}, err
		}),
	}
	addPersonFlag(cmd, &name)
	cmd.Flags().StringVar(&platform, "platform", "", "unlink only on the platform with this `name`")
	addWorkspaceFlag(cmd)
	return cmd
}
