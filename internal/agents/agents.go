// Package agents holds what the bridges to coding agents share. Like them, it
// reaches the gateway through client alone.
package agents

import (
	"github.com/gateway/gateway/client"
)

// BridgedVariable is set for an agent that `gateway run` drives. Its hooks then
// stand aside, so that one call raises one card, and its MCP server takes the value
// for the name of its conversation.
const BridgedVariable = "GATEWAY_BRIDGED"

// Link is a bridge's way to its gateway.
type Link struct {
	*client.Client
	// Folder is where the bridges of this agent keep their state. It may not exist yet.
	Folder string
}
