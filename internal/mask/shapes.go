package mask

import "strings"

// shape is a token that its prefix gives away.
type shape struct {
	prefix string
	// body is the alphabet of the rest, and least its shortest length.
	body  func(byte) bool
	least int
}

// shapes may start anywhere, such as right after an escape or a colour code.
var shapes = [...]shape{
	{"gwa_", isAlnum, 26}, {"gwp_", isAlnum, 26}, {"gwl_", isAlnum, 26}, {"gws_", isAlnum, 26},
	{"ghp_", isAlnum, 30}, {"gho_", isAlnum, 30}, {"ghu_", isAlnum, 30}, {"ghs_", isAlnum, 30}, {"ghr_", isAlnum, 30},
	{"github_pat_", isWord, 40},
	{"glpat-", isWord, 20}, {"gldt-", isWord, 20}, {"glrt-", isWord, 20}, {"glptt-", isWord, 20}, {"glcbt-", isWord, 20},
	{"xoxb-", isWord, 20}, {"xoxp-", isWord, 20}, {"xoxa-", isWord, 20}, {"xoxr-", isWord, 20}, {"xoxs-", isWord, 20},
	{"xoxe-", isWord, 20}, {"xoxc-", isWord, 20}, {"xapp-1-", isWord, 20},
	{"AIza", isWord, 35}, {"GOCSPX-", isWord, 24},
	{"sk_live_", isAlnum, 16}, {"sk_test_", isAlnum, 16}, {"rk_live_", isAlnum, 16}, {"rk_test_", isAlnum, 16},
	{"whsec_", isAlnum, 24}, {"npm_", isAlnum, 36}, {"hf_", isAlnum, 34}, {"pypi-AgE", isWord, 50},
}

// shortestToken is the length of an AWS key id. Shorter words are passed over.
const shortestToken = 20

func maskTokens(e *edit) {
	text := e.text
	for i := 0; i < len(text); i++ {
		if !isWord(text[i]) {
			continue
		}
		end := skip(text, i, isWord)
		if at(text, i-1) == '\\' && strings.IndexByte("nrt", text[i]) >= 0 {
			i++
		}
		if at(text, i-1) == '$' || touchesMark(text, i, end) {
			i = end
			continue
		}
		if from, to := compoundToken(text, i, end); from < to {
			e.mask(from, to)
			end = to
		} else if end-i >= shortestToken && !isHostLabel(text, i, end) {
			maskWord(e, i, end)
		}
		i = end
	}
}

// isHostLabel reports whether a word could be the name in a domain that someone registered.
func isHostLabel(text string, start, end int) bool {
	return at(text, end) == '.' && isLetter(at(text, end+1)) && end-start <= 63 && !strings.Contains(text[start:end], "_")
}

func maskWord(e *edit, start, end int) {
	if word := e.text[start:end]; isAWSKeyID(word) || isModelKey(word) {
		e.mask(start, end)
		return
	}
	for i := start; i+shortestToken <= end; i++ {
		for j := range shapes {
			s := &shapes[j]
			if e.text[i] != s.prefix[0] || !strings.HasPrefix(e.text[i:], s.prefix) {
				continue
			}
			if to := skip(e.text, i+len(s.prefix), s.body); to-i-len(s.prefix) >= s.least {
				e.mask(i, to)
				i = to - 1
				break
			}
		}
	}
}

func isAWSKeyID(word string) bool {
	return len(word) == 20 && (word[:4] == "AKIA" || word[:4] == "ASIA") &&
		skip(word, 0, func(c byte) bool { return isUpper(c) || isDigit(c) }) == len(word)
}

// isModelKey tells the keys of OpenAI and Anthropic from names like sk-learn-tutorial-notes.
func isModelKey(word string) bool {
	return strings.HasPrefix(word, "sk-") && (survey(word).longest >= 20 || len(word) >= 40 && isOpaque(word))
}

// compoundToken finds a token of several words that starts in text[start:end].
// A last part is longer than any top-level domain, so none of them is a host.
func compoundToken(text string, start, end int) (from, to int) {
	word := text[start:end]
	switch at(text, end) {
	case ':': // Telegram: the bot's id and a secret, perhaps after "bot" in an address
		id := len(word) - len(strings.TrimRight(word, "0123456789"))
		to = skip(text, end+1, isWord)
		if n := to - end - 1; id >= 5 && id <= 16 && n >= 34 && n <= 46 && survey(text[end+1:to]).upper > 0 {
			return end - id, to
		}
	case '.':
		second := skip(text, end+1, isWord)
		if word == "ya29" && second-end > 30 { // Google OAuth
			return start, second
		}
		if at(text, second) != '.' {
			break
		}
		to = skip(text, second+1, isWord)
		middle, last := second-end-1, to-second-1
		isJWT := strings.HasPrefix(word, "eyJ") && len(word) >= 10 && middle >= 3 && last >= 25
		isDiscord := len(word) >= 23 && len(word) <= 28 && strings.IndexByte("MNO", word[0]) >= 0 && middle >= 6 && middle <= 7 && last >= 27
		if isJWT || isDiscord || word == "SG" && middle == 22 && last == 43 { // the last is SendGrid
			if !isHostLabel(text, second+1, to) {
				return start, to
			}
		}
	case '/': // a webhook's address ends in its secret
		if word == "services" && strings.HasSuffix(text[:start], "hooks.slack.com/") {
			return webhookSecret(text, end, 2)
		}
		if word == "webhooks" && strings.HasSuffix(text[:start], "discord.com/api/") {
			return webhookSecret(text, end, 1)
		}
	}
	return 0, 0
}

