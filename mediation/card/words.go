package card

import "time"

// When words a time. A card is not edited as time passes, so it never says "today".
func When(t time.Time, zone *time.Location) string { return t.In(zone).Format("Mon 2 Jan 15:04 MST") }

// Brief cuts text to at most limit characters, the last of which is then an ellipsis.
func Brief(text string, limit int) string { return cut(text, limit-1) }
