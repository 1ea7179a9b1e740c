package apitest

import (
	"github.com/gateway/gateway/client"
)

// ClaimID is a well-formed id for a claim.
const ClaimID = "0123456789abcdef0123456789abcdef"

// The decisions on a run.
var (
	Stop       = client.NewDecision{Action: client.Stop}
	RecoverRun = client.NewDecision{Action: client.Recover}
	ClearRun   = client.NewDecision{Action: client.Clear}
)

// Deploy returns a request to run a command.
func Deploy() client.NewRequest {
	command := &client.Command{Argv: []string{"make", "deploy"}, Dir: "/srv", Host: "build"}
	return client.NewRequest{Kind: "command", Title: "Deploy?", Command: command}
}

// ClaimAs returns a claim on the command of Deploy.
func ClaimAs(id string) client.Claim { return client.Claim{ClaimID: id, Command: Deploy().Command} }
