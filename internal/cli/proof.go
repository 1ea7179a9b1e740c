package cli

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/consent/runs"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

func (a *app) proofCommand() *cobra.Command {
	var keys bool
	cmd := &cobra.Command{
		Use:   "proof (ID | --keys)",
		Short: "Print a request's signed proof, or the keys that check it",
		Example: `  gateway proof "$id" > approval.jws
  gateway proof --keys > gateway-keys.json`,
		RunE: func(cmd *cobra.Command, args []string) error {
			if keys == (len(args) > 0) || len(args) > 1 {
				return usage(cmd, "give one ID, or --keys")
			}
			c, err := a.connect()
			if err != nil {
				return err
			}
			if keys {
				set, err := retry(cmd.Context(), firstCall, c.Keys)
				if err != nil {
					return err
				}
				return json.NewEncoder(a.stdout).Encode(set)
			}
			p, err := retry(cmd.Context(), firstCall, bind(c.Proof, strings.TrimSpace(args[0])))
			if err != nil {
				return err
			}
			return a.print(p, p.JWS)
		},
	}
	cmd.Flags().BoolVar(&keys, "keys", false, "print the gateway's public keys, as a JWK set")
	return cmd
}

func (a *app) verifyCommand() *cobra.Command {
	var (
		want    proof.Demands
		keyFile string
	)
	cmd := &cobra.Command{
		Use:   "verify FILE",
		Short: "Check a proof, offline",
		Long: `Check a proof from "gateway proof", with no network. It must show, in order, the
request, a person's approval, the one claim and the outcome. A FILE of - is stdin.
If people edited the request, it lists each edit, and --digest must be the result's.

Exit status: 0 valid, 1 invalid, 2 usage error, 3 incomplete. A run that failed,
or only ended, has a valid proof: look at the outcome that is printed. Each time is
when the gateway recorded that step.`,
		Example: `  gateway verify approval.jws
  gateway verify approval.jws --keys gateway-keys.json --digest "$digest" --by lead --through decision`,
		Args:        one("FILE"),
		Annotations: consentCommand,
		PreRunE:     notEmpty("digest", "by", "keys", "through"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if want.MinApprovers < 1 {
				return usage(cmd, "--min-approvers must be at least 1")
			}
			if want.Digest != "" {
				digits := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(want.Digest)), "sha256:")
				if sum, err := hex.DecodeString(digits); err != nil || len(sum) != sha256.Size {
					return usage(cmd, "--digest must be sha256: and 64 hex digits")
				}
				want.Digest = "sha256:" + digits
			}
			jws, err := a.readProof(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			keys, err := a.trustedKeys(cmd.Context(), keyFile)
			if err != nil {
				return err
			}
			return a.reportProof(proof.Verify(jws, keys, want))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&keyFile, "keys", "", "the `file` with the gateway's public keys (default: those in the home)")
	flags.StringVar(&want.Digest, "digest", "", "the `digest` that the request, or its command or tool, must have")
	flags.StringSliceVar(&want.Approvers, "by", nil, "the `names` of people who must have approved")
	flags.IntVar(&want.MinApprovers, "min-approvers", 1, "the `number` of people who must have approved")
	flags.StringVar((*string)(&want.Through), "through", string(proof.Outcome),
		"the last `step` that must be there: decision, claim or outcome")
	return cmd
}

// readProof takes the bare JWS, or the API's reply that holds it.
func (a *app) readProof(ctx context.Context, path string) (string, error) {
	data, err := a.readText(ctx, path)
	var reply client.Proof
	if json.Unmarshal(data, &reply) == nil || json.Unmarshal(data, &reply.JWS) == nil {
		return reply.JWS, err
	}
	return strings.Join(strings.Fields(string(data)), ""), err // mail and editors wrap long lines
}

func (a *app) trustedKeys(ctx context.Context, path string) (keys []byte, err error) {
	if path != "" {
		return a.readText(ctx, path)
	}
	err = a.inspect(ctx, func(db *store.DB) error {
		keys, err = store.Fetch(ctx, db, runs.Keys)
		return err
	})
	if errors.Is(err, errNoDatabase) {
		err = errors.New("there is no gateway here to take the keys from; save `gateway proof --keys` once, " +
			"and name that file with --keys")
	}
	return keys, err
}

func (a *app) reportProof(chain proof.Chain, err error) error {
	verdict := struct {
		Status string       `json:"status"`
		Cause  string       `json:"cause,omitempty"`
		Chain  []proof.Link `json:"chain,omitempty"`
	}{Status: "valid", Chain: chain.Links}
	var status error
	switch {
	case errors.Is(err, proof.ErrInvalid):
		verdict.Status, verdict.Chain, status = "invalid", nil, exitDenied
	case errors.Is(err, proof.ErrIncomplete):
		verdict.Status, status = "incomplete", exitUndecided
	case err != nil:
		return err
	}
	lines := []string{verdict.Status}
	if err != nil {
		lines[0] = card.RevealLine(err.Error())
		verdict.Cause = strings.TrimPrefix(err.Error(), verdict.Status+": ")
	}
	for _, link := range verdict.Chain {
		lines = append(lines, editLines(link)...)
		lines = append(lines, proofLine(string(link.Type), link.At, describeLink(link)))
	}
	return a.printAndExit(verdict, strings.Join(lines, "\n"), status)
}

func proofLine(step string, at time.Time, text string) string {
	return card.RevealLine(fmt.Sprintf("  %-8s  %s  %s", step, at.UTC().Format("2006-01-02 15:04:05Z"), text))
}

// editLines say what each edit that led to a request changed in the one before.
func editLines(request proof.Link) (lines []string) {
	before := request.Original
	for _, edit := range request.Edits {
		after := proof.Changes{}
		maps.Copy(after, request.Original)
		maps.Copy(after, edit.Changes)
		var changed []string
		for _, name := range slices.Sorted(maps.Keys(after)) {
			old, updated := plainJSON(before[name]), plainJSON(after[name])
			if old != updated {
				changed = append(changed, fmt.Sprintf("%s from %s to %s", name, old, updated))
			}
		}
		text := fmt.Sprintf("%s %s changed %s in %s, %s",
			edit.By.Name, consent.Where(edit.By.Via), strings.Join(changed, ", "), edit.Request, edit.Digest)
		lines, before = append(lines, proofLine("edit", edit.At, text)), after
	}
	return lines
}

func describeLink(link proof.Link) string {
	text := link.State
	switch link.Type {
	case proof.Request:
		text = fmt.Sprintf("%s by %s, %q, %s", link.Request, link.AgentName, link.Title, link.Digest)
	case proof.Claim:
		text = "used once"
	}
	for _, by := range link.By {
		text += " by " + by.Name + " " + consent.Where(by.Via)
		if by.Reason != "" {
			text += fmt.Sprintf(" (%q)", by.Reason)
		}
	}
	if link.ExitCode != nil {
		text += fmt.Sprintf(", exit status %d", *link.ExitCode)
	}
	if link.State == string(client.RunEnded) {
		text += ", and nothing says that it succeeded"
	}
	if link.Signal != "" {
		text += ", ended by " + link.Signal
	}
	if link.Duration > 0 {
		text += fmt.Sprintf(", ran for %.1fs", link.Duration)
	}
	if link.Late {
		text += ", after the run was cleared"
	}
	return text
}
