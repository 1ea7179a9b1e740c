package proof

import (
	"cmp"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-jose/go-jose/v4"
	jsonv2 "github.com/go-json-experiment/json"
)

// The two ways in which a proof can fail. Any other error from Verify is about its other arguments.
var (
	ErrInvalid = errors.New("invalid")
	// ErrIncomplete is for a chain that is sound so far, and stops short.
	ErrIncomplete = errors.New("incomplete")
)

// Demands say what a proof must show. The zero value demands a whole chain that a person approved.
type Demands struct {
	// Digest, if set, must be the request's Digest or its InputDigest.
	Digest string
	// Approvers are names or ids, each of which must be of a person who approved.
	Approvers []string
	// MinApprovers is how many different people must have approved. The default is one.
	MinApprovers int
	// Through is the last link that must be there. The default is Outcome.
	Through Step
}

var (
	steps    = []Step{Request, Decision, Claim, Outcome}
	outcomes = []string{"passed", "failed", "ended", "blocked"}
)

// Verify checks a compact JWS against a JWK set that the caller trusts, with no
// network. It returns the chain only if the signature holds.
func Verify(jws string, keySet []byte, want Demands) (Chain, error) {
	needed := slices.Index(steps, cmp.Or(want.Through, Outcome)) + 1
	if needed < 2 {
		return Chain{}, fmt.Errorf("a proof is checked through its %s, %s or %s", Decision, Claim, Outcome)
	}
	var keys jose.JSONWebKeySet
	if err := json.Unmarshal(keySet, &keys); err != nil || len(keys.Keys) == 0 {
		return Chain{}, errors.New("the keys are not a JWK set with at least one key")
	}
	chain, err := open(jws, keys)
	if err == nil {
		err = chain.check(want)
	}
	switch {
	case err != nil:
		return chain, fmt.Errorf("%w: %w", ErrInvalid, err)
	case len(chain.Links) < needed:
		return chain, fmt.Errorf("%w: it has no %s yet", ErrIncomplete, steps[len(chain.Links)])
	}
	return chain, nil
}

func open(jws string, keys jose.JSONWebKeySet) (chain Chain, err error) {
	signed, err := jose.ParseSignedCompact(jws, []jose.SignatureAlgorithm{jose.EdDSA})
	if err != nil {
		return chain, errors.New("it is not a compact JWS signed with EdDSA")
	}
	header := signed.Signatures[0].Protected
	if header.ExtraHeaders[jose.HeaderType] != MediaType {
		return chain, fmt.Errorf("its typ is not %s", MediaType)
	}
	var key ed25519.PublicKey
	if named := keys.Key(header.KeyID); len(named) > 0 {
		key, _ = named[0].Key.(ed25519.PublicKey)
	}
	if key == nil {
		return chain, errors.New("it is signed with none of the given keys")
	}
	payload, err := signed.Verify(key)
	if err != nil {
		return chain, errors.New("its signature does not match")
	}
	// Unlike the standard library, this refuses a key that is given twice.
	if err := jsonv2.Unmarshal(payload, &chain); err != nil {
		return Chain{}, errors.New("its payload is not a chain")
	}
	return chain, nil
}

func (c Chain) check(want Demands) error {
	if c.Version != Version {
		return fmt.Errorf("it has format %d, and this program reads %d", c.Version, Version)
	}
	if len(c.Links) == 0 || len(c.Links) > len(steps) {
		return fmt.Errorf("it has %d links", len(c.Links))
	}
	about := c.Links[0].Subject
	if about.Workspace == "" || about.Request == "" || about.Agent == "" || about.Digest == "" {
		return errors.New("it does not say what it is about")
	}
	for i, link := range c.Links {
		switch {
		case link.Type != steps[i]:
			return fmt.Errorf("it has a %.20s where the %s belongs", link.Type, steps[i])
		case link.Subject != about:
			return fmt.Errorf("its %s is about something other than its request", link.Type)
		case link.Type == Outcome && !slices.Contains(outcomes, link.State):
			return fmt.Errorf("its outcome is %.20q", link.State)
		}
	}
	if err := checkEdits(c.Links[0]); err != nil {
		return err
	}
	if edits := c.Links[0].Edits; len(edits) > 0 && want.Digest == edits[0].Digest {
		return fmt.Errorf("the request with that digest was edited, and it is for the result, %s", about.Digest)
	}
	if want.Digest != "" && want.Digest != about.Digest && want.Digest != about.InputDigest {
		return fmt.Errorf("it is for %s, not for the digest that was demanded", about.Digest)
	}
	if len(c.Links) < 2 {
		return nil
	}
	return checkDecision(c.Links[1], want)
}

func checkDecision(decision Link, want Demands) error {
	if decision.State != "approved" {
		return fmt.Errorf("its decision is %.20q, not an approval that holds", decision.State)
	}
	var people []Decider
	for _, by := range decision.By {
		counted := slices.ContainsFunc(people, func(p Decider) bool { return p.ID == by.ID })
		if by.Type == "person" && by.ID != "" && !counted {
			people = append(people, by)
		}
	}
	if least := max(want.MinApprovers, 1); len(people) < least {
		return fmt.Errorf("it has the approval of %d of the %d people demanded", len(people), least)
	}
	for _, name := range want.Approvers {
		isNamed := func(p Decider) bool { return p.ID == name || strings.EqualFold(p.Name, name) }
		if !slices.ContainsFunc(people, isNamed) {
			return fmt.Errorf("%s did not approve it", name)
		}
	}
	return nil
}
