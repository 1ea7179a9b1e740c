package adaptertest

import (
	"cmp"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/store"
)

const notFound = "Request not found, or not yours to decide."

// forge makes up an Approve on any message, which must learn nothing.
func (p person) forge(what string, on emulator.Message, id string) {
	p.r.t.Helper()
	press := p.chat.PressData(p.user, on, mediation.ButtonData(consent.Approve, id, ""))
	// Whoever is not paired is also told how to join, whatever they have pressed.
	got := emulator.WaitToast(p.r.t, p.chat, press)
	if strings.TrimSuffix(got.Text, " "+howToJoin) != notFound || !p.r.reads(got, refused) {
		p.r.t.Errorf("%s was told %+v", what, got)
	}
}

// greet has a stranger turned away, and returns a message to forge a press on.
func (p person) greet() emulator.Message {
	p.r.t.Helper()
	m := p.say("hello")
	p.r.wantText(m.Text, "private")
	m.ID = cmp.Or(m.ID, "1000")
	return m
}

func nobodyDecidesUntilSomeoneIsPaired(t *testing.T, s Setup) {
	r := start(t, s)
	request, withdrawn := r.ask("Deploy?"), r.ask("Never mind")
	r.cancel(withdrawn.ID)
	first := r.stranger("first")
	first.forge("the first to come by", first.greet(), request.ID)
	r.wantState(request.ID, client.Pending)

	owner := r.pair(r.Owner)
	owner.approve(request.ID)
	owner.wantCards(withdrawn.ID, 0)
	if got := first.messages(); len(got) > 1 {
		t.Errorf("a stranger was sent %+v", got)
	}
}

func outsidersAllGetTheSameAnswer(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	stranger, member, neighbour := r.stranger("eve"), r.member("ann"), r.pair(r.Person("other", "owner"))
	greeting := stranger.greet()
	request := r.ask("Deploy?")
	m := owner.card(request.ID)
	moved := func(chat string) emulator.Message {
		elsewhere := m
		elsewhere.Chat, elsewhere.ID = chat, m.ID+"0"
		return elsewhere
	}
	group := r.chat.NewGroup("Team")
	tryAll := func() {
		stranger.forge("a stranger", greeting, request.ID)
		stranger.forge("a stranger in the owner's chat", m, request.ID)
		member.forge("a person outside the audience", moved(member.user.DM.Chat), request.ID)
		member.forge("a person outside the audience, in the owner's chat", m, request.ID)
		neighbour.forge("another workspace", moved(neighbour.user.DM.Chat), request.ID)
		neighbour.forge("another workspace, in the owner's chat", m, request.ID)
		owner.forge("the owner in a group", moved(group), request.ID)
		owner.forge("the owner in a room that never got the card", moved(member.user.DM.Chat), request.ID)
		owner.forge("a made-up id", m, ids.New(ids.Kind(request.ID)))
		owner.forge("something that is no id", m, "x")
	}
	tryAll()
	_, err := r.Agent.Decide(t.Context(), request.ID, client.NewDecision{Action: client.Approve})
	r.wantRefusal(err, "forbidden")
	r.wantState(request.ID, client.Pending)

	owner.tap(m, "Deny")
	tryAll()
	member.wantCards(request.ID, 0)
	if got := r.chat.Messages(group); len(got) != 0 {
		t.Errorf("the group was sent %+v", got)
	}
}

func typedTextGrantsNothing(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.ask("Deploy?")
	m := owner.card(request.ID)
	approve, _ := m.Button("Approve")
	for _, text := range []string{"yes", "No, do not approve", approve.Label, approve.Data, "approve " + request.ID, "👍"} {
		r.wantText(owner.say(text).Text, "buttons")
		r.wantText(owner.reply(m, text).Text, "buttons")
	}
	if got := r.wantState(request.ID, client.Pending); got.Revision != request.Revision {
		t.Errorf("typed text changed the request: %+v", got)
	}
	owner.openNote(m)("yes, approve")
	r.wantState(request.ID, client.Pending)
}

func (p person) wantPairing(code string, works bool) {
	p.r.t.Helper()
	if answer := p.say("pair " + code).Text; strings.Contains(answer, "Paired as") != works {
		p.r.t.Errorf("%s sent a code and was told: %s", p.user.Name, answer)
	}
}

func pairingCodeWorksOnceForTenMinutes(t *testing.T, s Setup) {
	r := start(t, s)
	code, late := r.PairingCode(r.Owner), r.PairingCode(r.Person("default", "ann"))
	r.Advance(9 * time.Minute)
	r.stranger("first").wantPairing(code, true)
	r.stranger("second").wantPairing(code, false)
	r.Advance(time.Minute)
	r.stranger("late").wantPairing(late, false)
	if got := r.ask("Deploy?", person{Person: r.Owner}, person{Person: r.Person("default", "ann")}).Deliveries; len(got) != 1 {
		t.Errorf("a request goes to %+v", got)
	}
}

func pairingIsRefusedInAGroup(t *testing.T, s Setup) {
	r := start(t, s)
	code, sender := r.PairingCode(r.Owner), r.stranger("sender")
	group := emulator.Place{Chat: r.chat.NewGroup("Team")}
	r.wantText(sender.sayAt(group, "pair "+code).Text, "private chat")
	if got := r.ask("Deploy?").Deliveries; len(got) != 0 {
		t.Errorf("a request goes to %+v", got)
	}
	r.stranger("onlooker").wantPairing(code, false)
	sender.wantPairing(code, true)
}

func guessingCodesIsLimited(t *testing.T, s Setup) {
	r := start(t, s)
	guesser := r.stranger("guesser")
	for range 5 {
		guesser.wantPairing(newSecret()[:10], false)
	}
	code := r.PairingCode(r.Owner)
	r.wantText(guesser.say("pair "+code).Text, "Too many")
	r.stranger("owner").wantPairing(code, true)
	r.Advance(11 * time.Minute)
	guesser.wantPairing(r.PairingCode(r.Person("default", "ann")), true)
}

func unpairingEndsAuthorityAtOnce(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	request := r.ask("Deploy?")
	m := owner.card(request.ID)
	write := owner.openNote(m)
	r.Write(func(tx *store.Tx) error {
		_, err := directory.Unpair(tx, owner.Person, "")
		return errors.Join(err, consent.Reconcile(tx, owner.ID))
	})
	owner.tapInVain(m, "Approve", notFound)
	write("No")
	r.wantState(request.ID, client.Pending)
	owner.closedCard(request.ID, "no longer")
	if got := r.ask("Migrate?").Deliveries; len(got) != 0 {
		t.Errorf("a new request goes to %+v", got)
	}

	r.chat.Say(owner.user, owner.user.DM, "pair "+r.PairingCode(owner.Person))
	owner.card(request.ID, "Deploy?")
	owner.approve(request.ID)
}

const howToJoin = "Your account is not paired. Ask an owner to invite you, " +
	"and send me their code in a private chat: pair CODE"