// webhookSecret returns the part of a path that follows some ids.
func webhookSecret(text string, i, ids int) (from, to int) {
	for range ids {
		if i = skip(text, i+1, isAlnum); at(text, i) != '/' {
			return 0, 0
		}
	}
	if to = skip(text, i+1, isWord); to-i <= shortestToken {
		return 0, 0
	}
	return i + 1, to
}

// maskUserinfo masks the password in scheme://user:password@host.
func maskUserinfo(e *edit) {
	text := e.text
	for i := 0; ; {
		n := strings.Index(text[i:], "://")
		if n < 0 {
			return
		}
		i += n + len("://")
		// A slash or '#' ends the authority, so what comes before one is a host.
		inside := func(c byte) bool { return c != '/' && c != '#' && (isValue(c) || isSymbol(c) || c == '=') }
		colon := skip(text, i, func(c byte) bool { return inside(c) || c == '$' || c == '{' || c == '}' })
		if at(text, colon) != ':' {
			continue
		}
		rest := text[colon+1 : skip(text, colon+1, inside)]
		first, last := strings.IndexByte(rest, '@'), strings.LastIndexByte(rest, '@')
		if first < 0 || touchesMark(text, colon+1, colon+1+len(rest)) {
			continue
		}
		// Programs disagree on which '@' ends the password, so a host between two stays.
		if strings.Contains(rest[first:last], ".") {
			last = first
		}
		e.maskValue(colon+1, colon+1+last)
	}
}

// maskPrivateKeys masks the lines of a PEM private key one by one, up to the
// first thing that is not base64, so a header cannot cover for a script.
func maskPrivateKeys(e *edit) {
	text := e.text
	for i := 0; ; {
		n := strings.Index(text[i:], "-----BEGIN ")
		if n < 0 {
			return
		}
		i += n + len("-----BEGIN ")
		end := skip(text, i, func(c byte) bool { return isUpper(c) || isDigit(c) || c == ' ' })
		if strings.Contains(text[i:end], "PRIVATE KEY") && strings.HasPrefix(text[end:], "-----") {
			i = maskKeyLines(e, end+len("-----"))
		}
	}
}

func maskKeyLines(e *edit, i int) int {
	text, full := e.text, false
	for {
		i = skipLineBreaks(text, i)
		if n := keyHeader(text[i:]); n > 0 {
			i += n
			continue
		}
		end := skip(text, skip(text, i, isBase64), isEquals)
		if end == i || skipLineBreaks(text, end) == end && end < len(text) && !strings.HasPrefix(text[end:], "-----END") {
			return i
		}
		line := text[i:end]
		s := survey(line)
		// The last line may be as short as a command, so it must look unlike one.
		isLast := full && (strings.HasSuffix(line, "=") || len(line)%4 == 0 && s.upper > 1 && s.lower+s.digits > 0 && s.slashes == 0) &&
			strings.HasPrefix(text[skipLineBreaks(text, end):], "-----END")
		if full = len(line) >= 32; isLast || full && (s.slashes == 0 || isRandomBase64(line)) {
			e.mask(i, end)
		}
		i = end
	}
}

// skipLineBreaks passes what parts a key's lines in a file, a string literal or a variable.
func skipLineBreaks(text string, i int) int {
	for {
		switch c := at(text, i); {
		case isBlank(c) || isQuote(c) || c == '\n' || c == '\r':
			i++
		case c == '\\' && (at(text, i+1) == 'n' || at(text, i+1) == 'r'):
			i += 2
		default:
			return i
		}
	}
}

// keyHeader returns the length of the header of an encrypted key at the start of text, or 0.
func keyHeader(text string) int {
	for _, name := range [...]string{"Proc-Type: ", "DEK-Info: "} {
		if strings.HasPrefix(text, name) {
			return skip(text, len(name), func(c byte) bool { return isWord(c) || c == ',' })
		}
	}
	return 0
}
