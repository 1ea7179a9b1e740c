package mask

import "strings"

// sign is what stands between a name and its value in most languages.
const sign = `(?:\\?["']\]?)?[ \t]*(?::=| =>|[=:])[ \t]*`

// header is what stands between a header's name and its value, in a text or as readArgs puts them.
const header = `^(?:` + sign + `\\?["']?|\n)`

// links are the ways in which a value follows its name. The first that fits counts.
var links = []struct {
	// name, if set, is the only name that the link is for. The others are for any name of a secret.
	name string
	// after matches what follows the name. The value starts where its empty group is.
	after pattern
	need  evidence
}{
	{"authorization", lazy(header + `Basic ()`), anyWord},
	{"authorization", lazy(header + `(?i:bearer|token|bot|(?:api-?)?key|ssws|oauth|splunk) ()`), withDigit},
	{"bearer", lazy(`^ +()`), withDigit},
	{"basic", lazy(`^ +()`), opaqueOnly},
	{"identified", lazy(`^ (?i:with \w+ )?(?i:by) ()\\?["']`), anyPhrase}, // SQL
	{"password", lazy(`^ ()'`), anyWord},                                  // SQL
	{"password", lazy(`^ is ()`), withDigit},
	{"password", lazy(`^ +()[^\s=:]`), opaqueOnly},                      // a sentence, or a .netrc file
	{"password", lazy(`^: ()[a-z]+\r?(?:\n|$)`), anyWord},               // YAML
	{"-u", lazy(`^\s+["']?()[\w-]{20,}:[xX]?(?:[\s"']|$)`), randomOnly}, // a key as the user, with no password
	{"-u", lazy(`^\s+\S+\s+-[pP]\s*()`), randomOnly},                    // -u USER -p PASSWORD
	{"password", lazy(`^:()\w`), withDigit},
	{"secret", lazy(`^=()`), opaqueOnly},
	{"key", lazy(`^=()`), randomOnly},
	{"", lazy(`^=()[ \t]`), never}, // TOKEN= command
	{"", lazy(`^=()`), anyPhrase},
	{"", lazy(`^:()\w`), randomOnly}, // it may be host:path, or a key in a store
	{"", lazy(`^` + sign + `()\\?["']`), anyPhrase},
	{"", lazy(`^` + sign + `()`), withDigit},
	{"", lazy(`^" value=()"`), anyPhrase},           // XML
	{"", lazy(`^>()[^\s<>]+</[\w:-]+>`), withDigit}, // XML
}

// cookieList follows a name like Cookie.
var cookieList = lazy(`^["']?[:\s]+["']?(?:[\w.-]+=[^\s;"']*;? ?)+`)

// findNamed adds the values of keys, options, headers and variables that have a secret's name.
func (s *script) findNamed() {
	text, cookiesEnd := s.text, 0
	for i := 0; i < len(text); i++ {
		if at(text, i-1) == '\\' && isOneOf("nrt", text[i]) || !isWord(text[i]) {
			continue
		}
		end := skip(text, i, isWord)
		name, need := text[i:end], never
		isExpanded := at(text, i-1) == '$' && !strings.HasPrefix(text[end:], " = ")
		next := at(text, skip(text, end, isBlank))
		if isOneOf(`=:"'\`, next) || next == '>' && at(text, i-1) == '<' {
			need = nameEvidence(name)
		}
		if i < cookiesEnd {
			need = min(need, randomOnly)
		} else if strings.EqualFold(strings.TrimPrefix(name, "--"), "cookie") || name == "Set-Cookie" {
			cookiesEnd = end + len(cookieList().FindString(text[end:]))
		}
		if !isExpanded && !touchesMark(text, i, end) {
			s.addNamed(span{i, end}, need)
		}
		i = end
	}
}

// addNamed adds the value that follows a name, which by itself needs byName.
func (s *script) addNamed(where span, byName evidence) {
	name := s.text[where.start:where.end]
	for _, link := range links {
		need := link.need
		if link.name == "" {
			need = max(need, byName)
		}
		if link.name == "" && byName == never || link.name != "" && !strings.EqualFold(name, link.name) {
			continue
		}
		match := link.after().FindStringSubmatchIndex(s.text[where.end:])
		if match == nil {
			continue
		}
		value := span{start: where.end + match[2]}
		quote := quoteAt(s.text, max(0, where.start-1))
		if quote != "" && s.text[where.end] == '=' { // "TOKEN=..."
			value.end = closingQuote(s.text, value.start, maxQuoted, quote)
		}
		s.addCandidate(name, value, need)
		return
	}
}
