package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/skip2/go-qrcode"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// pairing is a one-time code, and the ways to send it.
type pairing struct {
	Code      string     `json:"code"`
	Person    string     `json:"person"`
	ExpiresAt time.Time  `json:"expires_at"`
	Bots      []pairWith `json:"bots"`
}

type pairWith struct {
	Platform string `json:"platform"`
	Name     string `json:"name"`
	Link     string `json:"link,omitempty"`
	title    string
}

func newPairing(tx *store.Tx, p directory.Person, bots []config.Bot) (pairing, error) {
	code, err := directory.NewPairingCode(tx, p, directory.Admin())
	offer := pairing{Code: code, Person: p.Name, ExpiresAt: tx.Now().Add(directory.CodeLifetime), Bots: []pairWith{}}
	for _, bot := range bots {
		with := pairWith{Platform: bot.Platform, Name: bot.Name, title: bot.Title}
		if bot.PairLink != "" {
			with.Link = bot.PairLink + code
		}
		offer.Bots = append(offer.Bots, with)
	}
	return offer, err
}

func (p pairing) String() string {
	var out strings.Builder
	for _, bot := range p.Bots {
		if bot.Link == "" {
			fmt.Fprintf(&out, "To pair %s, send %s a direct message:\n\n  pair %s\n\n", bot.title, bot.Name, p.Code)
			continue
		}
		fmt.Fprintf(&out, "To pair %s, open this link or scan the code, and tap Start:\n\n  %s\n\n%s\n", bot.title, bot.Link, qr(bot.Link))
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
		Long:  "Print a one-time code that links a chat account to a person. A person or\nworkspace that is new is created.",
		Example: `  gateway pair
  gateway pair --person reviewer --role member`,
		Args: none,
		RunE: func(cmd *cobra.Command, _ []string) error {
			cfg, err := a.config()
			if err != nil {
				return err
			}
			info, _ := config.Running(cfg.Home) // without a server there is a code and no link
			offer, err := administer(a, cmd, anyWorkspace, func(tx *store.Tx, workspace string) (pairing, error) {
				p, err := a.ensurePerson(tx, workspace, name, role)
				if err != nil {
					return pairing{}, err
				}
				return newPairing(tx, p, info.Bots)
			})
			if err != nil {
				return err
			}
			return result(a, offer, "%s", offer)
		},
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
	cmd.Flags().StringVar(role, "role", "", "the `role` of a new person: owner or member (default: owner for a workspace's first)")
}

func (a *app) unpairCommand() *cobra.Command {
	var name, platform string
	cmd := &cobra.Command{
		Use:   "unpair",
		Short: "Unlink a person's chat accounts",
		Long:  "Unlink a person's chat accounts. They lose their say at once, on open cards too,\nand the person's unused pairing codes stop working.",
		Example: `  gateway unpair
  gateway unpair --person reviewer --platform ` + a.platforms[0].Name,
		Args: none,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if platform = strings.ToLower(platform); platform != "" && !slices.Contains(a.platformNames(), platform) {
				return usage(cmd, "--platform must be one of: %s", strings.Join(a.platformNames(), ", "))
			}
			unlinked, err := administer(a, cmd, existingWorkspace, func(tx *store.Tx, workspace string) ([]account, error) {
				p, err := directory.FindPerson(tx, workspace, name)
				if err != nil {
					return nil, err
				}
				name = p.Name
				identities, err := admin.Unpair(tx, p, platform)
				return accounts(identities), err
			})
			switch {
			case err != nil:
				return err
			case len(unlinked) == 0:
				return result(a, list(unlinked), "%s had no such account. Their unused pairing codes no longer work.", name)
			}
			return result(a, list(unlinked), "Unpaired %s from %s.", name, describeAccounts(unlinked))
		},
	}
	addPersonFlag(cmd, &name)
	cmd.Flags().StringVar(&platform, "platform", "", "unlink only on the platform with this `name`")
	addWorkspaceFlag(cmd)
	return cmd
}
