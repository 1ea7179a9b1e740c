package acp

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/gofrs/flock"

	"github.com/gateway/gateway/internal/agents"
)

// saved is what a bridge leaves for the next one that runs the same command in the same folder.
type saved struct {
	Task  string `json:"task"`
	Title string `json:"title"`
	// Untitled says that Title still lacks a first prompt.
	Untitled bool          `json:"untitled,omitempty"`
	Session  sdk.SessionId `json:"session"`
	// Prompt is the fingerprint of the prompt with which the bridge was started.
	Prompt string `json:"prompt"`
	// Next starts the next turn, and is in no mailbox.
	Next string `json:"next,omitempty"`
	// Given are the messages that the agent has, and that are not acknowledged yet.
	Given []string `json:"given,omitempty"`
}

type state struct {
	saved
	file string
	lock *flock.Flock
}

// lockState takes the first state that no running bridge holds, so that two never share a conversation.
func lockState(o Options) (*state, error) {
	folder := o.Link.Conversation(fmt.Sprintf("run %q %q %q", o.Dir, o.Room, o.Argv))
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	for slot := 1; ; slot++ {
		s := &state{file: filepath.Join(folder, fmt.Sprintf("run-%d.json", slot))}
		s.lock = flock.New(s.file + ".lock")
		if locked, err := s.lock.TryLock(); err != nil {
			return nil, err
		} else if !locked {
			continue
		}
		data, err := os.ReadFile(s.file)
		if err == nil {
			err = json.Unmarshal(data, &s.saved)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			s.saved = saved{}
			o.note("the last conversation is not resumed, since %s cannot be read: %v", s.file, err)
		}
		return s, nil
	}
}

func (s *state) save() error { return agents.WriteJSON(s.file, s.saved) }
