package steering

import (
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// Correction names the message that an agent had before its sender edited it.
type Correction struct {
	ID string `json:"id"`
	// Began is the start of its text, since a model is not shown ids. Credentials are masked before it is cut.
	Began string `json:"began,omitempty"`
}

func (m Message) correction() *Correction {
	return &Correction{ID: m.ID, Began: card.Brief(mask.Text(m.Text), 100)}
}

// Waits implements mediation.Listener.
func (*Service) Waits(tx *store.Tx, id string) (bool, error) {
	m, err := findMessage(tx, id)
	return m.Status == Queued || m.Reason == severalTasks, err
}

// Revise implements mediation.Listener. The new text gets a new id, even in the place of an unread
// message: an agent may hold the old text at this moment, and must not acknowledge the new one for it.
func (s *Service) Revise(tx *store.Tx, a mediation.Action, id string, newFiles bool) error {
	old, err := findMessage(tx, id)
	if err != nil {
		return err
	}
	m := messageOf(tx, a)
	switch {
	case old.Reason == severalTasks:
		old.Text, old.Quotes, old.LeftOut, old.Incoming = m.Text, m.Quotes, m.LeftOut, m.Incoming
		return old.save(tx)
	case old.TaskID == "":
		return nil // its receipt says that it went nowhere, which is still so
	}
	m.Offered, m.Corrects = old.Offered, old.Corrects
	if old.Status == Read || old.PossiblyRead {
		m.Corrects = old.correction()
	}
	if !newFiles && (old.Status == Queued || old.Status == Read) {
		m.Attachments, m.Incoming, m.Failed, m.Heard = old.Attachments, old.Incoming, old.Failed, old.Heard
	}
	old.ReplacedBy = m.ID
	if old.Status == Queued {
		if m.place, err = store.Scalar[int64](tx, selectPlace, old.ID); err != nil {
			return err
		}
		err = takeOut(tx, old, replaced)
	} else {
		err = old.save(tx)
	}
	if err != nil {
		return err
	}
	if err := s.route(tx, senderOf(a), &m, old.TaskID); err != nil {
		return err
	}
	return mediation.Succeed(tx, old.ID, m.ID)
}

// Withdraw implements mediation.Listener. A correction stays, or the agent would be left with what it corrects.
func (*Service) Withdraw(tx *store.Tx, id string) error {
	m, err := findMessage(tx, id)
	switch {
	case err != nil:
		return err
	case m.Reason == severalTasks:
		m.refuse(withdrawn)
		return m.save(tx)
	case m.Status == Queued && m.Corrects == nil:
		return takeOut(tx, m, withdrawn)
	}
	return nil
}

// takeOut removes an unread message from its mailbox, at its sender's wish.
func takeOut(tx *store.Tx, m Message, why Reason) error {
	t, err := task.Load(tx, m.TaskID)
	if err != nil {
		return err
	}
	m.Status, m.Reason, m.Incoming = why.status(), why, nil
	tx.Notify(task.Topic(t.ID)) // it may have been holding others back
	return dequeue(tx, t, m, store.Actor{Type: store.ActorPerson, ID: m.SenderID, Name: m.SenderName, Via: m.Via})
}

// readAfterAll takes an agent's word that it had fetched a message before its sender edited or deleted it.
func readAfterAll(tx *store.Tx, t task.Task, m Message, by store.Actor) (err error) {
	m.Status, m.Reason, m.ReadAt = Read, "", tx.Now()
	if err := dequeue(tx, t, m, by); err != nil || m.ReplacedBy == "" {
		return err
	}
	latest := m
	for latest.ReplacedBy != "" {
		if latest, err = findMessage(tx, latest.ReplacedBy); err != nil {
			return err
		}
	}
	if latest.Status == Read {
		return nil
	}
	latest.Corrects = m.correction()
	return latest.save(tx)
}
