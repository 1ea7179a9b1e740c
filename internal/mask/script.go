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
	// hints are the places of the words that make a command worth reading. Most texts have none.
	hints []int
	// floor has, for each byte, the least evidence that it takes to hide a value there.
	floor []evidence
	// data has the end of each quoted string that no shell will split into words.
	data map[int]bool
	// passwordEnds has the end of each word that cannot be an address, whatever it looks like.
	passwordEnds map[int]bool
	// reparsed has the place of each '$' whose value a second shell may read.
	reparsed map[int]bool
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

// newScript finds the values that have a secret's name, and the hints. It reads no commands yet.
func newScript(text string) *script {
	s := &script{text: text}
	s.findNamed()
	return s
}

func readScript(text string) *script {
	s := newScript(text)
	s.readAll()
	return s
}

func (s *script) readAll() {
	if s.prepare() {
		s.read(span{0, len(s.text)}, true)
	}
}

// prepare gets ready to read commands, and reports whether any is worth it.
func (s *script) prepare() bool {
	for _, c := range s.candidates {
		s.hints = append(s.hints, c.start)
	}
	if len(s.hints) == 0 {
		return false
	}
	slices.Sort(s.hints)
	s.floor = make([]evidence, len(s.text)+1)
	s.data, s.passwordEnds, s.reparsed = map[int]bool{}, map[int]bool{}, map[int]bool{}
	return true
}

// hasHint reports whether there is a hint from start to end.
func (s *script) hasHint(start, end int) bool {
	i, _ := slices.BinarySearch(s.hints, start)
	return i < len(s.hints) && s.hints[i] <= end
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
		if need != never {
			s.candidates = append(s.candidates, candidate{key, whole, need})
		}
	}
	if !s.prepare() {
		return s
	}
	for _, w := range words {
		s.data[w.end] = need == anyPhrase
	}
	switch {
	case len(words) != 1:
		s.addCommand(words, nil, true)
	case need != anyPhrase || strings.ContainsAny(argv[0], " \t\n"): // one word under "password" is no script
		s.read(words[0].span, true)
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
			s.readCommand(words, piped, isData)
			if !s.hasHint(i, len(s.text)) && at(text, i) != '|' {
				return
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

// readCommand takes note of a command that has a hint. In any other, only the pairing of quotes matters.
func (s *script) readCommand(words, piped []word, isData bool) {
	if len(words) == 0 {
		return
	}
	start := words[0].start
	if len(piped) > 0 {
		start = piped[0].start
	}
	if s.hasHint(start, words[len(words)-1].end) {
		s.addCommand(words, piped, isData)
		return
	}
	for _, w := range words {
		for _, inside := range w.quoted {
			s.read(inside, false)
		}
	}
}

func endsCommand(text string, i int) bool {
	switch text[i] {
	case '\n', ';', '|', '(', ')', '`':
		return true
	case '&':
		return at(text, i-1) != '>' && at(text, i+1) != '>' // or else it is a redirection
	}
	return false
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
