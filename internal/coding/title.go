package coding

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// PlanTitle is the title of a request to accept a plan.
const PlanTitle = "Go ahead with this plan?"

// conversationTitle matches what the bridges call a conversation: "repository (branch) on host: prompt".
var conversationTitle = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(.+?)(?: \((\S+)\))? on ([^\s:]+)(?:: (.+))?$`)
})

// ShortenTitle returns what a conversation's title says that the host and folder do not.
// Any other title comes back whole.
func ShortenTitle(title, host, dir string) (branch, rest string) {
	match := conversationTitle().FindStringSubmatch(title)
	if match == nil {
		return "", title
	}
	repository, titleHost := match[1], match[3]
	shortHost, _, _ := strings.Cut(host, ".")
	folders := strings.Split(strings.ReplaceAll(dir, `\`, "/"), "/")
	start, isCut := strings.CutSuffix(titleHost, "…")
	sameHost := titleHost == shortHost || isCut && strings.HasPrefix(shortHost, start)
	if !sameHost || !slices.Contains(folders, repository) {
		return "", title
	}
	return match[2], match[4]
}

// bridgedKinds are ACP's kinds of call, which the bridge puts in a tool's name as "agent:kind:name".
var bridgedKinds = map[string]Kind{"execute": Shell, "edit": Edit, "switch_mode": Plan}

// ShownKind returns what a tool does, for wording its card. Unlike FindTool it takes
// an ACP agent's word for that, so nothing may be allowed by it.
func ShownKind(tool string) Kind {
	parts := strings.Split(tool, ":")
	if len(parts) > 1 {
		return bridgedKinds[parts[1]]
	}
	kind := FindTool(tool).Kind
	if kind == PowerShell {
		return Shell
	}
	return kind
}
