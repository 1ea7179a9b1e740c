package slack

import (
	"context"
	"net/url"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

var _ mediation.HomeShower = (*Bot)(nil)

// HomePace implements mediation.HomeShower. Of Slack's 100 a minute, some are left for those who open theirs.
func (*Bot) HomePace() mediation.Pace { return mediation.Pace{Every: time.Second, Burst: 5} }

// ShowHome implements mediation.HomeShower.
func (b *Bot) ShowHome(ctx context.Context, user string, h mediation.Home) error {
	workspace, err := b.workspaceURL(ctx)
	if err != nil {
		return err
	}
	blocks := []slack.Block{slack.NewHeaderBlock(plain(h.Heading))}
	for _, item := range h.Items {
		blocks = append(blocks, homeItem(item, workspace))
	}
	if h.Footer != "" {
		blocks = append(blocks, answerBlock(h.Footer))
	}
	view := slack.HomeTabViewRequest{Type: slack.VTHomeTab, Blocks: slack.Blocks{BlockSet: blocks}}
	_, err = b.api.PublishViewContext(ctx, slack.PublishViewContextRequest{UserID: userID(user), View: view})
	if err != nil {
		return b.extraFailure(err)
	}
	return nil
}

// workspaceURL is known from the first identify on.
func (b *Bot) workspaceURL(ctx context.Context) (string, error) {
	if b.workspace.Load() == nil {
		if _, err := b.identify(ctx); err != nil {
			return "", &mediation.SendError{Class: mediation.Retry, Err: b.scrub(err)}
		}
	}
	return *b.workspace.Load(), nil
}

func homeItem(item mediation.HomeItem, workspace string) slack.Block {
	t := &richText{}
	t.blocks(item.Lines)
	t.write(card.Separator, words)
	if item.Card.MessageID == "" {
		t.write("In the web inbox", words)
	} else {
		t.add(slack.NewRichTextSectionLinkElement(permalink(workspace, item.Card), "Open the card", nil))
	}
	return t.block("")
}

// permalink makes the address that chat.getPermalink would return, which would take a call for each card.
func permalink(workspace string, at mediation.Copy) string {
	digits := strings.ReplaceAll(at.MessageID, ".", "")
	link := strings.TrimSuffix(workspace, "/") + "/archives/" + at.Chat + "/p" + digits
	if threadOf(at.MessageID, at.Thread) == "" {
		return link
	}
	return link + "?" + url.Values{"thread_ts": {at.Thread}, "cid": {at.Chat}}.Encode()
}

// onHomeOpened has a lane of its own, so that the page does not wait for a chat's history to be read.
func (s *session) onHomeOpened(ctx context.Context, k *socket, e envelope) {
	s.acknowledge(ctx, k, e, nil)
	in, ok := s.in.(mediation.HomeReceiver)
	if !ok || e.event.Tab != "home" || e.event.User == "" {
		return
	}
	user := k.me.origin(e.event.User, "", "", "").User
	s.presses.Add(ctx, "home "+user, func(attempt context.Context) error { return in.HomeOpened(attempt, user) })
}
