package proof_test

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/consent/proof"
)

const header = `{"alg":"EdDSA","kid":"one","typ":"gateway-proof+jws","v":1}`

var (
	encode   = base64.RawURLEncoding.EncodeToString
	key      = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{1}, ed25519.SeedSize))
	otherKey = ed25519.NewKeyFromSeed(bytes.Repeat([]byte{2}, ed25519.SeedSize))
	keys     = []byte(`{"keys":[` + jwk("two", otherKey) + `,` + jwk("one", key) + `]}`)

	lead    = proof.Decider{Type: "person", ID: "per_1", Name: "lead"}
	deputy  = proof.Decider{Type: "person", ID: "per_2", Name: "deputy"}
	aRule   = proof.Decider{Type: "rule", ID: "rule_1", Name: "lead"}
	subject = proof.Subject{
		Workspace: "ws_1", Request: "req_1", Agent: "agt_1", Task: "task_1", ToolCall: "call_1", Digest: "sha256:aa", InputDigest: "sha256:bb",
	}
)

func jwk(id string, k ed25519.PrivateKey) string {
	return fmt.Sprintf(`{"kty":"OKP","crv":"Ed25519","kid":%q,"x":%q}`, id, encode(k.Public().(ed25519.PublicKey)))
}

// sign uses no JOSE library, so that the verifier is held to the format itself.
func sign(k ed25519.PrivateKey, header, payload string) string {
	signed := encode([]byte(header)) + "." + encode([]byte(payload))
	return signed + "." + encode(ed25519.Sign(k, []byte(signed)))
}

func whole() proof.Chain {
	at := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	return proof.Chain{Version: proof.Version, SignedAt: at, Links: []proof.Link{
		{Type: proof.Request, Subject: subject, At: at, Title: "Deploy?"},
		{Type: proof.Decision, Subject: subject, At: at, State: "approved", By: []proof.Decider{lead}},
		{Type: proof.Claim, Subject: subject, At: at},
		{Type: proof.Outcome, Subject: subject, At: at, State: "passed", ExitCode: new(0), OutputBytes: 1 << 30, OutputDigest: "sha256:cc"},
	}}
}

