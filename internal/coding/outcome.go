package coding

import "github.com/gateway/gateway/client"

// stillRunning is for a call that has only started its work. No later event gives the result.
var stillRunning = client.Outcome{State: client.RunRunning}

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

func isMCPError(response []byte) bool {
	result, _ := Decode[struct {
		Failed bool `json:"isError"`
	}](response)
	return result.Failed
}
