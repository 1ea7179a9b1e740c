package agents

import (
	"strings"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/digest"
)

// MaxOutput is more than the gateway keeps, so that it masks a secret that lies across its own cut.
const MaxOutput = 128 << 10

// Shorten keeps the end of a long output, and the size and digest of all of it.
func Shorten(o client.Outcome) client.Outcome {
	if whole := o.Output; len(whole) > MaxOutput {
		o.OutputBytes, o.OutputDigest = int64(len(whole)), digest.Of([]byte(whole))
		o.Output = strings.ToValidUTF8(whole[len(whole)-MaxOutput:], "")
	}
	return o
}
