package protect

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// module is where the gateway's own source lives.
const module = "github.com/gateway/gateway"

// Commands says what to do when an agent runs each of the gateway's commands. An entry of two
// words goes before that of its first word, which covers the rest of the group.
var Commands = map[string]Action{
	// These act with an agent's token, or change nothing.
	"ask":            NoOpinion,
	"away":           NoOpinion,
	"back":           NoOpinion,
	"completion":     NoOpinion,
	"doctor":         NoOpinion,
	"exec":           NoOpinion,
	"help":           NoOpinion,
	"mcp":            NoOpinion,
	"notify":         NoOpinion,
	"pending":        NoOpinion,
	"proof":          NoOpinion,
	"run":            NoOpinion,
	"service status": NoOpinion,
	"skills":         NoOpinion,
	"skills diff":    NoOpinion,
	"skills list":    NoOpinion,
	"skills publish": NoOpinion,
	"skills show":    NoOpinion,
	"skills status":  NoOpinion,
	"task":           NoOpinion,
	"verify":         NoOpinion,
	"version":        NoOpinion,
	"wait":           NoOpinion,

	// These open the database or the settings.
	"agent":    Refuse,
	"audit":    Refuse,
	"backup":   Refuse,
	"connect":  Refuse,
	"login":    Refuse,
	"migrate":  Refuse,
	"pair":     Refuse,
	"person":   Refuse,
	"platform": Refuse,
	"restore":  Refuse,
	"room":     Refuse,
	"rules":    Refuse,
	"serve":    Refuse,
	"service":  Refuse,
	"token":    Refuse,
	"unpair":   Refuse,
	"webhook":  Refuse,

	// With no token, these act as the first owner.
	"skills install": Refuse,
	"skills policy":  Refuse,
	"skills remove":  Refuse,
	"skills updates": Refuse,

	// A made-up event could pass for the person's own prompt, which ends a Stop.
	"hook": Refuse,
}

func (c *checker) isGateway(word string) bool {
	switch program := programName(word); {
	case program == "gateway-admin":
		return true
	case !strings.ContainsAny(word, `/\`):
		return program == "gateway" || program == programName(c.Program)
	case len(word) <= maxPath && followLinks(c.absolute(word)) == followLinks(c.Program):
		return true
	default:
		return program == "gateway" && !c.isProjectsOwn(word)
	}
}

// isGatewaySource reports whether an argument of `go run` is the gateway's main package.
func (c *checker) isGatewaySource(word string) bool {
	word, _, _ = strings.Cut(word, "@")
	if word != "." && !strings.Contains(word, "/") {
		return false
	}
	source := fold(filepath.Clean(c.absolute(word)))
	if strings.HasSuffix(source, ".go") {
		source = path.Dir(source)
	}
	return word == module+"/cmd/gateway" || strings.HasSuffix(source, "/cmd/gateway") && !c.isProjectsOwn(word)
}

// isProjectsOwn reports whether a path lies in another Go module. Many have a program named gateway.
func (c *checker) isProjectsOwn(word string) bool {
	if !filepath.IsLocal(word) {
		return false
	}
	for dir := c.dir; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if text, err := os.ReadFile(filepath.Join(dir, "go.mod")); err == nil {
			return !strings.Contains(string(text), module)
		}
	}
	return false
}

// gateway checks the arguments of the gateway's own program. It returns those that may be a command to run.
func (c *checker) gateway(args []string) (inner []string) {
	name := commandName(args)
	action := Commands[name]
	group, _, _ := strings.Cut(name, " ")
	namesPerson := slices.ContainsFunc(args, func(arg string) bool { return hasAnyPrefix(arg, "--person", "--workspace") })
	switch {
	case name == "exec" || name == "run":
		return args
	case asksForHelp(args), name == "connect" && args[len(args)-1] == "--check":
		return nil
	case namesPerson && slices.Contains([]string{"away", "back", "skills"}, group):
		action = Refuse
	case name == "skills publish" && c.disguised:
		// Outside an agent's shell, a version is published as the owner's.
		action = Refuse
	}
	c.decide(action, fmt.Sprintf("`gateway %s` acts as the gateway's administrator or as a person, "+
		"so an agent may not run it. Do not try another way. "+
		"If the work needs it, ask the person to run it in their own terminal.", name))
	return nil
}

// commandName finds the entry of Commands that the arguments name, passing over flags as the program does.
func commandName(args []string) string {
	var words []string
	for i := 0; i < len(args) && len(words) < 2; i++ {
		switch arg := args[i]; {
		case !strings.HasPrefix(arg, "-"):
			words = append(words, arg)
		case arg != "--json" && arg != "--" && !strings.Contains(arg, "="):
			i++ // the flag's value
		}
	}
	name := strings.Join(words, " ")
	if _, listed := Commands[name]; listed || len(words) == 0 {
		return name
	}
	return words[0]
}

// asksForHelp reports whether the last argument is the help flag, and not another flag's value.
func asksForHelp(args []string) bool {
	n := len(args)
	return n >= 2 && (args[n-1] == "--help" || args[n-1] == "-h") && !strings.HasPrefix(args[n-2], "-")
}
