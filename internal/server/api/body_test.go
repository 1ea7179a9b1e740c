package api

import (
	"encoding/json"
	"testing"
	"unicode/utf8"
)

func FuzzCheckJSON(f *testing.F) {
	for _, seed := range []string{`{"a":[1,"b"]}`, `{"a":1,"a":2}`, `{} x`, "\xff\xfe{\x00", `"\ud800"`, `[[`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if checkJSON(data) == nil && (!json.Valid(data) || !utf8.Valid(data)) {
			t.Errorf("%q was let through", data)
		}
	})
}
