package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/gateway/gateway/internal/config"
)

func usage(cmd *cobra.Command, format string, args ...any) error {
	return fmt.Errorf("%s\nSee `%s --help`", fmt.Sprintf(format, args...), cmd.CommandPath())
}

// one accepts exactly one argument, and names it if it is missing.
func one(name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch len(args) {
		case 0:
			return usage(cmd, "%s is missing", name)
		case 1:
			return nil
		default:
			return usage(cmd, "got %d arguments, but takes one %s; put quotes around text with spaces", len(args), name)
		}
	}
}

// optional accepts at most one argument, which may not be empty.
func optional(name string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) == 0:
			return nil
		case args[0] == "":
			return usage(cmd, "%s is empty", name)
		}
		return one(name)(cmd, args)
	}
}

func none(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case cmd.HasSubCommands():
		return usage(cmd, "%q is not a command of `%s`", args[0], cmd.CommandPath())
	default:
		return usage(cmd, "`%s` takes flags only, not %q", cmd.CommandPath(), args[0])
	}
}

// refuseEmpty keeps an unset shell variable from standing for a flag's default,
// which may be another person or a wider audience.
func refuseEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		flag := cmd.Flags().Lookup(name)
		if flag != nil && flag.Changed && strings.Trim(flag.Value.String(), "[] ") == "" {
			return usage(cmd, "--%s is empty", name)
		}
	}
	return nil
}

// given reports whether any of the named flags is on the command line.
func given(cmd *cobra.Command, names ...string) bool {
	return slices.ContainsFunc(names, cmd.Flags().Changed)
}

// notEmpty is refuseEmpty as a command's PreRunE.
func notEmpty(names ...string) runFunc {
	return func(cmd *cobra.Command, _ []string) error { return refuseEmpty(cmd, names...) }
}

// durationFlag takes durations as people write them.
type durationFlag time.Duration

func (d *durationFlag) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

func (*durationFlag) Type() string { return "duration" }

func (d *durationFlag) Set(text string) error {
	value, err := config.ParseDuration(text)
	*d = durationFlag(value)
	return err
}
