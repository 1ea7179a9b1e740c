package telegram

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gateway/gateway/internal/testkit/emulator"
)

const (
	maxData        = 64
	maxPlaceholder = 64
	// These three are not published. Buttons past the first two are dropped silently.
	maxPerRow        = 8
	maxButtons       = 100
	maxKeyboardBytes = 10_000
)

type markup struct {
	Rows        [][]button `json:"inline_keyboard"`
	ForceReply  bool       `json:"force_reply"`
	Placeholder string     `json:"input_field_placeholder"`
}

func readMarkup(r *request) (markup, *refusal) {
	var m markup
	if refused := r.object("reply_markup", "reply keyboard markup", &m); refused != nil {
		return m, refused
	}
	if strings.Contains(r.params["reply_markup"], `"inline_keyboard":null`) {
		return m, badRequest(`field "inline_keyboard" must be of type Array`)
	}
	if width(m.Placeholder) > maxPlaceholder {
		return m, badRequest("REPLY_MARKUP_INVALID")
	}
	var rows [][]button
	count, size := 0, 0
	for _, row := range m.Rows {
		row = row[:min(len(row), maxPerRow, maxButtons-count)]
		for _, b := range row {
			if refused := b.check(); refused != nil {
				return m, refused
			}
			size += len(b.Text) + len(b.Data) + len(b.URL)
		}
		if count += len(row); len(row) > 0 {
			rows = append(rows, row)
		}
	}
	if size > maxKeyboardBytes {
		return m, badRequest("reply markup is too long")
	}
	m.Rows, m.ForceReply = rows, m.ForceReply && rows == nil
	return m, nil
}

func (b button) check() *refusal {
	switch {
	case strings.TrimSpace(b.Text) == "":
		return badRequest("inline keyboard button text must be non-empty")
	case !slices.Contains([]string{"", "danger", "success", "primary"}, b.Style):
		return badRequest("can't parse inline keyboard button: Invalid button style specified")
	case b.URL != "" && !validURL(b.URL):
		return badRequest("inline keyboard button URL '%s' is invalid: Wrong HTTP URL", b.URL)
	case b.URL == "" && b.Data == "":
		return badRequest("can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard")
	case len(b.Data) > maxData:
		return badRequest("BUTTON_DATA_INVALID")
	}
	return nil
}

// validURL wants a dot in the host, which rules out localhost.
func validURL(address string) bool {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	// Telegram escapes whatever follows the host by itself.
	scheme, rest, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		rest = rest[:end]
	}
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil {
		return false
	}
	if port, _ := strconv.Atoi(u.Port()); u.Port() != "" && (port < 1 || port > 65535) {
		return false
	}
	host := u.Hostname()
	return u.Scheme == "tg" || (u.Scheme == "http" || u.Scheme == "https") &&
		host != "." && strings.ContainsAny(host, ".:") && !strings.ContainsAny(host, `<>"`)
}

func (m markup) keyboard() *inlineKeyboard {
	if m.Rows == nil {
		return nil
	}
	return &inlineKeyboard{m.Rows}
}

func (p *post) setMarkup(m markup) {
	p.wire.Keyboard = m.keyboard()
	p.view.AsksForText, p.view.Placeholder, p.view.Buttons = m.ForceReply, m.Placeholder, nil
	for _, row := range m.Rows {
		shown := make([]emulator.Button, len(row))
		for i, b := range row {
			shown[i] = emulator.Button{Label: b.Text, URL: b.URL}
			if b.URL == "" {
				shown[i].Data = b.Data
			}
		}
		p.view.Buttons = append(p.view.Buttons, shown)
	}
}
