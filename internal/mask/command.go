package mask

import (
	"slices"
	"strings"
)

// setters are the words that a name and its value follow, as in "aws configure set NAME VALUE".
const setters = "set setx setenv config ENV --global --local"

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
	isSetter           = oneOf(setters)
	// isSelector has the options whose value picks what a command acts on.
	isSelector = oneOf("-l --label --selector --field-selector --filter --where")
	// isContainerTool has the runners that pass on the value of an isVariableOption as it is.
	isContainerTool  = oneOf("docker podman nerdctl docker-compose kubectl oc")
	isVariableOption = oneOf("-e --env --build-arg")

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
	// verb is the index of the first verb, and shell that of the first shell or runner after the program.
	// Without one, they are len(words).
	verb, shell int
}

func (s *script) newCommand(words []word) command {
	c := command{words: make([]string, len(words)), verb: len(words), shell: len(words)}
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
		if i > c.program && !isOption(text) && runsCommands(baseName(text)) {
			c.shell = min(c.shell, i)
		}
	}
	c.name = baseName(c.word(c.program))
	return c
}

func runsCommands(program string) bool { return isRunner(program) || isShell(program) }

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
	isOperand := !isOption(word) && !strings.Contains(word, "=") && !strings.HasPrefix(word, `{"`)
	isScriptArgument := strings.Contains(before, "/") || strings.HasSuffix(before, ".sh")
	isHost := c.name == "ssh" && !isOption(word) && strings.Contains(word, "@") && !strings.Contains(word, " ")
	switch {
	case isFileTool(c.name) && i > c.program && !strings.Contains(before+word, "<<"), isHost:
		return never
	case i == c.program && at(word, 0) == '$' && !strings.Contains(word+c.word(i+1), "="):
		return never
	case c.program > 0 && isOption(c.name) && i <= c.program+2 && isOperand: // sudo -p --token PROGRAM
		return mixedOnly
	case before == "--password" && promptsForPassword(c.name):
		return opaqueOnly
	case i > c.verb:
		return c.floorAfterVerb(i, option, isOperand)
	case at(word, 0) == '$' && runsCommands(c.name) && !isScriptArgument && !c.keepsQuotes(i): // eval $TOKEN
		return randomOnly
	}
	return anyPhrase
}

// floorAfterVerb is floor for a word that may be what the verb removes. option is the option that the word is, or
// else the word before it.
func (c command) floorAfterVerb(i int, option string, isOperand bool) evidence {
	byOption := nameEvidence(strings.TrimSuffix(option, ":"))
	switch {
	case !isOption(option) && isOperand:
		if strings.HasSuffix(option, ":") && byOption == anyPhrase { // a sentence: reset it with password: X
			return opaqueOnly
		}
		return mixedOnly
	case !isOption(option) || byOption == never:
		if isSelector(option) || strings.HasPrefix(c.words[i], "token=") {
			return opaqueOnly // delete -l token=web1
		}
		return anyPhrase
	case byOption == anyPhrase: // nothing goes by its password, so reset-password --password X gives the new one
		return anyPhrase
	case byOption == randomOnly: // destroy --secret=NAME
		return never
	}
	// In "delete-api-key --api-key ID", the option names what the subcommand removes.
	for _, noun := range c.words[max(0, c.verb-2):min(i, c.verb+2)] {
		if !isOption(noun) && !strings.Contains(noun, "=") && lastNoun(noun) == lastNoun(option) {
			return mixedOnly
		}
	}
	return anyPhrase
}

// lastNoun returns the last word of a name, in the singular.
func lastNoun(name string) string { return lastWord(strings.TrimSuffix(name, "s")) }

// keepsQuotes reports whether word i is known to reach a program as it is, with no second shell to read it.
func (c command) keepsQuotes(i int) bool {
	switch {
	case i < c.program:
		return true
	case isContainerTool(c.name):
		return i < c.shell && (isVariableOption(c.word(i-1)) || c.word(c.program+1) == "login")
	case toolsByProgram()[c.name] != nil || promptsForPassword(c.name):
		return !isRunner(c.name)
	}
	return strings.Contains(c.word(c.program), ":") && field.matches(c.word(c.program))
}

// addCommand takes note of one command. piped has the words of the command whose output it reads.
func (s *script) addCommand(words, piped []word, isData bool) {
	c := s.newCommand(words)
	afterDashes := anyPhrase // an option after "--" may be a file's name
	for i, w := range words {
		floor, keepsQuotes := c.floor(i), isData && c.keepsQuotes(i)
		for j := w.start; j < w.end; j++ {
			s.floor[j] = max(s.floor[j], floor)
			if s.text[j] == '$' && !keepsQuotes {
				s.reparsed[j] = true
			}
		}
		if i < c.program {
			s.endPassword(w)
		}
		substitutes := strings.Contains(c.words[i], "$(") || strings.Contains(c.words[i], "`")
		_, isQuoted := w.inside()
		isScript := isQuoted && i == c.program+2 && isShellCall(c.name+c.word(i-1))
		for _, inside := range w.quoted {
			if keepsQuotes && !s.unsure && !substitutes {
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
		if !isSetting && !isOption(name) {
			continue
		}
		need := max(nameEvidence(name), afterDashes)
		if need != never && (isSetting || namedOption.matches(name) && !switchName.matches(name)) {
			s.addPlace(name, w, 0, need)
		}
	}
	s.addToolPlaces(c, words)
	s.addInput(c, words, piped)
}

// endPassword notes that a word cannot be an address, so that a password in it may end like a host.
func (s *script) endPassword(w word) {
	end := w.end
	if isOneOf(`"'`, s.text[max(0, end-1)]) {
		end--
	}
	s.passwordEnds[end] = true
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
