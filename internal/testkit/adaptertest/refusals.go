package adaptertest

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
)

// mustUseTheInbox checks that a request's card cannot approve, even by a press that is made up.
func (p person) mustUseTheInbox(id string) {
	p.r.t.Helper()
	m := p.card(id, "decide in the web inbox")
	_, approves := m.Button("Approve")
	_, denies := m.Button("Deny")
	if approves || !denies {
		p.r.t.Errorf("the buttons are %v", m.Buttons)
	}
	press := p.chat.PressData(p.user, m, mediation.ButtonData(consent.Approve, id, ""))
	p.r.wantText(emulator.WaitToast(p.r.t, p.chat, press).Text, "Decide in the web inbox")
	p.r.wantState(id, client.Pending)
}

func chatThatTakesNoFilesStillGetsItsCards(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s)
	allow := r.chat.(emulator.App).Forbid(room.at.Chat, emulator.MayAttach)
	to := []string{room.address(), owner.Name}
	long := r.Ask(client.NewRequest{Title: "Apply?", Detail: strings.Repeat("a long plan ", 2500), To: to})
	attached := r.Ask(client.NewRequest{Title: "Ship?", Attachments: []string{r.upload("plan.txt", []byte("plan"))}, To: to})
	room.mustUseTheInbox(long.ID)
	room.mustUseTheInbox(attached.ID)
	if text := room.card(long.ID).Text; strings.Contains(text, "file sent before") {
		t.Errorf("the card points to a file that is not there:\n%s", text)
	}
	room.approve(r.ask("Short?", room).ID)
	// Their own chat has all of it.
	owner.approve(attached.ID)

	allow()
	r.Advance(10 * time.Minute)
	room.waitFor(func(m emulator.Message) bool {
		_, approves := m.Button("Approve")
		return approves && isCard(m, long.ID)
	})
	room.approve(long.ID)
	if files := slices.DeleteFunc(room.messages(), func(m emulator.Message) bool { return m.File == nil }); len(files) != 1 {
		t.Errorf("%d files came, want only that of the open request", len(files))
	}
}

// moderated is a platform that rejects any card which has a certain word.
type moderated struct{ mediation.Adapter }

const bannedWord = "contraband"

func (m moderated) Send(ctx context.Context, to mediation.Destination, c card.Card) (string, error) {
	if strings.Contains(card.PlainText(c.Body), bannedWord) {
		return "", &mediation.SendError{Class: mediation.Rejected, Err: errors.New("blocked by moderation")}
	}
	return m.Adapter.Send(ctx, to, c)
}

func rejectedCardIsReplacedByOneThatCannotApprove(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, func(o *server.Options) { o.Adapters[0] = moderated{o.Adapters[0]} })
	denied, approved := r.ask("Ship the "+bannedWord+"?"), r.ask("Burn the "+bannedWord+"?")
	owner.mustUseTheInbox(denied.ID)
	owner.tap(owner.card(denied.ID), "Deny")
	r.wantState(denied.ID, client.Denied)
	owner.mustUseTheInbox(approved.ID)
	r.decide(owner, approved.ID, client.NewDecision{Action: client.Approve})
	owner.closedCard(approved.ID, "Approved")
}

func bindingSaysWhatTheBotLacks(t *testing.T, s Setup) {
	const warning = "is bound, but there the bot lacks: "
	r, owner := startPaired(t, s)
	room := owner
	room.at, room.room = r.newGroup(), "ops"
	allow := r.chat.(emulator.App).Forbid(room.at.Chat, emulator.MayPost)
	bind := r.chat.Command(owner.user, room.at, "bind ops")
	emulator.Wait(t, r.chat, "the warning", func() bool {
		toast, _ := r.chat.Toast(bind)
		warns := func(m emulator.Message) bool { return strings.Contains(m.Text, warning) }
		return strings.Contains(toast.Text, warning) || slices.ContainsFunc(owner.messages(), warns)
	})
	request := r.ask("Deploy?", room)
	r.waitDelivery(request.ID, room, "failed")

	// The bot may never hear that it has been let in.
	allow()
	r.hurry("the card", func() bool { return len(room.cards(request.ID)) > 0 })
	room.approve(request.ID)
}
