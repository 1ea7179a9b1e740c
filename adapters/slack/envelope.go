package slack

import (
	"encoding/json"
	"strings"

	"github.com/slack-go/slack"
)

// envelope is a frame from the socket. The types here name only the fields that
// are used, so that a change to any other cannot make an event unreadable.
type envelope struct {
	Type        string          `json:"type"`
	ID          string          `json:"envelope_id"`
	Payload     json.RawMessage `json:"payload"`
	Reason      string          `json:"reason"`
	Connections int             `json:"num_connections"`

	// decode sets at most one of these.
	event       *posted
	interaction *interaction
	command     *command
}

// posted is an Events API event, or a message from history.
type posted struct {
	Type       string `json:"type"`
	Subtype    string `json:"subtype"`
	Channel    string `json:"channel"`
	User       string `json:"user"`
	BotID      string `json:"bot_id"`
	Text       string `json:"text"`
	TS         string `json:"ts"`
	Thread     string `json:"thread_ts"`
	ParentUser string `json:"parent_user_id"`
	DeletedTS  string `json:"deleted_ts"`
	Changed    struct {
		Subtype string `json:"subtype"`
		TS      string `json:"ts"`
	} `json:"message"`
	Files []sharedFile `json:"files"`

	// parent is the first message of the thread, if it has been read already.
	parent *slack.Message
}

type interaction struct {
	Type        string `json:"type"`
	Trigger     string `json:"trigger_id"`
	ResponseURL string `json:"response_url"`
	User        struct {
		ID   string `json:"id"`
		Name string `json:"username"`
	} `json:"user"`
	Container struct {
		Channel string `json:"channel_id"`
		Message string `json:"message_ts"`
		Thread  string `json:"thread_ts"`
	} `json:"container"`
	Actions []struct {
		Value string `json:"value"`
		TS    string `json:"action_ts"`
	} `json:"actions"`
	View struct {
		ID       string `json:"id"`
		Metadata string `json:"private_metadata"`
		State    struct {
			Values map[string]map[string]struct {
				Value string `json:"value"`
			} `json:"values"`
		} `json:"state"`
	} `json:"view"`
}

type command struct {
	Channel  string `json:"channel_id"`
	User     string `json:"user_id"`
	UserName string `json:"user_name"`
	Text     string `json:"text"`
	Trigger  string `json:"trigger_id"`
}

// decode reads a frame. The envelope has its ID, if there is one, even with an error.
func decode(frame []byte) (e envelope, err error) {
	if err := json.Unmarshal(frame, &e); err != nil {
		return e, err
	}
	switch e.Type {
	case "events_api":
		var callback struct{ Event *posted }
		err = json.Unmarshal(e.Payload, &callback)
		e.event = callback.Event
	case "interactive":
		err = json.Unmarshal(e.Payload, &e.interaction)
	case "slash_commands":
		err = json.Unmarshal(e.Payload, &e.command)
	}
	if err != nil {
		return envelope{ID: e.ID}, err
	}
	return e, nil
}

func (p posted) key() string { return p.Channel + " " + p.TS }

func (p posted) byPerson(me identity) bool {
	written := p.Subtype == "" || p.Subtype == "file_share" || p.Subtype == "thread_broadcast"
	isBot := p.BotID != "" || p.User == me.user || p.User == "USLACKBOT"
	return written && !isBot && p.User != "" && p.Channel != "" && p.TS != ""
}

// threadOf returns the thread that a message is in. A parent names itself, but is in none.
func threadOf(ts, thread string) string {
	if thread == ts {
		return ""
	}
	return thread
}

func isDirect(chat string) bool { return strings.HasPrefix(chat, "D") }

// typedText undoes what Slack does to a person's text, and takes out mentions of the bot.
func typedText(text, bot string) (typed string, mention bool) {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "<")
		sequence, after, closed := strings.Cut(rest, ">")
		if !closed {
			out.WriteString(text)
			break
		}
		out.WriteString(before)
		text = after
		target, label, _ := strings.Cut(sequence, "|")
		_, unschemed, _ := strings.Cut(target, ":")
		switch {
		case target == "@"+bot:
			mention, text = true, strings.TrimPrefix(text, " ")
		case label == "" && strings.HasPrefix(target, "!"):
			out.WriteString("@" + target[1:])
		case label == "":
			out.WriteString(target)
		case strings.HasPrefix(target, "@"), strings.HasPrefix(target, "#"):
			out.WriteString(target[:1] + label)
		case strings.HasPrefix(target, "!"), label == target, label == strings.TrimPrefix(unschemed, "//"):
			out.WriteString(label)
		default:
			out.WriteString(label + " (" + target + ")")
		}
	}
	return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace(out.String()), mention
}
