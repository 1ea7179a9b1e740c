package adaptertest

import (
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

const nowARoom = "This is now the room "

var openButtons = []string{"Approve", "Deny", "Defer", "Add a note"}

func (r *rig) newGroup() emulator.Place { return emulator.Place{Chat: r.chat.NewGroup("Team")} }

// bind makes a place a room, and returns the person as they are when they look there.
func (p person) bind(at emulator.Place, name string) person {
	p.r.t.Helper()
	p.at, p.room = at, name
	p.postedAfter(func() { p.chat.Command(p.user, at, "bind "+name) }, "the room to be announced", func(m emulator.Message) bool {
		return m.Place == at && shows(m, []string{nowARoom + name})
	})
	return p
}

// beside returns the person as they are when they look where another is looking.
func (p person) beside(other person) person {
	p.at, p.room = other.at, other.room
	return p
}

// startInRoom also binds a group as the room ops, where room is the owner.
func startInRoom(t *testing.T, s Setup) (r *rig, owner, room person) {
	t.Helper()
	r, owner = startPaired(t, s)
	return r, owner, owner.bind(r.newGroup(), "ops")
}

func (r *rig) wantNoRoom(name string) {
	r.t.Helper()
	_, err := r.Agent.Create(r.t.Context(), client.NewRequest{Title: "Anyone?", To: []string{"room:" + name}}, "")
	r.wantRefusal(err, "invalid_params")
}

// wantSilence checks that act posts nothing where the person is looking, and changes nothing there.
func (p person) wantSilence(act func()) {
	p.r.t.Helper()
	p.r.rest(p.at.Chat)
	before := p.messages()
	act()
	p.r.rest(p.at.Chat)
	after := p.messages()
	unchanged := func(a, b emulator.Message) bool { return a.ID == b.ID && a.Edits == b.Edits }
	if !slices.EqualFunc(before, after, unchanged) {
		p.r.t.Errorf("the chat went from %+v to %+v", before, after)
	}
}

func onlyAnOwnerBindsAndUnbindsARoom(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	r.wantText(owner.command("bind ops").Text, "inside the group")
	owner.at = r.newGroup()
	ann, eve := r.member("ann").beside(owner), r.stranger("eve").beside(owner)
	neighbour := r.pair(r.Person("other", "owner")).beside(owner)
	r.wantText(eve.command("bind ops").Text, "private")
	r.wantText(ann.command("bind ops").Text, "Only an owner")
	r.wantText(owner.command("bind no spaces").Text, "Give the room a name")
	r.wantNoRoom("ops")

	room := owner.bind(owner.at, "ops")
	r.wantText(room.command("bind web").Text, "already a room")
	r.wantText(neighbour.command("bind ops").Text, "already a room")
	r.wantText(neighbour.command("unbind").Text, "not a room of yours")
	r.wantText(ann.command("unbind").Text, "Only an owner")
	r.wantText(eve.command("unbind").Text, "private")
	r.wantNoRoom("web")
	room.approve(r.ask("Deploy?", room).ID)
}

func unbindingClosesCardsUntilTheRoomIsBoundAgain(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s)
	request := r.ask("Deploy?", room)
	m := room.card(request.ID)
	r.chat.Command(room.user, room.at, "unbind")
	room.sees("no longer the room ops")
	room.allClosed(request.ID)
	room.tapInVain(m, "Approve", notFound)
	r.wantNoRoom("ops")

	// Under another name the chat is another room, which was never asked.
	web := owner.bind(room.at, "web")
	web.tapInVain(m, "Approve", notFound)
	r.wantState(request.ID, client.Pending)
	r.chat.Command(web.user, web.at, "unbind")
	web.sees("no longer the room web")

	owner.bind(room.at, "ops")
	emulator.Wait(t, r.chat, "the card to work again", func() bool { return len(room.card(request.ID).Buttons) > 0 })
	room.approve(request.ID)
	room.allClosed(request.ID)
}

