package mediation

import (
	"encoding/json"
	"fmt"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const remarkKind = "rem"

// remark is something that the gateway itself says in a room: a receipt, or a
// prompt for text. It goes through the queue, so it is paced and survives a
// crash, and it never changes. This is its stored form.
type remark struct {
	Say    []card.Span   `json:"say"`
	Prompt *remarkPrompt `json:"prompt,omitempty"`
	// Farewell is for the one remark that a closed room still gets.
	Farewell bool `json:"parting,omitempty"`
}

// remarkPrompt is a Prompt that was put to one person about one subject.
type remarkPrompt struct {
	Subject string `json:"subject"`
	Person  string `json:"person"`
	Prompt
}

// say answers a message, in its thread.
func say(tx *store.Tx, room directory.Room, to Message, spans ...card.Span) error {
	if len(spans) == 0 {
		return nil
	}
	return remark{Say: spans}.post(tx, room, to.answerAt())
}

func (m Message) answerAt() Destination {
	if m.Unposted {
		return Destination{Thread: m.Thread}
	}
	return Destination{Thread: m.Thread, ReplyTo: m.ID}
}

// ask prompts the person who pressed a button, under that button's card.
func ask(tx *store.Tx, a Action, p Prompt) error {
	r := remark{Say: Say(p.Instruction).Say, Prompt: &remarkPrompt{a.Subject, a.Person.ID, p}}
	return r.post(tx, a.Room, a.answerAt)
}

func (r remark) post(tx *store.Tx, room directory.Room, where Destination) error {
	body, err := json.Marshal(r)
	if err != nil {
		return err
	}
	id := ids.New(remarkKind)
	if err := tx.Exec(insertRemark, id, room.Workspace, string(body), tx.Now()); err != nil {
		return err
	}
	return show(tx, id, "", Urgent, room, where)
}

func loadRemark(tx *store.Tx, id string) (remark, error) {
	var r remark
	body, err := store.Scalar[[]byte](tx, selectRemark, id)
	if err == nil {
		err = json.Unmarshal(body, &r)
	}
	if err != nil {
		return r, fmt.Errorf("read %s: %w", id, err)
	}
	return r, nil
}

// remarks is the Subject of all remarks.
type remarks struct{}

func (remarks) Kind() string { return remarkKind }

func (remarks) Render(tx *store.Tx, id string, room directory.Room) (View, error) {
	r, err := loadRemark(tx, id)
	if err != nil {
		return View{}, err
	}
	c := card.Card{Body: []card.Block{card.Line(r.Say...)}}
	if p := r.Prompt; p != nil {
		c.Heading, c.Ref, c.Input = p.Heading, id, &card.Input{Placeholder: p.Placeholder}
		c.Body = append(c.Body, card.Title(p.About))
		if p.Name != "" {
			c.Body = append(c.Body, card.Fact("Field", p.Name))
		}
		if p.Current != "" {
			c.Body = append(c.Body, card.Code("Now", p.Current))
		}
		if len(p.Options) > 0 {
			c.Buttons, c.Input = p.buttons(id), nil
		}
	}
	return View{Card: c, Live: !room.Closed || r.Farewell}, nil
}
