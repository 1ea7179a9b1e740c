package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/mediation"
)

// sendEphemeral shows a text to one member of a group. Telegram lets only a bot that is an admin do that.
func (b *Bot) sendEphemeral(ctx context.Context, to mediation.Destination, user string, t *text) error {
	if !b.hasEphemeral(ctx) {
		return errors.New("the server has no ephemeral messages")
	}
	receiver := parseUserID(user)
	params := struct {
		*bot.SendMessageParams
		// Bot API 10.2 reads the receiver here, and later versions in EphemeralMessageParameters.
		Receiver int64 `json:"receiver_user_id"`
	}{messageParams(to, t, nil), receiver}
	params.EphemeralMessageParameters = &models.EphemeralMessageParameters{ReceiverUserID: receiver}
	body, err := json.Marshal(params)
	if err != nil {
		return err
	}
	_, err = b.post(ctx, "sendMessage", body)
	return err
}

// hasEphemeral asks before the first such message, because an older server would ignore the
// receiver and show it to everyone. The call names no message, so it deletes nothing.
func (b *Bot) hasEphemeral(ctx context.Context) bool {
	known := b.knowsEphemeral.Load()
	if known != nil {
		return *known
	}
	_, err := b.post(ctx, "deleteEphemeralMessage", []byte("{}"))
	has := refusedWith(err, http.StatusBadRequest, "bad request")
	if has || refusedWith(err, http.StatusNotFound, "not found") {
		b.knowsEphemeral.Store(&has)
	}
	return has
}
