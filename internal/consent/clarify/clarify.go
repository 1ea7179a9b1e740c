// Package clarify takes the answers to a batch of questions.
//
// Each answer is locked by itself, and may be replaced until the last is locked,
// which settles the batch. Locked answers are kept whatever becomes of the batch,
// and are never altered. No event carries one. A button names its question, so a
// late or repeated tap cannot answer another.
package clarify

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/gateway/gateway/internal/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/store"
)

const (
	maxAnswer = 32_000
	// maxPicks is every choice, and one text of the person's own.
	maxPicks = 11
)

// Answer is a text, several if Many, or none if the question was skipped. In
// JSON it is a string, a list or null.
type Answer struct {
	Texts []string
	Many  bool
}

// MarshalJSON implements json.Marshaler.
func (a Answer) MarshalJSON() ([]byte, error) {
	if len(a.Texts) == 1 && !a.Many {
		return json.Marshal(a.Texts[0])
	}
	return json.Marshal(a.Texts)
}

// UnmarshalJSON implements json.Unmarshaler.
func (a *Answer) UnmarshalJSON(data []byte) error {
	var text *string
	if json.Unmarshal(data, &text) != nil {
		a.Many = true
		return json.Unmarshal(data, &a.Texts)
	}
	if *a = (Answer{}); text != nil {
		a.Texts = []string{*text}
	}
	return nil
}

// Check adds what is wrong with the answer, whichever question it is for.
func (a Answer) Check(problems *fault.Fields, field string) {
	if a.Many && (len(a.Texts) == 0 || len(a.Texts) > maxPicks) {
		problems.Add(field, "a list takes 1 to %d texts; null skips the question", maxPicks)
		return
	}
	for _, text := range a.Texts {
		problems.Required(field, text, maxAnswer)
	}
}

// progress is how far a batch has come, in its stored form.
type progress struct {
	Answers map[string]Answer `json:"answers"`
	// Picks are the choices ticked so far, by question, where several may be.
	Picks map[int][]int `json:"picks"`
	// Revisit is the question that Back has returned to.
	Revisit *int `json:"revisit,omitempty"`
}

// batch is a request for answers, with its progress.
type batch struct {
	consent.Request
	progress
}

func load(tx *store.Tx, r consent.Request) (batch, error) {
	stored, found, err := store.One(tx, func(p *progress) []any { return []any{store.JSON[progress]{Of: p}} }, selectProgress, r.ID)
	if !found {
		stored = progress{Answers: map[string]Answer{}, Picks: map[int][]int{}}
	}
	return batch{Request: r, progress: stored}, err
}

func (b batch) questions() []consent.Question { return b.Content.Questions }

func (b batch) remaining() []string {
	open := []string{}
	for _, q := range b.questions() {
		if _, locked := b.Answers[q.ID]; !locked {
			open = append(open, q.ID)
		}
	}
	return open
}

func (b batch) indexOf(id string) int {
	return slices.IndexFunc(b.questions(), func(q consent.Question) bool { return q.ID == id })
}

// current returns the question that the card of a pending batch shows.
func (b batch) current() int {
	if b.Revisit != nil {
		return *b.Revisit
	}
	return b.indexOf(b.remaining()[0])
}

// lock sets an answer, and reports whether anything changed.
func (b *batch) lock(index int, a Answer) bool {
	q := b.questions()[index]
	a.Many = q.Multi && len(a.Texts) > 0
	earlier, locked := b.Answers[q.ID]
	changed := !locked || !slices.Equal(earlier.Texts, a.Texts)
	b.Answers[q.ID] = a
	if b.Revisit != nil && *b.Revisit == index {
		b.Revisit, changed = nil, true
	}
	if q.Multi {
		b.Picks[index] = nil
		for i, c := range q.Choices {
			if slices.Contains(a.Texts, c.Value) {
				b.Picks[index] = append(b.Picks[index], i)
			}
		}
	}
	return changed
}

// save stores the progress, and settles the batch if nothing remains.
func (b *batch) save(tx *store.Tx, who directory.Person, via, eventType string) (err error) {
	if err := tx.Exec(upsertProgress, b.ID, b.Workspace, store.JSON[progress]{Of: &b.progress}); err != nil {
		return err
	}
	if len(b.remaining()) == 0 {
		b.Request, err = consent.Answer(tx, b.Request, who, via)
	} else {
		b.Request, err = consent.Changed(tx, b.Request, eventType, who.Actor(via))
	}
	return err
}

// Answers returns the locked answers of a request for them, and nil for any other kind.
func Answers(tx *store.Tx, r consent.Request) (map[string]Answer, error) {
	if r.Content.Kind != consent.KindQuestions {
		return nil, nil
	}
	b, err := load(tx, r)
	return b.Answers, err
}

// ErrExpired is the one answer for a batch that is settled, unknown or somebody else's.
var ErrExpired = errors.New("the batch takes no answers")

// Lock sets checked answers, by their questions' ids, and returns the ids that
// remain. The two functions name the input that a refusal should blame.
func Lock(tx *store.Tx, who directory.Person, via, id string, answers map[string]Answer, answerField, questionField func(question string) string) ([]string, error) {
	r, err := consent.Current(tx, directory.Caller{Person: &who}, id)
	if fault.Is(err, fault.NotFound) || err == nil && (r.State != consent.Pending || r.Content.Kind != consent.KindQuestions) {
		err = ErrExpired
	}
	if err != nil {
		return nil, err
	}
	b, err := load(tx, r)
	if err != nil {
		return nil, err
	}
	var problems fault.Fields
	changed := false
	for _, question := range slices.Sorted(maps.Keys(answers)) {
		switch i := b.indexOf(question); {
		case i < 0:
			problems.Add(questionField(question), "the batch has no question with the id %.64q", question)
		case len(answers[question].Texts) > 1 && !b.questions()[i].Multi:
			problems.Add(answerField(question), "the question %q takes one answer", question)
		default:
			changed = b.lock(i, answers[question]) || changed
		}
	}
	if err := problems.Err(); err != nil || !changed {
		return b.remaining(), err
	}
	return b.remaining(), b.save(tx, who, via, "request.answer_locked")
}
