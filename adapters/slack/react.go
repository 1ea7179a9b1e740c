package slack

import (
	"context"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/mediation"
)

// reactionScope is optional: an app that was installed without it answers with messages.
const reactionScope = "reactions:write"

var _ mediation.Reactor = (*Bot)(nil)

// reactions has no tick, which would read as an approval.
var reactions = map[mediation.Mark]string{
	mediation.MarkQueued: "eyes",
	mediation.MarkRead:   "ok_hand",
}

// React implements mediation.Reactor. It adds before it removes, so a failure never leaves a message unmarked.
func (b *Bot) React(ctx context.Context, chat, messageID string, mark mediation.Mark) error {
	message := slack.NewRefToMessage(chat, messageID)
	if mark != mediation.NoMark {
		err := b.api.AddReactionContext(ctx, reactions[mark], message)
		if err != nil && codeOf(err) != "already_reacted" {
			return b.reactionFailure(err)
		}
	}
	for other, name := range reactions {
		if other == mark {
			continue
		}
		err := b.api.RemoveReactionContext(ctx, name, message)
		if err != nil && codeOf(err) != "no_reaction" {
			return b.reactionFailure(err)
		}
	}
	return nil
}

func (b *Bot) reactionFailure(err error) error {
	if codeOf(err) == "missing_scope" {
		return &mediation.SendError{Class: mediation.Rejected, Err: botToken.lacks(reactionScope)}
	}
	return b.extraFailure(err)
}
