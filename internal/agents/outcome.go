package agents

import (
	"strings"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/digest"
)

// MaxOutput is more than the gateway keeps, so that it masks a secret that lies across its own cut.
const MaxOutput = 128 << 10

// Exited is the outcome of a command that has ended, with its exit status if the agent gave one.
func Exited(code *int, output string) client.Outcome {
	switch {
	case code == nil:
		return client.Outcome{
			State:  client.RunEnded,
			Reason: "the agent gave no exit status, so it may have failed",
			Output: output,
		}
	case *code != 0:
		return client.Outcome{State: client.RunFailed, ExitCode: code, Output: output}
	}
	return client.Outcome{State: client.RunPassed, ExitCode: code, Output: output}
}

// Shorten keeps the end of a long output, and the size and digest of all of it.
func Shorten(o client.Outcome) client.Outcome {
	if whole := o.Output; len(whole) > MaxOutput {
		o.OutputBytes, o.OutputDigest = int64(len(whole)), digest.Of([]byte(whole))
		o.Output = strings.ToValidUTF8(whole[len(whole)-MaxOutput:], "")
	}
	return o
}
