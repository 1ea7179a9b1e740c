package telegram

import (
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot/models"
)

// covered returns the text under an entity, or "" if the entity is out of bounds.
func covered(units []uint16, e models.MessageEntity) string {
	if e.Offset < 0 || e.Length < 0 || e.Offset > len(units) || e.Length > len(units)-e.Offset {
		return ""
	}
	return string(utf16.Decode(units[e.Offset : e.Offset+e.Length]))
}

// namesBot goes by entities, so the bot's name inside code is no mention.
func namesBot(units []uint16, e models.MessageEntity, botName string) bool {
	return e.Type == models.MessageEntityTypeMention && strings.EqualFold(covered(units, e), "@"+botName)
}

func mentions(text string, entities []models.MessageEntity, botName string) bool {
	units := utf16.Encode([]rune(text))
	return slices.ContainsFunc(entities, func(e models.MessageEntity) bool { return namesBot(units, e, botName) })
}

// markUp writes out the formatting without which a text means something else: where a link leads,
// what is struck out and what is quoted. It takes out mentions of the bot.
func markUp(text string, entities []models.MessageEntity, botName string) string {
	units := utf16.Encode([]rune(text))
	// By offset, what goes before a unit: first the ends of entities, then their starts.
	ends, starts := map[int]string{}, map[int]string{}
	dropped := map[int]bool{}
	for _, e := range entities {
		label, end := covered(units, e), e.Offset+e.Length
		switch {
		case label == "":
		case namesBot(units, e, botName):
			if end < len(units) && units[end] == ' ' {
				end++
			}
			for i := e.Offset; i < end; i++ {
				dropped[i] = true
			}
		case e.Type == models.MessageEntityTypeTextLink:
			ends[end] = hiddenAddress(label, e.URL) + ends[end]
		case e.Type == models.MessageEntityTypeStrikethrough:
			starts[e.Offset] += "~~"
			ends[end] = "~~" + ends[end]
		case e.Type == models.MessageEntityTypeBlockquote, e.Type == models.MessageEntityTypeExpandableBlockquote:
			for i := e.Offset; i < end; i++ {
				if i == e.Offset || units[i-1] == '\n' {
					starts[i] = "> " + starts[i]
				}
			}
		}
	}
	var out []uint16
	for i := range len(units) + 1 {
		out = append(out, utf16.Encode([]rune(ends[i]+starts[i]))...)
		if i < len(units) && !dropped[i] {
			out = append(out, units[i])
		}
	}
	if len(dropped) > 0 {
		return strings.TrimSpace(string(utf16.Decode(out)))
	}
	return string(utf16.Decode(out))
}

// hiddenAddress returns what to put after a link's label, which is nothing if the label is the address.
func hiddenAddress(label, address string) string {
	if address == "" || strings.TrimSuffix(label, "/") == strings.TrimSuffix(address, "/") {
		return ""
	}
	return " (" + address + ")"
}
