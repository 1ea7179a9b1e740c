package consent

import (
	"encoding/json"
	"sync"
)

// maxCachedSchemas bounds the text of the cached schemas, in bytes.
const maxCachedSchemas = 64 << 10

// schemas has those that were read lately, by their text. Each call of a tool brings
// the same one, and each reply about its request needs it again, inside a write.
var schemas struct {
	sync.Mutex
	byText map[string]inputSchema
	size   int
}

// parseSchema is readSchema with a cache, so its result must not be changed.
func parseSchema(text json.RawMessage) (inputSchema, error) {
	schemas.Lock()
	s, found := schemas.byText[string(text)]
	schemas.Unlock()
	if found {
		return s, nil
	}
	s, err := readSchema(text)
	if err != nil {
		return s, err
	}
	schemas.Lock()
	defer schemas.Unlock()
	if schemas.byText == nil || schemas.size+len(text) > maxCachedSchemas {
		schemas.byText, schemas.size = map[string]inputSchema{}, 0
	}
	schemas.byText[string(text)] = s
	schemas.size += len(text)
	return s, nil
}
