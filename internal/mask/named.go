package mask

import (
	"encoding/base64"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// evidence is how much a value must look like a secret, given where it stands.
type evidence int

const (
	anyWord    evidence = iota // the name is enough: password=X, "password": "X"
	withDigit                  // it may be code or prose: password: X, Bearer X
	opaqueOnly                 // it may be run, or be a file's name
)

// maskNamed masks the values of keys, flags and variables that have a secret's name.
func (m *masker) maskNamed(e *edit) {
	text, operands := e.text, false
	for i := 0; i < len(text); i++ {
		if !isWord(text[i]) {
			continue
		}
		end := skip(text, i, isWord)
		name := text[i:end]
		if at(text, i-1) == '\\' && strings.IndexByte("nrt", text[i]) >= 0 {
			name = name[1:]
		}
		if name == "--" && isBlank(at(text, i-1)) && isBlank(at(text, end)) {
			operands = true
		}
		if at(text, i-1) != '$' && !touchesMark(text, i, end) {
			if start, need, ok := valueStart(text, name, end, operands); ok {
				end = max(end, m.maskValueAt(e, name, start, need))
			}
		}
		i = end
	}
}

// valueStart finds the value that the word ending at end gives a secret's name to.
func valueStart(text, name string, end int, operands bool) (start int, need evidence, ok bool) {
	closed := skipQuote(text, end)
	sign := skip(text, closed, isBlank)
	switch c := at(text, sign); {
	case c == '=' || c == ':':
		if !isSecretName(name) {
			return 0, 0, false
		}
		start = sign + 1
		if pair := text[sign:min(sign+2, len(text))]; pair == ":=" || pair == "=>" && sign > end {
			start++
		}
		tight := c == '=' && sign == end && start == sign+1
		spaced := skip(text, start, isBlank)
		if tight && spaced > start {
			return 0, 0, false // TOKEN= command
		}
		if start = skipQuote(text, spaced); tight || start > spaced {
			return start, anyWord, true
		}
		return start, withDigit, true
	case sign == closed:
		return 0, 0, false
	case isValueFlag(name):
		return skipQuote(text, sign), flagEvidence(operands), true
	case closed == end && (strings.EqualFold(name, "bearer") || strings.EqualFold(name, "basic")):
		return sign, withDigit, true
	}
	return 0, 0, false
}

func flagEvidence(operands bool) evidence {
	if operands {
		return opaqueOnly
	}
	return anyWord
}

// skipQuote passes a quote at i, escaped or not.
func skipQuote(text string, i int) int {
	switch {
	case isQuote(at(text, i)):
		return i + 1
	case at(text, i) == '\\' && isQuote(at(text, i+1)):
		return i + 2
	}
	return i
}

// wholeValue masks a string that is, all of it, the value of a secret's name.
func (m *masker) wholeValue(name, value string, need evidence) string {
	e := edit{text: `"` + value + `"`}
	m.maskValueAt(&e, name, 1, need)
	masked := e.result()
	return masked[1 : len(masked)-1]
}

// maskValueAt masks the value at start if it is a secret, and returns its end, or else 0.
func (m *masker) maskValueAt(e *edit, name string, start int, need evidence) int {
	text := e.text
	end := valueEnd(text, start)
	if scheme := text[start:end]; at(text, end) == ' ' && hasSuffixFold(name, "authorization") && isAuthScheme(scheme) {
		name, need, start = scheme, withDigit, end+1
		end = valueEnd(text, start)
	}
	value, next := text[start:end], at(text, end)
	switch {
	case len(value) < 4 || next == '(' || next == '[' || strings.HasPrefix(text[end:], markOpen):
		return 0
	case strings.EqualFold(name, "basic"):
		if !isBasicCredential(value) {
			return 0
		}
	case !isOpaque(value):
		if need == opaqueOnly || !isWholeWord(text, start, end) || !m.isPassword(name, value) {
			return 0
		}
		// Without a digit it may be a word of a sentence, or a variable in a call.
		if survey(value).digits == 0 && (need == withDigit || next == ',' || next == ')') {
			return 0
		}
	}
	e.maskValue(start, end)
	return end
}

func isValue(c byte) bool { return isWord(c) || c == '.' || c == '/' || c == '+' || c == '%' }

func valueEnd(text string, start int) int {
	end := start
	for {
		end = skip(text, end, func(c byte) bool { return isValue(c) || isSymbol(c) })
		// Latin, Greek and Cyrillic letters; a script without spaces would take in a sentence.
		r, size := utf8.DecodeRuneInString(text[end:])
		if r < utf8.RuneSelf || r >= 0x0530 || !unicode.IsLetter(r) {
			break
		}
		end += size
	}
	if padded := skip(text, end, isEquals); padded > end && padded-end <= 2 && !isValue(at(text, padded)) && at(text, padded) < utf8.RuneSelf {
		return padded
	}
	return start + len(strings.TrimRight(text[start:end], "."))
}

// isWholeWord is false for the start of an address, of a longer string or of a
// word that the shell goes on building.
func isWholeWord(text string, start, end int) bool {
	if isQuote(at(text, start-1)) {
		return skipQuote(text, end) > end
	}
	return strings.IndexByte(":=$`*?{", at(text, end)) < 0
}

// isPassword reports whether a value that is not opaque can be hidden safely.
func (m *masker) isPassword(name, value string) bool {
	switch {
	case strings.ContainsAny(value, "./") || strings.IndexByte("-~%@", value[0]) >= 0:
		return false // a path, a host, a flag or a variable
	case strings.Contains(commonWords, " "+strings.ToLower(value)+" "):
		return false
	case strings.TrimLeft(name, "-") == "secret" && survey(value).digits == 0:
		return false // more often the name of a secret than its value
	}
	return !m.expands(name)
}

// commonWords are commands, hosts, literals and types: never worth hiding, and unsafe to.
const commonWords = " true false null none undefined string required optional stdin localhost" +
	" int32 int64 uint8 uint32 uint64 base32 base64 sha1 sha256 sha512 oauth2 utf-8" +
	" bash dash fish pwsh powershell python python2 python3 node deno perl ruby java eval exec source sudo doas xargs" +
	" curl wget ncat netcat socat telnet sftp rsync reboot shutdown poweroff halt init kill killall pkill systemctl" +
	" rmdir unlink shred truncate mkfs mke2fs fdisk wipefs mount umount chmod chown passwd useradd userdel crontab iptables" +
	" find make docker podman kubectl helm terraform gcloud psql mysql sqlite3 pip3 yarn pnpm cargo" +
	" push delete destroy drop apply install publish reset clean "

// expands reports whether $name or %name% appears anywhere, as in TOKEN=deploy; $TOKEN.
func (m *masker) expands(name string) bool {
	if m.used == nil {
		m.used = map[string]bool{}
		for i := range len(m.whole) {
			if c := m.whole[i]; c != '$' && c != '%' {
				continue
			}
			start := skip(m.whole, i+1, func(c byte) bool { return c == '{' || c == '!' })
			end := skip(m.whole, start, func(c byte) bool { return isAlnum(c) || c == '_' })
			if m.whole[i] == '$' || at(m.whole, end) == '%' && !isValue(at(m.whole, i-1)) {
				m.used[m.whole[start:end]] = true
			}
		}
	}
	return m.used[name]
}

// maxSecretName bounds the work for a JSON key, which is asked about once for each item under it.
const maxSecretName = 200

func isSecretName(name string) bool {
	if len(name) > maxSecretName {
		return false
	}
	for _, suffix := range [...]string{"password", "passwd", "passphrase", "secret", "token", "credential", "credentials", "authorization", "secret_key_base"} {
		if hasSuffixFold(name, suffix) {
			return true
		}
	}
	if hasSuffixFold(name, "key") {
		kind := strings.TrimRight(name[:len(name)-len("key")], "_-")
		return slices.ContainsFunc(secretKeys[:], func(suffix string) bool { return hasSuffixFold(kind, suffix) })
	}
	return hasSuffixFold(name, "_pass") || hasSuffixFold(name, "-pass") || hasSuffixFold(name, "_pwd") || name == "Pwd" || name == "_auth"
}

// secretKeys are the kinds of key that are secret, unlike a cache key or a public one.
var secretKeys = [...]string{"api", "access", "secret", "private", "auth", "signing", "encryption", "master", "account", "client", "app", "license", "session", "subscription", "model"}

// isValueFlag is false for a switch such as --no-password, which an operand follows.
func isValueFlag(word string) bool {
	if at(word, 0) != '-' || skip(word, 0, isWord) < len(word) {
		return false
	}
	verb, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "-")
	return isSecretName(word) && !slices.Contains([]string{"no", "ask", "prompt", "with", "without", "use", "show", "print", "skip", "reset", "delete"}, verb)
}

func isAuthScheme(word string) bool {
	return slices.ContainsFunc([]string{"bearer", "basic", "token", "bot", "apikey"}, func(s string) bool { return strings.EqualFold(word, s) })
}

func isBasicCredential(value string) bool {
	plain, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "="))
	return err == nil && len(value) >= 8 && utf8.Valid(plain) && slices.Contains(plain, ':') && !slices.ContainsFunc(plain, func(c byte) bool { return c < ' ' })
}

func hasSuffixFold(text, suffix string) bool {
	return len(text) >= len(suffix) && strings.EqualFold(text[len(text)-len(suffix):], suffix)
}
