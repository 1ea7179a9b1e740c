// Package speech asks an OpenAI-compatible endpoint for the text of a recording.
package speech

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"path"
	"strings"
)

const maxReply = 1 << 20

// Client calls one model.
type Client struct{ url, model, key string }

// New returns a client for the named model at an address that ends in /v1. The key may be empty.
func New(url, model, key string) *Client {
	return &Client{url: strings.TrimSuffix(url, "/") + "/audio/transcriptions", model: model, key: key}
}

// Transcribe returns the words in a recording. Its errors go to a chat, so they repeat nothing that the endpoint said.
func (c *Client) Transcribe(ctx context.Context, name string, audio []byte) (string, error) {
	var reply struct {
		Text *string `json:"text"`
	}
	resp, err := c.post(ctx, name, audio)
	if err == nil {
		defer resp.Body.Close()
		if resp.StatusCode != http.StatusOK {
			return "", fmt.Errorf("the speech model answered with status %d", resp.StatusCode)
		}
		err = json.NewDecoder(io.LimitReader(resp.Body, maxReply)).Decode(&reply)
	}
	switch {
	case err != nil && ctx.Err() != nil:
		return "", errors.New("the speech model did not answer in time")
	case resp == nil:
		return "", errors.New("the speech model cannot be reached")
	case err != nil || reply.Text == nil:
		return "", errors.New("the speech model did not answer with a transcript")
	}
	return *reply.Text, nil
}

func (c *Client) post(ctx context.Context, name string, audio []byte) (*http.Response, error) {
	// Writing to memory cannot fail.
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	_ = form.WriteField("model", c.model)
	_ = form.WriteField("response_format", "json")
	file, _ := form.CreateFormFile("file", "voice"+extension(name))
	_, _ = file.Write(audio)
	_ = form.Close()

	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, &body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", form.FormDataContentType())
	if c.key != "" {
		req.Header.Set("Authorization", "Bearer "+c.key)
	}
	return http.DefaultClient.Do(req)
}

// extension returns one that the API lists, since it goes by that. The apps' others are all Ogg.
func extension(name string) string {
	ext := strings.ToLower(path.Ext(name))
	switch ext {
	case ".flac", ".m4a", ".mp3", ".mp4", ".mpeg", ".mpga", ".wav", ".webm":
		return ext
	}
	return ".ogg"
}
