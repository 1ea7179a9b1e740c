package mediation

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/keyboard"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

type command struct {
	Command
	// anywhere lets a paired person give the command in a chat that is no room.
	anywhere bool
	run      commandFunc
}

// changesAccess reports whether the command decides who can read and answer cards.
func (c command) changesAccess() bool {
	return c.Name == "invite" || c.Name == "bind" || c.Name == "unbind"
}

type commandFunc func(tx *store.Tx, from sender, m Message, argument string) (Result, error)

func (p *platform) commands() []command {
	help := func(*store.Tx, sender, Message, string) (Result, error) { return p.help(), nil }
	all := []command{{Command: Command{Name: "help", Help: "Say what this bot does"}, anywhere: true, run: help}}
	for _, commander := range p.hub.commanders() {
		for _, c := range commander.Commands() {
			// A subject may embed the Listener, and a platform may refuse a menu that repeats a name.
			if !slices.ContainsFunc(all, func(other command) bool { return other.Name == c.Name }) {
				all = append(all, command{Command: c, run: p.delegate(commander, c)})
			}
		}
	}
	add := func(name, argument, help string, anywhere bool, run commandFunc) {
		all = append(all, command{Command{Name: name, Argument: argument, Help: help}, anywhere, run})
	}
	const anywhere, inRooms = true, false
	// With its code, pair is taken before it gets here.
	add("pair", "code", "Link this account, in a private chat", anywhere, help)
	add("invite", "name", "Add a colleague, and get their pairing code (owners)", inRooms, p.invite)
	add("bind", "name", "Make this shared chat a project room (owners)", anywhere, p.bind)
	add("unbind", "", "Stop sending cards to this project room (owners)", inRooms, p.unbind)
	return all
}

func (h *Hub) commanders() (all []Commander) {
	if h.opts.Listener != nil {
		all = append(all, h.opts.Listener)
	}
	return append(all, h.opts.Commanders...)
}

func (p *platform) delegate(to Commander, c Command) commandFunc {
	return func(tx *store.Tx, from sender, m Message, argument string) (Result, error) {
		a, err := p.addressed(tx, from, m)
		if err != nil {
			return Result{}, err
		}
		a.Text = argument
		if !c.AboutTask {
			return to.Command(tx, c.Name, a, "")
		}
		if a.Subject == "" || ids.Kind(a.Subject) == remarkKind {
			if a.Subject, err = threadOwner(tx, from.room.ID, m.Thread); err != nil {
				return Result{}, err
			}
		}
		task, err := p.hub.taskOf(tx, a.Subject)
		if err != nil {
			return Result{}, err
		}
		if task == "" && a.Subject != "" {
			return Refuse("That message belongs to no task. " +
				"Give the command by itself, or as a reply to a task's card."), nil
		}
		return to.Command(tx, c.Name, a, task)
	}
}

// Commands implements Receiver.
func (p *platform) Commands() (menu []Command) {
	for _, c := range p.commands() {
		menu = append(menu, c.Command)
	}
	return menu
}

// parseCommand reads "/name argument" and "!name argument". A word that names no
// command, such as a path, is ordinary text.
func (p *platform) parseCommand(m Message) (_ *command, argument string) {
	word, argument := firstWord(m.Text)
	// A phone puts a space after "!".
	if keyboard.Plain(word) == "!" && len(strings.Fields(argument)) == 1 {
		word, argument = word+argument, ""
	}
	word = keyboard.Fold(word)
	name := "help"
	if strings.HasPrefix(word, "/") || strings.HasPrefix(word, "!") {
		name = word[1:]
	} else if !m.Unposted {
		return nil, ""
	}
	all := p.commands()
	for i := range all {
		if all[i].Name == name {
			return &all[i], argument
		}
	}
	if name == "start" || m.Unposted {
		return &all[0], ""
	}
	return nil, ""
}

// firstWord cuts a text at its first space, and drops what is invisible before the two parts.
func firstWord(text string) (word, rest string) {
	isBlank := func(r rune) bool { return unicode.IsSpace(r) || keyboard.IsInvisible(r) }
	word = strings.TrimLeftFunc(text, isBlank)
	if end := strings.IndexFunc(word, unicode.IsSpace); end >= 0 {
		return word[:end], strings.TrimSpace(strings.TrimLeftFunc(word[end:], isBlank))
	}
	return word, ""
}

func (p *platform) help() Result {
	lines := []string{aboutCards + " To steer a running task, reply to any of its cards.", ""}
	for _, c := range p.Commands() {
		usage := cmp.Or(p.info.CommandPrefix, "!") + c.Name + " " + strings.ToUpper(c.Argument)
		lines = append(lines, strings.TrimSpace(usage)+": "+c.Help)
	}
	return Say(strings.Join(lines, "\n"))
}

func (p *platform) bind(tx *store.Tx, from sender, m Message, name string) (Result, error) {
	if m.Direct {
		return Result{}, fault.New(fault.InvalidState, "Give this command inside the group or channel that is to "+
			"be the room.")
	}
	room := directory.Room{Platform: p.name, Chat: m.Chat, Project: keyboard.Bare(name), Person: from.person}
	if p.info.Topics {
		room.Thread = m.Thread
	}
	room, err := directory.Bind(tx, room)
	if err != nil {
		return Result{}, err
	}
	if err := advanceCursor(tx, room, m); err != nil {
		return Result{}, err
	}
	return Result{}, p.welcome(tx, room, m,
		card.Words("✅ This is now the room "), card.Literal(room.Project),
		card.Words(". Requests addressed to "), card.Literal(room.Name()),
		card.Words(" arrive here. Everyone here can read them; only paired people can decide."))
}

func (p *platform) unbind(tx *store.Tx, from sender, m Message, _ string) (Result, error) {
	if err := directory.Unbind(tx, from.room, from.person); err != nil {
		return Result{}, err
	}
	if err := p.hub.opts.Team.Unbound(tx, from.room, from.person.Actor(p.name)); err != nil {
		return Result{}, err
	}
	spans := card.Quote("This is no longer the room ", from.room.Project, ".")
	return Result{}, remark{Say: spans, Farewell: true}.post(tx, from.room, m.answerAt())
}
