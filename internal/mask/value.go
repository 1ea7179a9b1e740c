package mask

import (
	"slices"
	"strings"
)

// candidate is a value that stands where a secret may. Its end is 0 unless it is in quotes.
type candidate struct {
	name string
	span
	need evidence
}

// maxQuoted bounds the search for a closing quote. A longer value is read as if it had no quotes.
const maxQuoted = 256

// addCandidate adds a value, which may open with a quote.
func (s *script) addCandidate(name string, value span, need evidence) {
	if quote := quoteAt(s.text, value.start); quote != "" {
		value.start += len(quote)
		value.end = closingQuote(s.text, value.start, maxQuoted, quote)
	}
	s.candidates = append(s.candidates, candidate{name, value, need})
}

// plainValue needs no quotes. It may have Latin, Greek and Cyrillic letters; a script without spaces would
// take in a sentence. Some keys are an id and a secret with a colon between.
var plainValue = lazy(`^[\w./+%!#@^~\x{c0}-\x{52f}-]*[\w/+%!#@^~\x{c0}-\x{52f}-]` +
	`(:[[:alnum:]]{16,}|:[[:xdigit:]]{8}\b)?(==?\B)?`)

// findByPlace finds what is a credential by its name, or by its place in a command.
func (m *masker) findByPlace(s *script) (found []span) {
	for _, c := range s.candidates {
		c.need = max(c.need, s.floor[c.start])
		// In "PASSWORD=a;b", the quotes are not the value's own, and may as well hold a script or a form.
		isLiteral := s.data[c.end] && at(s.text, c.start-1) != '='
		end := s.secretEnd(c, isLiteral)
		if end > c.start && c.name != "" { // only now, since it takes a second reading of the text
			variable := m.useOf(c.name)
			c.need = max(c.need, variable.need)
			end = s.secretEnd(c, isLiteral && !variable.reparsed)
		}
		if end > c.start {
			found = append(found, span{c.start, end})
		}
	}
	return found
}

