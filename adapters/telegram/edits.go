package telegram

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/go-telegram/bot/models"

	"github.com/gateway/gateway/mediation"
)

// readEdit returns nil if the change cannot be the sender's own.
func readEdit(m *message, me *models.User) *mediation.Message {
	_, isBorrowed := borrowedFrom(m)
	list := m.Checklist
	othersMayChange := list != nil && (list.OthersCanAddTasks || list.OthersCanMarkTasksAsDone)
	if isBorrowed || othersMayChange || m.Location != nil || m.Poll != nil || m.Dice != nil {
		return nil
	}
	out := readMessage(m, me)
	if out != nil {
		// The date alone is the same for two edits in one second.
		out.Edit = fmt.Sprintf("%d-%s", m.EditDate, digest(out))
		out.EditedAt = time.Unix(int64(m.EditDate), 0)
	}
	return out
}

// digest stands for what a person can edit. It leaves out a file's id, which may change by itself.
func digest(m *mediation.Message) string {
	written := fmt.Appendf(nil, "%q %t", strings.TrimSpace(m.Text), m.Mention)
	for _, f := range m.Files {
		written = fmt.Appendf(written, " %q %d", f.Name, f.Size)
	}
	sum := sha256.Sum256(written)
	return fmt.Sprintf("%x", sum[:8])
}

const maxVersions = 10_000

// versions remembers what recent messages say. Telegram also reports an edit when nothing was
// changed, such as at a first reaction, and marks it in no way.
type versions struct {
	mu      sync.Mutex
	digests map[messageKey]string
}

type messageKey struct{ chat, id string }

func (v *versions) isUnchanged(m *mediation.Message) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	return m.Edit != "" && v.digests[messageKey{m.Chat, m.ID}] == digest(m)
}

func (v *versions) remember(m *mediation.Message) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.digests == nil || len(v.digests) >= maxVersions {
		v.digests = map[messageKey]string{}
	}
	v.digests[messageKey{m.Chat, m.ID}] = digest(m)
}
