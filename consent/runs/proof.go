package runs

import (
	"cmp"
	"crypto"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"errors"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/store"
)

type signingKey struct {
	id   string
	seed []byte
}

func signingKeys(tx *store.Tx) ([]signingKey, error) {
	return store.All(tx, func(k *signingKey) []any { return []any{&k.id, &k.seed} }, selectKeys)
}

func (k signingKey) public() jose.JSONWebKey {
	key := ed25519.NewKeyFromSeed(k.seed).Public()
	return jose.JSONWebKey{Key: key, KeyID: k.id, Algorithm: string(jose.EdDSA), Use: "sig"}
}

// EnsureKey makes the signing key if there is none.
func EnsureKey(tx *store.Tx) error {
	if keys, err := signingKeys(tx); err != nil || len(keys) > 0 {
		return err
	}
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	public := signingKey{seed: private.Seed()}.public()
	thumbprint, err := public.Thumbprint(crypto.SHA256)
	if err != nil {
		return err
	}
	return tx.Exec(insertKey, base64.RawURLEncoding.EncodeToString(thumbprint), private.Seed(), tx.Now())
}

// Keys returns every public key that has signed proofs, as a JWK set.
func Keys(tx *store.Tx) ([]byte, error) {
	keys, err := signingKeys(tx)
	if err != nil {
		return nil, err
	}
	set := jose.JSONWebKeySet{Keys: []jose.JSONWebKey{}}
	for _, k := range keys {
		set.Keys = append(set.Keys, k.public())
	}
	return json.Marshal(set)
}

// Prove returns the chain of a request, as far as it has come, as a compact JWS.
func Prove(tx *store.Tx, r consent.Request) (string, error) {
	run, claimed, err := Of(tx, r)
	if err != nil {
		return "", err
	}
	input, err := r.Content.InputDigest()
	if err != nil {
		return "", err
	}
	chain := proof.Chain{Version: proof.Version, SignedAt: tx.Now(), Links: links(r, input, run, claimed, tx.Now())}
	payload, err := json.Marshal(chain)
	if err != nil {
		return "", err
	}
	return Sign(tx, proof.MediaType, payload)
}

// Sign returns a compact JWS made with the gateway's key. Each kind of payload has its own media type.
func Sign(tx *store.Tx, mediaType jose.ContentType, payload []byte) (string, error) {
	keys, err := signingKeys(tx)
	if err != nil {
		return "", err
	}
	if len(keys) == 0 {
		return "", errors.New("there is no signing key")
	}
	private := jose.JSONWebKey{Key: ed25519.NewKeyFromSeed(keys[0].seed), KeyID: keys[0].id}
	key := jose.SigningKey{Algorithm: jose.EdDSA, Key: private}
	signer, err := jose.NewSigner(key, new(jose.SignerOptions).WithType(mediaType).WithHeader("v", proof.Version))
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

func links(r consent.Request, inputDigest string, run Run, claimed bool, now time.Time) []proof.Link {
	about := proof.Subject{
		Workspace: r.Workspace, Request: r.ID, Agent: r.AgentID, Task: r.TaskID, Digest: r.Digest,
		InputDigest: inputDigest,
	}
	if r.Content.Tool != nil {
		about.ToolCall = r.Content.Tool.CallID
	}
	chain := []proof.Link{{
		Type: proof.Request, Subject: about, At: r.CreatedAt, Title: r.Content.Title, AgentName: r.AgentName,
		Edits: r.Content.Edits, Original: r.Content.Original,
	}}
	if r.State == consent.Pending {
		return chain
	}
	decision := proof.Link{Type: proof.Decision, Subject: about, At: r.ClosedAt, State: string(r.State)}
	// An approval that no longer holds must not pass for one that is waiting to be used.
	switch {
	case r.Claim == consent.ClaimVoid:
		decision.State = "voided"
	case r.Lapsed(now):
		decision.State = "lapsed"
	}
	if r.State == consent.Approved || r.State == consent.Denied || r.State == consent.Edited {
		who := cmp.Or(r.By.Type, store.ActorPerson)
		decision.By = []proof.Decider{{Type: string(who), ID: r.By.ID, Name: r.By.Name, Via: r.By.Via}}
		decision.By[0].Reason = mask.Text(r.Reason)
	}
	if r.State == consent.Approved && r.Terms.Quorum > 0 {
		decision.By = nil
		for _, a := range r.Approvals() {
			by := proof.Decider{Type: string(store.ActorPerson), ID: a.ID, Name: a.Name, Via: a.Via}
			by.Reason = mask.Text(a.Reason)
			decision.By = append(decision.By, by)
		}
	}
	chain = append(chain, decision)
	if !claimed {
		return chain
	}
	chain = append(chain, proof.Link{Type: proof.Claim, Subject: about, At: run.ClaimedAt})
	if o := run.Outcome; o != nil {
		chain = append(chain, proof.Link{
			Type: proof.Outcome, Subject: about, At: o.At, State: string(o.State),
			ExitCode: o.ExitCode, Signal: o.Signal, Duration: o.Duration.Seconds(),
			OutputBytes: o.OutputBytes, OutputDigest: o.OutputDigest, Late: run.State == Abandoned,
		})
	}
	return chain
}
