package mask

import (
	"slices"
	"strings"
)

// script is a text, read as shell commands. The text may as well be prose, code or a log, which a shell's
// parser would refuse, so this reading never fails: it goes line by line, and again inside each pair of quotes.
type script struct {
	text string
	// candidates are the values that stand where a secret may.
	candidates []candidate
	// floor has, for each byte, the least evidence that it takes to hide a value there.
	floor []evidence
	// data has the end of each quoted string that no shell will split into words.
	data map[int]bool
	// unsure is set from the first quote that a shell might pair differently.
	unsure bool
}

// word is a word of a command.
type word struct {
	span
	// quoted has the insides of its pairs of quotes.
	quoted []span
}

// inside returns the word without the quotes round it, if it has any.
func (w word) inside() (where span, isQuoted bool) {
	if len(w.quoted) == 1 && w.quoted[0].start-w.start <= 1 && w.end-w.quoted[0].end <= 1 {
		return w.quoted[0], true
	}
	return w.span, false
}

func newScript(text string) *script {
	return &script{text: text, floor: make([]evidence, len(text)+1), data: map[int]bool{}}
}

func readScript(text string) *script {
	s := newScript(text)
	s.read(span{0, len(text)}, true)
	return s
}

// readArgs reads a text that has key and then each argument on a line, as if they were in quotes.
func readArgs(key string, argv []string) *script {
	key = key[max(0, len(key)-maxSecretName):]
	need := nameEvidence(key)
	if key == "token" { // it may be a currency
		need = withDigit
	}
	s := newScript(key + "\n" + strings.Join(argv, "\n"))
	var words []word
	end := len(key)
	for _, arg := range argv {
		whole := span{end + 1, end + 1 + len(arg)}
		end = whole.end
		words = append(words, word{whole, []span{whole}})
		s.candidates = append(s.candidates, candidate{key, whole, need})
		s.data[end] = need == anyPhrase
	}
	if len(words) == 1 {
		s.read(words[0].span, true)
	} else {
		s.addCommand(words, nil, true)
	}
	return s
}

// read finds the commands in part of the text. isData is false if a shell may read that part more than once.
func (s *script) read(part span, isData bool) {
	text := s.text[:part.end]
	var words, piped []word
	for i := part.start; i <= len(text); i++ {
		switch {
		case i == len(text) || endsCommand(text, i):
			if len(words) > 0 {
				s.addCommand(words, piped, isData)
			}
			piped = nil
			if at(text, i) == '|' {
				piped = slices.Clone(words)
			}
			words = words[:0]
		case text[i] == '\\' && isOneOf("\r\n", at(text, i+1)): // the line goes on
			i = skip(text, i+1, func(c byte) bool { return c == '\r' })
			i = min(i, len(text)-1)
		case !endsWord(text, i):
			w := s.readWord(text, i)
			words, i = append(words, w), w.end-1
		}
	}
}

func endsCommand(text string, i int) bool {
	isRedirection := text[i] == '&' && (at(text, i-1) == '>' || at(text, i+1) == '>')
	return isOneOf("\n;&|()`", text[i]) && !isRedirection
}

func endsWord(text string, i int) bool {
	isSpace := isBlank(text[i]) || text[i] == '\r'
	return isSpace && !strings.HasSuffix(text[:i+1], markOpen) || endsCommand(text, i)
}

func (s *script) readWord(text string, start int) word {
	w := word{span: span{start, start}}
	for w.end < len(text) && !endsWord(text, w.end) {
		quote := quoteAt(text, w.end)
		if quote == "" {
			if text[w.end] == '\\' {
				w.end++
			}
			w.end = skip(text, min(w.end+1, len(text)), isWord)
			continue
		}
		isApostrophe := quote == "'" && isLetter(at(text, w.end-1)) && isLetter(at(text, w.end+1)) && text[start] != '-'
		// Outside other quotes, an escaped one is a plain character to a shell.
		s.unsure = s.unsure || quote[0] == '\\' && len(text) == len(s.text) || at(text, w.end-1) == '$'
		w.end += len(quote)
		closed := 0
		if !isApostrophe {
			closed = closingQuote(text, w.end, len(text), quote)
		}
		if closed == 0 {
			s.unsure = true
			continue
		}
		w.quoted = append(w.quoted, span{w.end, closed})
		w.end = closed + len(quote)
	}
	return w
}

// closingQuote returns where quote next stands on the line, within limit bytes from i, or else 0.
func closingQuote(text string, i, limit int, quote string) int {
	for end := min(len(text), i+limit); i < end && text[i] != '\n'; i++ {
		if strings.HasPrefix(text[i:], quote) {
			return i
		}
		if text[i] == '\\' && quote == `"` {
			i++
		}
	}
	return 0
}
