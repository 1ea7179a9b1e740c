package mask

import (
	"slices"
	"strings"
)

var (
	// isFileTool has the programs that act on their arguments, and take no secret.
	isFileTool = oneOf(`rm rmdir unlink shred truncate mv cp ln dd tee touch mkdir chmod chown chgrp cat cd
		kill killall pkill userdel dropdb del erase rd remove-item`)
	// isVerb has the subcommands that remove or overwrite what follows them.
	isVerb = oneOf(`delete del destroy remove rm rmi drop purge prune wipe uninstall terminate revoke disable
		deactivate rotate stop restart kill reset clean push checkout`)
	// isWrapper has the words that may stand before a program.
	isWrapper = oneOf("sudo doas env time nohup nice command exec export if then else do while ! $ { - RUN")
	// isRunner has the programs that may run a command that starts at some later argument.
	isRunner = oneOf(`sudo doas env docker podman nerdctl docker-compose kubectl oc ssh sshpass plink timeout watch
		npx uvx exec aws az gh doctl cf`)
	isShell = oneOf("sh bash zsh dash fish pwsh powershell cmd eval source xargs su -s -i")
	// isShellCall has the shells with the options after which they read a script once.
	isShellCall = oneOf("sh-c bash-c bash-lc zsh-c zsh-lc")
	// promptsForPassword has the programs to which --password is a switch, so that a database follows it.
	promptsForPassword = oneOf("mysql mysqldump mysqladmin mariadb mariadb-dump psql pg_dump pg_restore")
	// isSetter has the words that a name and its value follow, as in "aws configure set NAME VALUE".
	isSetter = oneOf("set setx setenv config ENV --global --local")

	// namedOption has a value in the next word, unlike a switch such as --no-password.
	namedOption = lazy(`^--?[\w-]+$`)
	switchName  = lazy(`^-+(no|ask|prompt|with|without|use|show|print|skip|` +
		`list|export|reset|delete|remove|revoke|generate)-`)
	// field starts a line of JSON or YAML, which is no command.
	field = lazy(`^[\w-]+:$|^[[{]*\\?"[\w-]+\\?":`)
)

// command is the words of one simple command, without their quotes.
type command struct {
	words []string
	// program is the index of the first word that is no wrapper and sets no variable, and name is its name.
	program int
	name    string
	// verb is the index of the first verb, or else len(words).
	verb int
}

func (s *script) newCommand(words []word) command {
	c := command{words: make([]string, len(words)), verb: len(words)}
	for i, w := range words {
		where, _ := w.inside()
		text := s.text[where.start:where.end]
		c.words[i] = text
		if i == c.program && (isWrapper(text) || isAssignment(text)) {
			c.program++
		}
		first, _, _ := strings.Cut(text, "-") // as in delete-bucket
		if isVerb(first) {
			c.verb = min(c.verb, i)
		}
	}
	c.name = baseName(c.word(c.program))
	return c
}

func isAssignment(word string) bool { return !isOption(word) && at(word, skip(word, 0, isWord)) == '=' }
func isOption(word string) bool     { return at(word, 0) == '-' }

