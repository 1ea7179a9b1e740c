package mask

import (
	"encoding/base64"
	"strings"
)

// IndexCredential returns where text has what is probably a real credential, or -1.
//
// It is for refusing a text, and so asks more than Text does: it passes over
// placeholders such as "your-api-key", a manual's examples and the names of variables.
func IndexCredential(text string) int {
	m, first := masker{whole: text}, -1
	search := func(found []span, isReal func(where span, value string) bool) {
		for _, s := range found {
			value := text[s.start:s.end]
			isCutOff := strings.HasPrefix(text[s.end:], "...") || strings.HasPrefix(text[s.end:], "…")
			isMadeUp := isCutOff || placeholder.matches(value) || isSampleJWT(value)
			if (first < 0 || s.start < first) && !isMadeUp && isReal(s, value) {
				first = s.start
			}
		}
	}
	search(findPrivateKeys(text), func(_ span, line string) bool { return len(line) >= 32 })
	search(findTokens(text), func(where span, token string) bool {
		if at(text, where.end) == '@' { // a password in an address
			return isChosen(token, 6)
		}
		// A prefix that is all letters turns up by chance in encoded data, such as a picture.
		return !encoded.matches(text[max(0, where.start-20):min(len(text), where.start+8)])
	})
	search(m.findByPlace(readScript(text)), func(_ span, value string) bool {
		return isChosen(value, 12) && isJumbled(value)
	})
	return first
}

var (
	// placeholder is a value that was made up for a manual. The ids in a token may well count up, but not its end.
	placeholder = lazy(`(?i)x{6}|\*{6}|example|placeholder|redacted|changeme|your[_-]|[_-]here|` +
		`abcdefgh|abc123|a1b2c3d4|(0{10}|12345678)[^-:]*$|\.\.\.`)
	stockWords = lazy(`(?i)^(my|your|the|new|old|super|strong|secure|db|user|admin|root|postgres|pass|passwd|` +
		`password|pwd|secret|token|api|key|example|sample|test|demo|dummy|fake|changeme|here|` +
		`sk|abc|def|ghi|jkl|xyz|[^a-z])*$`)
	encoded = lazy(`^([[:alnum:]+/]|\r?\n){19}[+/\n][[:alnum:]+/]{7}`)
)

// isSampleJWT reports whether a value is a JSON web token without its signature, or the one that manuals quote.
func isSampleJWT(value string) bool {
	parts := strings.Split(value+"..", ".")
	// What was decoded before an error will do.
	header, _ := base64.RawURLEncoding.DecodeString(parts[0])
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
	isJWT := strings.Contains(string(header), `"alg"`) || strings.Contains(string(header), `"typ"`)
	return isJWT && (len(parts[2]) < 25 || strings.Contains(string(claims), `"sub":"1234567890"`))
}

// isChosen reports whether a value is more than a word, and is not one that a manual would make up.
func isChosen(value string, shortest int) bool {
	return len(value) >= shortest && (survey(value).digits > 0 || isOpaque(value)) && !stockWords.matches(value)
}
