package config

import (
	"strings"
	"testing"
	"time"
)

func TestRetentionIsReadAsPeopleWriteIt(t *testing.T) {
	for _, c := range []struct {
		keep, audit         string
		wantKeep, wantAudit time.Duration
		refusal             string
	}{
		{"", "", 90 * day, Forever, ""},
		{"30 days", "52w", 30 * day, 364 * day, ""},
		{"Off", "", Forever, Forever, ""},
		{"90", "", 0, 0, "a day or more"},
		{"0", "", 0, 0, `"forever"`},
		{"", "30d", 0, 0, "at least as long"},
	} {
		env := map[string]string{"GATEWAY_RETENTION_KEEP": c.keep, "GATEWAY_RETENTION_AUDIT": c.audit}
		cfg, err := Load(t.TempDir(), func(name string) string { return env[name] }, nil)
		keep, audit := cfg.Retention()
		if err != nil && (c.refusal == "" || !strings.Contains(err.Error(), c.refusal)) || err == nil && (keep != c.wantKeep || audit != c.wantAudit) {
			t.Errorf("%q and %q gave %s, %s, %v", c.keep, c.audit, keep, audit, err)
		}
	}
}
