package discord

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
)

// names finds out what the ids in a message stand for. Its functions may call Discord,
// and return a zero value for what they cannot find.
type names struct {
	// self is the bot's user id.
	self    string
	role    func(id string) role
	channel func(id string) string
}

func (n names) isOwnRole(id string) bool { return n.role(id).Tags.BotID == n.self }

// markup matches code, in which Discord shows everything as it was typed, or else one tag.
var markup = regexp.MustCompile("(?s)```.+?```|`[^`]+`|" +
	`<(@!?|@&|#|a?:\w+:|/[^:<>]+:|t:)(-?[0-9]+)(?::\w)?>`)

// spellOut writes mentions, custom emoji and times as the sender saw them.
func (n names) spellOut(text string, users []discordgo.User) string {
	return markup.ReplaceAllStringFunc(text, func(tag string) string {
		match := markup.FindStringSubmatch(tag)
		kind, id := match[1], match[2]
		var sign, name string
		switch {
		case kind == "":
		case kind == "@" || kind == "@!":
			if i := slices.IndexFunc(users, func(u discordgo.User) bool { return u.ID == id }); i >= 0 {
				sign, name = "@", displayName(users[i])
			}
		case kind == "@&":
			sign, name = "@", n.role(id).Name
		case kind == "#":
			sign, name = "#", n.channel(id)
		case kind == "t:":
			if seconds, err := strconv.ParseInt(id, 10, 64); err == nil {
				name = time.Unix(seconds, 0).UTC().Format("2006-01-02 15:04:05 UTC")
			}
		case kind[0] == '/':
			name = strings.TrimSuffix(kind, ":")
		default: // an emoji, which may be animated
			name = strings.TrimPrefix(kind, "a")
		}
		if name == "" {
			return tag
		}
		return sign + name
	})
}

// cutQuote takes a block quote off the start or the end of a text. Quotes between the
// sender's own lines stay, with their marks, since each line answers the quote above it.
func cutQuote(text string) (own, quoted string) {
	var ownLines, quotedLines []string
	var inCode, toTheEnd, wasQuoted bool
	changes := 0
	for i, line := range strings.Split(text, "\n") {
		isQuoted := toTheEnd
		if !inCode && !toTheEnd {
			line, toTheEnd = strings.CutPrefix(line, ">>> ")
			isQuoted = toTheEnd
			if !toTheEnd {
				line, isQuoted = strings.CutPrefix(line, "> ")
			}
		}
		if isQuoted {
			quotedLines = append(quotedLines, line)
		} else {
			ownLines = append(ownLines, line)
			inCode = inCode != (strings.Count(line, fence)%2 == 1)
		}
		if i > 0 && isQuoted != wasQuoted {
			changes++
		}
		wasQuoted = isQuoted
	}
	if changes > 1 {
		return text, ""
	}
	return strings.Join(ownLines, "\n"), strings.Join(quotedLines, "\n")
}
