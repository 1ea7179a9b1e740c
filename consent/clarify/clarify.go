// Package clarify takes the answers to a batch of questions.
//
// Each answer is locked by itself, and may be replaced until the last is locked,
// which settles the batch. Locked answers are kept whatever becomes of the batch,
// and are never altered. No event carries one.
//
// The asker gets what the card showed. A button names its question and the version
// of the answers that its card showed, so a late tap neither answers another
// question nor sends or replaces something that its person has not seen.
package clarify

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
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
	*a = Answer{}
	if text != nil {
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

// batch is a request for answers, with its progress.
type batch struct {
	consent.Request
	progress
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

// Answers returns the locked answers of a request for them, and nil for any other kind.
func Answers(tx *store.Tx, r consent.Request) (map[string]Answer, error) {
	if !r.Kind().TakesAnswers {
		return nil, nil
	}
	b, err := load(tx, r)
	return b.Answers, err
}

// ErrExpired is the one answer for a batch that is settled, unknown or somebody else's.
var ErrExpired = errors.New("the batch takes no answers")

// Lock sets checked answers, by their questions' ids, and returns the ids that
// remain. The two functions name the input that a refusal should blame.
func Lock(
	tx *store.Tx, who directory.Person, via, id string, answers map[string]Answer,
	answerField, questionField func(question string) string,
) ([]string, error) {
	r, err := consent.Current(tx, directory.Caller{Person: &who}, id)
	if fault.Is(err, fault.NotFound) || err == nil && (r.State != consent.Pending || !r.Kind().TakesAnswers) {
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
			changed = b.lock(i, answers[question].Texts) || changed
			changed = b.moveOnFrom(i) || changed
		}
	}
	if err := problems.Err(); err != nil || !changed {
		return b.remaining(), err
	}
	b.countChange("")
	return b.remaining(), b.save(tx, mediation.Action{Person: who, Via: via}, store.RequestAnswerLocked)
}
