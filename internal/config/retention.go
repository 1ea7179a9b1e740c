package config

import (
	"cmp"
	"errors"
	"math"
	"strings"
	"time"
)

// Forever is the length of a retention that is off.
const Forever = time.Duration(math.MaxInt64)

const day = 24 * time.Hour

// Retention returns how long settled work is kept, and how long the audit log.
func (c Config) Retention() (keep, audit time.Duration) {
	return cmp.Or(c.Keep, 90*day), cmp.Or(c.KeepAudit, Forever)
}

// parseKeep refuses less than a day, since "90" is seconds and was surely meant as days.
func parseKeep(text string) (time.Duration, error) {
	switch strings.ToLower(text) {
	case "forever", "off", "unlimited", "false":
		return Forever, nil
	}
	if d, err := ParseDuration(text); err == nil && d >= day {
		return d, nil
	}
	return 0, errors.New(`want a day or more, such as "90d" or "52w", or else "forever"`)
}
