package mediation

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/gateway/gateway/store"
)

// outcome is what came of something that a person said.
type outcome string

const (
	// gathering waits for the rest of its act.
	gathering outcome = "gathering"
	// kept is with the Listener, under the id in subject.
	kept outcome = "kept"
	// answered was taken by the card in subject, as an answer or a note.
	answered outcome = "answered"
	// commanded was a command.
	commanded outcome = "commanded"
	// dropped had no effect.
	dropped outcome = "dropped"
)

// said is one of a paired person's chat messages, as the gateway remembers it.
type said struct {
	platform, chat, id string
	workspace, sender  string
	// position orders one sender's messages in a chat.
	position int64
	// act is the id of the first of the messages that belong together.
	act     string
	outcome outcome
	subject string
	body    saidBody
	// digest tells an edit that changes something from one that does not.
	digest                     string
	createdAt, editedAt, dueAt time.Time
}

// saidBody is stored as JSON.
type saidBody struct {
	Thread     string `json:"thread,omitempty"`
	Direct     bool   `json:"direct,omitempty"`
	Mention    bool   `json:"mention,omitempty"`
	ReplyTo    string `json:"reply_to,omitempty"`
	ReplyRef   string `json:"reply_ref,omitempty"`
	Batch      string `json:"batch,omitempty"`
	Unfinished bool   `json:"unfinished,omitempty"`
	// Length is that of the text as it first came, in bytes.
	Length int       `json:"length,omitempty"`
	SentAt time.Time `json:"sent_at"`
	// Saved says that a card has the text, as well as the Listener.
	Saved bool `json:"saved,omitempty"`
	content
}

// content is stored only while it may have to be put together again. An answer's is not,
// since its card stores that with credentials masked.
type content struct {
	Text    string         `json:"text,omitempty"`
	Quotes  []Quote        `json:"quotes,omitempty"`
	LeftOut []string       `json:"left_out,omitempty"`
	Files   []IncomingFile `json:"files,omitempty"`
}

func contentOf(m Message) content {
	return content{Text: m.Text, Quotes: m.Quotes, LeftOut: m.LeftOut, Files: m.Files}
}

func (c content) digest() string {
	parts := append([]string{strings.TrimSpace(c.Text)}, c.LeftOut...)
	for _, quote := range c.Quotes {
		parts = append(parts, quote.Text)
	}
	return store.Fingerprint(append(parts, c.fileKeys()...)...)
}

// fileKeys tells the files from others. A platform may give one file a new Ref each time.
func (c content) fileKeys() (keys []string) {
	for _, file := range c.Files {
		if file.Size > 0 {
			keys = append(keys, fmt.Sprint(file.Name, " ", file.Size))
		} else {
			keys = append(keys, file.Ref)
		}
	}
	return keys
}

func saidColumns(s *said) []any {
	return []any{&s.platform, &s.chat, &s.id, &s.workspace, &s.sender, &s.position, &s.act, &s.outcome, &s.subject,
		store.JSON[saidBody]{Of: &s.body}, &s.digest, &s.createdAt, &s.editedAt, &s.dueAt}
}

// newSaid returns a message as an act of its own, which has yet to be saved.
func (p *platform) newSaid(tx *store.Tx, from sender, m Message) (said, error) {
	last, err := store.Scalar[int64](tx, selectLastPlace, p.name, m.Chat, m.User)
	body := saidBody{
		Thread: m.Thread, Direct: m.Direct, Mention: m.Mention, ReplyTo: m.ReplyTo, ReplyRef: m.ReplyRef,
		Batch: m.Batch, Unfinished: m.Unfinished, Length: len(m.Text), SentAt: m.SentAt, content: contentOf(m),
	}
	return said{
		platform: p.name, chat: m.Chat, id: m.ID, workspace: from.person.Workspace, sender: m.User,
		position: last + 1, act: m.ID, outcome: dropped, body: body, digest: body.digest(), createdAt: tx.Now(),
	}, err
}

func (s said) save(tx *store.Tx) error {
	if s.outcome != gathering {
		s.dueAt = time.Time{}
	}
	if s.outcome != gathering && s.outcome != kept {
		s.body.content = content{}
	}
	return tx.Exec(saveSaid, store.Values(saidColumns(&s))...)
}

// act is the messages that a person's app made of one thing that they did, oldest first.
type act []said

func (s said) loadAct(tx *store.Tx) (act, error) {
	parts, err := store.All(tx, saidColumns, selectAct, s.platform, s.chat, s.act)
	slices.SortFunc(parts, func(a, b said) int { return int(a.position - b.position) })
	return parts, err
}

// message puts the parts together, in the place of the first.
func (parts act) message() Message {
	first := parts[0]
	m := Message{
		Origin: Origin{User: first.sender, Chat: first.chat, Thread: first.body.Thread, Direct: first.body.Direct},
		ID:     first.id, ReplyTo: first.body.ReplyTo, ReplyRef: first.body.ReplyRef,
	}
	var text strings.Builder
	var unfinished bool
	for _, part := range parts {
		if text.Len() > 0 && part.body.Text != "" && !unfinished {
			text.WriteString("\n")
		}
		unfinished = part.body.Unfinished
		text.WriteString(part.body.Text)
		m.Mention = m.Mention || part.body.Mention
		// Each part of a reply brings what it replies to again.
		for _, file := range part.body.Files {
			if !slices.Contains(m.Files, file) {
				m.Files = append(m.Files, file)
			}
		}
		m.LeftOut = append(m.LeftOut, part.body.LeftOut...)
		for _, quote := range part.body.Quotes {
			// Each photo of a forwarded album says again whose it is.
			onlyAuthor := quote.Text == "" && slices.ContainsFunc(m.Quotes, quote.sameAuthor)
			repeated := !quote.Forwarded && slices.Contains(m.Quotes, quote)
			if !onlyAuthor && !repeated {
				m.Quotes = append(m.Quotes, quote)
			}
		}
	}
	m.Text = text.String()
	if unfinished {
		m.Text = strings.TrimRightFunc(m.Text, unicode.IsSpace) // nothing follows the gap
	}
	return m
}

func (q Quote) sameAuthor(other Quote) bool {
	return q.Forwarded == other.Forwarded && q.From == other.From
}

// settle records what came of the act.
func (parts act) settle(tx *store.Tx, result outcome, subject string) error {
	for _, part := range parts {
		part.outcome, part.subject = result, subject
		if err := part.save(tx); err != nil {
			return err
		}
	}
	return nil
}

// Succeed gives the receipt of one of a Listener's messages, and its later edits, to the one that takes its place.
func Succeed(tx *store.Tx, old, next string) error {
	if err := tx.Exec(renameSaid, old, next); err != nil {
		return err
	}
	if err := tx.Exec(renameDeliveries, old, next); err != nil {
		return err
	}
	return Touch(tx, next)
}
