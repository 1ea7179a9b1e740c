package coding

import "github.com/gateway/gateway/client"

// stillRunning is for a call that has only started its work. No later event gives the result.
var stillRunning = client.Outcome{State: client.RunRunning}

// Exited is the outcome of a command that has ended, with its exit status if the agent gave one.
func Exited(code *int, output string) client.Outcome {
	o := client.Outcome{State: client.RunPassed, ExitCode: code, Output: output}
	if code == nil {
		o.State, o.Reason = client.RunEnded, "the agent gave no exit status, so it may have failed"
	} else if *code != 0 {
		o.State = client.RunFailed
	}
	return o
}

func isMCPError(response []byte) bool {
	result, _ := Decode[struct {
		Failed bool `json:"isError"`
	}](response)
	return result.Failed
}
