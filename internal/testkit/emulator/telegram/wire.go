package telegram

// The Bot API's objects, as far as the emulator uses them.

type user struct {
	ID        int64  `json:"id"`
	IsBot     bool   `json:"is_bot"`
	FirstName string `json:"first_name"`
	Username  string `json:"username,omitempty"`
}

type chatInfo struct {
	ID        int64  `json:"id"`
	Type      string `json:"type"`
	Title     string `json:"title,omitempty"`
	FirstName string `json:"first_name,omitempty"`
	IsForum   bool   `json:"is_forum,omitempty"`
}

type message struct {
	ID              int             `json:"message_id"`
	ThreadID        int             `json:"message_thread_id,omitempty"`
	From            *user           `json:"from,omitempty"`
	Chat            chatInfo        `json:"chat"`
	Date            int64           `json:"date"`
	EditDate        int64           `json:"edit_date,omitempty"`
	ForwardOrigin   *forwardOrigin  `json:"forward_origin,omitempty"`
	IsTopicMessage  bool            `json:"is_topic_message,omitempty"`
	ReplyTo         *message        `json:"reply_to_message,omitempty"`
	Quote           *textQuote      `json:"quote,omitempty"`
	EphemeralID     int             `json:"ephemeral_message_id,omitempty"`
	Voice           *voice          `json:"voice,omitempty"`
	Story           *story          `json:"story,omitempty"`
	MediaGroup      string          `json:"media_group_id,omitempty"`
	Text            string          `json:"text,omitempty"`
	Entities        []Entity        `json:"entities,omitempty"`
	Document        *document       `json:"document,omitempty"`
	Photo           []photoSize     `json:"photo,omitempty"`
	Caption         string          `json:"caption,omitempty"`
	CaptionEntities []Entity        `json:"caption_entities,omitempty"`
	TopicCreated    *topicCreated   `json:"forum_topic_created,omitempty"`
	MigrateTo       int64           `json:"migrate_to_chat_id,omitempty"`
	MigrateFrom     int64           `json:"migrate_from_chat_id,omitempty"`
	Keyboard        *inlineKeyboard `json:"reply_markup,omitempty"`
}

// Entity marks a stretch of text, measured in UTF-16 units.
type Entity struct {
	Type       string `json:"type"`
	Offset     int    `json:"offset"`
	Length     int    `json:"length"`
	URL        string `json:"url,omitempty"`
	Language   string `json:"language,omitempty"`
	User       user   `json:"user,omitzero"`
	UnixTime   int64  `json:"unix_time,omitempty"`
	TimeFormat string `json:"date_time_format,omitempty"`
}

type inlineKeyboard struct {
	Rows [][]button `json:"inline_keyboard"`
}

type button struct {
	Text  string `json:"text"`
	Style string `json:"style,omitempty"`
	URL   string `json:"url,omitempty"`
	Data  string `json:"callback_data,omitempty"`
}

type fileID struct {
	ID       string `json:"file_id"`
	UniqueID string `json:"file_unique_id"`
}

type document struct {
	fileID
	Name string `json:"file_name"`
	Size int    `json:"file_size"`
}

type photoSize struct {
	fileID
	Width  int `json:"width"`
	Height int `json:"height"`
	Size   int `json:"file_size,omitempty"`
}

type fileInfo struct {
	fileID
	Size int    `json:"file_size"`
	Path string `json:"file_path"`
}

type forwardOrigin struct {
	Type   string `json:"type"`
	Date   int64  `json:"date"`
	Sender user   `json:"sender_user"`
}

type textQuote struct {
	Text     string `json:"text"`
	Position int    `json:"position"`
	IsManual bool   `json:"is_manual,omitempty"`
}

type voice struct {
	fileID
	Duration  int    `json:"duration"`
	MediaType string `json:"mime_type"`
	Size      int    `json:"file_size"`
}

type story struct {
	Chat chatInfo `json:"chat"`
	ID   int      `json:"id"`
}

type fullChatInfo struct {
	chatInfo
	AccentColor  int             `json:"accent_color_id"`
	MaxReactions int             `json:"max_reaction_count"`
	Gifts        map[string]bool `json:"accepted_gift_types"`
	Permissions  map[string]bool `json:"permissions,omitempty"`
}

type topicCreated struct {
	Name      string `json:"name"`
	IconColor int    `json:"icon_color"`
}

type callbackQuery struct {
	ID           string  `json:"id"`
	From         user    `json:"from"`
	Message      message `json:"message"`
	ChatInstance string  `json:"chat_instance"`
	Data         string  `json:"data"`
}

type memberUpdate struct {
	Chat chatInfo `json:"chat"`
	From user     `json:"from"`
	Date int64    `json:"date"`
	Old  member   `json:"old_chat_member"`
	New  member   `json:"new_chat_member"`
}

type member struct {
	User      user
	Status    string
	UntilDate *int
	Flags     map[string]bool
}

type webhookInfo struct {
	URL            string `json:"url"`
	HasCertificate bool   `json:"has_custom_certificate"`
	Pending        int    `json:"pending_update_count"`
}

// Command is an entry in the bot's menu.
type Command struct {
	Command     string `json:"command"`
	Description string `json:"description"`
}
