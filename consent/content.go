package consent

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gateway/gateway/consent/policy"
	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/files"
	"github.com/gateway/gateway/internal/mask"
)

// Content is what an agent asks, in the form in which it is stored.
type Content struct {
	Kind        string             `json:"kind"`
	Title       string             `json:"title"`
	Detail      string             `json:"detail,omitempty"`
	Tool        *Tool              `json:"tool,omitempty"`
	Command     *Command           `json:"command,omitempty"`
	Questions   []Question         `json:"questions,omitempty"`
	Links       []string           `json:"links,omitempty"`
	Attachments []files.Attachment `json:"attachments,omitempty"`

	// The rest is context, which the digest does not cover.
	Labels      map[string]string `json:"labels,omitempty"`
	Metadata    json.RawMessage   `json:"metadata,omitempty"`
	To          []string          `json:"to,omitempty"`
	Quorum      int               `json:"quorum,omitempty"`
	RequestedBy string            `json:"requested_by,omitempty"`
	Group       string            `json:"group,omitempty"`
	TaskID      string            `json:"-"`
	Origin      *Origin           `json:"origin,omitempty"`
	// ClaimWithin, if set, says that the approval will be claimed, and how soon.
	ClaimWithin time.Duration `json:"-"`
	// NotifyAfter keeps the card out of chats for a while, unless someone is away.
	NotifyAfter time.Duration `json:"-"`
	Attended    bool          `json:"-"`
	// AwayOnly says that it is not to be made if it would have to ask someone who is at their desk.
	AwayOnly bool `json:"-"`
	// AlwaysAsk says that no grant may answer it.
	AlwaysAsk bool `json:"always_ask,omitempty"`
	// Repeatable says that making the tool call again is harmless, so that a grant may cover it.
	Repeatable bool `json:"repeatable,omitempty"`

	// Runnable and Needs are worked out by NewDraft.
	Runnable Runnable      `json:"runnable,omitzero"`
	Needs    []policy.Need `json:"needs,omitempty"`
}

// Tool is a call that an agent wants to make.
type Tool struct {
	Name   string          `json:"name"`
	CallID string          `json:"call_id,omitempty"`
	Input  json.RawMessage `json:"input,omitempty"`
}

// Command is a program that an agent wants to run.
type Command struct {
	Argv []string `json:"argv"`
	Dir  string   `json:"dir,omitempty"`
	Host string   `json:"host,omitempty"`
	// Path is the program that Argv[0] stands for.
	Path       string `json:"path,omitempty"`
	StdinPiped bool   `json:"stdin_piped,omitempty"`
}

// Origin is where the asker says that it is.
type Origin struct {
	Host string `json:"host,omitempty"`
	Dir  string `json:"dir,omitempty"`
}

// digest covers what is being decided. A file counts by its name and bytes and
// not by its id, so anyone who holds the same content can compute the digest.
func (c Content) digest() (string, error) {
	covered := Content{Kind: c.Kind, Title: c.Title, Detail: c.Detail, Tool: c.Tool, Command: c.Command, Questions: c.Questions, Links: c.Links}
	for _, file := range c.Attachments {
		file.ID = ""
		covered.Attachments = append(covered.Attachments, file)
	}
	return digestOf(struct {
		V int `json:"v"`
		Content
	}{1, covered})
}

func digestOf[T any](value T) (string, error) {
	encoded, err := json.Marshal(value)
	if err != nil {
		return "", err
	}
	return proof.Digest(encoded)
}

// masked returns a copy with credentials masked.
func (c Content) masked() (Content, error) {
	c.Title, c.Detail = mask.Text(c.Title), mask.Text(c.Detail)
	c.RequestedBy, c.Group = mask.Text(c.RequestedBy), mask.Text(c.Group)
	c.Questions = maskQuestions(c.Questions)
	links := c.Links
	c.Links = nil
	for _, link := range links {
		c.Links = append(c.Links, mask.Text(link))
	}
	if cmd := c.Command; cmd != nil {
		c.Command = &Command{
			Argv: mask.Args(cmd.Argv), Dir: mask.Text(cmd.Dir), Host: mask.Text(cmd.Host),
			Path: mask.Text(cmd.Path), StdinPiped: cmd.StdinPiped,
		}
	}
	if from := c.Origin; from != nil {
		c.Origin = &Origin{Host: mask.Text(from.Host), Dir: mask.Text(from.Dir)}
	}
	var toolErr, labelErr, metadataErr error
	c.Tool, toolErr = c.Tool.masked()
	c.Labels, labelErr = maskLabels(c.Labels)
	c.Metadata, metadataErr = maskMetadata(c.Metadata)
	return c, errors.Join(toolErr, labelErr, metadataErr)
}

func (t *Tool) masked() (masked *Tool, err error) {
	if t == nil {
		return nil, nil
	}
	masked = &Tool{Name: mask.Text(t.Name), CallID: mask.Text(t.CallID)}
	if t.Input != nil {
		masked.Input, err = mask.JSON(t.Input)
	}
	return masked, err
}

func maskLabels(labels map[string]string) (masked map[string]string, err error) {
	encoded, err := json.Marshal(labels)
	if err == nil {
		encoded, err = mask.JSON(encoded)
	}
	if err == nil {
		err = json.Unmarshal(encoded, &masked)
	}
	return masked, err
}

// maskMetadata judges each string by itself. Metadata must come back as it was
// sent, so a key such as "token" is no reason to alter its value.
func maskMetadata(raw json.RawMessage) (json.RawMessage, error) {
	var out json.RawMessage
	var copied int64
	decoder := jsontext.NewDecoder(bytes.NewReader(raw))
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); errors.Is(err, io.EOF) {
				return append(out, raw[copied:]...), nil
			} else if err != nil {
				return nil, err
			}
			continue
		}
		quoted, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		masked, err := mask.JSON(quoted)
		if err != nil {
			return nil, err
		}
		end := decoder.InputOffset()
		out = append(append(out, raw[copied:end-int64(len(quoted))]...), masked...)
		copied = end
	}
}
