package adaptertest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

// conversation is a task with a thread of its own, and its first request.
type conversation struct {
	client.Task
	request client.Request
	// asked is that request's card, and at is where it went.
	asked emulator.Message
	at    emulator.Place
}

func (p person) allowThreads() {
	if allow := p.r.setup.Threads.Allow; allow != nil {
		allow(p.chat, p.at.Chat)
	}
}

// startWithThreads returns the owner in a room where the bot may start threads and read them.
func startWithThreads(t *testing.T, s Setup) (*rig, person) {
	t.Helper()
	r, _, room := startInRoom(t, s)
	room.allowThreads()
	if s.Threads.Reveal != nil {
		s.Threads.Reveal(r.chat)
	}
	return r, room
}

func (p person) converse(title string) conversation {
	p.r.t.Helper()
	c := conversation{Task: p.r.start(client.NewTask{Title: title, Room: p.room, Thread: true})}
	c.request, c.asked = p.askIn(c.Task)
	c.at = c.asked.Place
	return c
}

func (p person) askIn(task client.Task) (client.Request, emulator.Message) {
	p.r.t.Helper()
	request := p.r.Ask(client.NewRequest{Title: "Go on?", TaskID: task.ID})
	return request, p.card(request.ID)
}

func (r *rig) wantAt(at emulator.Place, messages ...emulator.Message) {
	r.t.Helper()
	for _, m := range messages {
		if m.Place != at {
			r.t.Errorf("this belongs in %+v: %+v", at, m)
		}
	}
}

// wantHeaded checks that a card is in a thread which the task's card, sent before it, begins.
func (p person) wantHeaded(task client.Task, m emulator.Message) {
	p.r.t.Helper()
	all := p.messages()
	earlier := all[:slices.IndexFunc(all, func(other emulator.Message) bool { return other.ID == m.ID })]
	if m.Thread == "" || !slices.ContainsFunc(earlier, func(top emulator.Message) bool {
		return isCard(top, task.ID) && (top.ID == m.Thread || top.Place == m.Place)
	}) {
		p.r.t.Fatalf("%+v is not in a thread under the card of %q, after %+v", m, task.Title, earlier)
	}
}

func fourConversationsHaveAThreadEach(t *testing.T, s Setup) {
	r, room := startWithThreads(t, s.withoutReactions())
	var all []conversation
	for i := range 4 {
		c := room.converse(fmt.Sprintf("api (fix-%d) on laptop: mend the tests", i))
		room.wantHeaded(c.Task, c.asked)
		if slices.ContainsFunc(all, func(other conversation) bool { return other.at == c.at }) {
			t.Fatalf("two tasks share %+v", c.at)
		}
		if s.Threads.Title != nil {
			r.wantText(s.Threads.Title(r.chat, c.at), c.Title)
		}
		all = append(all, c)
	}
	r.restart()
	for _, c := range all {
		child := r.start(client.NewTask{Title: "Docs", ParentID: c.ID})
		request := r.Ask(client.NewRequest{Title: "Apply?", TaskID: child.ID, Attachments: []string{r.upload("plan.txt", []byte("plan"))}})
		r.update(c.Task, client.NewUpdate{Text: "Update of " + c.Title, Post: true})
		_, err := r.Agent.Notify(t.Context(), client.NewNotification{Text: "Notice of " + c.Title, TaskID: c.ID}, "")
		r.check(err)
		m, notice := room.card(request.ID), room.sees("Notice of "+c.Title)
		before := room.messages()
		file := before[slices.IndexFunc(before, func(f emulator.Message) bool { return f.File != nil && shows(f, []string{request.ID}) })]
		update := before[len(before)-2]
		r.wantText(update.Text, "Update of "+c.Title)
		r.wantAt(c.at, m, file, update, notice)
		// Where a thread is no place of its own, it is easily missed.
		if m.Broadcast == r.platform.Topics || notice.Broadcast {
			t.Errorf("only a card with buttons should show outside a folded thread: %+v, %+v", m, notice)
		}
	}
	for _, c := range all {
		receipt := room.answerTo(c.at, func() emulator.Event { return r.chat.Say(room.user, c.at, "For "+c.Title) })
		r.wantAt(c.at, receipt)
		r.wantMail(c.Task, "For "+c.Title)
	}
	room.approve(all[0].request.ID)
	r.wantAt(all[0].at, room.closedCard(all[0].request.ID, "Approved by"))

	inside := room
	inside.at = all[1].at
	r.wantText(inside.command("stop").Text, all[1].Title, "Stopped by")
	r.wantTask(all[2].Task, client.TaskActive, 1)
}

func privateChatHasThreadsWhereItCan(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	owner.allowThreads()
	c, other := owner.converse("Release"), owner.converse("Backup")
	if s.LacksDirectThreads {
		owner.wantAnswers(c.Task, c.asked)
		r.chat.Reply(owner.user, c.asked, "Hurry")
	} else {
		owner.wantHeaded(c.Task, c.asked)
		r.chat.Say(owner.user, c.at, "Hurry")
	}
	r.wantMail(c.Task, "Hurry")
	r.wantMail(other.Task)
}

