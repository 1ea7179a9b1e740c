package discord

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"github.com/gateway/gateway/adapters/internal/adapterkit"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

const (
	historyPage = 100
	// findPages bounds the search for a lost card in a busy channel.
	findPages = 5
)

var errTooBig = errors.New("the message is outside Discord's limits")

// draft is the body of a post, an edit or a private answer. The library's own
// has no nonce.
type draft struct {
	Content      string                           `json:"content"`
	Components   []discordgo.ActionsRow           `json:"components"`
	Mentions     discordgo.MessageAllowedMentions `json:"allowed_mentions"`
	Flags        discordgo.MessageFlags           `json:"flags"`
	Reference    *discordgo.MessageReference      `json:"message_reference,omitempty"`
	Nonce        string                           `json:"nonce,omitempty"`
	EnforceNonce bool                             `json:"enforce_nonce,omitempty"`
}

// newDraft is where every draft starts, so that none unfurls, or pings anyone but the card's Notify.
func newDraft(content string, c card.Card) draft {
	return draft{
		Content: content, Components: components(c), Flags: discordgo.MessageFlagsSuppressEmbeds,
		// Nil would be sent as null, which allows every mention.
		Mentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}, Users: notified(c)},
	}
}

// plainDraft shows text as it is, cut to fit once it is escaped.
func plainDraft(text string) draft {
	content := escape(adapterkit.Shorten(text, maxContent))
	if adapterkit.Width(content) > maxContent {
		content = escape(adapterkit.Shorten(text, maxContent/2))
	}
	return newDraft(content, card.Card{})
}

func cardDraft(c card.Card) (draft, error) {
	content := render(c)
	if !fits(c, content) {
		return draft{}, errTooBig
	}
	return newDraft(content, c), nil
}

func destination(to mediation.Destination) place { return place{chat: to.Chat, thread: to.Thread} }

// addressed returns the path to post to, and makes the draft a reply that is posted once.
func (d *draft) addressed(to mediation.Destination) (path string, err error) {
	// Discord refuses a reply to a message in another channel.
	if at, id := locate(to.Chat, to.ReplyTo); isSnowflake(id) && at == destination(to) {
		d.Reference = &discordgo.MessageReference{MessageID: id, FailIfNotExists: new(false)}
	}
	if to.Silent {
		d.Flags |= discordgo.MessageFlagsSuppressNotifications
	}
	d.Nonce, d.EnforceNonce = to.Key, to.Key != ""
	return destination(to).path()
}

// post sends a draft, with a file unless that is nil. A reply that is not allowed goes as a plain message.
func (b *Bot) post(ctx context.Context, to mediation.Destination, d draft, f *mediation.File) (message, error) {
	path, err := d.addressed(to)
	if err != nil {
		return message{}, err
	}
	posted, err := b.create(ctx, path, d, f)
	if codeOf(err) == cannotReply {
		d.Reference = nil
		posted, err = b.create(ctx, path, d, f)
	}
	if err == nil && !isSnowflake(posted.ID) {
		err = errors.New("the answer from Discord names no message")
	}
	return posted, err
}

func (b *Bot) create(ctx context.Context, path string, d draft, f *mediation.File) (posted message, err error) {
	if f == nil {
		err = b.call(ctx, http.MethodPost, path, d, &posted)
		return posted, err
	}
	file := &discordgo.File{Name: f.Name, ContentType: "application/octet-stream", Reader: bytes.NewReader(f.Data)}
	contentType, body, err := discordgo.MultipartBodyWithJSON(d, []*discordgo.File{file})
	if err == nil {
		err = b.request(ctx, http.MethodPost, path, contentType, body, &posted)
	}
	return posted, err
}

// Send implements mediation.Adapter.
func (b *Bot) Send(ctx context.Context, to mediation.Destination, c card.Card) (string, error) {
	d, err := cardDraft(c)
	if err != nil {
		return "", b.sendError(err)
	}
	posted, err := b.post(ctx, to, d, nil)
	if err != nil {
		return "", b.sendError(err)
	}
	id := destination(to).messageID(posted.ID)
	// A repeated nonce returns the first attempt's message, which may show an older state.
	if posted.Content != d.Content {
		if err := b.edit(ctx, to.Chat, id, d); err != nil {
			return "", &mediation.SendError{Class: mediation.Unknown, Err: b.scrub(err)}
		}
	}
	return id, nil
}

// Edit implements mediation.Adapter.
func (b *Bot) Edit(ctx context.Context, chat, messageID string, c card.Card) error {
	d, err := cardDraft(c)
	if err == nil {
		err = b.edit(ctx, chat, messageID, d)
	}
	if at, _ := locate(chat, messageID); at.thread != "" {
		return b.failure(editingInThread, err)
	}
	return b.sendError(err)
}

func (b *Bot) edit(ctx context.Context, chat, messageID string, d draft) error {
	at, id := locate(chat, messageID)
	path, err := at.path()
	if err != nil || !isSnowflake(id) {
		return errNotAnID
	}
	err = b.call(ctx, http.MethodPatch, path+"/"+id, d, &message{})
	if codeOf(err) != threadArchived {
		return err
	}
	// Left as it is, the card would go on offering a request that is settled.
	refusal := b.unarchive(ctx, at.channel())
	switch {
	case refusal == nil:
		return b.call(ctx, http.MethodPatch, path+"/"+id, d, &message{})
	case isPermanent(refusal): // the thread is locked, which says nothing about its channel
		return err
	default:
		return refusal
	}
}

// SendFile implements mediation.Adapter.
func (b *Bot) SendFile(ctx context.Context, to mediation.Destination, f mediation.File) error {
	if len(f.Data) > maxFile {
		return b.sendError(errTooBig)
	}
	var caption string
	if f.Ref != "" {
		caption = "File for " + inline(f.Ref)
	}
	if strings.HasPrefix(f.Name, "SPOILER_") { // Discord would blur it
		f.Name = "_" + f.Name
	}
	_, err := b.post(ctx, to, newDraft(caption, card.Card{}), &f)
	return b.failure(attaching, err)
}

// Find implements mediation.Finder. History does not show a nonce, so a message
// with no Ref is not found, and is kept single by its nonce alone.
func (b *Bot) Find(ctx context.Context, to mediation.Destination, ref string, known []string) (string, error) {
	if ref == "" {
		return "", nil
	}
	var me discordgo.User
	if err := b.get(ctx, "/users/@me", &me); err != nil {
		return "", b.sendError(err)
	}
	at, anchor := destination(to), ""
	for range findPages {
		page, err := b.history(ctx, at, anchor)
		if err != nil {
			return "", b.sendError(err)
		}
		for _, m := range slices.Backward(page) {
			// The lost send came after every copy that is known.
			id := at.messageID(m.ID)
			if slices.Contains(known, id) {
				return "", nil
			}
			if m.Author.ID == me.ID && readRef(m.Content) == ref {
				return id, nil
			}
		}
		if len(page) < historyPage {
			break
		}
		anchor = "&before=" + page[0].ID
	}
	return "", nil
}

// history returns a page of a channel's messages, oldest first.
func (b *Bot) history(ctx context.Context, at place, anchor string) (page []message, err error) {
	path, err := at.path()
	if err == nil {
		err = b.get(ctx, fmt.Sprintf("%s?limit=%d%s", path, historyPage, anchor), &page)
	}
	if err != nil {
		return nil, err
	}
	page = slices.DeleteFunc(page, func(m message) bool { return !isSnowflake(m.ID) })
	slices.SortFunc(page, func(a, b message) int { return cmp.Compare(number(a.ID), number(b.ID)) })
	return page, nil
}
