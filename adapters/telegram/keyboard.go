package telegram

import (
	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation/card"
)

const (
	maxData        = 64
	maxPlaceholder = 64
	maxPerRow      = 8
	maxButtons     = 100
	// Telegram does not publish how large a keyboard may be. Reports put it near 10 kB.
	maxKeyboardBytes = 8000
	maxLinkBytes     = 2048
)

var styles = map[card.Tone]string{card.Positive: "success", card.Negative: "danger"}

func measure(rows [][]card.Button) (count, bytes int) {
	for _, row := range rows {
		for _, b := range row {
			count++
			bytes += len(b.Label) + len(b.Data)
		}
	}
	return count, bytes
}

func buttonsFit(rows [][]card.Button) bool {
	count, bytes := measure(rows)
	return count <= maxButtons && bytes <= maxKeyboardBytes &&
		adapterkit.RowsFit(rows, maxPerRow, maxKeyboardBytes, maxData)
}

// keyboard returns a card's links and buttons, or nil if it has none. Links take
// the space that buttons leave.
func keyboard(c card.Card) models.ReplyMarkup {
	var rows [][]models.InlineKeyboardButton
	count, bytes := measure(c.Buttons)
	for _, link := range c.Links {
		size := len(link.Label) + len(link.URL)
		hasSpace := count < maxButtons && bytes+size <= maxKeyboardBytes && len(link.URL) <= maxLinkBytes
		if hasSpace && !adapterkit.Blank(link.Label) && adapterkit.Linkable(link.URL) {
			count, bytes = count+1, bytes+size
			rows = append(rows, []models.InlineKeyboardButton{{Text: link.Label, URL: link.URL}})
		}
	}
	for _, buttons := range c.Buttons {
		var row []models.InlineKeyboardButton
		for _, b := range buttons {
			row = append(row, models.InlineKeyboardButton{Text: b.Label, CallbackData: b.Data, Style: styles[b.Tone]})
		}
		if row != nil {
			rows = append(rows, row)
		}
	}
	if rows == nil {
		return nil
	}
	return models.InlineKeyboardMarkup{InlineKeyboard: rows}
}