func threadIsReadAfterAnOutage(t *testing.T, s Setup) {
	r, room := startWithThreads(t, s)
	c, other := room.converse("Release"), room.converse("Backup")
	r.Stop()
	r.chat.Say(r.stranger("eve").user, c.at, "Mine")
	r.chat.Say(room.user, c.at, "First")
	r.chat.Say(room.user, other.at, "Elsewhere")
	r.chat.Say(room.user, c.at, "Second")
	r.restart()
	r.wantMail(c.Task, "First", "Second")
	r.wantMail(other.Task, "Elsewhere")
}

func unreadableMessageInAThreadIsNotLostInSilence(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s.withoutReactions())
	room.allowThreads()
	c := room.converse("Release")
	room.converse("Backup")
	r.chat.Say(room.user, c.at, "Unheard")
	owner.sees("room:ops", "not passed on", "Mention the bot")
	r.wantAt(c.at, room.sayAt(c.at, "Heard"))
	r.wantMail(c.Task, "Heard")
}

func taskCardGoesFirstEvenAfterAFailure(t *testing.T, s Setup) {
	r, room := startWithThreads(t, s)
	r.chat.Inject(emulator.Fault{Op: emulator.OpSend, Kind: emulator.ServerError, Times: 1})
	c := room.converse("Release")
	room.wantHeaded(c.Task, c.asked)
}

// wantAnswers checks that a card is a reply to its task's, where the person is looking.
func (p person) wantAnswers(task client.Task, m emulator.Message) {
	p.r.t.Helper()
	p.r.wantAt(p.at, m)
	if top := p.card(task.ID); m.ReplyTo != top.ID {
		p.r.t.Errorf("%+v is no reply to %+v", m, top)
	}
}

func withoutThreadsCardsAnswerTheirTasksCard(t *testing.T, s Setup) {
	r, owner, room := startInRoom(t, s)
	var rooms []person
	if s.Threads.Allow != nil {
		rooms = append(rooms, room)
	}
	if r.platform.Topics {
		topic := owner.bind(r.chat.NewThread(r.newGroup().Chat), "web")
		topic.allowThreads()
		rooms = append(rooms, topic)
	}
	for _, p := range rooms {
		c := p.converse("Release")
		p.wantAnswers(c.Task, c.asked)
		p.approve(c.request.ID)
	}
	// A task that asks for no thread gets none.
	room.allowThreads()
	if _, m := room.askIn(room.startTask("Backup")); m.Place != room.at || m.ReplyTo != "" {
		t.Errorf("the card is %+v", m)
	}
}

func threadThatCannotBeStartedHoldsUpNoCard(t *testing.T, s Setup) {
	r, room := startWithThreads(t, s)
	end := r.chat.Inject(emulator.Fault{Op: emulator.OpOther, Chat: room.at.Chat, Kind: emulator.RateLimit, After: time.Hour})
	c := room.converse("Release")
	room.wantAnswers(c.Task, c.asked)
	end()
	_, m := room.askIn(c.Task)
	room.wantHeaded(c.Task, m)
}

func lockedThreadLosesNoCard(t *testing.T, s Setup) {
	r, room := startWithThreads(t, s)
	c := room.converse("Release")
	s.Threads.Lock(r.chat, c.at)
	request, m := room.askIn(c.Task)
	r.wantAt(room.at, m)
	room.approve(request.ID)
	r.cancel(c.request.ID)
	room.catchUp()
	room.wantNeverSuspended()
}

func (p person) wantNeverSuspended() {
	p.r.t.Helper()
	if slices.ContainsFunc(p.r.audit(), func(e client.Event) bool { return e.Type == "room.unreachable" }) {
		p.r.t.Error("the room was suspended")
	}
}

func deletedThreadGivesUpItsOpenCards(t *testing.T, s Setup) {
	r, room := startWithThreads(t, s)
	c := room.converse("Release")
	s.Threads.Delete(r.chat, c.at)
	if !s.HidesDeletions {
		room.card(c.request.ID)
	}
	request, m := room.askIn(c.Task)
	r.wantAt(room.at, m, room.card(c.request.ID), room.card(c.ID))
	room.approve(request.ID)
	room.approve(c.request.ID)
	room.wantNeverSuspended()
}

func threadStartsAfreshWithADeletedCard(t *testing.T, s Setup) {
	r, room := startWithThreads(t, s)
	c := room.converse("Release")
	r.chat.Delete(room.card(c.ID))
	r.update(c.Task, client.NewUpdate{Text: "Building"})
	room.card(c.ID, "Building")
	_, m := room.askIn(c.Task)
	room.wantHeaded(c.Task, m)
}
