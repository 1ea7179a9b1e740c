package discord

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/bwmarrin/discordgo"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

// otherPrivateChat is the context of a DM or group DM that the bot is not in.
const otherPrivateChat = 2

// interaction is ours because the library's has no channel, and fails on a label.
type interaction struct {
	ID        string                    `json:"id"`
	Type      discordgo.InteractionType `json:"type"`
	Token     string                    `json:"token"`
	Context   int                       `json:"context"`
	GuildID   string                    `json:"guild_id"`
	ChannelID string                    `json:"channel_id"`
	Channel   channel                   `json:"channel"`
	User      discordgo.User            `json:"user"`
	// Permissions are the bot's in the channel.
	Permissions *int64 `json:"app_permissions,string"`
	Member      struct {
		User discordgo.User `json:"user"`
	} `json:"member"`
	Message struct {
		ID string `json:"id"`
	} `json:"message"`
	Data struct {
		Name       string   `json:"name"`
		Options    []option `json:"options"`
		CustomID   string   `json:"custom_id"`
		Components []field  `json:"components"`
	} `json:"data"`
}

func (i interaction) sender() discordgo.User {
	if i.GuildID != "" {
		return i.Member.User
	}
	return i.User
}

func (i interaction) isUsable() bool {
	known := i.Type == discordgo.InteractionMessageComponent || i.Type == discordgo.InteractionModalSubmit ||
		i.Type == discordgo.InteractionApplicationCommand && i.Data.Name == commandName
	hasIDs := isSnowflake(i.ID) && isSnowflake(i.ChannelID) && isSnowflake(i.sender().ID)
	return known && hasIDs && i.Token != "" && i.Context != otherPrivateChat
}

// interact commits an interaction and then answers it. One that is not committed
// in time gets no answer, so Discord tells its sender that it failed.
func (l *listener) interact(ctx context.Context, i interaction) error {
	if !i.isUsable() {
		return errors.New("not a press, a form or a command of this bot's")
	}
	// An interaction may carry only part of its channel.
	if _, known := l.places.get(i.ChannelID); !known && i.Channel.ID == i.ChannelID {
		l.places.put(i.Channel.place(i.GuildID))
	}
	inTime, cancel := context.WithTimeout(ctx, l.timing.commit)
	giveUp := context.AfterFunc(inTime, func() {
		if errors.Is(inTime.Err(), context.DeadlineExceeded) && ctx.Err() == nil {
			l.log.Warn("a Discord interaction was not stored in time, and gets no answer", "interaction", i.ID)
		}
	})
	// Of two presses that a resume replays together, the first must win.
	queued := l.presses.Add(inTime, cmp.Or(i.Message.ID, i.ChannelID), func(attempt context.Context) error {
		answer, err := l.handOver(attempt, i)
		if err == nil {
			giveUp()
			cancel()
			l.answers.Show(ctx, func(ctx context.Context) error {
				path := "/interactions/" + i.ID + "/" + url.PathEscape(i.Token) + "/callback"
				return l.scrub(l.call(ctx, http.MethodPost, path, i.callback(answer), nil), i.Token)
			})
		}
		return err
	})
	if !queued {
		cancel()
		return errBacklog
	}
	return nil
}

func (l *listener) handOver(ctx context.Context, i interaction) (mediation.Answer, error) {
	at, err := l.placeOf(ctx, i.ChannelID, i.GuildID)
	if err != nil {
		return mediation.Answer{}, err
	}
	from := origin(i.sender(), at)
	if i.Type == discordgo.InteractionApplicationCommand {
		m := mediation.Message{Origin: from, ID: at.messageID(i.ID), Unposted: true, Text: commandLine(i.Data.Options)}
		if !from.Direct && i.Permissions != nil {
			m.Lacks = func(context.Context) []string { return missing(*i.Permissions, at) }
		}
		return l.in.Message(ctx, m)
	}
	return l.in.Press(ctx, mediation.Press{
		Origin: from, ID: i.ID, MessageID: at.messageID(i.Message.ID), Data: i.Data.CustomID,
		Submitted: i.Type == discordgo.InteractionModalSubmit,
		Text:      typed(i.Data.Components), Filled: filled(i.Data.Components),
	})
}

type callback struct {
	Type discordgo.InteractionResponseType `json:"type"`
	// Data is a draft or a modal.
	Data any `json:"data,omitempty"`
}

func (i interaction) callback(a mediation.Answer) callback {
	silent := adapterkit.Blank(a.Toast)
	switch {
	case a.Form != nil && i.Type != discordgo.InteractionModalSubmit:
		return callback{discordgo.InteractionResponseModal, newModal(*a.Form)}
	case silent && i.Message.ID != "":
		return callback{Type: discordgo.InteractionResponseDeferredMessageUpdate}
	case silent: // a command must be answered with something
		a.Toast = "Received."
	case a.Unsent != "": // a modal closes whatever the answer
		a.Toast += "\n\nYou typed:\n" + a.Unsent
	}
	d := plainDraft(a.Toast)
	d.Flags |= discordgo.MessageFlagsEphemeral
	return callback{discordgo.InteractionResponseChannelMessageWithSource, d}
}