func roomBoundLaterGetsWhatIsPending(t *testing.T, s Setup) {
	r, owner, first := startInRoom(t, s)
	pending, withdrawn, private := r.ask("Deploy?", first), r.ask("Never mind", first), r.ask("Just you?")
	first.card(withdrawn.ID)
	r.cancel(withdrawn.ID)
	second, other := owner.bind(r.newGroup(), "ops"), owner.bind(r.newGroup(), "web")
	second.wantCards(pending.ID, 1)
	second.wantCards(withdrawn.ID, 0)
	second.wantCards(private.ID, 0)
	other.wantCards(pending.ID, 0)
	second.approve(pending.ID)
	first.closedCard(pending.ID, "Approved by owner")
}

func anyonePairedDecidesWhatIsAskedOfARoom(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s)
	ann := r.member("ann")
	request := r.ask("Deploy?", room)
	answer := r.await(request)
	r.wantButtons(room.card(request.ID), openButtons...)
	ann.beside(room).approve(request.ID)
	if got := answer(); got.Decision.By.ID != ann.ID {
		t.Errorf("the agent heard %+v", got.Decision)
	}
	room.closedCard(request.ID, "Approved by ann")
	owner.wantCards(request.ID, 0)
	ann.wantCards(request.ID, 0)
}

func onlyThePeopleNamedDecideInARoom(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s)
	ann, bob := r.member("ann"), r.member("bob")
	for _, decider := range []person{ann, ann.beside(room)} {
		request := r.ask("Deploy?", room, ann)
		m := room.card(request.ID)
		ann.card(request.ID)
		room.tapInVain(m, "Approve", notFound)
		bob.tapInVain(m, "Deny", notFound)
		decider.approve(request.ID)
		room.closedCard(request.ID, "Approved by ann")
		ann.closedCard(request.ID, "Approved by ann")
		owner.wantCards(request.ID, 0)
	}
}

func outsidersInARoomAreRefusedInPrivate(t *testing.T, s Setup) {
	r, _, room := startInRoom(t, s)
	ann, bob := r.member("ann"), r.member("bob")
	eve, neighbour := r.stranger("eve"), r.pair(r.Person("other", "owner"))
	open, named := r.ask("Deploy?", room), r.ask("Migrate?", room, ann)
	room.wantSilence(func() {
		for _, button := range openButtons {
			eve.tapInVain(room.card(open.ID), button, notFound)
			neighbour.tapInVain(room.card(open.ID), button, notFound)
			bob.tapInVain(room.card(named.ID), button, notFound)
		}
		bob.forge("a button moved to a card that is open to him", room.card(open.ID), named.ID)
	})
	for _, request := range []client.Request{open, named} {
		if got := r.wantState(request.ID, client.Pending); got.Revision != request.Revision {
			t.Errorf("a refused tap changed the request: %+v", got)
		}
	}
}

func noteInARoomIsOnlyItsOpenersToWrite(t *testing.T, s Setup) {
	r, _, room := startInRoom(t, s)
	ann, eve := r.member("ann").beside(room), r.stranger("eve")
	request := r.ask("Deploy?", room)
	m := room.card(request.ID)
	n := ann.startNote(m)
	// Nobody else is shown a dialog, but anyone can reply to a message.
	target := n.prompt
	if r.platform.Forms {
		target = m
	}
	r.chat.Reply(eve.user, target, "Mine")
	room.reply(target, "Not mine")
	r.wantState(request.ID, client.Pending)

	ann.fillIn(n, "The tests are red")
	ann.tap(m, "Deny")
	if got := r.wantState(request.ID, client.Denied).Decision; got.By.ID != ann.ID || got.Reason != "The tests are red" {
		t.Errorf("the decision is %+v", got)
	}
	room.closedCard(request.ID, "Denied by ann", "The tests are red")
}

