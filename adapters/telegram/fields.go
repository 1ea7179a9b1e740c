package telegram

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-telegram/bot/models"
)

// field says what becomes of some fields of a Message.
type field struct {
	// names are those in JSON, with spaces between.
	names string
	read  func(c *content, m *message)
}

// fields has every field of a Message, in the order in which their text is passed on.
// A field that a message has is read by its row, and by nothing else unless the row says so.
var fields = []field{
	// Text.
	{"text", func(c *content, m *message) { c.write(m.Text, m.Entities) }},
	{"caption", func(c *content, m *message) { c.write(m.Caption, m.CaptionEntities) }},
	{"rich_message", readRichMessage},
	{"link_preview_options", readPreview},
	{"checklist", readChecklist},
	{"contact", readContact},
	{"dice", func(c *content, m *message) { c.say(fmt.Sprintf("Dice: %s %d", m.Dice.Emoji, m.Dice.Value)) }},
	{"poll", readPoll},
	{"venue", func(c *content, m *message) { c.say("Place: " + m.Venue.Title + ", " + m.Venue.Address) }},
	{"location", readLocation},

	// Files.
	{"photo", func(c *content, m *message) { c.addPhoto(m.Photo) }},
	{"live_photo", readLivePhoto},
	{"animation", func(c *content, m *message) { c.addAnimation(m.Animation) }},
	{"document", readDocument},
	{"audio", func(c *content, m *message) { c.addAudio(m.Audio) }},
	{"video", func(c *content, m *message) { c.addVideo(m.Video) }},
	{"video_note", func(c *content, m *message) { c.addVideoNote(m.VideoNote) }},
	{"voice", func(c *content, m *message) { c.addVoice(m.Voice) }},
	{"sticker", func(c *content, m *message) { c.addSticker(m.Sticker) }},

	// What a bot cannot open, or is neither text nor a file.
	{"story", leftOut("a story")},
	{"reply_to_story", leftOut("the story that it answers")},
	{"paid_media", leftOut("paid media")},
	{"game", leftOut("a game")},
	{"invoice", leftOut("an invoice")},
	{"giveaway giveaway_winners", leftOut("a giveaway")},
	{"widget", leftOut("a widget")},
	{"passport_data", leftOut("Telegram Passport data")},
	{"web_app_data", leftOut("data from a Mini App")},

	// Whose words these are, and what they answer. See readMessage.
	{`forward_origin via_bot reply_to_message external_reply quote reply_to_checklist_task_id
			reply_to_poll_option_id`, nil},
	// Who sent it, where and when. See readMessage.
	{`message_id message_thread_id is_topic_message from sender_chat is_automatic_forward chat date edit_date
			media_group_id`, nil},
	// Read with their text.
	{"entities caption_entities", nil},
	// How it looks or was paid for, and what belongs to kinds of chat that the bot does not use.
	{`sender_boost_count sender_tag author_signature effect_id show_caption_above_media has_media_spoiler
			has_protected_content reply_markup is_from_offline is_paid_post paid_star_count suggested_post_info
			direct_messages_topic business_connection_id sender_business_bot guest_query_id guest_bot_caller_user
			guest_bot_caller_chat receiver_user ephemeral_message_id`, nil},

	// Telegram's notices, which nobody wrote.
	{`new_chat_members left_chat_member chat_owner_left chat_owner_changed new_chat_title new_chat_photo
			delete_chat_photo group_chat_created supergroup_chat_created channel_chat_created
			message_auto_delete_timer_changed migrate_to_chat_id migrate_from_chat_id pinned_message
			successful_payment refunded_payment users_shared chat_shared gift unique_gift gift_upgrade_sent
			connected_website write_access_allowed proximity_alert_triggered boost_added chat_background_set
			checklist_tasks_done checklist_tasks_added direct_message_price_changed forum_topic_created
			forum_topic_edited forum_topic_closed forum_topic_reopened general_forum_topic_hidden
			general_forum_topic_unhidden giveaway_created giveaway_completed managed_bot_created
			paid_message_price_changed paid_messages_waived poll_option_added poll_option_deleted
			suggested_post_approved suggested_post_approval_failed suggested_post_declined suggested_post_paid
			suggested_post_refunded video_chat_scheduled video_chat_started video_chat_ended
			video_chat_participants_invited community_chat_added community_chat_joined community_chat_removed
			ton_wallet_transfer`, func(c *content, _ *message) { c.isNotice = true }},
}

func leftOut(name string) func(*content, *message) {
	return func(c *content, _ *message) { c.leaveOut(name) }
}

// readPreview keeps the address of a preview whose link was deleted from the text.
func readPreview(c *content, m *message) {
	isLink := func(e models.MessageEntity) bool {
		return e.Type == models.MessageEntityTypeURL || e.Type == models.MessageEntityTypeTextLink
	}
	address := m.LinkPreviewOptions.URL
	if address != nil && !slices.ContainsFunc(m.Entities, isLink) {
		c.say(*address)
	}
}

func readChecklist(c *content, m *message) {
	c.say("Checklist: " + m.Checklist.Title)
	for _, task := range m.Checklist.Tasks {
		c.say("- " + checkbox(task.CompletionDate != 0) + markUp(task.Text, task.TextEntities, ""))
	}
}

func checkbox(ticked bool) string {
	if ticked {
		return "[x] "
	}
	return "[ ] "
}

func readContact(c *content, m *message) {
	name := strings.TrimSpace(m.Contact.FirstName + " " + m.Contact.LastName)
	c.say("Contact: " + name + ", " + m.Contact.PhoneNumber)
	c.say(m.Contact.VCard)
}

func readPoll(c *content, m *message) {
	poll := m.Poll
	c.say("Poll: " + poll.Question)
	c.say(markUp(poll.Description, poll.DescriptionEntities, ""))
	hasMedia := poll.Media != nil || poll.ExplanationMedia != nil
	for _, option := range poll.Options {
		c.say("- " + option.Text)
		hasMedia = hasMedia || option.Media != nil
	}
	c.say(markUp(poll.Explanation, poll.ExplanationEntities, ""))
	if hasMedia {
		c.leaveOut("what is attached to the poll")
	}
}

func readLocation(c *content, m *message) {
	c.say(coordinates(m.Location))
	if m.Location.LivePeriod != 0 {
		c.leaveOut("where the live location moves next")
	}
}

func coordinates(l *models.Location) string {
	return fmt.Sprintf("Location: latitude %.6f, longitude %.6f", l.Latitude, l.Longitude)
}

// readLivePhoto takes the clip, and the still unless it comes as a photo too.
func readLivePhoto(c *content, m *message) {
	f := m.LivePhoto
	if len(m.Photo) == 0 {
		c.addPhoto(f.Photo)
	}
	c.addFile(f.FileID, int64(f.FileSize), c.madeUpName("video", f.MimeType, ".mp4"))
}

func readDocument(c *content, m *message) {
	// An animation comes as a document too.
	if m.Animation == nil {
		c.addDocument(m.Document)
	}
}

func userName(u *models.User) string {
	if u == nil {
		return ""
	}
	fullName := strings.TrimSpace(u.FirstName + " " + u.LastName)
	return cmp.Or(fullName, u.Username)
}
