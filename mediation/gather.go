package mediation

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/gateway/gateway/store"
)

const (
	// partGap is how long an act waits for its next part.
	partGap = 2 * time.Second
	// outageGap is the same while the platform cannot be heard, and so may be holding that part.
	outageGap = 30 * time.Second
	// sendGap is the longest that an app takes between two parts, by the platform's clock.
	sendGap = 5 * time.Second
	// lookBack is how many of a sender's messages are searched for the other parts of a batch.
	lookBack = 20
	// maxFiles is as many as one message takes. A run of forwards with more goes on in another.
	maxFiles = 10

	tooLateText = "That came too late to go with the start of your message, and was not passed on. " +
		"Please send it again."
)

var gatherTopic = store.Topic{Kind: "gather"}

// partBefore finds the earlier message of the same act as m, if there is one.
func (p *platform) partBefore(tx *store.Tx, m Message) (said, bool, error) {
	if m.Batch != "" {
		return p.batchBefore(tx, m)
	}
	s, found, err := store.One(tx, saidColumns, selectLatestSaid, p.name, m.Chat, m.User, 1)
	if !found || !p.mayBeRest(s, m) {
		return said{}, false, err
	}
	command, argument := p.parseCommand(m)
	// A paste may be cut before a word that looks like a command, but hardly ends with it.
	return s, command == nil || s.outcome == gathering && argument != "", nil
}

// mayBeRest reports whether an app could have made the two messages of one text.
func (p *platform) mayBeRest(head said, m Message) bool {
	samePlace := head.body.Thread == m.Thread && (m.ReplyTo == "" || m.ReplyTo == head.body.ReplyTo)
	tooLongForOne := head.body.Length+len(m.Text) > p.info.KeepsWhole
	typed := m.Text != "" && !Forwarded(m.Quotes)
	return head.body.Unfinished && samePlace && tooLongForOne && typed && head.sentJustBefore(m)
}

func (s said) sentJustBefore(m Message) bool { return m.SentAt.Sub(s.body.SentAt).Abs() <= sendGap }

func (p *platform) batchBefore(tx *store.Tx, m Message) (said, bool, error) {
	latest, err := store.All(tx, saidColumns, selectLatestSaid, p.name, m.Chat, m.User, lookBack)
	if err != nil {
		return said{}, false, err
	}
	for _, s := range latest {
		// Nothing marks a run of forwards for sure, so those that come together are one.
		sameRun := s.outcome == gathering && Forwarded(s.body.Quotes) && Forwarded(m.Quotes) && s.sentJustBefore(m)
		if (sameRun || s.body.Batch == m.Batch) && s.body.Thread == m.Thread {
			return s, true, nil
		}
	}
	// A forward joins its comment only while that has no task, since an agent may be reading it by now.
	comment, found, err := p.commentOn(tx, m)
	if err != nil || !found {
		return said{}, false, err
	}
	task, err := p.hub.taskOf(tx, comment.subject)
	if err != nil || task != "" {
		return said{}, false, err
	}
	waits, err := p.stillWaits(tx, comment)
	return comment, waits, err
}

// commentOn finds the comment on a forward, where the app sends that first as an ordinary message.
func (p *platform) commentOn(tx *store.Tx, m Message) (said, bool, error) {
	if m.Batch == "" || !Forwarded(m.Quotes) {
		return said{}, false, nil
	}
	s, found, err := store.One(tx, saidColumns, selectLatestSaid, p.name, m.Chat, m.User, 1)
	return s, found && s.outcome == kept && s.body.Thread == m.Thread && s.sentJustBefore(m), err
}

// gather takes a message from a paired person in their room. A part of an act waits for the rest.
func (p *platform) gather(tx *store.Tx, from sender, m Message) (Answer, error) {
	before, continues, err := p.partBefore(tx, m)
	if err != nil {
		return Answer{}, err
	}
	part, err := p.newSaid(tx, from, m)
	if err != nil {
		return Answer{}, err
	}
	var parts act
	if continues {
		if parts, err = before.loadAct(tx); err != nil {
			return Answer{}, err
		}
		part.act = before.act
	}
	parts = append(parts, part)
	fits := len(parts.message().Files) <= maxFiles
	if !continues || before.outcome != gathering || !fits {
		if err := p.finishActOf(tx, m.Origin); err != nil {
			return Answer{}, err
		}
		if continues {
			return p.addLate(tx, from, before.id, part, fits)
		}
	}
	switch {
	case m.Batch != "" || m.Unfinished:
		return Answer{}, parts.wait(tx)
	case len(parts) > 1:
		return Answer{}, p.finish(tx, parts)
	}
	return p.applyAct(tx, from, parts, m)
}

