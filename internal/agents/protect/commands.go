package protect

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// adminCommands are the gateway's commands that an agent may not run. Most open the database or the settings.
// Those about skills act as the first owner. An event made up for "hook" could pass for a person's prompt.
var adminCommands = strings.Split("agent,audit,backup,connect,hook,login,migrate,pair,person,platform,restore,room,"+
	"rules,serve,service,token,unpair,webhook,skills install,skills policy,skills remove,skills updates", ",")

// gateway checks a command whose program is the gateway, or has its name.
func (c *checker) gateway(words []string) {
	args := words[1:]
	operands := append(afterOptions(args, "--home --person --workspace"), "")
	name := operands[0]
	if name == "skills" || name == "service" {
		name += " " + append(afterOptions(operands[1:], "--home"), "")[0]
	}
	last := words[len(words)-1]
	wantsHelp := (last == "--help" || last == "-h") && !strings.HasPrefix(words[len(words)-2], "-")
	isAdmin := slices.Contains(adminCommands, name) || slices.Contains(adminCommands, operands[0]) ||
		name == "skills status" && hasOption(args, "--retry")
	asPerson := hasOption(args, "--person", "--workspace") && isIn("away back skills", operands[0])
	switch {
	case name == "exec" || name == "run" || name == "guard":
		c.command(operands[max(slices.Index(operands, "--"), 0)+1:], "")
	case !isAdmin && !asPerson, wantsHelp, name == "service status", name == "connect" && last == "--check":
	case c.isInstalled(words[0]):
		c.decide(Refuse, fmt.Sprintf("`gateway %s` acts as the gateway's administrator or as a person, "+
			"so an agent may not run it. %s", name, refusalAdvice))
	case !isIn("serve migrate", name):
		// Many projects build a program of this name, and these two commands are common among them.
		c.decide(AlwaysAsk, fmt.Sprintf("If %s is a copy of the consent gateway, `%s` acts as its administrator. "+
			"A person must approve it.", words[0], name))
	}
}

// isInstalled reports whether a word that names the gateway cannot be a project's own program.
func (c *checker) isInstalled(word string) bool {
	folder, _ := filepath.Split(word)
	return folder == "" || hasAnyPrefix(folder, "/usr/") || c.isProgram(word) ||
		slices.Contains(filepath.SplitList(c.variables["PATH"]), filepath.Clean(folder))
}

func (c *checker) isProgram(word string) bool {
	return strings.Contains(word, "/") && followLinks(c.absolute(word)) == followLinks(c.Program)
}
