// Package agents holds what the bridges to coding agents share. Like them, it
// reaches the gateway through client alone.
package agents

import (
	"github.com/gateway/gateway/client"
)

// BridgedVariable is set for an agent that `gateway run` drives. Its value names the conversation.
// The agent's hooks then see only to the calls that a rule or protect holds, so that one call raises one card.
const BridgedVariable = "GATEWAY_BRIDGED"

// Link is a bridge's way to its gateway.
type Link struct {
	*client.Client
	// Folder is where the bridges of this agent keep their state. It may not exist yet.
	Folder string
}