func (parts act) wait(tx *store.Tx) error {
	for i := range parts {
		parts[i].dueAt = tx.Now().Add(partGap)
	}
	tx.Notify(gatherTopic)
	return parts.settle(tx, gathering, "")
}

// addLate takes a part whose act has been applied without it. It joins that while it waits
// to be read, or else follows it to the same task. It never answers anything.
func (p *platform) addLate(tx *store.Tx, from sender, beforeID string, part said, fits bool) (Answer, error) {
	before, _, err := store.One(tx, saidColumns, selectSaid, p.name, part.chat, beforeID)
	if err != nil {
		return Answer{}, err
	}
	waits, err := p.stillWaits(tx, before)
	if err != nil {
		return Answer{}, err
	}
	if waits && fits {
		part.outcome, part.subject = kept, before.subject
		return Answer{}, p.change(tx, from, part, len(part.body.Files) > 0)
	}
	task, err := p.hub.taskOf(tx, before.subject)
	if err != nil {
		return Answer{}, err
	}
	part.act = part.id
	m, result := act{part}.message(), Refuse(tooLateText)
	if before.outcome != dropped && (task != "" || waits) {
		if result, err = p.hub.opts.Listener.HandleText(tx, from.action(m.action()), task); err != nil {
			return Answer{}, err
		}
	}
	if result.Kept != "" {
		part.outcome, part.subject = kept, result.Kept
	}
	if err := part.save(tx); err != nil {
		return Answer{}, err
	}
	return p.tell(tx, from, m, result)
}

// finishActOf applies the act that a sender has begun in a chat, if any, so that it comes before their next.
func (p *platform) finishActOf(tx *store.Tx, at Origin) error {
	return p.finishFirst(tx, func(s said) bool { return s.chat == at.Chat && s.sender == at.User })
}

func (p *platform) finishFirst(tx *store.Tx, match func(said) bool) error {
	waiting, err := store.All(tx, saidColumns, selectGathering, p.name)
	i := slices.IndexFunc(waiting, match)
	if i < 0 {
		return err
	}
	parts, err := waiting[i].loadAct(tx)
	if err != nil {
		return err
	}
	return p.finish(tx, parts)
}

// finish applies an act that has waited. Its events have been acknowledged, so even a failure is told in the chat.
func (p *platform) finish(tx *store.Tx, parts act) error {
	m := parts.message()
	from, err := p.identify(tx, m.Origin, m.ReplyTo)
	if err != nil {
		return err
	}
	if !from.known() {
		return parts.settle(tx, dropped, "")
	}
	var answer Answer
	err = tx.Attempt(func() (err error) {
		answer, err = p.applyAct(tx, from, parts, m)
		return err
	})
	if err == nil {
		if answer.Private && p.info.Whispers { // there is no event left to answer
			return p.tellAtHome(tx, from, m, Say(answer.Toast))
		}
		return nil
	}
	if errors.Is(err, store.ErrUnreachable) || store.Full(err) {
		return err
	}
	result, refused := refusalOf(err)
	if !refused {
		p.log.Error("cannot apply a message of several parts", "platform", p.name, "error", err)
		result = Refuse(failedText)
	}
	if err := parts.settle(tx, dropped, ""); err != nil {
		return err
	}
	return say(tx, from.room, m, result.Say...)
}

// holdActs keeps the acts that wait from being applied for a while, since their other parts may be on the way.
func (p *platform) holdActs(d time.Duration) {
	p.actsHeldUntil.Store(p.db.Now().Add(d).UnixMicro())
	p.db.Notify(gatherTopic)
}

// finishActs applies each act whose next part has not come in time, until ctx ends.
func (p *platform) finishActs(ctx context.Context) {
	p.db.Run(ctx, store.Schedule{
		Topic: gatherTopic,
		Next: func(tx *store.Tx) (time.Time, error) {
			next, err := store.Scalar[time.Time](tx, selectNextAct, p.name)
			held := time.UnixMicro(p.actsHeldUntil.Load())
			if !next.IsZero() && held.After(next) {
				next = held
			}
			return next, err
		},
		Work: func(tx *store.Tx) error {
			return p.finishFirst(tx, func(s said) bool { return store.Due(s.dueAt, tx.Now()) })
		},
		Failed: func(err error) { p.log.Error("cannot finish a message", "platform", p.name, "error", err) },
	})
}
