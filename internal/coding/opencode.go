package coding

import "encoding/json"

// OpenCode has no hooks, and is driven over ACP.
var OpenCode = &Agent{
	Name:            "opencode",
	Title:           "opencode",
	ProjectSettings: []string{"opencode.json", "opencode.jsonc"},
	OwnFiles:        []string{".opencode"},
	ACP:             ACP{Result: openCodeResult},
}

func openCodeResult(output json.RawMessage) (*int, string) {
	var result struct{ Metadata struct{ Exit *int } }
	if json.Unmarshal(output, &result) != nil {
		return nil, "" // a status that is not a number would be left as 0
	}
	return result.Metadata.Exit, ""
}