func payload(c proof.Chain) string {
	data, err := json.Marshal(c)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func verify(c proof.Chain, want proof.Demands) error {
	_, err := proof.Verify(sign(key, header, payload(c)), keys, want)
	return err
}

func TestWholeChainComesBackAsItWasSigned(t *testing.T) {
	got, err := proof.Verify(sign(key, header, payload(whole())), keys, proof.Demands{})
	if err != nil || !reflect.DeepEqual(got, whole()) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestOnlyTheFourLinksInOrderAreValidAndTheirBeginningsIncomplete(t *testing.T) {
	var try func(picks []int)
	try = func(picks []int) {
		c, want := whole(), proof.ErrInvalid
		c.Links = nil
		for _, i := range picks {
			c.Links = append(c.Links, whole().Links[i])
		}
		if n := len(picks); n > 0 && n <= 4 && slices.Equal(picks, []int{0, 1, 2, 3}[:n]) {
			if want = proof.ErrIncomplete; n == 4 {
				want = nil
			}
		}
		if err := verify(c, proof.Demands{}); !errors.Is(err, want) {
			t.Errorf("links %v: got %v, want %v", picks, err, want)
		}
		for i := 0; i < 4 && len(picks) < 5; i++ {
			try(append(slices.Clone(picks), i))
		}
	}
	try(nil)
}

func TestLinkAboutAnythingElseIsInvalid(t *testing.T) {
	for field := range reflect.TypeFor[proof.Subject]().Fields() {
		for i := range 4 {
			for _, value := range []string{"foreign", ""} {
				c := whole()
				reflect.ValueOf(&c.Links[i].Subject).Elem().FieldByName(field.Name).SetString(value)
				// Links past the one that is demanded count too.
				if err := verify(c, proof.Demands{Through: proof.Decision}); !errors.Is(err, proof.ErrInvalid) {
					t.Errorf("%s %q in link %d: %v", field.Name, value, i, err)
				}
			}
		}
	}
}

func TestDemands(t *testing.T) {
	by := func(all ...proof.Decider) func(*proof.Chain) { return func(c *proof.Chain) { c.Links[1].By = all } }
	cut := func(n int) func(*proof.Chain) { return func(c *proof.Chain) { c.Links = c.Links[:n] } }
	state := func(link int, s string) func(*proof.Chain) { return func(c *proof.Chain) { c.Links[link].State = s } }
	for name, tt := range map[string]struct {
		change func(*proof.Chain)
		want   proof.Demands
		err    error
	}{
		"the request's digest":         {cut(4), proof.Demands{Digest: subject.Digest}, nil},
		"the input's digest":           {cut(4), proof.Demands{Digest: subject.InputDigest}, nil},
		"the output's digest":          {cut(4), proof.Demands{Digest: "sha256:cc"}, proof.ErrInvalid},
		"another digest, unfinished":   {cut(1), proof.Demands{Digest: "sha256:dd"}, proof.ErrInvalid},
		"denied":                       {state(1, "denied"), proof.Demands{}, proof.ErrInvalid},
		"denied, with nothing after":   {func(c *proof.Chain) { state(1, "denied")(c); cut(2)(c) }, proof.Demands{}, proof.ErrInvalid},
		"approved by nobody":           {by(), proof.Demands{}, proof.ErrInvalid},
		"approved by a rule":           {by(aRule), proof.Demands{}, proof.ErrInvalid},
		"a rule with a person's name":  {by(aRule, deputy), proof.Demands{Approvers: []string{"lead"}}, proof.ErrInvalid},
		"two people":                   {by(lead, deputy), proof.Demands{MinApprovers: 2, Approvers: []string{"Lead", "per_2"}}, nil},
		"one person twice":             {by(lead, lead), proof.Demands{MinApprovers: 2}, proof.ErrInvalid},
		"one of two names":             {by(lead), proof.Demands{Approvers: []string{"lead", "deputy"}}, proof.ErrInvalid},
		"through the decision":         {cut(2), proof.Demands{Through: proof.Decision}, nil},
		"through a missing decision":   {cut(1), proof.Demands{Through: proof.Decision}, proof.ErrIncomplete},
		"through a missing claim":      {cut(2), proof.Demands{Through: proof.Claim}, proof.ErrIncomplete},
		"a run that failed":            {state(3, "failed"), proof.Demands{}, nil},
		"an outcome that is not known": {state(3, "unknown"), proof.Demands{}, proof.ErrInvalid},
		"a later format":               {func(c *proof.Chain) { c.Version++ }, proof.Demands{}, proof.ErrInvalid},
	} {
		c := whole()
		tt.change(&c)
		if err := verify(c, tt.want); !errors.Is(err, tt.err) {
			t.Errorf("%s: got %v, want %v", name, err, tt.err)
		}
	}
}

func TestNothingIsReturnedOfAProofThatIsNotProperlySigned(t *testing.T) {
	text := payload(whole())
	good := strings.Split(sign(key, header, text), ".")
	with := func(old, replacement string) string { return strings.Replace(header, old, replacement, 1) }
	for name, jws := range map[string]string{
		"nothing":             "",
		"the payload alone":   text,
		"a changed payload":   good[0] + "." + encode([]byte(strings.Replace(text, "lead", "else", 1))) + "." + good[2],
		"no signature":        good[0] + "." + good[1] + ".",
		"alg none":            encode([]byte(with("EdDSA", "none"))) + "." + good[1] + ".",
		"another algorithm":   sign(key, with("EdDSA", "HS256"), text),
		"another key":         sign(otherKey, header, text),
		"an unknown kid":      sign(key, with("one", "three"), text),
		"its own key":         sign(otherKey, with(`"v":1`, `"jwk":`+jwk("one", otherKey)), text),
		"another typ":         sign(key, with(proof.MediaType, "JWT"), text),
		"a key that is twice": sign(key, header, strings.Replace(text, `"state":"approved"`, `"state":"denied","state":"approved"`, 1)),
	} {
		if chain, err := proof.Verify(jws, keys, proof.Demands{}); !errors.Is(err, proof.ErrInvalid) || chain.Links != nil {
			t.Errorf("%s: got %+v, %v", name, chain, err)
		}
	}
}

func TestCallersMistakeIsNoVerdict(t *testing.T) {
	jws := sign(key, header, payload(whole()))
	for _, tt := range []struct {
		keys    string
		through proof.Step
	}{{"", ""}, {`{"keys":[]}`, ""}, {jws, ""}, {string(keys), proof.Request}, {string(keys), "end"}} {
		_, err := proof.Verify(jws, []byte(tt.keys), proof.Demands{Through: tt.through})
		if err == nil || errors.Is(err, proof.ErrInvalid) || errors.Is(err, proof.ErrIncomplete) {
			t.Errorf("%+v: got %v", tt, err)
		}
	}
}

// The input is tried as a proof, as a key set, and as a payload that was signed.
func FuzzVerify(f *testing.F) {
	good := sign(key, header, payload(whole()))
	for _, seed := range []string{good, string(keys), payload(whole()), `{"v":1,"chain":[null]}`, "e30.e30."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if chain, err := proof.Verify(text, keys, proof.Demands{}); err == nil && !reflect.DeepEqual(chain, whole()) {
			t.Fatalf("a chain that was never signed is valid: %+v", chain)
		}
		_, _ = proof.Verify(good, []byte(text), proof.Demands{})
		chain, err := proof.Verify(sign(key, header, text), keys, proof.Demands{})
		if err != nil {
			if errors.Is(err, proof.ErrInvalid) == errors.Is(err, proof.ErrIncomplete) {
				t.Fatalf("no single verdict: %v", err)
			}
			return
		}
		for i, link := range whole().Links {
			if chain.Links[i].Type != link.Type || chain.Links[i].Subject != chain.Links[0].Subject || chain.Links[1].State != "approved" {
				t.Fatalf("valid: %+v", chain)
			}
		}
	})
}
