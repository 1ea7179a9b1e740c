package slack

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// posted is an Events API event, or a message from history.
type posted struct {
	Type        string `json:"type"`
	Subtype     string `json:"subtype"`
	Channel     string `json:"channel"`
	User        string `json:"user"`
	BotID       string `json:"bot_id"`
	TS          string `json:"ts"`
	Thread      string `json:"thread_ts"`
	ParentUser  string `json:"parent_user_id"`
	LatestReply string `json:"latest_reply"`
	DeletedTS   string `json:"deleted_ts"`
	Tab         string `json:"tab"`
	Edited      struct {
		TS string `json:"ts"`
	} `json:"edited"`
	// Changed and Previous are a message after and before message_changed.
	Changed  *posted `json:"message"`
	Previous *posted `json:"previous_message"`

	// whole is the message as Slack sent it.
	whole json.RawMessage
	// edit is set when this stands for a change to the message. See asEdit.
	edit string
	// parent is the first message of the thread, if it has been read already.
	parent *posted
}

// UnmarshalJSON keeps the whole message, so that content in an odd shape cannot make it unreadable.
func (p *posted) UnmarshalJSON(data []byte) error {
	type fields posted
	p.whole = slices.Clone(data)
	return json.Unmarshal(data, (*fields)(p))
}

func (p posted) key() string { return p.Channel + " " + p.TS + " " + p.edit }

// byPerson is true also with a BotID, which an app adds when it posts for a person.
// Another app's own user is then a stranger like any other.
func (p posted) byPerson(me identity) bool {
	written := ruleFor(contents, inSubtype, p.Subtype) != nil
	return written && p.User != "" && p.User != me.user && p.User != "USLACKBOT" && p.Channel != "" && p.TS != ""
}

// asEdit returns an edited message as its latest edit. Slack gives the time
// of that in whole seconds, so the words tell two in one second apart.
func (p posted) asEdit(me identity) posted {
	words := sha256.Sum256([]byte(p.content(me).Text))
	p.edit = fmt.Sprintf("%s-%x", p.Edited.TS, words[:8])
	return p
}

// written returns the message that a person wrote or edited, and false if the event is anything else.
func (p posted) written(me identity) (posted, bool) {
	if p.Type != "message" {
		return p, false
	}
	if p.Subtype != "message_changed" || p.Changed == nil {
		return p, p.byPerson(me)
	}
	now := *p.Changed
	now.Channel = p.Channel
	if now.Edited.TS == "" || !now.byPerson(me) {
		return p, false
	}
	// Slack also changes a message to add a link's preview, a transcript or a count of replies.
	now = now.asEdit(me)
	return now, p.Previous == nil || p.Previous.asEdit(me).edit != now.edit
}

// ref returns the Ref of the card in a message, or "".
func (p posted) ref() string {
	var m struct {
		Blocks []struct {
			ID string `json:"block_id"`
		}
	}
	if json.Unmarshal(p.whole, &m) != nil || len(m.Blocks) == 0 {
		return ""
	}
	if ref, found := strings.CutPrefix(m.Blocks[0].ID, refPrefix); found {
		return ref
	}
	return ""
}

// sendKey returns the Key of the Destination that the bot posted a message to, or "".
func (p posted) sendKey() string {
	var m struct {
		Metadata struct {
			Type    string                     `json:"event_type"`
			Payload map[string]json.RawMessage `json:"event_payload"`
		}
	}
	if json.Unmarshal(p.whole, &m) != nil || m.Metadata.Type != metadataType {
		return ""
	}
	return stringOf(m.Metadata.Payload[metadataKey])
}

// threadOf returns the thread that a message is in. A parent names itself, but is in none.
func threadOf(ts, thread string) string {
	if thread == ts {
		return ""
	}
	return thread
}

func isDirect(chat string) bool { return strings.HasPrefix(chat, "D") }
