package audit

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/go-jose/go-jose/v4"
	jsonv2 "github.com/go-json-experiment/json"

	"github.com/gateway/gateway/internal/textenc"
	"github.com/gateway/gateway/store"
)

// maxLine is far above any row that the gateway writes.
const maxLine = 4 << 20

// VerifyFile checks an export against a JWK set that the caller
// trusts. One that does not hold gives a *BrokenError.
func VerifyFile(file io.Reader, keySet []byte) (Seal, error) {
	var r reader
	if err := json.Unmarshal(keySet, &r.keys); err != nil || len(r.keys.Keys) == 0 {
		return Seal{}, errors.New("the keys are not a JWK set with at least one key")
	}
	lines := bufio.NewScanner(textenc.NewReader(file))
	lines.Buffer(nil, maxLine)
	for lines.Scan() {
		r.line++
		if text := bytes.Trim(lines.Bytes(), " \t\r"); len(text) > 0 {
			if err := r.take(text); err != nil {
				return Seal{}, err
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		r.line++
		return Seal{}, r.unreadable()
	case err != nil:
		return Seal{}, err
	case r.seal != nil:
		return *r.seal, nil
	case r.first == nil:
		return Seal{}, broken(0, "the file is empty")
	}
	return Seal{}, broken(r.at.Number+1, "the file is cut off after row %d: it has no closing line", r.at.Number)
}

// reader is what is known of an export so far.
type reader struct {
	keys  jose.JSONWebKeySet
	line  int
	first *row
	at    store.Link
	seal  *Seal
}

func (r *reader) take(text []byte) error {
	if r.seal != nil {
		return broken(0, "line %d was added: it follows the closing line", r.line)
	}
	// An unknown or repeated key is refused, since a reader could believe what no hash covers.
	strict := jsonv2.RejectUnknownMembers(true)
	var next row
	if jsonv2.Unmarshal(text, &next, strict) == nil && next.ID > 0 {
		return r.add(next)
	}
	var end closing
	if jsonv2.Unmarshal(text, &end, strict) == nil && end.Signature != "" {
		return r.close(end.Signature)
	}
	return r.unreadable()
}

func (r *reader) unreadable() error {
	if r.first == nil {
		return broken(0, "line %d is not a row of an audit export", r.line)
	}
	return broken(r.at.Number+1,
		"line %d, which follows row %d, is neither a row nor the closing line", r.line, r.at.Number)
}

func (r *reader) add(next row) error {
	first := r.first == nil
	if first {
		r.first, r.at = &next, store.Link{Number: next.ID - 1, Hash: next.Previous}
		if next.ID > 1 && next.Previous == "" {
			// The file has lost its start. The closing line knows from where.
			r.at = next.event().Link()
			return nil
		}
	}
	var data bytes.Buffer
	tooPrecise := next.At.Nanosecond()%int(time.Microsecond) != 0
	if json.Compact(&data, next.Data) != nil || tooPrecise || !first && next.Previous != "" {
		return broken(r.at.Number+1, "row %d was changed: it is not as the gateway writes rows", r.at.Number+1)
	}
	e := next.event()
	e.Data = data.Bytes()
	err := follows(r.at, e)
	r.at = e.Link()
	return err
}

func (r *reader) close(signature string) error {
	seal, err := open(signature, r.keys)
	if err != nil {
		return err
	}
	r.seal = &seal
	switch want := seal.After.Number + 1; {
	case r.first == nil:
		r.at = seal.After
	case r.first.ID > want:
		return broken(want, "row %d is missing: the file starts at row %d", want, r.first.ID)
	case r.first.ID < want:
		return broken(r.first.ID, "row %d was added: the export starts at row %d", r.first.ID, want)
	case r.first.Previous != seal.After.Hash:
		return broken(want, "row %d was changed: it does not follow the hash on record", want)
	}
	return reaches(r.at, seal.Last)
}

func open(signature string, keys jose.JSONWebKeySet) (seal Seal, err error) {
	signed, err := jose.ParseSignedCompact(signature, []jose.SignatureAlgorithm{jose.EdDSA})
	if err != nil || signed.Signatures[0].Protected.ExtraHeaders[jose.HeaderType] != mediaType {
		return seal, broken(0, "the closing line is not the signature of an audit export")
	}
	var key ed25519.PublicKey
	if named := keys.Key(signed.Signatures[0].Protected.KeyID); len(named) > 0 {
		key, _ = named[0].Key.(ed25519.PublicKey)
	}
	if key == nil {
		return seal, broken(0, "the closing line is signed with none of the given keys")
	}
	payload, err := signed.Verify(key)
	if err != nil || jsonv2.Unmarshal(payload, &seal) != nil {
		return seal, broken(0, "the closing line was changed: its signature does not match")
	}
	return seal, nil
}
