package ids

import (
	"strings"
	"time"
)

// At returns a text that sorts above the ids made before t, and below the rest.
func At(kind string, t time.Time) string {
	var body [timeChars]byte
	micros := max(t.UnixMicro(), 0)
	for i := timeChars - 1; i >= 0; i-- {
		body[i] = alphabet[micros&31]
		micros >>= 5
	}
	return kind + "_" + string(body[:])
}

// Time returns when a well-formed id was made.
func Time(id string) time.Time {
	_, body, _ := strings.Cut(id, "_")
	var micros int64
	for _, c := range body[:min(len(body), timeChars)] {
		micros = micros<<5 | int64(strings.IndexRune(alphabet, c))
	}
	return time.UnixMicro(micros)
}
