package telegram

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/mediation"
)

// message is a Message together with its fields as they came.
type message struct {
	models.Message
	raw map[string]json.RawMessage
}

// UnmarshalJSON implements json.Unmarshaler.
func (m *message) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, &m.raw); err != nil {
		return err
	}
	return json.Unmarshal(data, &m.Message)
}

func (m *message) has(name string) bool {
	value, found := m.raw[name]
	return found && string(value) != "null"
}

// inner returns a field that has the form of a message, or nil.
func (m *message) inner(name string) *message {
	var inner *message
	if json.Unmarshal(m.raw[name], &inner) != nil {
		return nil
	}
	return inner
}

// content is what a message holds, as text and files.
type content struct {
	// messageID goes into the names that are made up for files.
	messageID int
	// botName, if set, is taken out of the text where it is a mention, which sets mentionsBot.
	botName     string
	mentionsBot bool

	lines    []string
	files    []mediation.IncomingFile
	leftOut  []string
	isNotice bool
}

func readContent(m *message, botName string) *content {
	c := &content{messageID: m.ID, botName: botName}
	for _, f := range fields {
		if f.read != nil && slices.ContainsFunc(strings.Fields(f.names), m.has) {
			f.read(c, m)
		}
	}
	return c
}

func (c *content) text() string { return strings.Join(c.lines, "\n") }

func (c *content) isEmpty() bool {
	return len(c.lines)+len(c.files)+len(c.leftOut) == 0 && !c.mentionsBot
}

func (c *content) say(text string) {
	if text != "" {
		c.lines = append(c.lines, text)
	}
}

// write adds what a person typed.
func (c *content) write(text string, entities []models.MessageEntity) {
	c.mentionsBot = c.mentionsBot || mentions(text, entities, c.botName)
	c.say(markUp(text, entities, c.botName))
}

func (c *content) leaveOut(name string) {
	if !slices.Contains(c.leftOut, name) {
		c.leftOut = append(c.leftOut, name)
	}
}

// addFile adds a file by its id, which does not expire. It takes the first name that is not empty.
func (c *content) addFile(id string, size int64, names ...string) {
	c.files = append(c.files, mediation.IncomingFile{Name: cmp.Or(names...), Size: size, Ref: id})
}

// madeUpName has the message's id, which tells apart the photos of an album.
func (c *content) madeUpName(kind, mediaType, usualExtension string) string {
	name := kind + "-" + strconv.Itoa(c.messageID)
	if len(c.files) > 0 {
		name += "-" + strconv.Itoa(len(c.files)+1)
	}
	return name + cmp.Or(extensions[mediaType], usualExtension)
}

// extensions stands in for package mime, whose answers vary with the machine.
var extensions = map[string]string{
	"audio/mp4": ".m4a", "audio/mpeg": ".mp3", "audio/ogg": ".ogg", "audio/x-m4a": ".m4a", "application/pdf": ".pdf",
	"image/gif": ".gif", "image/jpeg": ".jpg", "image/png": ".png", "video/mp4": ".mp4",
	"video/quicktime": ".mov", "video/webm": ".webm",
}

func (c *content) addPhoto(sizes []models.PhotoSize) {
	if len(sizes) == 0 {
		return
	}
	f := slices.MaxFunc(sizes, func(a, b models.PhotoSize) int { return a.Width*a.Height - b.Width*b.Height })
	c.addFile(f.FileID, int64(f.FileSize), c.madeUpName("photo", "", ".jpg"))
}

func (c *content) addAnimation(f *models.Animation) {
	c.addFile(f.FileID, f.FileSize, f.FileName, c.madeUpName("animation", f.MimeType, ".mp4"))
}

func (c *content) addDocument(f *models.Document) {
	c.addFile(f.FileID, f.FileSize, f.FileName, c.madeUpName("file", f.MimeType, ""))
}

func (c *content) addAudio(f *models.Audio) {
	c.addFile(f.FileID, f.FileSize, f.FileName, c.madeUpName("audio", f.MimeType, ".mp3"))
}

func (c *content) addVideo(f *models.Video) {
	c.addFile(f.FileID, f.FileSize, f.FileName, c.madeUpName("video", f.MimeType, ".mp4"))
}

func (c *content) addVideoNote(f *models.VideoNote) {
	c.addFile(f.FileID, int64(f.FileSize), c.madeUpName("video", "", ".mp4"))
}

func (c *content) addVoice(f *models.Voice) {
	c.addFile(f.FileID, f.FileSize, c.madeUpName("voice", f.MimeType, ".ogg"))
	c.files[len(c.files)-1].Voice = true
}

func (c *content) addSticker(f *models.Sticker) {
	extension := ".webp"
	switch {
	case f.IsVideo:
		extension = ".webm"
	case f.IsAnimated:
		extension = ".tgs"
	}
	c.addFile(f.FileID, int64(f.FileSize), c.madeUpName("sticker", "", extension))
	if f.Emoji != "" {
		c.say("Sticker: " + f.Emoji)
	}
}
