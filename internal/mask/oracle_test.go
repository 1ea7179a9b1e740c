package mask

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"github.com/gateway/gateway/internal/testkit/need"
)

type oracleRule struct{ ID, Regex string }

func gitleaksRules(t *testing.T) []oracleRule {
	dir := need.GoModule(t, "github.com/zricethezav/gitleaks/v8@v8.30.1",
		"h1:PmEvCfVI7ti9dV3s5aMZUY7sS2GxRvG3yzih7E+cS3w=")
	data, err := os.ReadFile(filepath.Join(dir, "config", "gitleaks.toml"))
	if err != nil {
		t.Fatal(err)
	}
	var config struct{ Rules []oracleRule }
	if err := toml.Unmarshal(data, &config); err != nil {
		t.Fatal(err)
	}
	return config.Rules
}

// notFormats are the rules that describe no token, with what they describe.
var notFormats = map[string]string{
	"pkcs12-file":            "a file's name",
	"kubernetes-secret-yaml": "a file's layout",
	"nuget-config-password":  "a place, with any value",
	"hashicorp-tf-password":  "a place, with any value",
	"freemius-secret-key":    "a place, with any value",
	"curl-auth-header":       "a place, with any value",
	"curl-auth-user":         "a place, with any value",
	"generic-api-key":        "a place, with any value",
	"private-key":            "a header, with anything after it",
	"flutterwave-public-key": "a public key",
	"twilio-api-key":         "the id by which a key is revoked",
	"sidekiq-sensitive-url":  "a place, with any value",
	"jwt":                    "more than base64 of JSON; real ones have a test of their own",
	"slack-webhook-url":      "any path; real ones have a test of their own",
	"facebook-access-token":  "a word after a pipe, which may be a command",
}

// partlyShown are the rules whose match holds more than the secret: a host, ids, a name or what follows.
var partlyShown = []string{
	"microsoft-teams-webhook", "gitlab-session-cookie", "azure-ad-client-secret", "hashicorp-tf-api-token",
	"sentry-org-token",
}

// onlyNamed are the rules that would also match a commit's hash or code, so that a token needs a name here.
var onlyNamed = []string{"sourcegraph-access-token", "vault-service-token", "maxmind-license-key"}

func TestFormatsThatGitleaksKnowsAreMasked(t *testing.T) {
	const samples = 40
	var bare, named int
	for _, rule := range gitleaksRules(t) {
		if notFormats[rule.ID] != "" {
			continue
		}
		tree, err := syntax.Parse(rule.Regex, syntax.Perl)
		if err != nil {
			t.Fatal(err)
		}
		pattern := regexp.MustCompile(rule.Regex)
		source := rand.New(rand.NewPCG(1, 2))
		var misses []string
		needsName := false
		for range samples {
			secret := generateSecret(source, rule.Regex, tree)
			if hostOrFile.matches(secret) || strings.HasSuffix(secret, ".") { // shown on purpose
				continue
			}
			// Some rules know a token only by the name of its service before it.
			before := "use "
			if !pattern.MatchString(secret) || slices.Contains(onlyNamed, rule.ID) {
				before, needsName = "SERVICE_TOKEN=", true
			}
			got := Text(before + secret + " now")
			isHidden := got == before+masked(len(secret))+" now"
			if slices.Contains(partlyShown, rule.ID) {
				isHidden = strings.Contains(got, markOpen)
			}
			if !isHidden {
				misses = append(misses, got)
			}
		}
		if needsName {
			named++
		} else {
			bare++
		}
		if len(misses) > 0 {
			t.Errorf("%s: %d of %d are missed: %s", rule.ID, len(misses), samples, misses[0])
		}
	}
	t.Logf("%d formats by themselves and %d under a name", bare, named)
	if bare < 100 || named < 50 {
		t.Errorf("only %d and %d rules were read", bare, named)
	}
}

// generateSecret makes up a match of a rule, and returns the group that holds the secret, or else all of it.
func generateSecret(source *rand.Rand, expr string, rule *syntax.Regexp) string {
	g := generator{source: source, expr: strings.ReplaceAll(expr, `\.`, ".")}
	g.write(rule)
	if g.secret != "" {
		return g.secret
	}
	return strings.TrimSpace(g.out.String())
}

type generator struct {
	source *rand.Rand
	expr   string
	out    strings.Builder
	secret string
}

func (g *generator) write(re *syntax.Regexp) {
	switch re.Op {
	case syntax.OpLiteral:
		// Where a rule ignores case, the parser gives capitals. The rule's own spelling is the issuer's.
		literal := string(re.Rune)
		at := strings.Index(strings.ToUpper(g.expr), literal)
		if re.Flags&syntax.FoldCase != 0 && at >= 0 {
			literal = g.expr[at : at+len(literal)]
		}
		g.out.WriteString(literal)
	case syntax.OpCharClass:
		g.out.WriteRune(g.pick(re.Rune))
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		g.out.WriteByte('.')
	case syntax.OpAlternate:
		g.write(re.Sub[g.source.IntN(len(re.Sub))])
	case syntax.OpCapture:
		start := g.out.Len()
		g.write(re.Sub[0])
		if group := g.out.String()[start:]; len(group) >= 12 && re.Name == "" {
			g.secret = group
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			g.write(sub)
		}
	case syntax.OpQuest:
		g.repeat(re.Sub[0], 0, 1)
	case syntax.OpStar, syntax.OpPlus:
		g.repeat(re.Sub[0], 12, 32)
	case syntax.OpRepeat:
		most := re.Max
		if most < 0 {
			most = re.Min + 32
		}
		g.repeat(re.Sub[0], re.Min, most)
	default: // an anchor
	}
}

func (g *generator) repeat(re *syntax.Regexp, least, most int) {
	for range least + g.source.IntN(most-least+1) {
		g.write(re)
	}
}

// pick returns a printable character of a class.
func (g *generator) pick(ranges []rune) rune {
	var choices []rune
	for bounds := range slices.Chunk(ranges, 2) {
		for r := max(bounds[0], ' '); r <= min(bounds[1], '~'); r++ {
			// Rules allow these anywhere, but tokens have one only as padding, and the other not at all.
			if r != '=' && r != '\\' {
				choices = append(choices, r)
			}
		}
	}
	if len(choices) <= 4 { // such as [bp], in a rule that ignores case
		choices = []rune(strings.ToLower(string(choices)))
	}
	if len(choices) == 0 {
		return ' '
	}
	return choices[g.source.IntN(len(choices))]
}
