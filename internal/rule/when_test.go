package rule

import (
	"fmt"
	"strings"
	"testing"
)

func refund(input string) Sample { return Sample{Tool: "refund", Input: []byte(input)} }

// answer tells the three results of an expression apart by what rules do with it.
func answer(t testing.TB, text string, s Sample) string {
	t.Helper()
	when := NewWhen(text, 1)
	if err := when.Check(); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	meets := func(action string) bool { return List{{Action: action, When: when}}.Match(s) != nil }
	switch allows, denies := meets(Allow), meets(Deny); {
	case denies != meets(Route) || allows && !denies:
		return "inconsistent"
	case allows:
		return "true"
	case denies:
		return fmt.Sprint(Rule{When: when}.Doubt(s))
	}
	return "false"
}

func TestAnExpressionIsTrueFalseOrUnknown(t *testing.T) {
	order := refund(`{"amount": 50, "env": "prod", "force": false, "none": null, "count": "7", "key": "a ⟦masked⟧",
		"to": ["a@example.com", "b@example.com"], "items": [{"price": 20}, {"price": 30.5}], "odd": [{"price": 1}, {}],
		"flags": ["-v", "⟦masked⟧"], "huge": 1e300, "gaps": [null], "empty": {}, "blank": "",
		"nested": {"region": "eu", "token": "⟦masked⟧"}}`)
	for text, want := range map[string]string{
		`input.amount <= 50`: "true",
		`input.amount < 50`:  "false",
		`input.amount == 50 && input.env != "dev" && !input.force`:        "true",
		`input["env"] in ["prod", "staging"] and tool == "refund"`:        "true",
		`input.env not in ["prod"]`:                                       "false",
		`input.amount in 1..50`:                                           "true",
		`all(input.to, # endsWith "@example.com")`:                        "true",
		`sum(map(input.items, .price)) > 50`:                              "true",
		`input.to[-1] matches "^b@"`:                                      "true",
		`input.to == ["a@example.com"]`:                                   "false",
		`"example" in split(input.to[0], ".")`:                            "false",
		`number(input.count) == 7`:                                        "true",
		`input.huge * input.huge <= 50`:                                   "false",
		`"limit" in input && input.limit > 5`:                             "false",
		`"none" in input`:                                                 "false",
		`"token" in input.nested && input.nested.region == "eu"`:          "true",
		`1 < input.amount < 51 && any(input.items, 20 < .price < 31)`:     "true",
		`any(split(input.env, "r"), # == "p") && count(1..3, # > 1) == 2`: "true",
		`all(filter(input.to, # == ""), false)`:                           "true",
		`input.flags[0] == "-v"`:                                          "true",

		`input.limit != 5`:                   "input.limit is missing",
		`!(input.limit > 5)`:                 "input.limit is missing",
		`input.none != "x"`:                  "input.none is missing",
		`input.env.name != "x"`:              "input.env.name is missing",
		`input.to[2] != "x"`:                 "input.to[2] is missing",
		`input.limit not in ["x"]`:           "input.limit is missing",
		`not (input.path contains "..")`:     "input.path is missing",
		`none(input.odd, .price > 5)`:        "#.price is missing",
		`labels.env != "prod"`:               "labels.env is missing",
		`requested_by != "ann"`:              "requested_by is missing",
		`"-f" not in argv`:                   "argv is missing",
		`input.key != "x"`:                   "input.key holds a masked value",
		`len(input.key) < 100`:               "input.key holds a masked value",
		`"-f" not in input.flags`:            "a list holds a masked value",
		`none(input.flags, # == "-f")`:       "input.flags holds a masked value",
		`"x" not in values(input.nested)`:    "input.nested holds a masked value",
		`input.count != 7`:                   "text is compared with a number",
		`input.to not in ["a@example.com"]`:  "a list is compared with text",
		`input.count <= 50`:                  "invalid operation: string <= int",
		`number(input.env) <= 50`:            "number was given something that is no number",
		`number("NaN") > 50`:                 "number was given something that is no number",
		`input.env`:                          "the result is neither true nor false",
		`all(input.count, # <= 100)`:         "input.count is no list",
		`sum(input.count) <= 100`:            "input.count is no list",
		`all(input.blank, # endsWith ".eu")`: "input.blank is no list",
		`none(input.empty, # > 5)`:           "input.empty is no list",
		`none(input.gaps, # contains "..")`:  "# is missing",
		`"p" not in input.env`:               "in needs a list, or a name and an object",
	} {
		if got := answer(t, text, order); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestAnExpressionSeesTheCommandAndWhereItComesFrom(t *testing.T) {
	const text = `argv[0] == "kubectl" && number(argv[-1]) <= 3`
	from := Sample{Agent: "CI", RequestedBy: "ann", Host: "web", Dir: "/srv", Labels: map[string]string{"env": "dev"}}
	for _, c := range []struct {
		text   string
		sample Sample
		want   string
	}{
		{text, Sample{Argv: []string{"kubectl", "scale", "3"}}, "true"},
		{text, bash(`kubectl scale "3"`), "true"},
		{text, bash("kubectl scale 30"), "false"},
		{text, bash("kubectl scale 3 && rm x"), "argv is not known for more than one plain command"},
		{text, bash("kubectl scale $N"), "argv is not known for more than one plain command"},
		{text, Sample{Argv: []string{"kubectl", "3"}, Program: "/bin/rm"}, "argv is not known for more than one plain command"},
		{`agent + requested_by + host + dir + labels.env == "CIannweb/srvdev"`, from, "true"},
		{`input.a == 1`, refund(`{"a": 2, "a": 1}`), "input cannot be read"},
	} {
		if got := answer(t, c.text, c.sample); got != c.want {
			t.Errorf("%s on %s %q: got %q, want %q", c.text, c.sample.Input, c.sample.Argv, got, c.want)
		}
	}
}

func TestAHookHoldsAScriptWhoseWordsAreNotKnown(t *testing.T) {
	noForce := Rule{Action: Deny, When: NewWhen(`"--force" in argv`, 1)}
	for script, held := range map[string]bool{"git push": false, "git push --force": true, "cd a; git push --force": true} {
		s := bash(script)
		s.Unasked = true
		wantMet(t, noForce, held, s)
	}
	wantMet(t, noForce, false, Sample{Tool: "Read", Input: []byte(`{"file_path": "a"}`), Unasked: true})
}

func TestAHookHoldsACallWhoseInputCannotBeRead(t *testing.T) {
	noLarge := Rule{Action: Deny, When: NewWhen("input.amount > 50", 1)}
	for _, other := range []string{`"\ud800"`, "\"\xff\"", "1e999"} {
		s := refund(`{"amount": 500, "other": ` + other + `}`)
		s.Unasked = true
		wantMet(t, noLarge, true, s)
	}
}

func TestACommandDoesNotRideAlongWithHarmlessInput(t *testing.T) {
	s := refund(`{"amount": 1}`)
	s.Argv = []string{"rm", "-r", "/"}
	wantMet(t, Rule{Action: Allow, When: NewWhen("input.amount <= 50", 1)}, false, s)
}

func TestAnExpressionStopsAtItsCostLimit(t *testing.T) {
	large := refund(`{"a": [` + strings.Repeat("1,", 1000) + `1], "text": "` + strings.Repeat("x", 500_000) + `"}`)
	for text, want := range map[string]string{
		`all(input.a, # == 1) && input.text matches "^x+$"`: "true",
		`all(input.a, all(input.a, all(input.a, true)))`:    "input.a is too large to check",
		`all(input.a, input.text matches "^x+$")`:           "input.text is too large to check",
		`all(1..1000, all(1..1000, all(1..1000, true)))`:    "memory budget exceeded",
	} {
		if got := answer(t, text, large); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestABadExpressionIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		`inptu.amount < 5`:                        "unknown name inptu, at character 1",
		`input.amount <`:                          "unexpected token",
		`input.amount = 5`:                        "unexpected token",
		`tool > 5`:                                "mismatched types",
		`len(argv)`:                               "expected bool",
		`tool == “Bash”`:                          "straight quotes",
		`input.path.startsWith("/tmp")`:           "there are no methods",
		`has(input.force)`:                        `"name" in input`,
		`input.force ?? true`:                     `"name" in input`,
		`input?.force`:                            `"name" in input`,
		`input.force != nil`:                      `"name" in input`,
		`size(argv) > 1`:                          "len(x)",
		`int(input.amount) < 5`:                   "number(x)",
		`get(input, "a") != 1`:                    "get",
		`reduce(argv, #acc + #) == ""`:            "reduce",
		`now() > now()`:                           "now",
		`$env.tool == ""`:                         "$env",
		`let a = argv; len(a) > 1`:                "no let",
		`input.a matches input.b`:                 "written out",
		`input.a matches "("`:                     "missing closing )",
		strings.Repeat("true && ", 1000) + "true": "nodes",
	} {
		if err := NewWhen(text, 1).Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", text, err, want)
		}
	}
	if err := NewWhen(`input.title == "“quoted”"`, 1).Check(); err != nil {
		t.Errorf("curly quotes in text: %v", err)
	}
}

func FuzzAnExpressionNeverAllowsWhatItWouldNotDeny(f *testing.F) {
	f.Add(`input.a[0].b != "x" || "k" in input`, `{"a": [{"b": 1}]}`)
	f.Add(`any(input.a, # > 1) ? len(argv) > 0 : !input.b`, `{"a": [1], "b": "⟦masked⟧"}`)
	f.Fuzz(func(t *testing.T, text, input string) {
		if text != "" && NewWhen(text, 1).Check() == nil && answer(t, text, refund(input)) == "inconsistent" {
			t.Errorf("%s on %s", text, input)
		}
	})
}
