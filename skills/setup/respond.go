package setup

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/store"
)

// Cards is the Subject of setups' own cards.
type Cards struct{ Service *Service }

var _ mediation.Responder = Cards{}

func pressStatus(tx *store.Tx, m consent.Machine, r consent.Request, a mediation.Action) (mediation.Result, error) {
	s, _, err := OfRequest(tx, r)
	if err != nil || s.PersonID != a.Person.ID {
		return mediation.Result{}, cmp.Or[error](err, errNotFound)
	}
	return s.showCurrent(tx, skills.Disk(m), a)
}

// showCurrent sends the person the card at which the setup stands.
func (s Setup) showCurrent(tx *store.Tx, disk skills.Disk, a mediation.Action) (mediation.Result, error) {
	if s.State == Superseded {
		return mediation.Say(s.summary()), nil
	}
	unfinished, err := s.unfinished(tx)
	switch {
	case err != nil:
		return mediation.Result{}, err
	case unfinished != "" && s.Current == "":
		return mediation.Say("A step of the installation before is unfinished."), a.Repost(tx, unfinished)
	case s.Current != "" && (s.State == Pending || unfinished != ""):
		r, err := consent.Latest(tx, s.Current)
		if err != nil {
			return mediation.Result{}, err
		}
		return mediation.Say("Setup is at: " + s.Label(s.Items[s.positionOf(r)]) + "."), a.Repost(tx, r.ID)
	}
	why, err := s.changedFiles(tx, disk)
	switch {
	case err != nil:
	case why != "" && s.Current == "" && s.Cause != why:
		err = s.setState(tx, NeedsAttention, why)
	case s.State != Pending:
		err = a.Repost(tx, s.ID)
	}
	return mediation.Say(strings.TrimSpace(s.heading() + ". " + s.summary())), err
}

// Press implements mediation.Responder.
func (c Cards) Press(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
	s, err := Own(tx, a.Person, a.Subject)
	switch {
	case err != nil:
		return mediation.Result{}, err
	case a.Verb == StatusVerb:
		return s.showCurrent(tx, c.Service.opts.Skills.Disk, a)
	case a.Verb == verbRetry && s.State == NeedsAttention:
		return mediation.Say("Trying again. Nothing runs without a new tap."), s.retry(tx)
	case a.Verb == verbCommand && s.takesCommand():
		return mediation.Result{Prompt: &mediation.Prompt{
			Verb: verbCommand, Arg: s.ref(), Heading: "⌨️ Give a command", About: s.Items[s.next()].Text,
			Placeholder: "One line", Label: "The command; you are asked before it runs",
			Instruction: "Reply to this message with the command. You will be asked before it runs.",
		}}, nil
	case a.Verb == verbDismiss && s.Stuck():
		s.Dismissed = true
		return mediation.Say("Dismissed. The setup waits on the skill's page."), s.saveAndRedraw(tx)
	case a.Verb == verbRetry, a.Verb == verbCommand, a.Verb == verbDismiss, a.Verb == "":
		return mediation.Say(s.summary()), nil
	}
	return mediation.Result{}, errNotFound
}

// ref names the next item, so that text which was typed for one is not taken for another.
func (s Setup) ref() string { return strconv.Itoa(s.next()) }

// Reply implements mediation.Responder.
func (c Cards) Reply(tx *store.Tx, a mediation.Action) (mediation.Result, error) {
	s, err := Own(tx, a.Person, a.Subject)
	if err != nil {
		return mediation.Result{}, err
	}
	if !s.takesCommand() || a.Verb == verbCommand && a.Arg != s.ref() {
		const unused = "This setup is not waiting for that command, so your reply was not used. "
		return mediation.Refuse(unused + s.summary()), nil
	}
	p := proposal{
		command: strings.TrimSpace(a.Text), proposer: a.Person.Name + " (person)",
		caller: directory.Caller{Person: &a.Person},
	}
	err = p.check()
	if err == nil {
		err = tx.Attempt(func() error {
			_, _, err := c.Service.propose(tx, &s, s.next(), p)
			return err
		})
	}
	if refusal, ok := errors.AsType[*fault.Error](err); ok {
		why := strings.TrimSuffix(strings.TrimPrefix(refusal.Message, "command: "), ".")
		return mediation.Result{Say: card.Quote("Your reply was not used: ", why, "."), Refused: true}, nil
	}
	return mediation.Say("Your command is on a new card. It runs only when you tap Run this step."), err
}

// Offer implements mediation.Responder.
func (Cards) Offer(tx *store.Tx, room directory.Room) error {
	stuck, err := StuckOf(tx, room.Person)
	for i := 0; err == nil && i < len(stuck); i++ {
		if stuck[i].audience().Reaches(room) {
			err = mediation.Show(tx, stuck[i].ID, "", mediation.Urgent, room)
		}
	}
	return err
}
