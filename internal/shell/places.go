package shell

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// CheckPlaces refuses a command in which a field's value would be more than data, or would change nothing.
// It knows the common interpreters, and the programs that start others. What any other program
// makes of an argument is its own affair.
func (f Fields) CheckPlaces(argv []string) error {
	for _, name := range slices.Sorted(maps.Keys(f)) {
		if !slices.ContainsFunc(argv, func(arg string) bool { return strings.Contains(arg, "{"+name+"}") }) {
			return fmt.Errorf("no argument has {%s}, so changing %[1]s would change nothing", name)
		}
	}
	if err := f.checkProgram(argv); err != nil {
		return err
	}
	for i, arg := range argv {
		if f.namesOption(arg) {
			return f.refuse("an option's name", arg)
		}
		if i > 0 && len(f.In(arg)) == 0 && seemsStarted(argv[i-1], programName(arg), argv[i+1:]) {
			if err := f.checkProgram(argv[i:]); err != nil {
				return err
			}
		}
	}
	return nil
}

// seemsStarted reports whether a word in the midst of a command is a program that is started there,
// perhaps by a wrapper that is not known. It is if it follows --, or is an interpreter that is given a script.
func seemsStarted(before, name string, args []string) bool {
	if before == "--" {
		return true
	}
	in, found := findInterpreter(name)
	if !found || isOption(before) && !isShell(name) { // as in docker run --name node -p {port}
		return false
	}
	for i := 0; i < len(args) && (in.mixed || isOption(args[i])); i++ {
		if !isOption(args[i]) {
			continue
		}
		isScript, takesNext := in.read(args[i])
		if isScript || isShell(name) && !isLong(args[i]) {
			return true
		}
		if takesNext {
			i++
		}
	}
	return false
}

// refuse returns an error if any of the arguments has a placeholder.
func (f Fields) refuse(place string, args ...string) error {
	names := f.In(strings.Join(args, " "))
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("{%s} is in %s, where its value would be more than data; pass it as an argument of its own",
		names[0], place)
}

// namesOption reports whether a value would say which option the argument is, as in --{x} but not --to={x} or -n{x}.
func (f Fields) namesOption(arg string) bool {
	name, _, _ := strings.Cut(arg, "=")
	return (strings.HasPrefix(arg, "--") || strings.HasPrefix(arg, "-{")) && len(f.In(name)) > 0
}

func (f Fields) checkProgram(argv []string) error {
	if len(argv) == 0 {
		return nil
	}
	if err := f.refuse("the name of a program", argv[0]); err != nil {
		return err
	}
	name, args := programName(argv[0]), argv[1:]
	script := "what " + name + " runs as a script"
	if name == "ssh" && len(args) > 0 && !isOption(args[0]) {
		args = args[1:] // the host
	}
	if joinsArguments(name) || strings.HasSuffix(name, ".bat") || strings.HasSuffix(name, ".cmd") {
		return f.refuse(script, args...)
	}
	in, found := findInterpreter(name)
	if found {
		return f.refuse(script, in.code(args)...)
	}
	w, found := findWrapper(name)
	if !found {
		w, args, found = findInnerCommand(name, args)
	}
	if !found {
		return nil
	}
	code, command := w.split(args)
	if err := f.refuse(script, code...); err != nil {
		return err
	}
	end := slices.IndexFunc(command, func(arg string) bool { return arg == ";" || arg == "+" })
	if name != "find" || end < 0 {
		return f.checkProgram(command)
	}
	// Another -exec may follow.
	return errors.Join(f.checkProgram(command[:end]), f.checkProgram(append([]string{name}, command[end:]...)))
}

func isOption(arg string) bool { return len(arg) > 1 && arg[0] == '-' }
func isLong(arg string) bool   { return strings.HasPrefix(arg, "--") }

// read says whether an option gives a script, and whether the next argument is its value.
func (o options) read(arg string) (isScript, takesNext bool) {
	if isLong(arg) {
		name, _, attached := strings.Cut(arg, "=")
		isScript = among(name, longScript)
		return isScript, !attached && (isScript || among(name, longValue))
	}
	at := strings.IndexAny(arg, o.script+o.value)
	if at < 0 {
		return false, false
	}
	// In perl -le and node -pe, the last letter is what counts.
	last := arg[len(arg)-1:]
	if strings.Contains(o.script, last) && len(arg) <= len("-lane") {
		return true, true
	}
	return strings.Contains(o.script, arg[at:at+1]), at == len(arg)-1
}

// code returns those of an interpreter's arguments that are, or choose, what it runs.
func (in interpreter) code(args []string) (code []string) {
	hasScript, optionsEnded := in.scriptless, false
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "--" && !optionsEnded:
			optionsEnded = true
		case optionsEnded || !isOption(arg) && !strings.HasPrefix(arg, "+"):
			if !hasScript {
				code = append(code, arg)
			}
			if !in.mixed {
				return code
			}
			hasScript = true
		default:
			isScript, takesNext := in.read(arg)
			// In bash --login -c and node -p -e, the script is still to come.
			if isScript && takesNext && i+1 < len(args) && isOption(args[i+1]) {
				code = append(code, args[i+1])
				continue
			}
			// An unknown long option may take a value, which must not pass for the script.
			mayTakeNext := isLong(arg) && !strings.Contains(arg, "=") && !hasScript
			first := i
			if i+1 < len(args) && (takesNext || mayTakeNext && !isOption(args[i+1])) {
				i++
			}
			if isScript || !in.mixed || mayTakeNext {
				code = append(code, args[first:i+1]...)
			}
			if isScript && in.scriptIsLast {
				return code
			}
			hasScript = hasScript || isScript
		}
	}
	return code
}

// split returns those of a wrapper's arguments that are, or choose, code, and the command that it starts.
func (w wrapper) split(args []string) (code, command []string) {
	operands := w.operands
	for i := 0; i < len(args); i++ {
		arg := args[i]
		variable, _, assigns := strings.Cut(arg, "=")
		switch {
		case strings.HasPrefix(arg, "-"):
			isScript, takesNext := w.read(arg)
			if isScript {
				return append(code, args[i:]...), nil
			}
			if takesNext {
				i++
			}
		case assigns && isCodeVariable(variable):
			code = append(code, arg)
		case assigns:
			code = append(code, variable)
		case operands > 0:
			operands--
		default:
			return code, args[i:]
		}
	}
	return code, nil
}
