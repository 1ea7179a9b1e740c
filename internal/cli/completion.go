package cli

import (
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// takesPath matches the usage line of a command whose arguments name files.
var takesPath = regexp.MustCompile(`\b(FILE|FOLDER|DIR|PATH|ARG)\b`)

// addCompletion adds `completion`, and tells it what the commands' arguments and flags take.
func (a *app) addCompletion(root *cobra.Command) {
	people, agents := a.fromHome(personNames), a.fromHome(agentNames)
	codingAgents := oneOf(coding.Connectable()...)
	// A key is a flag of any command, a flag of one, or a command for its argument.
	known := map[string]cobra.CompletionFunc{
		"--person": people, "--owner": people, "--requested-by": people, "--to": inList(people), "--by": inList(people),
		"person set": people, "person remove": people,
		"token revoke":      a.fromHome(tokenIDs),
		"--agent":           agents,
		"run --agent":       codingAgents,
		"mcp --agent":       codingAgents,
		"hook":              codingAgents,
		"--platform":        oneOf(a.platformNames()...),
		"--role":            oneOf("owner", "member"),
		"task start --mode": oneOf("work", "planning"),
		"verify --through":  oneOf("decision", "claim", "outcome"),
	}
	anyFile := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveDefault)
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		path := strings.TrimPrefix(cmd.CommandPath(), root.Name()+" ")
		if cmd.ValidArgs == nil && cmd.ValidArgsFunction == nil {
			cmd.ValidArgsFunction = known[path]
			if takesPath.MatchString(cmd.Use) {
				cmd.ValidArgsFunction = anyFile
			}
		}
		flag := func(f *pflag.Flag) {
			complete := known[path+" --"+f.Name]
			switch {
			case complete != nil:
			case strings.Contains(f.Usage, "`file`"):
				complete = anyFile
			case strings.Contains(f.Usage, "`folder`"):
				complete = cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
			default:
				complete = known["--"+f.Name]
			}
			if complete != nil {
				_ = cmd.RegisterFlagCompletionFunc(f.Name, complete) // a command's own choice stands
			}
		}
		cmd.Flags().VisitAll(flag)
		cmd.PersistentFlags().VisitAll(flag)
		for _, sub := range cmd.Commands() {
			visit(sub)
		}
	}
	visit(root)

	root.CompletionOptions.SetDefaultShellCompDirective(cobra.ShellCompDirectiveNoFileComp)
	root.InitDefaultCompletionCmd()
	if cmd, _, err := root.Find([]string{"completion"}); err == nil {
		cmd.Short = "Print a completion script for your shell"
		cmd.Example = "  source <(gateway completion bash)"
		cmd.Args = nil
		// Cobra would print help for an unknown shell, and `source` would then run that text.
		cmd.RunE = func(cmd *cobra.Command, _ []string) error {
			return usage(cmd, "use `gateway completion SHELL`, where SHELL is one of: bash, zsh, fish, powershell")
		}
	}
}

func oneOf(values ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

// inList completes the last of several values with commas between them.
func inList(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		values, directive := complete(cmd, args, typed)
		for i := range values {
			values[i] = typed[:strings.LastIndex(typed, ",")+1] + values[i]
		}
		return values, directive
	}
}

// fromHome completes from the home's database. It makes none, and offers nothing after any failure.
func (a *app) fromHome(find func(*store.Tx, string) ([]string, error)) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		var values []string
		_ = a.inspectWorkspace(cmd, func(db *store.DB, workspace string) error {
			return db.Read(cmd.Context(), func(tx *store.Tx) (err error) {
				values, err = find(tx, workspace)
				return err
			})
		})
		return values, cobra.ShellCompDirectiveNoFileComp
	}
}

func personNames(tx *store.Tx, workspace string) (names []string, err error) {
	people, err := directory.People(tx, workspace)
	for _, p := range people {
		names = append(names, p.Name)
	}
	return names, err
}

// agentNames returns the agents that hold a token.
func agentNames(tx *store.Tx, workspace string) (names []string, err error) {
	tokens, err := directory.Tokens(tx, workspace)
	for _, t := range tokens {
		if t.Kind == "agent" && !slices.Contains(names, t.Holder) {
			names = append(names, t.Holder)
		}
	}
	return names, err
}

func tokenIDs(tx *store.Tx, workspace string) (ids []string, err error) {
	tokens, err := directory.Tokens(tx, workspace)
	for _, t := range tokens {
		ids = append(ids, cobra.CompletionWithDesc(t.ID, t.Kind+" "+t.Holder))
	}
	return ids, err
}
