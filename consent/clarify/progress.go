package clarify

import (
	"slices"
	"time"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

// progress is how far a batch has come, in its stored form.
type progress struct {
	Answers map[string]Answer `json:"answers"`
	// Picks are the ticks, by question, where several choices may be ticked. Those of
	// an answered question are its answer.
	Picks map[int][]int `json:"picks"`
	// Own is the text of a person's own under such a question. It is ticked as one more
	// choice, after the asker's.
	Own map[int][]string `json:"own"`
	// Revisit is the question that Back has returned to.
	Revisit *int `json:"revisit,omitempty"`

	// Version counts the changes to answers and ticks. Editor made all those after EditorSince.
	Version     int    `json:"version,omitempty"`
	Editor      string `json:"editor,omitempty"`
	EditorSince int    `json:"editor_since,omitempty"`

	// Shown is the question on the card, since the person MovedBy brought it up at MovedAt.
	Shown   int       `json:"shown,omitempty"`
	MovedBy string    `json:"moved_by,omitempty"`
	MovedAt time.Time `json:"moved_at,omitzero"`
}

func load(tx *store.Tx, r consent.Request) (batch, error) {
	columns := func(p *progress) []any { return []any{store.JSON[progress]{Of: p}} }
	stored, found, err := store.One(tx, columns, selectProgress, r.ID)
	if !found {
		stored = progress{Answers: map[string]Answer{}, Picks: map[int][]int{}}
	}
	b := batch{Request: r, progress: stored}
	if b.Own == nil && r.State == consent.Pending {
		b.upgrade()
	}
	return b, err
}

// upgrade reads progress from before Own was stored, when own text had no tick and the
// ticks of an answered question could differ from its answer.
func (b *batch) upgrade() {
	b.Own = map[int][]string{}
	for i, q := range b.questions() {
		answer, locked := b.Answers[q.ID]
		if !locked || !q.Multi {
			continue
		}
		ticks := b.Picks[i]
		b.lock(i, answer.Texts)
		if len(b.Own[i]) > 0 {
			ticks = append(ticks, len(q.Choices))
		}
		b.setTicks(i, ticks)
	}
	b.Shown = b.current()
}

// current returns the question that the card of a pending batch shows.
func (b batch) current() int {
	if b.Revisit != nil {
		return *b.Revisit
	}
	return b.indexOf(b.remaining()[0])
}

// ticked returns the answer that a question's ticks make.
func (b batch) ticked(index int) (texts []string) {
	choices := b.questions()[index].Choices
	for _, i := range b.Picks[index] {
		if i < len(choices) {
			texts = append(texts, choices[i].Value)
		} else {
			texts = append(texts, b.Own[index]...)
		}
	}
	return texts
}

// hasAnswer reports whether a question is locked with just these texts.
func (b batch) hasAnswer(index int, texts []string) bool {
	answer, locked := b.Answers[b.questions()[index].ID]
	return locked && slices.Equal(answer.Texts, texts)
}

// lock sets an answer and the ticks that show it, and reports whether the answer changed.
func (b *batch) lock(index int, texts []string) bool {
	q := b.questions()[index]
	changed := !b.hasAnswer(index, texts)
	b.Answers[q.ID] = Answer{Texts: texts, Many: q.Multi && len(texts) > 0}
	if !q.Multi {
		return changed
	}
	var ticks []int
	own := slices.Clone(texts)
	for i, c := range q.Choices {
		if slices.Contains(texts, c.Value) {
			ticks = append(ticks, i)
			own = slices.DeleteFunc(own, func(text string) bool { return text == c.Value })
		}
	}
	if len(own) > 0 {
		ticks = append(ticks, len(q.Choices))
		b.Own[index] = own
	}
	b.Picks[index] = ticks
	return changed
}

// setTicks changes a question's ticks. If it has an answer, that follows them, and with
// the last tick gone the question is open again.
func (b *batch) setTicks(index int, ticks []int) {
	if slices.Equal(ticks, b.Picks[index]) {
		return
	}
	b.Picks[index] = ticks
	id := b.questions()[index].ID
	if _, locked := b.Answers[id]; locked && len(ticks) > 0 {
		b.lock(index, b.ticked(index))
	} else {
		delete(b.Answers, id)
	}
}

// moveOnFrom takes the card from a revisited question to the next, and reports whether it was there.
func (b *batch) moveOnFrom(index int) bool {
	if b.Revisit == nil || *b.Revisit != index {
		return false
	}
	b.Revisit = nil
	if len(b.remaining()) > 0 && index+1 < b.current() {
		b.Revisit = new(index + 1)
	}
	return true
}

// editor names a person in one chat. It is empty for the inbox, whose tabs cannot be told apart.
func editor(a mediation.Action) string {
	if a.Room.ID == "" {
		return ""
	}
	return a.Person.ID + " " + a.Room.ID
}

func (b *batch) countChange(by string) {
	if by != b.Editor {
		b.Editor, b.EditorSince = by, b.Version
	}
	b.Version++
}

// knows reports whether the person who acts on a card of that version knows the answers and
// ticks as they are now. A chat's card lags behind quick taps, so their own taps there count as known.
func (b batch) knows(a mediation.Action, version int) bool {
	onlyOwnChanges := b.Editor != "" && b.Editor == editor(a) && version >= b.EditorSince
	return version == b.Version || onlyOwnChanges
}

// save stores the progress, and settles the batch if nothing remains.
func (b *batch) save(tx *store.Tx, a mediation.Action, eventType store.EventType) error {
	finished := len(b.remaining()) == 0
	if !finished && b.current() != b.Shown {
		b.Shown, b.MovedBy, b.MovedAt = b.current(), a.Person.ID, tx.Now()
	}
	err := tx.Exec(upsertProgress, b.ID, b.Workspace, store.JSON[progress]{Of: &b.progress})
	if err != nil {
		return err
	}
	if finished {
		return b.Answer(tx, a.Person, a.Via)
	}
	return b.Save(tx, eventType, a.Person.Actor(a.Via))
}
