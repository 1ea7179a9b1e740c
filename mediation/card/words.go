package card

import (
	"fmt"
	"time"
)

// When words a time. A card is not edited as time passes, so it never says "today".
func When(t time.Time, zone *time.Location) string { return t.In(zone).Format("Mon 2 Jan 15:04 MST") }

// Time returns a span that a platform may show in each reader's own zone. Its text is in the given one.
func Time(t time.Time, zone *time.Location) Span { return Span{Text: When(t, zone), Unix: t.Unix()} }

// Dated returns a Time between some of the gateway's own words.
func Dated(before string, t time.Time, zone *time.Location, after string) []Span {
	return []Span{Words(before), Time(t, zone), Words(after)}
}

// Brief cuts text to at most limit characters, the last of which is then an ellipsis.
func Brief(text string, limit int) string { return cut(text, limit-1) }

// Bytes words a size.
func Bytes(n int64) string {
	switch {
	case n == 1:
		return "1 byte"
	case n < 1<<10:
		return fmt.Sprintf("%d bytes", n)
	case n < 1<<20:
		return fmt.Sprintf("%.1f KiB", float64(n)/(1<<10))
	default:
		return fmt.Sprintf("%.1f MiB", float64(n)/(1<<20))
	}
}
