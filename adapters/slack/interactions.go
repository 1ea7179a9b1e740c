package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/mediation"
)

// beforeDeadline runs work for something that Slack does not deliver again. Once it is
// too late to acknowledge, a failure is final: Slack has told the person to try again.
func (s *session) beforeDeadline(ctx context.Context, lane string, work func(context.Context) error) {
	deadline := time.Now().Add(s.timing.ack)
	failed := false
	s.presses.Add(ctx, lane, func(attempt context.Context) error {
		if failed && time.Now().After(deadline) {
			return nil
		}
		err := work(attempt)
		failed = err != nil
		return err
	})
}

const notOurChat = "Give this command in your private chat with the app, or in a channel."

// source is the button that was pressed. A dialog carries it, as a submission names no message.
type source struct {
	Chat    string `json:"chat"`
	Thread  string `json:"thread,omitempty"`
	Message string `json:"message"`
	Data    string `json:"data"`
}

// press returns what an interaction means to the Receiver, and false if nothing.
func (i *interaction) press(me identity) (p mediation.Press, ok bool) {
	var from source
	switch {
	// A link button reports its taps too, with no value.
	case i.Type == "block_actions" && len(i.Actions) > 0 && i.Actions[0].Value != "" && i.Actions[0].TS != "":
		c := i.Container
		from = source{c.Channel, threadOf(c.Message, c.Thread), c.Message, i.Actions[0].Value}
		p.ID = i.User.ID + " " + i.Actions[0].TS
	case i.Type == "view_submission" && i.View.ID != "" && json.Unmarshal([]byte(i.View.Metadata), &from) == nil:
		// A dialog stays open after a refusal, and its next submission has another trigger.
		p.ID, p.Submitted, p.Text = i.View.ID+" "+i.Trigger, true, i.View.State.Values.text()
		p.Filled = i.View.State.Values.filled()
	}
	p.Origin, p.MessageID, p.Data = me.origin(i.User.ID, i.User.Name, from.Chat, from.Thread), from.Message, from.Data
	return p, p.ID != "" && i.User.ID != "" && from.Chat != "" && from.Message != ""
}

func (s *session) onInteraction(ctx context.Context, k *socket, e envelope) {
	i := e.interaction
	p, ok := i.press(k.me)
	if !ok {
		s.acknowledge(ctx, k, e, nil)
		return
	}
	s.beforeDeadline(ctx, p.Chat+" "+p.MessageID, func(attempt context.Context) error {
		answer, err := s.in.Press(attempt, p)
		if err != nil {
			return err
		}
		if p.Submitted && answer.Refused && answer.Toast != "" {
			s.acknowledge(ctx, k, e, i.View.State.Values.refusal(answer))
			return nil
		}
		s.acknowledge(ctx, k, e, nil)
		switch {
		case p.Submitted:
			s.postEphemeral(ctx, i.User.ID, place{p.Chat, p.Thread}, answer.Toast)
		case answer.Form != nil:
			s.openForm(ctx, i, p, *answer.Form)
		default:
			s.respond(ctx, i, p, answer.Toast)
		}
		return nil
	})
}

func (s *session) onCommand(ctx context.Context, k *socket, e envelope) {
	c := e.command
	if c.User == "" || c.Channel == "" || c.Trigger == "" {
		s.acknowledge(ctx, k, e, nil)
		return
	}
	if !strings.EqualFold(c.Name, "/"+s.command) {
		s.acknowledge(ctx, k, e, private("Nothing was done: this gateway's command is /"+s.command+". "+
			"For another name, its operator sets command under [slack] in gateway.toml."))
		return
	}
	text, _ := typedText(c.Text, k.me.user)
	m := mediation.Message{
		Origin: k.me.origin(c.User, c.UserName, c.Channel, ""), ID: c.Trigger, Unposted: true,
		Text:  "/" + cmp.Or(strings.TrimSpace(text), "help"),
		Lacks: func(ctx context.Context) []string { return s.lacks(ctx, k.me, c.Channel) },
	}
	s.beforeDeadline(ctx, c.Channel+" "+c.User, func(attempt context.Context) error {
		if isDirect(c.Channel) {
			// A command also works in a private chat with someone else, where the bot cannot write.
			own, err := s.directChat(attempt, c.User)
			if err != nil {
				return err
			}
			if own != c.Channel {
				s.acknowledge(ctx, k, e, private(notOurChat))
				return nil
			}
		}
		answer, err := s.in.Message(attempt, m)
		if err == nil {
			s.acknowledge(ctx, k, e, private(answer.Toast))
		}
		return err
	})
}

// lacks finds out whether the bot is in a channel, as a command works there even if it is not.
// It asks for history, since asking about the channel would take another scope.
func (b *Bot) lacks(ctx context.Context, me identity, chat string) []string {
	_, _, err := b.page(ctx, place{chat: chat}, "", "", 1)
	switch codeOf(err) {
	case "not_in_channel", "channel_not_found": // the second, if it is private
		return []string{"membership of the channel (/invite " + me.account.Name + ")"}
	case "missing_scope": // the adapter has the scopes for every other kind of chat
		return []string{"access, which it cannot have to a group DM (use a channel)"}
	}
	return nil
}

func (s *session) directChat(ctx context.Context, user string) (string, error) {
	if chat, found := s.directChats.Load(user); found {
		return chat.(string), nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	chat, _, _, err := s.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{user}})
	if err != nil {
		return "", s.failure(err)
	}
	if chat == nil {
		return "", nil
	}
	s.directChats.Store(user, chat.ID)
	return chat.ID, nil
}
