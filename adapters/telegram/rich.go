package telegram

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/go-telegram/bot/models"
)

// richText is formatted text, decoded to a string. Like markUp, it keeps only the formatting that changes the meaning.
type richText string

// UnmarshalJSON takes a string, a list, or an object of any type, since all but a few hold their words in "text".
func (t *richText) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case '"':
		return json.Unmarshal(data, (*string)(t))
	case '[':
		var parts []richText
		err := json.Unmarshal(data, &parts)
		*t = richText(joinRich(parts, ""))
		return err
	}
	var part struct {
		Type, URL            string
		Text, Credit, Button richText
		Expression           richText
		Emoji                richText `json:"alternative_text"`
		Email                string   `json:"email_address"`
		Phone                string   `json:"phone_number"`
	}
	if err := json.Unmarshal(data, &part); err != nil {
		return err
	}
	*t = part.Text + part.Button + part.Expression + part.Emoji
	*t += richText(hiddenAddress(string(*t), part.URL+part.Email+part.Phone))
	switch part.Type {
	case "strikethrough":
		*t = "~~" + *t + "~~"
	case "superscript":
		*t = "^" + *t
	case "subscript":
		*t = "_" + *t
	}
	if part.Credit != "" {
		*t += " — " + part.Credit
	}
	return nil
}

func joinRich(parts []richText, separator string) string {
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = string(part)
	}
	return strings.Join(texts, separator)
}

// richBlock has the fields of every type of block, and those of a list's item.
type richBlock struct {
	Type                                       string
	Summary, Text, Expression, Caption, Credit richText
	Buttons                                    []richText
	Blocks, Items                              []richBlock
	Cells                                      [][]richText
	Size                                       int
	Language, Label                            string
	HasCheckbox                                bool `json:"has_checkbox"`
	IsChecked                                  bool `json:"is_checked"`

	Location  *models.Location
	Photo     []models.PhotoSize
	Animation *models.Animation
	Audio     *models.Audio
	Document  *models.Document
	Video     *models.Video
	Voice     *models.Voice `json:"voice_note"`
}

// readRichMessage passes on a formatted message as Markdown, and its media as files.
func readRichMessage(c *content, m *message) {
	var rich richBlock
	if json.Unmarshal(m.raw["rich_message"], &rich) != nil {
		c.leaveOut("formatted text that the gateway cannot read")
		return
	}
	text := c.readBlocks(rich.Blocks, "\n\n")
	if c.botName != "" {
		mention := regexp.MustCompile(`(?i)\B@` + regexp.QuoteMeta(c.botName) + `\b ?`)
		c.mentionsBot = mention.MatchString(text)
		text = mention.ReplaceAllString(text, "")
	}
	c.say(text)
}

func (c *content) readBlocks(blocks []richBlock, separator string) string {
	var texts []string
	for _, b := range blocks {
		texts = append(texts, c.readBlock(b))
	}
	return joinFilled(separator, texts...)
}

func (c *content) readBlock(b richBlock) string {
	filesBefore := len(c.files)
	c.addMedia(b)
	text := joinFilled("\n",
		string(b.Summary), string(b.Text), string(b.Expression), c.readBlocks(b.Blocks, "\n\n"), c.readItems(b.Items),
		table(b.Cells), joinRich(b.Buttons, "\n"), string(b.Caption), string(b.Credit),
	)
	switch {
	case b.Type == "heading":
		return strings.Repeat("#", min(max(b.Size, 1), 6)) + " " + text
	case b.Type == "pre":
		return "```" + b.Language + "\n" + text + "\n```"
	case b.Type == "divider":
		return "---"
	case strings.HasSuffix(b.Type, "quote"):
		return "> " + strings.ReplaceAll(text, "\n", "\n> ")
	case b.Location != nil:
		return joinFilled("\n", coordinates(b.Location), text)
	case text == "" && len(c.files) == filesBefore && b.Type != "anchor" && b.Type != "paragraph":
		c.leaveOut("a part of the formatted text")
	}
	return text
}

func (c *content) addMedia(b richBlock) {
	switch {
	case b.Animation != nil:
		c.addAnimation(b.Animation)
	case b.Audio != nil:
		c.addAudio(b.Audio)
	case b.Document != nil:
		c.addDocument(b.Document)
	case b.Video != nil:
		c.addVideo(b.Video)
	case b.Voice != nil:
		c.addVoice(b.Voice)
	default:
		c.addPhoto(b.Photo)
	}
}

func (c *content) readItems(items []richBlock) string {
	var lines []string
	for _, item := range items {
		start := "- "
		if item.Label != "" {
			start = item.Label + " "
		}
		if item.HasCheckbox {
			start += checkbox(item.IsChecked)
		}
		lines = append(lines, start+strings.ReplaceAll(c.readBlocks(item.Blocks, "\n"), "\n", "\n  "))
	}
	return strings.Join(lines, "\n")
}

var inCell = strings.NewReplacer("|", `\|`, "\n", " ")

func table(rows [][]richText) string {
	var lines []string
	for _, row := range rows {
		var cells []string
		for _, cell := range row {
			cells = append(cells, inCell.Replace(string(cell)))
		}
		lines = append(lines, "| "+strings.Join(cells, " | ")+" |")
	}
	return strings.Join(lines, "\n")
}

// joinFilled joins the texts that are not empty.
func joinFilled(separator string, texts ...string) string {
	var filled []string
	for _, text := range texts {
		if text != "" {
			filled = append(filled, text)
		}
	}
	return strings.Join(filled, separator)
}
