package mediation

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/store"
)

// TestMain fixes the seed and length of the property test; the command line still wins.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// tester is what a rig needs from a test or a property test.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// rig is a hub on a real database and a fakeChat, in a synctest bubble: time passes
// only in pass and jump, and each step returns once the hub is at rest.
// It starts with two owners, paired in the chats "ada" and "bo".
type rig struct {
	t          tester
	db         *store.DB
	chat       *fakeChat
	opts       Options
	hub        *Hub
	stop       context.CancelFunc
	running    sync.WaitGroup
	skew       atomic.Int64
	ada, bo    directory.Room
	onPostgres bool
}

func inBubble(t *testing.T, test func(*testing.T, *rig)) {
	database := newDatabase(t)
	synctest.Test(t, func(t *testing.T) { test(t, newRig(t, database)) })
}

// newDatabase is called outside the bubble, which a server would outlive.
func newDatabase(t *testing.T) string {
	return pgtest.Or(t, filepath.Join(t.TempDir(), "gateway.db"), store.Open)
}

func newRig(t tester, database string) *rig {
	r := &rig{t: t, onPostgres: store.IsPostgres(database), chat: &fakeChat{mishaps: map[string][]mishap{}}}
	r.opts = Options{Adapters: []Adapter{r.chat}, Subjects: []Subject{ticket{}}, Team: noRules{}}
	var err error
	r.db, err = store.Open(context.Background(), database, store.Options{
		Alone: true,
		Now:   func() time.Time { return time.Now().Add(time.Duration(r.skew.Load())) },
	})
	r.check(err)
	r.exec(createTickets)
	r.ada, r.bo = r.room("default", "ada", directory.Owner), r.room("default", "bo", directory.Owner)
	r.start()
	t.Cleanup(func() {
		r.stop()
		r.running.Wait()
		r.chat.late.Wait()
		r.check(r.db.Close())
	})
	return r
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}

func (r *rig) start() {
	ctx, stop := context.WithCancel(context.Background())
	hub := NewHub(r.db, r.opts)
	r.hub, r.stop = hub, stop
	r.running.Go(func() { hub.Run(ctx) })
	synctest.Wait()
}

// halt stops the hub without waiting for a call that has stalled.
func (r *rig) halt() {
	r.stop()
	synctest.Wait()
}

