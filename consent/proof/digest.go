// Package proof checks a gateway's signed proofs offline, with [Verify], and computes
// the digests that bind a decision to what was shown, with [Digest].
//
// Two JSON texts have the same digest only if they hold the same value. A text
// whose value the canonical form would change is refused, never rounded or
// repaired, so one approval cannot be stretched over two different inputs.
package proof

import (
	"crypto/sha256"
	"encoding/hex"
)

// Digest returns "sha256:" and the hex hash of the [Canonical] form of a JSON value.
func Digest(value []byte) (string, error) {
	canonical, err := Canonical(value)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(canonical)
	return "sha256:" + hex.EncodeToString(sum[:]), nil
}
