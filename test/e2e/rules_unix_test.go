//go:build unix

package e2e

import (
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"

	"github.com/gateway/gateway/internal/testkit/bintest"
)

const amountRules = `[[rules]]
name = "small"
when = 'number(labels.amount) <= 50 && agent == "cli"'
action = "allow"

[[rules]]
name = "large"
when = """
  number(labels.amount) > 500
"""
action = "deny"
reason = "Too much."
`

func refund(amount string) []string {
	return []string{"ask", "Refund " + amount + "?", "--label", "amount=" + amount}
}

func TestRulesAreReloadedAndABadFileLeavesTheOldOnes(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	m.WantSaid(2, "no gateway is running", "rules", "reload")
	server := m.Serve()
	path := m.SaveInHome("gateway.toml", amountRules)
	m.WantSaid(0, "Rules in force: 2", "rules", "reload")
	m.Run(refund("50")...)
	m.WantSaid(1, "Too much", refund("501")...)
	m.WantSaid(1, `Too much\. \(The rule could not be checked: labels.amount is missing`, "ask", "Refund?")

	m.SaveInHome("gateway.toml", strings.Replace(amountRules, "<= 50", "=< 5", 1))
	const named = `gateway.toml:3: rule "small": when: unexpected token`
	m.WantSaid(2, "the old rules stay: .*"+named, "rules", "reload")
	m.WantSaid(2, named, "rules", "check")
	m.WantSaid(2, named, "serve")
	server.Signal(syscall.SIGHUP)
	server.Stderr.Await(t, "(?s)not reloaded.*not reloaded")
	m.Run(refund("50")...)
	bintest.Must(t, os.Remove(path))
	m.WantSaid(2, "the old rules stay: .*no such file", "rules", "reload")
	m.Run(refund("50")...)

	m.Run("person", "add", "ann")
	m.SaveInHome("gateway.toml", "[groups]\nfinance = ['ann', 'bob']\n[[rules]]\nto = 'group:finance'\n")
	server.Signal(syscall.SIGHUP)
	server.Stderr.Await(t, "reloaded the rules.* rules=1")
	m.WantSaid(2, `no person named "bob"`, refund("50")...)
	m.WantSaid(0, `Not known: .*"bob"`, "rules", "reload")
}

func TestClosingItsTerminalStopsTheServer(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	p := &bintest.Process{T: t, Cmd: exec.Command(bintest.Binary(), "serve")}
	terminal, screen, err := pty.Open()
	bintest.Must(t, err)
	p.Cmd.Env, p.Cmd.Stdout, p.Cmd.Stderr = m.Env, &p.Stdout, screen
	p.Cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: 2}
	bintest.Must(t, p.Start(), screen.Close())
	p.Stdout.Await(t, "/login/")
	m.SaveInHome("gateway.toml", amountRules)
	p.Signal(syscall.SIGHUP)
	for shown := ""; !strings.Contains(shown, "reloaded"); {
		more, err := io.ReadAll(io.LimitReader(terminal, 1))
		bintest.Must(t, err)
		shown += string(more)
	}
	bintest.Must(t, terminal.Close())
	p.WantExit(0)
}

func TestRulesCheckSaysWhichPastRequestsWouldGoOtherwise(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	m.Run("person", "add", "ann")
	m.SaveInHome("gateway.toml", amountRules)
	m.Serve()
	m.Run(refund("5")...)
	m.Run(refund("40")...)
	m.Start(refund("100")...).Request()
	m.Start(refund("300")...).Request()
	m.Start(refund("600")...).WantExit(1)
	m.WantSaid(0, `^The file would have changed 0 of 5 requests`, "rules", "check", "--since", "30d")

	stricter := strings.Replace(amountRules, "<= 50", "<= 10", 1)
	m.SaveInHome("gateway.toml", "[[rules]]\nwhen = 'number(labels.amount) > 200'\nto = 'ann'\n"+stricter)
	type change struct{ Title, Outcome, Was, Would string }
	got := bintest.RunJSON[struct{ Changed []change }](m, "rules", "check", "--since", "30d").Changed
	want := []change{
		{"Refund 40?", "pending", `approved by the rule "small"`, "put to owner"},
		{"Refund 300?", "pending", "put to owner", "put to ann"},
		{"Refund 600?", "pending", `denied by the rule "large"`, "put to ann"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	m.WantSaid(0, "0 of 0", "rules", "check", "--since", "30d", "--agent", "other")
	m.WantSaid(0, "0 of 0", "rules", "check", "--since", "2999-01-01")
	m.WantSaid(2, "an age such as 30d", "rules", "check", "--since", "30")
	m.WantSaid(0, `Meets "rule 1".*cannot be checked: labels.amount is missing`,
		"rules", "check", "--tool", "refund", "--input", `{"amount": 1}`)
}