func chatterInARoomIsIgnored(t *testing.T, s Setup) {
	r, _, room := startInRoom(t, s)
	eve := r.stranger("eve")
	request := r.ask("Deploy?", room)
	news := room.news(room.at.Chat)
	var chatter []emulator.Event
	for _, text := range []string{"yes", "approve " + request.ID, "pair programming", "help", "unbind", "!important", "/etc/hosts is wrong"} {
		chatter = append(chatter, r.chat.Say(room.user, room.at, text), r.chat.Say(eve.user, room.at, text))
	}
	// A chat's messages are handled in order, so this answer comes after any other.
	r.wantText(room.say("what now?").Text, "buttons")
	if got := news(); len(got) != 1 {
		t.Errorf("the room was sent %+v", got)
	}
	for _, e := range chatter {
		if toast, _ := r.chat.Toast(e); toast.Text != "" {
			t.Errorf("chatter was answered with %q", toast.Text)
		}
	}
	r.wantState(request.ID, client.Pending)
}

// Where a thread is no place of its own, the room is the whole chat.
func cardStaysInItsTopic(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	group := r.newGroup()
	here, there := group, r.newGroup()
	if r.platform.Topics {
		here, there = r.chat.NewThread(group.Chat), r.chat.NewThread(group.Chat)
	}
	ops, web := owner.bind(here, "ops"), owner.bind(there, "web")
	other := web.card(r.ask("Publish?", web).ID)
	news := ops.news(here.Chat)

	request := r.Ask(client.NewRequest{Title: "Apply?", To: []string{ops.address()}, Attachments: []string{r.upload("plan.txt", []byte("plan"))}})
	m := ops.card(request.ID)
	ops.fileBefore(m)
	ops.forge("a button moved to another room's card", other, request.ID)
	ops.denyWith(m, "Not today")
	r.wantText(ops.reply(m, "Nor tomorrow").Text, "saved")
	if edited := ops.closedCard(request.ID, "Denied by", "Nor tomorrow"); edited.ID != m.ID {
		t.Errorf("the card went from %+v to %+v", m, edited)
	}
	for _, posted := range news() {
		if underCard := (emulator.Place{Chat: here.Chat, Thread: m.ID}); posted.Place != here && posted.Place != underCard {
			t.Errorf("this belongs in %+v: %+v", here, posted)
		}
	}
}

func roomWithoutTheBotWaitsForItsReturn(t *testing.T, s Setup) {
	if s.Remove == nil {
		t.Fatal("the Setup has no Remove")
	}
	r, owner, room := startInRoom(t, s)
	addBack := s.Remove(r.chat, room.user, room.at.Chat)
	both, alone := r.ask("Deploy?", room, owner), r.ask("Migrate?", room)
	if d := r.waitDelivery(both.ID, room, "failed"); d.Error == "" {
		t.Errorf("the delivery names no cause: %+v", d)
	}
	owner.approve(both.ID)
	r.rest(room.at.Chat)

	addBack()
	r.chat.Mention(room.user, room.at, "welcome back")
	room.approve(alone.ID)
	room.wantCards(both.ID, 0)
}

func commandsWorkInEveryForm(t *testing.T, s Setup) {
	r := start(t, s)
	owner := r.stranger("owner")
	r.wantText(owner.command("help").Text, "private")
	r.chat.Command(owner.user, owner.at, "pair "+r.PairingCode(r.Owner))
	owner.sees("Paired as")
	room := owner.bind(r.newGroup(), "ops")
	for _, p := range []person{owner, room} {
		for _, answer := range []emulator.Message{p.command("help"), p.say("!help"), p.say("!HELP me")} {
			r.wantText(answer.Text, "buttons", "bind NAME", "unbind", "new: ", "away: ", "back: ", "grants: ")
			if strings.Count(answer.Text, "stop: ") != 1 {
				t.Errorf("each command should be listed once:\n%s", answer.Text)
			}
		}
	}
	// Only this form works in every thread of every platform.
	r.wantText(room.say("!unbind").Text, "no longer the room ops")
	r.wantText(room.say("!bind web").Text, nowARoom+"web")
}
