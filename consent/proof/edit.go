package proof

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Changes has new values under the names of a request's fields, or of the members of its tool's input.
type Changes = map[string]json.RawMessage

// Edit says that a person changed a request, which ended it and made another.
type Edit struct {
	// Request and Digest are those of the request that was changed.
	Request string    `json:"request"`
	Digest  string    `json:"digest"`
	By      Decider   `json:"by"`
	At      time.Time `json:"at"`
	// Changes count from what the asker sent, so they include those of earlier edits.
	Changes Changes `json:"changes"`
}

// EditedDigest returns the digest of an edited request, from the digest of what
// the asker sent and all the changes to that.
func EditedDigest(first string, changes Changes) (string, error) {
	if changes == nil {
		changes = Changes{}
	}
	encoded, err := json.Marshal(struct {
		V       int     `json:"v"`
		First   string  `json:"first"`
		Changes Changes `json:"changes"`
	}{1, first, changes})
	if err != nil {
		return "", err
	}
	return Digest(encoded)
}

// checkEdits checks that each edit leads to the next, and the last to the request that the chain is about.
func checkEdits(request Link) error {
	for i, edit := range request.Edits {
		if edit.Request == "" || edit.Digest == "" || edit.By.Type != "person" || edit.By.ID == "" {
			return errors.New("one of its edits does not say who changed what")
		}
		next := request.Digest
		if i+1 < len(request.Edits) {
			next = request.Edits[i+1].Digest
		}
		digest, err := EditedDigest(request.Edits[0].Digest, edit.Changes)
		if err != nil || digest != next {
			return fmt.Errorf("its edit %d does not lead to the request that follows it", i+1)
		}
	}
	return nil
}
