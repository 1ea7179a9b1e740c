package policy

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
)

func TestIndexFindsTheRuleThatTryingEachFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	one := func(all ...string) string { return all[random.IntN(len(all))] }
	some := func(all ...string) (picked []string) {
		for range max(0, random.IntN(5)-2) {
			picked = append(picked, one(all...))
		}
		return picked
	}
	met := 0
	for range 20_000 {
		rules := make(Rules, 3)
		for i := range rules {
			rules[i] = Rule{
				Action: one(Allow, Deny, Route), Agents: some("ci", "c*", "*i", "laptop"), Tools: some("Bash", "B*", "*", "mcp__a__*"),
				Commands: some("git push", "git push *", "git *", "git p*", "rm", "g* status", "git * main", "echo a$b"),
			}
			for _, value := range some("prod", "p*", "dev") {
				rules[i].Labels = map[string]string{one("env", "team"): value}
			}
		}
		s := Sample{Agent: one("ci", "CI", "laptop"), Labels: map[string]string{"env": one("prod", "dev", maskMark+" 20⟧")}}
		if s.Tool = one("", "Bash", "mcp__a__b"); s.Tool == "" {
			s.Argv = []string{one("git", "sudo", "rm"), one("push", "status", "git push"), "main"}
		} else {
			script, _ := json.Marshal(one("git push", "git status && git 'push' x main", "sudo rm x", "echo 'a$b'", "git pu\"sh\" | cat"))
			s.Input = json.RawMessage(`{"command":` + string(script) + `}`)
		}
		var want *Rule
		if first := len(rules.Misses(s)); first < len(rules) {
			want = &rules[first]
		}
		if got := NewIndex(rules).Match(s); got != want {
			t.Fatalf("got %+v, want %+v, for %+v", got, want, s)
		}
		if want != nil {
			met++
		}
	}
	if met < 2000 {
		t.Errorf("only %d samples met a rule", met)
	}
}
