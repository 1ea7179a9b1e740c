package mask

import "strings"

// lineBreaks part a key's lines in a file, a string literal or a variable.
const lineBreaks = `(?:[\s"']|\\[nr])*`

var (
	keyStart = lazy(`^[A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----` + lineBreaks +
		`(?:(?:Proc-Type|DEK-Info): [\w,-]+` + lineBreaks + `)*`)
	keyLine = lazy(`^([[:alnum:]+/]+=*)` + lineBreaks)
)

// findPrivateKeys finds the lines of a PEM private key one by one, up to the
// first thing that is not base64, so a header cannot cover for a script.
func findPrivateKeys(text string) (found []span) {
	for rest := text; ; {
		_, block, ok := strings.Cut(rest, "-----BEGIN ")
		if !ok {
			return found
		}
		header := keyStart().FindString(block)
		rest = block[len(header):]
		for afterFullLine := false; header != ""; {
			match := keyLine().FindStringSubmatch(rest)
			if match == nil {
				break
			}
			line, start := match[1], len(text)-len(rest)
			rest = rest[len(match[0]):]
			s := survey(line)
			isLast := strings.HasPrefix(rest, "-----END")
			isFull := len(line) >= 32 && (line != match[0] || rest == "" || isLast)
			// The last line may be as short as a command, so it must look unlike one.
			isMixed := len(line)%4 == 0 && s.upper > 1 && s.lower+s.digits > 0 && s.slashes == 0
			isTail := afterFullLine && isLast && (strings.HasSuffix(line, "=") || isMixed)
			if isTail || isFull && (s.slashes == 0 || isRandomBase64(line)) {
				found = append(found, span{start, start + len(line)})
			}
			afterFullLine = isFull
		}
	}
}
