package mask

import (
	"strings"
	"sync"
)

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

// keywords are the words, in small letters, that matter although they are no secret's name.
var keywords = sync.OnceValue(func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(strings.ToLower(setters) + " echo printf cookie --cookie set-cookie") {
		words[word] = true
	}
	for program := range toolsByProgram() {
		words[program] = true
	}
	for _, link := range links {
		words[link.name] = true
	}
	return words
})

// findNamed adds the values of keys, options, headers and variables that have a secret's name, and the hints.
func (s *script) findNamed() {
	text, cookiesEnd := s.text, 0
	for i := 0; i < len(text); i++ {
		if !isWord(text[i]) {
			if strings.HasPrefix(text[i:], "<<<") {
				s.hints = append(s.hints, i)
			}
			continue
		}
		if at(text, i-1) == '\\' && isOneOf("nrt", text[i]) {
			continue
		}
		name := span{i, skip(text, i, isWord)}
		word, rest := text[i:name.end], text[name.end:]
		need := never
		if isOption(word) || isAssigned(text, name) {
			need = nameEvidence(word)
		}
		if i < cookiesEnd {
			need = min(need, randomOnly)
		}
		if need != never || keywords()[strings.ToLower(word)] {
			// In https://example.com and http.Get, a tool's name starts no command.
			if !isOneOf(":.", at(rest, 0)) || toLower(at(rest, 1)) == 'e' {
				s.hints = append(s.hints, i)
			}
			isCookie := strings.EqualFold(strings.TrimPrefix(word, "--"), "cookie") || word == "Set-Cookie"
			if isCookie && i >= cookiesEnd {
				cookiesEnd = name.end + len(cookieList().FindString(rest))
			}
			isExpanded := at(text, i-1) == '$' && !strings.HasPrefix(rest, " = ")
			if !isExpanded && !touchesMark(text, i, name.end) {
				s.addNamed(name, need)
			}
		}
		i = name.end - 1
	}
}

// isAssigned reports whether what follows a name could give it a value.
func isAssigned(text string, name span) bool {
	switch at(text, skip(text, name.end, isBlank)) {
	case '=', ':', '"', '\'', '\\':
		return true
	case '>':
		return at(text, name.start-1) == '<'
	}
	return false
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
