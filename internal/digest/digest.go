// Package digest writes hashes as the API, the database and proofs have them: "sha256:" and 64 hex digits.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
)

// Of returns the digest of the data.
func Of(data []byte) string {
	h := sha256.New()
	h.Write(data)
	return Sum(h)
}

// Sum returns the digest of all that was written to a hash from sha256.New.
func Sum(h hash.Hash) string { return "sha256:" + hex.EncodeToString(h.Sum(nil)) }
