package agents

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestOnlyConversationsThatWereLeftLongAgoArePruned(t *testing.T) {
	l := Link{Folder: t.TempDir()}
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	check(l.SetTask("left", "tsk_1"))
	check(l.SetTask("resumed", "tsk_2"))
	check(os.MkdirAll(l.Conversation("a bridge's own state"), 0o700))
	for _, name := range []string{"left", "resumed"} {
		check(os.Chtimes(filepath.Join(l.Conversation(name), taskFile), time.Time{}, time.Now().Add(-keepFor-time.Hour)))
	}
	l.Prompted("resumed")
	check(l.SetTask("new", "tsk_3"))
	for name, want := range map[string]bool{"left": false, "resumed": true, "new": true, "a bridge's own state": true} {
		if _, err := os.Stat(l.Conversation(name)); (err == nil) != want {
			t.Errorf("the folder of %q is kept: %t", name, err == nil)
		}
	}
}
