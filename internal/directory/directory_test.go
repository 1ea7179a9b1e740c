package directory

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/store"
)

// home is one transaction after another on a fresh database, with a clock that the test moves.
type home struct {
	t     *testing.T
	path  string
	db    *store.DB
	now   time.Time
	owner Person
}

func newHome(t *testing.T) *home {
	h := &home{t: t, path: pgtest.Or(t, filepath.Join(t.TempDir(), "gateway.db"), store.Open), now: time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)}
	var err error
	if h.db, err = store.Open(t.Context(), h.path, store.Options{Now: func() time.Time { return h.now }}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = h.db.Close() })
	h.owner = get(h, Bootstrap)
	return h
}

func (h *home) pass(d time.Duration) { h.now = h.now.Add(d) }

func (h *home) try(fn func(*store.Tx) error) error { return h.db.Write(h.t.Context(), fn) }

func (h *home) do(fn func(*store.Tx) error) {
	h.t.Helper()
	if err := h.try(fn); err != nil {
		h.t.Fatal(err)
	}
}

func get[T any](h *home, fn func(*store.Tx) (T, error)) T {
	h.t.Helper()
	result, err := store.Change(h.t.Context(), h.db, fn)
	if err != nil {
		h.t.Fatal(err)
	}
	return result
}

func errorOf[T any](h *home, fn func(*store.Tx) (T, error)) error {
	_, err := store.Change(h.t.Context(), h.db, fn)
	return err
}

// who returns the name of the person whom a look-up finds, or "".
func (h *home) who(find func(*store.Tx, string) (Person, bool, error), key string) string {
	h.t.Helper()
	return get(h, func(tx *store.Tx) (string, error) {
		p, _, err := find(tx, key)
		return p.Name, err
	})
}

func (h *home) workspace(name string) string {
	return get(h, func(tx *store.Tx) (string, error) { return EnsureWorkspace(tx, name) })
}

func (h *home) personIn(workspace, name string, role Role) Person {
	h.t.Helper()
	return get(h, func(tx *store.Tx) (Person, error) { return EnsurePerson(tx, workspace, name, role) })
}

func (h *home) person(name string, role Role) Person {
	h.t.Helper()
	return h.personIn(h.owner.Workspace, name, role)
}

func (h *home) agent(name string) Agent {
	return get(h, func(tx *store.Tx) (Agent, error) { return EnsureAgent(tx, h.owner.Workspace, name) })
}

func (h *home) update(p Person) error {
	return h.try(func(tx *store.Tx) error { return UpdatePerson(tx, p, Admin()) })
}

func (h *home) remove(p Person) error {
	return h.try(func(tx *store.Tx) error { return RemovePerson(tx, p) })
}

func (h *home) wantRefusal(err error, code fault.Code, text string) {
	h.t.Helper()
	if !fault.Is(err, code) || !strings.Contains(err.Error(), text) {
		h.t.Errorf("got %v, want a %s refusal that says %q", err, code, text)
	}
}

func (h *home) wantEvents(subject string, want ...string) {
	h.t.Helper()
	var got []string
	for _, e := range get(h, func(tx *store.Tx) ([]store.Event, error) { return store.EventsOf(tx, subject) }) {
		got = append(got, string(e.Type))
	}
	if !slices.Equal(got, want) {
		h.t.Errorf("the log has %q, want %q", got, want)
	}
}

func (h *home) wantNotOnDisk(secrets ...string) {
	h.t.Helper()
	var files []byte
	suffixes := []string{"", "-wal"}
	if pgtest.Chosen() {
		files, suffixes = pgtest.Dump(h.t, h.path, store.Tables()), nil
	}
	for _, suffix := range suffixes {
		data, err := os.ReadFile(h.path + suffix)
		if err != nil {
			h.t.Fatal(err)
		}
		files = append(files, data...)
	}
	for _, secret := range secrets {
		if bytes.Contains(files, []byte(secret)) || !bytes.Contains(files, []byte(hash(secret))) {
			h.t.Errorf("%s must be stored as its hash and in no other way", secret)
		}
	}
}

func TestAFreshHomeHasOneOwnerHoweverOftenItStarts(t *testing.T) {
	h := newHome(t)
	if h.owner.Name != "owner" || h.owner.Role != Owner || h.workspace("Default") != h.owner.Workspace {
		t.Errorf("the first person is %+v", h.owner)
	}
	h.owner.Name = "Ada"
	if err := h.update(h.owner); err != nil {
		t.Fatal(err)
	}
	if again := get(h, Bootstrap); again != h.owner {
		t.Errorf("a second start gave %+v", again)
	}
	h.wantEvents(h.owner.ID, "person.created", "person.updated")
}

func TestNamesAreVisibleAndIgnoreLetterCase(t *testing.T) {
	h := newHome(t)
	for _, name := range []string{"Zoë O'Neil", "ci-bot_2@example.com", "李雷", strings.Repeat("é", maxNameLength)} {
		p, a := h.person(name, ""), h.agent(name)
		if upper := strings.ToUpper(name); h.person(upper, "") != p || h.agent(upper) != a || p.Name != name {
			t.Errorf("%q is not one name in every letter case", name)
		}
	}
	for _, name := range []string{
		" ", "new ", "a\nb", "a\x00", "a\u202eb", "a\u200bb", "\u3164", "a\ufe0f", "<b>", "role:owner", "%", "\xff",
		strings.Repeat("x", maxNameLength+1),
	} {
		for field, err := range map[string]error{
			"workspace": errorOf(h, func(tx *store.Tx) (string, error) { return EnsureWorkspace(tx, name) }),
			"person":    errorOf(h, func(tx *store.Tx) (Person, error) { return EnsurePerson(tx, h.owner.Workspace, name, "") }),
			"agent":     errorOf(h, func(tx *store.Tx) (Agent, error) { return EnsureAgent(tx, h.owner.Workspace, name) }),
		} {
			h.wantRefusal(err, fault.InvalidParams, field+": ")
		}
	}
}

func TestWorkspacesAreKeptApart(t *testing.T) {
	h := newHome(t)
	other := h.workspace("other")
	ada, theirAda, bo := h.person("Ada", ""), h.personIn(other, "Ada", ""), h.personIn(other, "Bo", "")
	if theirAda.ID == ada.ID || theirAda.Role != Owner || bo.Role != Member {
		t.Errorf("the other workspace has %+v and %+v", theirAda, bo)
	}
	agent := h.agent("ci")
	_, err := h.address(agent, "Bo")
	h.wantRefusal(err, fault.InvalidParams, `no person named "Bo"`)
	h.wantRefusal(h.try(func(tx *store.Tx) error { return SetOwner(tx, agent, bo) }), fault.NotFound, `no person named "Bo"`)

	h.mustPair(theirAda, "7")
	owners, _ := h.address(agent)
	h.wantPeople(owners, "owner")
	if rooms := h.rooms(owners); len(rooms) != 0 || (Caller{Person: &theirAda}).Sees(agent.Workspace, agent.ID, owners) {
		t.Errorf("another workspace's owner counts among these owners: %+v", rooms)
	}

	token := h.agentToken(agent)
	h.wantRefusal(h.try(func(tx *store.Tx) error { return RevokeToken(tx, other, token.ID) }), fault.NotFound, "no token")
	if listed := h.tokens(other); len(listed) != 0 {
		t.Errorf("the other workspace lists %+v", listed)
	}
}