// baseName returns a program's name without its folder and what Windows adds.
func baseName(word string) string {
	return strings.TrimSuffix(strings.ToLower(word[1+strings.LastIndexAny(word, `/\`):]), ".exe")
}

func (c command) word(i int) string {
	if i < 0 || i >= len(c.words) {
		return ""
	}
	return c.words[i]
}

// floor returns the least evidence that it takes to hide anything in word i, which may be run or acted on.
func (c command) floor(i int) evidence {
	word, before := c.words[i], c.word(i-1)
	option, _, _ := strings.Cut(word, "=")
	if !isOption(word) && !strings.Contains(before, "=") {
		option = before
	}
	isOperand := !isOption(word) && !isAssignment(word)
	isHost := c.name == "ssh" && !isOption(word) && strings.Contains(word, "@") && !strings.Contains(word, " ")
	switch {
	case isFileTool(c.name) && i > c.program && !strings.Contains(before+word, "<<"), isHost:
		return never
	case i == c.program && at(word, 0) == '$' && !strings.Contains(word+c.word(i+1), "="):
		return never
	case c.program > 0 && isOption(c.name) && i <= c.program+2 && isOperand: // sudo -p --token PROGRAM
		return mixedOnly
	case before == "--password" && promptsForPassword(c.name):
		return randomOnly
	case i <= c.verb:
		return anyPhrase
	case !isOption(option) && isOperand:
		return mixedOnly
	case !isOption(option) || nameEvidence(option) == never:
		name, _, _ := strings.Cut(word, "=")
		if isOption(word) || nameEvidence(name) == anyPhrase {
			return anyPhrase
		}
		return opaqueOnly // delete -l token=web1
	case nameEvidence(option) == randomOnly: // destroy --secret=NAME
		return never
	}
	// In "delete-api-key --api-key ID", the option names what the subcommand removes.
	for _, noun := range c.words[max(0, c.verb-2):min(i, c.verb+2)] {
		if !isOption(noun) && strings.Contains(noun, lastWord(option)) {
			return mixedOnly
		}
	}
	return anyPhrase
}

// addCommand takes note of one command. piped has the words of the command whose output it reads.
func (s *script) addCommand(words, piped []word, isData bool) {
	c := s.newCommand(words)
	keepsQuotes := toolsByProgram()[c.name] != nil && !isRunner(c.name) ||
		strings.Contains(c.word(c.program), ":") && field.matches(c.word(c.program))
	afterDashes := anyPhrase // an option after "--" may be a file's name
	for i, w := range words {
		floor := c.floor(i)
		for j := w.start; j < w.end; j++ {
			s.floor[j] = max(s.floor[j], floor)
		}
		substitutes := strings.Contains(c.words[i], "$(") || strings.Contains(c.words[i], "`")
		_, isQuoted := w.inside()
		isScript := isQuoted && i == c.program+2 && isShellCall(c.name+c.word(i-1))
		for _, inside := range w.quoted {
			if isData && !s.unsure && !substitutes && (keepsQuotes || i < c.program) {
				s.data[inside.end] = true
			}
			// Alone in quotes, a variable is no command.
			if at(s.text, inside.start) != '$' || strings.ContainsAny(s.text[inside.start:inside.end], " \t\n;&|") {
				s.read(inside, s.data[inside.end] || isData && isScript)
			}
		}
		name := c.word(i - 1)
		if name == "--" {
			afterDashes = opaqueOnly
		}
		isSetting := isSetter(c.word(i-2)) && !isOption(name) && i <= c.verb
		if isSetting || isOption(name) && namedOption.matches(name) && !switchName.matches(name) {
			s.addPlace(name, w, 0, max(nameEvidence(name), afterDashes))
		}
	}
	s.addToolPlaces(c, words)
	s.addInput(c, words, piped)
}

// addPlace adds a word of a command, from offset on, as a candidate.
func (s *script) addPlace(name string, w word, offset int, need evidence) {
	value, isQuoted := w.inside()
	value.start += offset
	if !isQuoted {
		value.end = 0
	}
	s.addCandidate(name, value, need)
}

// addInput adds what "echo" or "<<<" gives to a command that reads a secret.
func (s *script) addInput(c command, words, piped []word) {
	source := s.newCommand(piped)
	if slices.Index(c.words, "<<<") == len(words)-2 && len(words) > 2 {
		source, piped = c, words
	} else if source.name != "echo" && source.name != "printf" {
		return
	}
	if !readsSecret.matches(strings.Join(c.words, " ")) || slices.ContainsFunc(c.words, isShell) {
		return
	}
	last, offset := len(piped)-1, 0
	if c.name == "chpasswd" {
		offset = 1 + strings.IndexByte(source.words[last], ':')
	}
	s.addPlace("", piped[last], offset, anyPhrase)
}
