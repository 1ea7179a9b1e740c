package telegram

import (
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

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
	for _, row := range rows {
		if len(row) > maxPerRow {
			return false
		}
		for _, b := range row {
			if adapterkit.Blank(b.Label) || b.Data == "" || len(b.Data) > maxData {
				return false
			}
		}
	}
	count, bytes := measure(rows)
	return count <= maxButtons && bytes <= maxKeyboardBytes
}

// keyboard returns a card's links and buttons, or nil if it has none. Links take
// the room that buttons leave.
func keyboard(c card.Card) models.ReplyMarkup {
	var rows [][]models.InlineKeyboardButton
	count, bytes := measure(c.Buttons)
	for _, link := range c.Links {
		size := len(link.Label) + len(link.URL)
		if count < maxButtons && bytes+size <= maxKeyboardBytes && !adapterkit.Blank(link.Label) && linkable(link.URL) {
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

func forceReply(in *card.Input) models.ReplyMarkup {
	return models.ForceReply{ForceReply: true, InputFieldPlaceholder: adapterkit.Shorten(in.Placeholder, maxPlaceholder)}
}

var domainName = regexp.MustCompile(`^([A-Za-z0-9-]{1,63}\.)+[A-Za-z][A-Za-z0-9-]{1,62}$`)

// linkable is stricter than Telegram, which refuses a whole message for one bad
// address, such as one on localhost.
func linkable(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.User != nil || strings.HasSuffix(u.Host, ":") ||
		len(address) > maxLinkBytes || !utf8.ValidString(address) || strings.ContainsFunc(address, unicode.IsSpace) {
		return false
	}
	if port, err := strconv.ParseUint(u.Port(), 10, 16); u.Port() != "" && (err != nil || port == 0) {
		return false
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	return ip.Is4() || domainName.MatchString(u.Hostname())
}
