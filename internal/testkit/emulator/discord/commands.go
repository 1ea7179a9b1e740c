package discord

import (
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

var commandName = regexp.MustCompile(`^[-_\p{Ll}\p{N}]{1,32}$`)

func (s *Server) putCommands(r request) reply {
	var commands list[command]
	if r.PathValue("application_id") != appID {
		return refuse(http.StatusForbidden, 20012, "You are not authorized to perform this action on this application")
	}
	if json.Unmarshal(r.body, &commands) != nil {
		return badJSON
	}
	for i, c := range commands {
		if !wellNamed([]option{{Name: c.Name, Description: c.Description, Options: c.Options}}) {
			return invalid("options", "Names are unique, lower case and up to 32 in length, descriptions between 1 and 100, and options up to 25.")
		}
		commands[i].ID, commands[i].Version, commands[i].AppID, commands[i].Type = s.newID(), s.newID(), appID, 1
	}
	s.commands = commands
	return ok(commands)
}

func wellNamed(options []option) bool {
	seen := map[string]bool{}
	for _, o := range options {
		if seen[o.Name] || !commandName.MatchString(o.Name) || !within(o.Description, 100) || !wellNamed(o.Options) {
			return false
		}
		seen[o.Name] = true
	}
	return len(options) <= 25
}

// Command implements emulator.Platform. It gives a subcommand that the bot has
// registered. Any other line is sent as the text that was typed.
func (s *Server) Command(u emulator.User, at emulator.Place, line string) emulator.Event {
	s.t.Helper()
	if e, registered := s.giveCommand(u, at, line); registered {
		return e
	}
	return s.Say(u, at, "/gateway "+line)
}

func (s *Server) giveCommand(u emulator.User, at emulator.Place, line string) (emulator.Event, bool) {
	s.t.Helper()
	defer s.change()()
	name, argument, _ := strings.Cut(line, " ")
	for _, c := range s.commands {
		i := slices.IndexFunc(c.Options, func(o option) bool { return o.Type == subcommand && o.Name == name })
		if i < 0 {
			continue
		}
		given, wanted := option{Type: subcommand, Name: name}, c.Options[i].Options
		switch {
		case argument != "" && len(wanted) > 0:
			given.Options = []option{{Type: stringOption, Name: wanted[0].Name, Value: argument}}
		case argument != "", len(wanted) > 0 && wanted[0].Required:
			s.t.Fatalf("Discord's client would not send %q for the options %+v", line, wanted)
		}
		return s.interact(commandGiven, u, s.channelAt(at), nil, interactionData{ID: c.ID, Name: c.Name, Type: 1, Options: []option{given}}), true
	}
	return emulator.Event{}, false
}
