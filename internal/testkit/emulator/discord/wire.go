package discord

import (
	"encoding/json"
	"time"
	"unicode/utf16"
)

type user struct {
	ID            string    `json:"id"`
	Username      string    `json:"username"`
	Discriminator string    `json:"discriminator"`
	GlobalName    *string   `json:"global_name"`
	Avatar        *string   `json:"avatar"`
	PrimaryGuild  *struct{} `json:"primary_guild"`
	PublicFlags   int       `json:"public_flags"`
	Flags         int       `json:"flags"`
	Bot           bool      `json:"bot,omitempty"`
}

type member struct {
	User user `json:"user"`
}

const (
	textChannel   = 0
	dmChannel     = 1
	threadChannel = 11
)

type wireChannel struct {
	ID           string          `json:"id"`
	Type         int             `json:"type"`
	Flags        int             `json:"flags"`
	GuildID      string          `json:"guild_id,omitempty"`
	Name         string          `json:"name,omitempty"`
	ParentID     string          `json:"parent_id,omitempty"`
	Position     int             `json:"position"`
	Recipients   []user          `json:"recipients,omitempty"`
	OwnerID      string          `json:"owner_id,omitempty"`
	Thread       *threadMetadata `json:"thread_metadata,omitempty"`
	Overwrites   []overwrite     `json:"permission_overwrites,omitempty"`
	MessageCount int             `json:"message_count"`
	MemberCount  int             `json:"member_count"`
	TotalSent    int             `json:"total_message_sent"`
}

type threadMetadata struct {
	Archived    bool       `json:"archived"`
	ArchivedAt  *time.Time `json:"archive_timestamp"`
	AutoArchive int        `json:"auto_archive_duration"`
	Locked      bool       `json:"locked"`
}

type guild struct {
	ID          string        `json:"id"`
	Unavailable bool          `json:"unavailable,omitempty"`
	Channels    []wireChannel `json:"channels,omitempty"`
	Threads     []wireChannel `json:"threads,omitempty"`
}

const (
	replyMessage     = 19
	forwardReference = 1

	suppressEmbeds = 1 << 2
	ephemeral      = 1 << 6
	voiceMessage   = 1 << 13
	hasSnapshot    = 1 << 14
)

// wireContent is the part of a message that a forward copies.
type wireContent struct {
	Type         int                   `json:"type"`
	Content      string                `json:"content"`
	Timestamp    time.Time             `json:"timestamp"`
	Edited       *time.Time            `json:"edited_timestamp"`
	Flags        int                   `json:"flags"`
	Mentions     list[user]            `json:"mentions"`
	MentionRoles list[string]          `json:"mention_roles"`
	Attachments  list[attachment]      `json:"attachments"`
	Embeds       list[json.RawMessage] `json:"embeds"`
	Components   list[component]       `json:"components"`
	Stickers     json.RawMessage       `json:"sticker_items,omitempty"`
}

type snapshot struct {
	Message wireContent `json:"message"`
}

type wireMessage struct {
	wireContent
	ID              string `json:"id"`
	ChannelID       string `json:"channel_id"`
	GuildID         string `json:"guild_id,omitempty"`
	Author          user   `json:"author"`
	MentionEveryone bool   `json:"mention_everyone"`
	Pinned          bool   `json:"pinned"`
	TTS             bool   `json:"tts"`

	Poll       json.RawMessage `json:"poll,omitempty"`
	Snapshots  []snapshot      `json:"message_snapshots,omitempty"`
	Reference  *reference      `json:"message_reference,omitempty"`
	Referenced *wireMessage    `json:"referenced_message,omitempty"`
}

// list is never null.
type list[T any] []T

func (l list[T]) MarshalJSON() ([]byte, error) { return json.Marshal(append([]T{}, l...)) }

type attachment struct {
	ID          string  `json:"id"`
	Filename    string  `json:"filename"`
	Size        int     `json:"size"`
	URL         string  `json:"url"`
	ProxyURL    string  `json:"proxy_url"`
	ContentType string  `json:"content_type,omitempty"`
	Seconds     float64 `json:"duration_secs,omitempty"`
	Waveform    string  `json:"waveform,omitempty"`

	data []byte
}

type reference struct {
	Type            int    `json:"type"`
	MessageID       string `json:"message_id"`
	ChannelID       string `json:"channel_id"`
	FailIfNotExists *bool  `json:"fail_if_not_exists,omitempty"`
}

const (
	actionRow   = 1
	button      = 2
	textInput   = 4
	textDisplay = 10
	label       = 18
	linkStyle   = 5
)

type component struct {
	Type        int         `json:"type"`
	ID          int         `json:"id"`
	CustomID    string      `json:"custom_id,omitempty"`
	Style       int         `json:"style,omitempty"`
	Label       string      `json:"label,omitempty"`
	URL         string      `json:"url,omitempty"`
	Content     string      `json:"content,omitempty"`
	Placeholder string      `json:"placeholder,omitempty"`
	MaxLength   int         `json:"max_length,omitempty"`
	Value       string      `json:"value,omitempty"`
	Components  []component `json:"components,omitempty"`
	Component   *component  `json:"component,omitempty"`
	modalParts
}

const (
	subcommand   = 1
	stringOption = 3
)

type command struct {
	ID          string   `json:"id"`
	AppID       string   `json:"application_id"`
	Version     string   `json:"version"`
	Permissions *string  `json:"default_member_permissions"`
	Type        int      `json:"type"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Options     []option `json:"options,omitempty"`
}

type option struct {
	Type        int      `json:"type"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Required    bool     `json:"required,omitempty"`
	Value       string   `json:"value,omitempty"`
	Options     []option `json:"options,omitempty"`
}

func encode[T any](v T) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err) // every type here has an encoding
	}
	return data
}

// width counts UTF-16 units, the stricter reading of Discord's "characters".
func width(s string) (n int) {
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// within reports whether a required text is there and not too long.
func within(s string, limit int) bool { return s != "" && width(s) <= limit }
