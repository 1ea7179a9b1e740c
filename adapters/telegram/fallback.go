package telegram

import (
	"net/http"
	"slices"

	"github.com/go-telegram/bot/models"
)

// withFallback makes a call that sends t. If Telegram refuses an entity that the card can do
// without, nothing was posted, and it calls again without that kind.
func withFallback(t *text, call func() error) error {
	for {
		err := call()
		kinds, before := refusedEntities(err), len(t.entities)
		t.entities = slices.DeleteFunc(t.entities, func(e models.MessageEntity) bool {
			return slices.Contains(kinds, e.Type)
		})
		if len(t.entities) == before {
			return err
		}
	}
}

func refusedEntities(err error) []models.MessageEntityType {
	says := func(phrase string) bool { return refusedWith(err, http.StatusBadRequest, phrase) }
	switch {
	case says("unsupported type"), says("date-time"): // an old self-hosted server
		return []models.MessageEntityType{
			models.MessageEntityTypeDateTime, models.MessageEntityTypeExpandableBlockquote,
		}
	case says("user not found"), says("mention_user_invalid"): // someone whom this bot has never met
		return []models.MessageEntityType{models.MessageEntityTypeTextMention}
	}
	return nil
}
