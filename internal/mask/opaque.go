package mask

import "strings"

// makeup counts the kinds of character in a value.
type makeup struct {
	upper, lower, digits, slashes int
	// longest is the longest run of letters and digits.
	longest int
}

func survey(value string) makeup {
	var m makeup
	run := 0
	for i := range len(value) {
		run++
		switch c := value[i]; {
		case isUpper(c):
			m.upper++
		case isLower(c):
			m.lower++
		case isDigit(c):
			m.digits++
		case c == '/':
			m.slashes++
			run = 0
		default:
			run = 0
		}
		m.longest = max(m.longest, run)
	}
	return m
}

// isOpaque reports whether a value is too random to be a command, a flag, a
// path or a host that would mean something to the reader.
func isOpaque(value string) bool {
	if strings.Contains(value, "/") {
		return isRandomBase64(value)
	}
	if dot := strings.LastIndexByte(value, '.'); dot >= 0 {
		// What follows the last dot is neither a top-level domain nor an extension. A '#' would end a host.
		last := value[dot+1:]
		mayBeHost := hostOrFile.matches(value) || strings.Contains(value, "#")
		return len(last) >= 16 && survey(last).digits > 0 && !mayBeHost && isOpaque(last)
	}
	switch s := survey(value); {
	case s.digits > 0 && s.upper+s.lower > 0 && s.longest >= 12 && len(value) >= 16:
		return true
	case s.upper*4 >= len(value) && s.lower > 0 && len(value) >= 20:
		return true
	default:
		return s.digits > 0 && s.upper > 0 && s.lower > 0 && len(value) >= 8 && isAlnum(value[0])
	}
}

var (
	rootFolder = lazy(`^/*(bin|boot|data|dev|etc|home|lib|media|mnt|opt|proc|root|run|sbin|srv|sys|tmp|usr|var|` +
		`Applications|Library|System|Users|Volumes)/`)
	hostOrFile = lazy(`\.([a-zA-Z]{2,18}|(?i:xn)--[\w-]*)$|\d\.\d+\.\d+\.\d+$`)
	uuid       = lazy(`^[[:xdigit:]]{8}(-[[:xdigit:]]{4}){4}[[:xdigit:]]{8}$`)
	syllables  = lazy(`[a-z]{3,}`)
)

// isRandomBase64 tells base64 that happens to hold slashes from a path.
func isRandomBase64(value string) bool {
	s, n := survey(value), len(value)
	return n >= 32 && s.upper*5 >= n && s.lower*8 >= n && s.slashes*8 <= n && s.longest >= 10 &&
		!strings.ContainsAny(value, ".~") && !rootFolder.matches(value)
}

// isRandom asks more than isOpaque: that nobody would choose this value as a name.
func isRandom(value string) bool {
	s := survey(value)
	switch {
	case len(value) < 16 || !isOpaque(value):
		return uuid.matches(value)
	case s.longest >= 28:
		return true
	case s.upper == 0 || s.lower == 0:
		return s.longest >= 16 && s.digits > 1 || len(value) >= 32 && isJumbled(value)
	}
	return isJumbled(value) && (len(value) >= 28 || len(syllables().ReplaceAllString(value, ""))*2 > len(value))
}

// isJumbled reports whether capitals, small letters and digits alternate more than they do in an identifier.
func isJumbled(value string) bool {
	turns := 0
	for i := 1; i < len(value); i++ {
		a, b := value[i-1], value[i]
		if isAlnum(a) && isAlnum(b) && (isDigit(a) != isDigit(b) || isLower(a) && isUpper(b)) {
			turns++
		}
	}
	return turns*5 >= min(len(value), 40) && turns*8 >= len(value)
}
