package agents

import (
	"encoding/json"
	"os"
	"path/filepath"

	"github.com/gateway/gateway/internal/config"
)

// WriteFile replaces a private file in one step, and makes its folder if need be.
func WriteFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return config.WriteFile(path, data)
}

// WriteJSON is WriteFile for a value.
func WriteJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return WriteFile(path, data)
}
