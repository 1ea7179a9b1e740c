// Package proptest holds what the property tests of several packages share.
package proptest

import (
	"flag"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Main runs a package's tests with a fixed seed; -rapid.seed on the command line still wins.
func Main(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// Joined makes texts out of pieces that matter to the code under test.
func Joined(pieces ...string) *rapid.Generator[string] {
	join := func(s []string) string { return strings.Join(s, "") }
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 30), join)
}

// Fataler is what a check needs from a fuzz test or a property test.
type Fataler interface {
	Fatalf(format string, args ...any)
}
