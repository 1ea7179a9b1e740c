package slack

import (
	"context"
	"encoding/json"
	"net/url"
	"strings"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
)

const (
	// maxAnswer keeps an answer, however it is encoded, within what Slack takes.
	maxAnswer = 1600
)

// response is the payload of an acknowledgement, or the body for a response URL.
type response struct {
	Type    string        `json:"response_type,omitempty"`
	Replace *bool         `json:"replace_original,omitempty"`
	Thread  string        `json:"thread_ts,omitempty"`
	Blocks  []slack.Block `json:"blocks,omitempty"`

	Action string            `json:"response_action,omitempty"`
	Errors map[string]string `json:"errors,omitempty"`
}

// answerBlock is plain text, in which Slack parses nothing.
func answerBlock(text string) slack.Block {
	return slack.NewSectionBlock(plain(adapterkit.Shorten(text, maxAnswer)), nil, nil)
}

// private returns a message for one person's eyes, or nil if there is no text.
func private(text string) *response {
	if adapterkit.Blank(text) {
		return nil
	}
	return &response{Type: "ephemeral", Blocks: []slack.Block{answerBlock(text)}}
}

// answerMessage answers a message. In a private chat the answer is an ordinary message, which outlasts a reload.
func (s *session) answerMessage(ctx context.Context, user string, at place, text string) {
	if !isDirect(at.chat) || adapterkit.Blank(text) {
		s.postEphemeral(ctx, user, at, text)
		return
	}
	s.answers.Show(ctx, func(ctx context.Context) error {
		_, err := s.post(ctx, at.chat, at.thread, answerContent(text))
		return err
	})
}

func answerContent(text string) slack.MsgOption {
	return content(escape(adapterkit.Shorten(text, maxPreview)), answerBlock(text))
}

// postEphemeral posts a message that only one person sees.
func (s *session) postEphemeral(ctx context.Context, user string, at place, text string) {
	if adapterkit.Blank(text) {
		return
	}
	s.answers.Show(ctx, func(ctx context.Context) error {
		_, err := s.api.PostEphemeralContext(ctx, at.chat, user, inThread(at.thread, answerContent(text))...)
		return err
	})
}

// respond answers a press at its response URL, which spares the Web API's rate limit.
func (s *session) respond(ctx context.Context, i *interaction, p mediation.Press, text string) {
	answer := private(text)
	if answer == nil || !s.isSlacks(i.ResponseURL) {
		s.postEphemeral(ctx, i.User.ID, place{p.Chat, p.Thread}, text)
		return
	}
	// Unless it says otherwise, a response takes the place of the card.
	answer.Replace, answer.Thread = new(false), p.Thread
	s.answers.Show(ctx, func(ctx context.Context) error {
		body, err := json.Marshal(answer)
		if err != nil {
			return err
		}
		return s.deliver(ctx, i.ResponseURL, "application/json", body)
	})
}

// isSlacks reports whether an address is on the API's host, or a secure one under it, as hooks.slack.com is.
func (b *Bot) isSlacks(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (b.isAPIHost(u) || u.Scheme == "https" && strings.HasSuffix(u.Host, "."+b.base.Host))
}

func (b *Bot) isAPIHost(u *url.URL) bool { return u.Scheme == b.base.Scheme && u.Host == b.base.Host }

// openForm must be quick: a press's trigger lasts three seconds.
func (s *session) openForm(ctx context.Context, i *interaction, p mediation.Press, f mediation.Form) {
	s.answers.Show(ctx, func(attempt context.Context) error {
		from, err := json.Marshal(source{p.Chat, p.Thread, p.MessageID, f.Data})
		if err == nil {
			_, err = s.api.OpenViewContext(attempt, i.Trigger, modal(f, string(from)))
		}
		if err != nil {
			s.respond(ctx, i, p, "The dialog did not open. Please tap again.")
		}
		return err
	})
}