func (r *rig) restart() {
	r.halt()
	r.start()
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// jump moves the wall clock and no timer, as a machine that was suspended finds it.
func (r *rig) jump(d time.Duration) {
	r.skew.Add(int64(d))
	r.db.NotifyAll()
	synctest.Wait()
}

func get[T any](r *rig, fn func(*store.Tx) (T, error)) T {
	r.t.Helper()
	result, err := store.Change(context.Background(), r.db, fn)
	r.check(err)
	synctest.Wait()
	return result
}

func (r *rig) write(fn func(*store.Tx) error) {
	r.t.Helper()
	r.check(r.db.Write(context.Background(), fn))
	synctest.Wait()
}

func (r *rig) exec(statement string) {
	r.t.Helper()
	r.write(func(tx *store.Tx) error { return tx.Exec(statement) })
}

func (r *rig) code(workspace, name string, role directory.Role) string {
	return get(r, func(tx *store.Tx) (string, error) {
		id, err := directory.EnsureWorkspace(tx, workspace)
		if err != nil {
			return "", err
		}
		p, err := directory.EnsurePerson(tx, id, name, role)
		if err != nil {
			return "", err
		}
		return directory.NewPairingCode(tx, p, directory.Admin())
	})
}

// room pairs a person whose name is also that of their account and their chat.
func (r *rig) room(workspace, name string, role directory.Role) directory.Room {
	code := r.code(workspace, name, role)
	return get(r, func(tx *store.Tx) (directory.Room, error) {
		return directory.Pair(tx, code, directory.Identity{Platform: "fake", User: name}, name, nil)
	})
}

func (r *rig) unpair(room directory.Room) {
	r.write(func(tx *store.Tx) error {
		_, err := directory.Unpair(tx, room.Person, "")
		return errors.Join(err, Refresh(tx, room.ID))
	})
}

// open makes a ticket for the workspace's owners, shows it in the rooms, and returns its id.
func (r *rig) open(k ticket, rooms ...directory.Room) string {
	return get(r, func(tx *store.Tx) (string, error) {
		owners, err := directory.Address(tx, directory.Agent{}, nil)
		k.id, k.agent = ids.New("tkt"), cmp.Or(k.agent, "agent")
		if k.audience.Equal(directory.Audience{}) {
			k.audience = owners
		}
		return k.id, errors.Join(err,
			tx.Exec(`INSERT INTO ticket VALUES ($1, $2, $3, $4, 1, FALSE, $5, $6)`, k.id, k.name, k.agent, k.audience, k.body, k.files),
			Show(tx, k.id, k.agent, cmp.Or(k.urgency, Urgent), rooms...))
	})
}

// ask shows a plain ticket to ada.
func (r *rig) ask(name string) string { return r.open(ticket{name: name}, r.ada) }

func (r *rig) revise(id string) {
	r.write(func(tx *store.Tx) error { return reviseTicket(tx, id, false) })
}

func (r *rig) close(id string) {
	r.write(func(tx *store.Tx) error { return reviseTicket(tx, id, true) })
}

func (r *rig) resend(id string) { r.write(func(tx *store.Tx) error { return Resend(tx, id) }) }

func (r *rig) ticket(id string) ticket {
	return get(r, func(tx *store.Tx) (ticket, error) { return loadTicket(tx, id) })
}

func dm(user string) Origin { return Origin{User: user, Chat: user, Direct: true} }

func tap(from Origin, messageID, verb, subject string) Press {
	return Press{Origin: from, ID: ids.New("tap"), MessageID: messageID, Data: ButtonData(Verb(verb), subject, "")}
}

func (r *rig) tryPress(p Press) (Answer, error) {
	defer synctest.Wait()
	r.chat.tell(p.MessageID)
	return r.chat.receiver().Press(context.Background(), p)
}

func (r *rig) press(p Press) Answer {
	r.t.Helper()
	answer, err := r.tryPress(p)
	r.check(err)
	return answer
}

func (r *rig) say(m Message) Answer {
	r.t.Helper()
	m.ID = cmp.Or(m.ID, ids.New("msg"))
	answer, err := r.chat.receiver().Message(context.Background(), m)
	r.check(err)
	synctest.Wait()
	return answer
}

func (r *rig) access(chat, cause string) {
	r.check(r.chat.receiver().Access(context.Background(), chat, cause))
	synctest.Wait()
}

// last returns the newest message in a chat.
func (r *rig) last(chat string) fakeMessage {
	r.t.Helper()
	messages := r.chat.shown(chat)
	if len(messages) == 0 {
		r.t.Fatalf("%s's chat is empty", chat)
	}
	return messages[len(messages)-1]
}

// wantCalls checks a chat's calls since the last check.
func (r *rig) wantCalls(chat string, want ...string) {
	r.t.Helper()
	var got []string
	for _, c := range r.chat.takeCalls(chat) {
		got = append(got, c.what)
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("calls to %s were %q, want %q", chat, got, want)
	}
}

// wantChat checks the headings of a chat's cards and the names of its files.
func (r *rig) wantChat(chat string, want ...string) {
	r.t.Helper()
	var got []string
	for _, m := range r.chat.shown(chat) {
		if m.file != nil {
			m.card.Heading = m.file.Name
		}
		got = append(got, m.card.Heading)
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("%s sees %q, want %q", chat, got, want)
	}
}

// wantState checks a subject's delivery to ada.
func (r *rig) wantState(id string, state DeliveryState, cause string) {
	r.t.Helper()
	got := get(r, func(tx *store.Tx) ([]Delivery, error) { return Deliveries(tx, id) })
	if want := (Delivery{Platform: "fake", Room: "ada", State: state, Error: cause}); !slices.Contains(got, want) {
		r.t.Fatalf("deliveries are %+v, want %+v", got, want)
	}
}

func (r *rig) wantIdle() {
	r.t.Helper()
	if rooms := get(r, roomsWithWork); len(rooms) > 0 {
		r.t.Fatalf("work is still owed to %v", rooms)
	}
}

func (r *rig) wantEvents(subject string, want ...string) {
	r.t.Helper()
	var got []string
	for _, e := range get(r, func(tx *store.Tx) ([]store.Event, error) { return store.EventsOf(tx, subject) }) {
		got = append(got, string(e.Type))
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("the log has %q, want %q", got, want)
	}
}

// failWrites makes a kind of write fail, such as "INSERT ON inbound", until mend is called.
func (r *rig) failWrites(kind string) (mend func()) {
	r.exec(pgtest.Break(kind, "TRUE", "disk trouble"))
	return func() { r.exec(pgtest.Mend()) }
}

// noRules is a Team with no rules and no open work.
type noRules struct{}

func (noRules) Safeguards(*store.Tx, string) (directory.Safeguards, error) {
	return directory.Safeguards{}, nil
}

func (noRules) Paired(*store.Tx, directory.Room, directory.Identity) error { return nil }

func (noRules) Unbound(tx *store.Tx, room directory.Room, _ store.Actor) error {
	return Refresh(tx, room.ID)
}
