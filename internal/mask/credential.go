package mask

import (
	"regexp"
	"strings"
	"sync"
)

// IndexCredential returns where text has what is probably a real credential, or -1.
//
// It is for refusing a text, and so asks more than Text does: it passes over
// placeholders such as "your-api-key", a manual's passwords and the names of variables.
func IndexCredential(text string) int {
	m, first := masker{whole: text}, -1
	search := func(pass func(*edit), isReal func(start int, value string) bool) {
		pass(&edit{text: text, found: func(start, end int) {
			value := text[start:end]
			if (first < 0 || start < first) && !strings.Contains(strings.ToLower(value), "xxxxxx") && isReal(start, value) {
				first = start
			}
		}})
	}
	search(maskPrivateKeys, func(int, string) bool { return true })
	search(maskTokens, func(start int, token string) bool { return isRealToken(text[:start], token) })
	search(maskUserinfo, func(_ int, password string) bool { return isChosen(password, 6) })
	search(m.maskNamed, func(_ int, value string) bool { return isChosen(value, 12) && isJumbled(value) })
	return first
}

func isRealToken(before, token string) bool {
	// Google's prefix is all letters, so it turns up inside a picture in base64.
	if strings.HasPrefix(token, "AIza") {
		return len(token) == 39 && (!isBase64(at(before, len(before)-1)) || at(before, len(before)-2) == '\\')
	}
	s := survey(token)
	return s.digits > 0 || s.longest >= 12 // or else it is words, like xoxb-your-bot-token-here
}

var stockWords = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(my|your|the|new|old|super|strong|secure|db|user|admin|root|postgres|pass|passwd|password|pwd|secret|token|api|key|` +
		`example|sample|test|demo|dummy|fake|changeme|here|sk|abc|def|ghi|jkl|xyz|[^a-z])*$`)
})

// isChosen reports whether a value is more than a word, and is not one that a manual would make up.
func isChosen(value string, shortest int) bool {
	return len(value) >= shortest && (survey(value).digits > 0 || isOpaque(value)) && !stockWords().MatchString(value)
}

// isJumbled reports whether capitals, small letters and digits alternate more than they do in an identifier.
func isJumbled(value string) bool {
	turns := 0
	for i := 1; i < len(value); i++ {
		if a, b := value[i-1], value[i]; isAlnum(a) && isAlnum(b) && (isDigit(a) != isDigit(b) || isLower(a) && isUpper(b)) {
			turns++
		}
	}
	return turns*5 >= min(len(value), 40) && turns*8 >= len(value)
}
