package telegram

import (
	"strconv"
	"testing"

	"github.com/gateway/gateway/mediation"
)

func TestEveryKnownRefusalHasItsClass(t *testing.T) {
	t.Parallel()
	for want, answers := range map[mediation.Class][]string{
		mediation.Gone: {
			"400 Bad Request: message to edit not found",
			"400 Bad Request: message can't be edited",
			"400 Bad Request: there is no text in the message to edit",
			"400 Bad Request: MESSAGE_ID_INVALID",
			"400 Bad Request: MESSAGE_EDIT_TIME_EXPIRED",
		},
		mediation.Rejected: {
			"400 Bad Request: not enough rights to send documents to the chat",
			"400 Bad Request: CHAT_SEND_DOCS_FORBIDDEN",
			"400 Bad Request: CHAT_SEND_MEDIA_FORBIDDEN",
			"400 Bad Request: file must be non-empty",
			"400 Bad Request: message is too long",
			"400 Bad Request: message caption is too long",
			"400 Bad Request: reply markup is too long",
			"400 Bad Request: message to be replied not found",
			"400 Bad Request: BUTTON_DATA_INVALID",
			"400 Bad Request: ENTITIES_TOO_LONG",
			"400 Bad Request: REACTION_INVALID",
			"400 Bad Request: user not found",
			"413 Request Entity Too Large",
		},
		mediation.Unreachable: {
			"400 Bad Request: chat not found",
			"400 Bad Request: private chat not found",
			"400 Bad Request: not enough rights to send text messages to the chat",
			"400 Bad Request: have no write access to the chat",
			"400 Bad Request: have no rights to send a message",
			"400 Bad Request: need administrator rights in the channel chat",
			"400 Bad Request: CHAT_WRITE_FORBIDDEN",
			"400 Bad Request: CHAT_SEND_PLAIN_FORBIDDEN",
			"400 Bad Request: CHAT_RESTRICTED",
			"400 Bad Request: CHANNEL_PRIVATE",
			"400 Bad Request: PEER_ID_INVALID",
			"400 Bad Request: message thread not found",
			"400 Bad Request: TOPIC_CLOSED",
			"400 Bad Request: TOPIC_DELETED",
			"403 Forbidden: bot was blocked by the user",
			"403 Forbidden: user is deactivated",
			"403 Forbidden: the group chat was deleted",
			"403 Forbidden: bot was kicked from the supergroup chat",
			"403 Forbidden: bot is not a member of the group chat",
			"403 Forbidden: bot can't initiate conversation with a user",
		},
		mediation.Retry: {
			"400 Logged out",
			"400 Bad Request: FROZEN_METHOD_INVALID",
			"400 Bad Request: PEER_FLOOD",
			"400 Bad Request: FILE_PART_0_MISSING",
			"401 Unauthorized",
			"404 Not Found",
			"429 Too Many Requests: retry after 5",
		},
		mediation.Unknown: {"403 ", "400 ", "500 Internal Server Error: restart", "502 Bad Gateway"},
	} {
		for _, answer := range answers {
			status, _ := strconv.Atoi(answer[:3])
			refusal := &apiError{status: status, description: answer[4:]}
			if got := refusal.class(); got != want {
				t.Errorf("%s has class %d, want %d", answer, got, want)
			}
		}
	}
}
