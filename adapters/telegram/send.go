package telegram

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

const maxFileBytes = 50 << 20

var (
	noPreview  = &models.LinkPreviewOptions{IsDisabled: new(true)}
	errTooLong = &mediation.SendError{
		Class: mediation.Rejected,
		Err:   errors.New("the card is outside Telegram's limits"),
	}
)

// Send implements mediation.Adapter.
func (b *Bot) Send(ctx context.Context, to mediation.Destination, c card.Card) (string, error) {
	t := render(c)
	// Telegram would accept too many entities or buttons, and drop the excess.
	if !fits(c, t) {
		return "", errTooLong
	}
	// In a group it would turn what everyone types next into a reply. Telegram can
	// narrow that only to people whom the message mentions or answers.
	if c.Input != nil && !isGroup(to.Chat) {
		placeholder := adapterkit.Shorten(c.Input.Placeholder, maxPlaceholder)
		return b.sendText(ctx, to, t, models.ForceReply{ForceReply: true, InputFieldPlaceholder: placeholder})
	}
	return b.sendText(ctx, to, t, keyboard(c))
}

func (b *Bot) sendText(
	ctx context.Context, to mediation.Destination, t *text, markup models.ReplyMarkup,
) (string, error) {
	var sent *models.Message
	err := withFallback(t, func() (err error) {
		sent, err = b.api.SendMessage(ctx, messageParams(to, t, markup))
		return err
	})
	if err != nil {
		return "", b.sendError(err)
	}
	if sent.ID == 0 {
		return "", b.sendError(errors.New("the answer to sendMessage names no message"))
	}
	return formatID(sent.ID), nil
}

func messageParams(to mediation.Destination, t *text, markup models.ReplyMarkup) *bot.SendMessageParams {
	return &bot.SendMessageParams{
		ChatID:              to.Chat,
		MessageThreadID:     parseID(to.Thread),
		ReplyParameters:     replyTo(to),
		Text:                t.String(),
		Entities:            t.entities,
		LinkPreviewOptions:  noPreview,
		ReplyMarkup:         markup,
		DisableNotification: to.Silent,
	}
}

// Edit implements mediation.Adapter. Telegram cannot add an Input by an edit, and
// freezes a message that was sent with one, so editing that fails as Gone.
func (b *Bot) Edit(ctx context.Context, chat, messageID string, c card.Card) error {
	t := render(c)
	if !fits(c, t) {
		return errTooLong
	}
	markup := keyboard(c)
	if markup == nil {
		// Leaving the markup out also removes the buttons, but Telegram does not promise that.
		markup = models.InlineKeyboardMarkup{InlineKeyboard: [][]models.InlineKeyboardButton{}}
	}
	err := withFallback(t, func() error {
		_, err := b.api.EditMessageText(ctx, &bot.EditMessageTextParams{
			ChatID:             chat,
			MessageID:          parseID(messageID),
			Text:               t.String(),
			Entities:           t.entities,
			LinkPreviewOptions: noPreview,
			ReplyMarkup:        markup,
		})
		return err
	})
	if err != nil && !refusedWith(err, http.StatusBadRequest, "message is not modified") {
		return b.sendError(err)
	}
	return nil
}

// SendFile implements mediation.Adapter.
func (b *Bot) SendFile(ctx context.Context, to mediation.Destination, f mediation.File) error {
	if len(f.Data) == 0 || len(f.Data) > maxFileBytes {
		err := fmt.Errorf("a file on Telegram must have 1 byte to 50 MB, and this has %d bytes", len(f.Data))
		return &mediation.SendError{Class: mediation.Rejected, Err: err}
	}
	caption := &text{}
	if f.Ref != "" {
		caption.ref(f.Ref)
	}
	_, err := b.api.SendDocument(ctx, &bot.SendDocumentParams{
		ChatID:              to.Chat,
		MessageThreadID:     parseID(to.Thread),
		ReplyParameters:     replyTo(to),
		Document:            &models.InputFileUpload{Filename: cmp.Or(f.Name, "file"), Data: bytes.NewReader(f.Data)},
		Caption:             caption.String(),
		CaptionEntities:     caption.entities,
		DisableNotification: to.Silent,
		// Or Telegram might show the file as media, and convert it.
		DisableContentTypeDetection: true,
	})
	if err != nil {
		return b.sendError(err)
	}
	return nil
}

func replyTo(to mediation.Destination) *models.ReplyParameters {
	if id := parseID(to.ReplyTo); id != 0 {
		return &models.ReplyParameters{MessageID: id, AllowSendingWithoutReply: true}
	}
	return nil
}

// parseID undoes formatID.
func parseID(id string) int {
	n, _ := strconv.Atoi(id)
	return n
}

func parseUserID(id string) int64 {
	n, _ := strconv.ParseInt(id, 10, 64)
	return n
}