// secretEnd returns where the secret that a candidate starts with ends, or 0 if there is none.
// isLiteral is set if the candidate is in quotes, and no shell will read what is between them.
func (s *script) secretEnd(c candidate, isLiteral bool) int {
	if c.need == never {
		return 0
	}
	plain := plainValue().FindString(s.text[c.start:])
	end := c.start + len(plain)
	if c.end > end {
		value := s.text[c.start:c.end]
		expands := isOneOf(`"\`, at(s.text, c.end))
		hasExpansion := expands && strings.Contains(value, "$")
		if isLiteral && c.need <= anyWord && !hasExpansion && isSymbolPassword(value) {
			return c.end
		}
		isVariable := expands && value[0] == '$'
		n := quotedSecret(value, c.need, s.data[c.end])
		if n > 0 && !isVariable {
			return c.start + n
		}
	}
	endsLikeHost := strings.IndexByte(plain, '@') > 0 && len(plain) >= 4 && hostOrFile.matches(plain)
	if endsLikeHost && c.need == anyPhrase && s.passwordEnds[end] || isPlainSecret(s.text, end, c) {
		return end
	}
	return 0
}

// reference is, or has in it, something that stands for a password: $NAME, ${NAME} or a substitution.
var reference = lazy("^\\$([A-Z_0-9]+|[a-z_0-9]+|[A-Za-z_]+)$|\\$\\(.*\\)|\\$\\{.*\\}|`.*`")

// pathOrSetting is a path, which may have a wildcard or a variable in it, or name=value.
var pathOrSetting = lazy(`^[\w.~$*?-]*/[\w./*?-]*$|^[a-z_]{3,}=[\w.-]+$`)

// isSymbolPassword reports whether a quoted value that no shell reads is one password, with symbols in it.
func isSymbolPassword(value string) bool {
	s := survey(value)
	if s.upper+s.lower+s.digits < 4 || strings.Contains(value, " ") {
		return false
	}
	if notPassword.matches(value) || reference.matches(value) || pathOrSetting.matches(value) {
		return false
	}
	// The program may have a language of its own, as a database has.
	laterRuns := hideable().FindAllString(value, -1)[1:]
	return !slices.ContainsFunc(laterRuns, func(run string) bool { return len(run) > 3 && isCommand(run) })
}

// account is the address of an account or a currency.
var account = lazy(`^0x[[:xdigit:]]{40}$`)

// isPlainSecret judges the plain value that ends at end.
func isPlainSecret(text string, end int, c candidate) bool {
	value, next := text[c.start:end], at(text, end)
	s := survey(value)
	// It may be the start of a longer string, of an address, or of a word that the shell goes on building.
	goesOn := c.end > end && strings.Trim(text[end:c.end], ".") != "" || isOneOf(":=$*?{", next) ||
		next == '`' && isLetter(at(text, end+1))
	switch {
	case len(value) < 4 || isOneOf("([", next) || strings.HasPrefix(text[end:], markOpen):
		return false
	case account.matches(value) || blank.matches(value) || strings.Contains(value, "@") && hostOrFile.matches(value):
		return false
	case c.need >= randomOnly:
		return isRandom(value) && (c.need == randomOnly || s.upper > 0 && s.lower > 0)
	case isOpaque(value) || uuid.matches(value):
		return true
	case c.need == opaqueOnly || goesOn || isMeaningful(value):
		return false
	case c.need == withDigit: // without a digit it may be a word of a sentence, and web-1 is a name
		return s.digits > 0 && !strings.Contains(value, ".") && !words.matches(value)
	}
	return s.digits > 0 || c.name == "" || !isOneOf(",)", next) && !strings.Contains(value, ".") // or else it is code
}

// blank is where a reader is to fill in a secret, or no more than the header of a JSON web token.
var blank = lazy(`^(?i:your[_-][a-z_-]+|[a-z_-]+[_-]here|x+|placeholder|redacted)$|^eyJ(hbGci|0eXAi)\w{0,32}$`)

// isMeaningful reports whether a weak password could be a path, a host, an option, a variable or a command.
func isMeaningful(value string) bool {
	if isOneOf("%@", value[0]) { // %NAME% or @FILE
		return !isOpaque(value[1:]) || strings.HasSuffix(value, "%")
	}
	isPath := strings.Contains(value, "/") && !isJumbled(value)
	return isOneOf("-~./", value[0]) || isPath || hostOrFile.matches(value) || isCommand(value)
}

func isCommand(word string) bool {
	word = strings.ToLower(word)
	return isCommonWord(word) || isFileTool(word) || isVerb(word) || runsCommands(word)
}

// isCommonWord has more commands, hosts, literals and types: never worth hiding, and unsafe to.
var isCommonWord = oneOf(`true false null none undefined string required optional stdin localhost bearer
	int32 int64 uint8 uint32 uint64 base32 base64 sha1 sha256 sha512 oauth2 utf-8 boolean bytes text
	python python2 python3 node deno perl ruby java curl wget ncat netcat socat telnet sftp rsync
	reboot shutdown poweroff halt init systemctl mkfs mke2fs fdisk wipefs mount umount passwd useradd crontab
	iptables find make git npm helm terraform gcloud psql mysql sqlite3 pip3 yarn pnpm cargo
	flushall flushdb apply install publish`)

var (
	// notPassword is an address, a template, a Windows path, or has a mark or an unusual space in it.
	notPassword = lazy(`://|\{\{|:\\|^[<[{].*[>\]}]$|^[\w.-]+:[\w.-]+$|[^ -~\pL§£€°]`)
	// notPassphrase is a prompt for a password, or could be a command line.
	notPassphrase = lazy("(?i)password|:$|^ | [ -]|\\.[a-z]{2}|[/*;&|<>()$`\\\\\"']")
	// secondPart is a substitution, or a separator and then what could be a command, a variable, a file or a setting.
	secondPart = lazy("`" + `|\$(?:[({]|IFS)|[,;&|<>()$\\"']+(?:\{?[a-z]{2,}\d*\b|` +
		`[^;&|<>()$]*(?:[=/]|\.[a-z]{2}|[a-z]{4}|[A-Z_]{4}))`)
)

// quotedSecret returns how much to hide of a quoted value with spaces or unusual symbols in it.
func quotedSecret(value string, need evidence, isData bool) int {
	if need > withDigit || notPassword.matches(value) {
		return 0
	}
	if first, _, hasSpace := strings.Cut(value, " "); hasSpace {
		if need == anyPhrase && isData && !notPassphrase.matches(value) && !isMeaningful(first) {
			return len(value)
		}
		return 0
	}
	secret := secondPart().Split(value, 2)[0]
	s := survey(secret)
	if s.upper+s.lower+s.digits < 4 || s.digits+s.upper == 0 || s.lower+s.upper == 0 || isMeaningful(secret) {
		return 0
	}
	return len(secret)
}
