package mediation

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/store"
)

// project has ada bind a chat as the room ops.
func (r *rig) project(chat string) directory.Room {
	return get(r, func(tx *store.Tx) (directory.Room, error) {
		return directory.Bind(tx, directory.Room{Platform: "fake", Chat: chat, Project: "ops", Person: r.ada.Person})
	})
}

func (r *rig) ops() directory.Audience {
	return get(r, func(tx *store.Tx) (directory.Audience, error) {
		return directory.Address(tx, directory.Agent{Workspace: r.ada.Workspace}, []string{"room:ops"})
	})
}

func (r *rig) askIn(name string, rooms ...directory.Room) string {
	return r.open(ticket{name: name, audience: r.ops()}, rooms...)
}

func (r *rig) move(from, to string) {
	r.check(r.chat.receiver().Moved(context.Background(), from, to))
	synctest.Wait()
}

// wantCursors checks a chat's cursors, each written as "thread@after".
func (r *rig) wantCursors(chat string, want ...string) (cursors []Cursor) {
	r.t.Helper()
	all, err := r.chat.receiver().Cursors(context.Background())
	r.check(err)
	var got []string
	for _, c := range all {
		if c.Chat == chat {
			cursors, got = append(cursors, c), append(got, c.Thread+"@"+c.After)
		}
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the cursors in %s are %q, want %q", chat, got, want)
	}
	return cursors
}

func TestCursorsFollowTheMessagesTakenInOpenRooms(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		r.pass(time.Hour)
		if got := r.wantCursors("ada", "@")[0].Since; !got.Equal(r.ada.OpenedAt) {
			t.Errorf("a new room is read from %v, want %v", got, r.ada.OpenedAt)
		}
		thread := dm("ada")
		thread.Thread = "t"
		r.say(Message{Origin: thread, ID: "1", Text: "hi"})
		r.wantCursors("ada", "@", "t@1")
		for _, id := range []string{"2", "3", "2"} {
			r.say(Message{Origin: dm("ada"), ID: id, Text: "hi"})
		}
		r.say(Message{Origin: dm("ada"), ID: "slash", Text: "/help", Unposted: true})
		r.say(Message{Origin: dm("eve"), ID: "4", Text: "hi"})
		r.restart()
		r.wantCursors("ada", "@3", "t@1")
		r.wantCursors("eve")

		r.unpair(r.ada)
		r.wantCursors("ada")
		r.pass(time.Hour)
		r.room("default", "ada", directory.Owner)
		if got := r.wantCursors("ada", "@")[0].Since; !got.Equal(time.Now()) {
			t.Errorf("a reopened room is read from %v", got)
		}
	})
}

func TestCursorsKeepTheRoomItselfAndItsNewestThreads(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.say(Message{Origin: dm("ada"), ID: "top", Text: "hi"})
		var want []string
		for i := range maxCursors + 5 {
			r.pass(time.Second)
			from := dm("ada")
			from.Thread = string(rune('A' + i))
			r.say(Message{Origin: from, ID: from.Thread, Text: "hi"})
			want = append(want, from.Thread+"@"+from.Thread)
		}
		want = append(want, "@top")
		slices.Reverse(want)
		r.wantCursors("ada", want[:maxCursors]...)
	})
}

func TestMovedChatGetsItsOpenCardsOnce(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		room := r.project("old")
		open := r.askIn("a", room)
		r.close(r.askIn("b", room))
		r.say(Message{Origin: Origin{User: "ada", Chat: "old"}, ID: "1", Text: "/help"})
		r.chat.takeCalls("old")
		for _, to := range []string{"old", "new", "new"} {
			r.move("old", to)
		}
		r.move("no room", "new")
		r.wantCursors("old")
		r.wantCursors("new", "@")
		r.close(open)
		r.wantCalls("new", "send a1", "edit a2")
		r.wantCalls("old")
	})
}

func TestCallThatLearnsOfAMoveIsMadeAgainThereAtOnce(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		room := r.project("old")
		id := r.askIn("a", room)
		r.chat.expect("old", mishap{err: &SendError{Class: Retry, MovedTo: "new", Err: errors.New("upgraded")}})
		r.revise(id)
		r.wantCalls("old", "send a1", "edit a2")
		r.wantCalls("new", "send a2")
		r.wantIdle()
	})
}

// An id from the old chat would name some other message in the new one.
func TestCallUnderWayDuringAMoveLeavesNoCopyBehind(t *testing.T) {
	for name, editing := range map[string]bool{"send": false, "edit": true} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(_ *testing.T, r *rig) {
				slow := mishap{takes: time.Second}
				if editing {
					r.chat.expect("old", mishap{})
				}
				r.chat.expect("old", slow)
				id := r.askIn("a", r.project("old"))
				r.revise(id)
				r.move("old", "new")
				r.pass(time.Minute)
				r.close(id)
				r.wantCalls("new", "send a2", "edit a3")
			})
		})
	}
}

func TestFilesFollowACardThatHadNotLeftBeforeTheMove(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		room := r.project("old")
		r.chat.expect("old", mishap{}, rateLimit(time.Second))
		r.open(ticket{name: "a", audience: r.ops(), files: 1}, room)
		r.move("old", "new")
		r.pass(time.Minute)
		r.wantChat("new", "a-1", "a1")
	})
}

func TestMoveIntoAChatThatIsARoomAlreadyMakesNoTwin(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.askIn("a", r.project("old"), r.project("new"))
		r.move("old", "new")
		r.wantChat("new", "a1")
		r.wantCursors("new", "@")
	})
}

func TestReportedDeletionBringsBackOnlyAnOpenCard(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		room := r.project("team")
		r.askIn("a", room)
		r.close(r.askIn("b", room))
		gone := r.chat.shown("team")
		r.chat.clear("team")
		for _, id := range []string{gone[0].id, gone[1].id, gone[0].id, "somebody else's"} {
			r.check(r.chat.receiver().Deleted(context.Background(), "team", id))
			synctest.Wait()
		}
		r.wantChat("team", "a1")
	})
}

func TestThreadThatTakesNoAnswerDoesNotStopItsRoom(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		room := r.project("team")
		r.chat.expect("team", failure(Unreachable, "the thread is locked"))
		r.say(Message{Origin: Origin{User: "ada", Chat: "team", Thread: "locked"}, ID: "7", Text: "/help"})
		r.askIn("a", room)
		r.wantChat("team", "a1")
		r.wantIdle()
	})
}
