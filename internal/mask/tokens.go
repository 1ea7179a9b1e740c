package mask

import (
	"strings"
	"sync"
)

// prefixed is a format with one of its prefixes.
type prefixed struct {
	prefix string
	rest   pattern
	// endsAtHost is set if an '@' follows the secret.
	endsAtHost bool
}

var formatsByFirstByte = sync.OnceValue(func() *[256][]prefixed {
	var index [256][]prefixed
	for _, f := range formats {
		rest := lazy("^(?:" + f.rest + ")")
		for prefix := range strings.FieldsSeq(f.prefixes) {
			index[prefix[0]] = append(index[prefix[0]], prefixed{prefix, rest, strings.Contains(f.rest, ")@")})
		}
	}
	return &index
})

// No format has a space in it. These lengths rule out most words before any expression runs.
const (
	shortestWithHost   = len("://:a@")
	shortestToken      = len("xoxb-12345678")
	shortestUnprefixed = 40 // of those whose prefix is one character
)

// findTokens finds what has one of the formats.
func findTokens(text string) (found []span) {
	for start := 0; start < len(text); {
		end := skip(text, start, func(c byte) bool { return c > ' ' })
		hasHost := end-start >= shortestWithHost && strings.Contains(text[start:end], "@")
		if hasHost || end-start >= shortestToken {
			found = appendTokens(found, text, span{start, end}, hasHost)
		}
		start = end + 1
	}
	return found
}

// appendTokens looks for tokens in a field, which has no space in it.
func appendTokens(found []span, text string, field span, hasHost bool) []span {
	index := formatsByFirstByte()
	for i := field.start; i < field.end && (hasHost || field.end-i >= shortestToken); i++ {
		for _, f := range index[text[i]] {
			rest := i + len(f.prefix)
			endsAlike := at(text, rest-1) == f.prefix[len(f.prefix)-1] // a quick way to rule most out
			if !endsAlike || !strings.HasPrefix(text[i:], f.prefix) {
				continue
			}
			mayFit := len(f.prefix) > 1 || field.end-i >= shortestUnprefixed
			if f.endsAtHost {
				mayFit = hasHost
			}
			if !mayFit || !mayStart(text, i, f.prefix) {
				continue
			}
			match := f.rest().FindStringSubmatchIndex(text[rest:field.end])
			if match == nil {
				continue
			}
			token := span{i, rest + match[1]}
			if len(match) > 2 {
				token = span{rest + match[2], rest + match[3]}
			} else {
				i = token.end - 1
			}
			isPassword := f.prefix[0] == ':' // which may look like anything
			if isPassword || isToken(text, token) {
				found = append(found, token)
			}
			break
		}
	}
	return found
}

// beforeToken is what may come right before a token although it ends like a word:
// an escape, a colour code, the dash of ${A:-b}, or a short option.
var beforeToken = lazy(`(\\[nrt]|%[[:xdigit:]]{2}|\[[\d;]*m|[^\w-]-[a-zA-Z]?)$`)

// mayStart keeps a prefix like sk- from being found in risk-. One with a rarer symbol counts anywhere.
func mayStart(text string, i int, prefix string) bool {
	if !isWord(at(text, i-1)) {
		return at(text, i-1) != '$'
	}
	if strings.ContainsAny(prefix, "_~/:") || prefix[0] == '.' {
		return true
	}
	before := text[max(0, i-12):i]
	return strings.ContainsAny(before, `\%[-`) && beforeToken.matches(before)
}

var (
	// words is a name such as sk-learn-tutorial-notes-for-2024.
	words = lazy(`^([A-Z]?[a-z]{0,19}\d{0,4}[-_.]|[A-Z]{1,19}[-_.])+([A-Z]?[a-z]{0,19}\d{0,4}|[A-Z]{1,11})$`)
	// namesKeyID comes before the id of the AWS key that a call changes or deletes.
	namesKeyID = lazy(`(--access-key-id|AccessKeyId)\W*$`)
)

// isToken tells a token from a name, a host or a path that starts like one.
func isToken(text string, where span) bool {
	token := text[where.start:where.end]
	isLabel := at(text, where.end) == '.' && isLetter(at(text, where.end+1)) &&
		len(token)-strings.LastIndexByte(token, '.') <= 64
	isHost := (isLabel || hostOrFile.matches(token)) && !strings.Contains(token, "_")
	isPath := strings.Contains(token, "/") && (!isJumbled(token) || survey(token).slashes*8 > len(token))
	isTarget := namesKeyID.matches(text[max(0, where.start-32):where.start])
	return !isHost && !isPath && !isTarget && !words.matches(token) && !touchesMark(text, where.start, where.end)
}
