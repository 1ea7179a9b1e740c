package slack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/slack-go/slack"

	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

const (
	// A post's metadata holds its Destination's Key, for Find.
	metadataType = "gateway_card"
	metadataKey  = "key"
)

// content names parse=none because an update, unlike a post, would otherwise parse names.
func content(text string, blocks ...slack.Block) slack.MsgOption {
	preview := slack.MsgOptionText(cmp.Or(text, "gateway"), false)
	return slack.MsgOptionCompose(preview, slack.MsgOptionBlocks(blocks...), slack.MsgOptionParse(false))
}

func (b *Bot) post(ctx context.Context, chat, thread string, options ...slack.MsgOption) (ts string, err error) {
	options = append(options,
		slack.MsgOptionDisableMarkdown(), slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl())
	_, ts, err = b.api.PostMessageContext(ctx, chat, inThread(thread, options...)...)
	if err == nil && ts == "" {
		err = errors.New("the answer to chat.postMessage names no message")
	}
	return ts, err
}

func inThread(thread string, options ...slack.MsgOption) []slack.MsgOption {
	if thread == "" {
		return options
	}
	return append(options, slack.MsgOptionTS(thread))
}

// Send implements mediation.Adapter. It ignores ReplyTo: Slack's only reply is
// one in a thread, which would hide the answer to a message outside one.
func (b *Bot) Send(ctx context.Context, to mediation.Destination, c card.Card) (string, error) {
	metadata := slack.SlackMetadata{EventType: metadataType, EventPayload: map[string]any{metadataKey: to.Key}}
	options := []slack.MsgOption{content(preview(c), render(c)...), slack.MsgOptionMetadata(metadata)}
	if to.Prominent && to.Thread != "" {
		// Slack tells only a thread's followers of a reply that is not also sent to the channel.
		options = append(options, slack.MsgOptionBroadcast())
	}
	ts, err := b.post(ctx, to.Chat, to.Thread, options...)
	if err != nil {
		return "", b.failure(err)
	}
	return ts, nil
}

// StartThread implements mediation.Threader. Every message is a thread already, with no title.
func (*Bot) StartThread(_ context.Context, _, messageID, _ string) (string, error) {
	return messageID, nil
}

// Edit implements mediation.Adapter.
func (b *Bot) Edit(ctx context.Context, chat, messageID string, c card.Card) error {
	if _, _, _, err := b.api.UpdateMessageContext(ctx, chat, messageID, content(preview(c), render(c)...)); err != nil {
		return b.failure(err)
	}
	return nil
}

// SendFile implements mediation.Adapter.
func (b *Bot) SendFile(ctx context.Context, to mediation.Destination, f mediation.File) error {
	upload := slack.GetUploadURLExternalParameters{FileName: f.Name, FileSize: len(f.Data)}
	slot, err := b.api.GetUploadURLExternalContext(ctx, upload)
	if err == nil {
		// The library's upload ends its form twice, which a strict server refuses.
		err = b.deliver(ctx, slot.UploadURL, "application/octet-stream", f.Data)
	}
	if err != nil {
		return b.extraFailure(err)
	}
	share := slack.CompleteUploadExternalParameters{
		Files: []slack.FileSummary{{ID: slot.FileID, Title: f.Name}}, Channel: to.Chat, ThreadTimestamp: to.Thread,
	}
	if f.Ref != "" {
		share.Blocks.BlockSet = []slack.Block{layOut(card.Card{Ref: f.Ref}).block("")}
	}
	if _, err := b.api.CompleteUploadExternalContext(ctx, share); err != nil {
		return b.extraFailure(err)
	}
	return nil
}

// deliver posts to an address that Slack gave out. The address is the credential, so no error has it.
func (b *Bot) deliver(ctx context.Context, address, contentType string, body []byte) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.New("the address that Slack gave is malformed")
	}
	req.Header.Set("Content-Type", contentType)
	resp, err := b.http.Do(req)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return slack.StatusCodeError{Code: resp.StatusCode, Status: resp.Status}
	}
	return nil
}

// Find implements mediation.Finder. It looks through a chat's last 1,000 messages, or a thread's first.
func (b *Bot) Find(ctx context.Context, to mediation.Destination, ref string, known []string) (string, error) {
	var cursor string
	for range maxPages {
		messages, next, err := b.page(ctx, place{to.Chat, to.Thread}, "", cursor, pageSize)
		if codeOf(err) == "thread_not_found" {
			break
		}
		if err != nil {
			return "", b.failure(err)
		}
		for _, m := range messages {
			key := m.sendKey()
			same := key == to.Key
			if key == "" {
				// Slack drops metadata that it dislikes with no more than a warning.
				same = m.BotID != "" && ref != "" && m.ref() == ref
			}
			if same && !slices.Contains(known, m.TS) {
				return m.TS, nil
			}
		}
		if next == "" {
			break
		}
		cursor = next
	}
	return "", nil
}
