package e2e

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/emulator"
)

type listed struct{ ID, Name, Owner, Kind, Holder, Problem, Token string }

func listOf(m *bintest.Machine, noun string) []listed {
	return bintest.RunJSON[struct{ Items []listed }](m, noun, "list").Items
}

// openStream returns what a stream sends, followed by a line that says when the server has closed it.
func openStream(t *testing.T, through *http.Client, method, address, token string) *bintest.Output {
	t.Helper()
	r, err := http.NewRequestWithContext(t.Context(), method, address, nil)
	if err != nil {
		t.Fatal(err)
	}
	r.Header.Set("Authorization", "Bearer "+token)
	response, err := through.Do(r) //nolint:bodyclose // the goroutine that reads it closes it
	if err != nil {
		t.Fatal(err)
	}
	if response.StatusCode != http.StatusOK {
		t.Fatalf("%s: %s", address, response.Status)
	}
	var sent bintest.Output
	go func() {
		defer response.Body.Close()
		if _, err := io.Copy(&sent, response.Body); err == nil {
			_, _ = io.WriteString(&sent, "\nclosed\n")
		}
	}()
	return &sent
}

func TestCommandsCutOffOpenWaitsAndStreams(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	base := m.Serve().Stdout.Await(t, `(http://\S+)/login/`)
	for _, noun := range []string{"token", "agent"} {
		made := bintest.RunJSON[listed](m, "token", "create", "--agent", "ci")
		events := openStream(t, http.DefaultClient, http.MethodGet, base+"/v1/events", made.Token)
		asker := m.With("GATEWAY_TOKEN="+made.Token).Start("ask", "Deploy?")
		events.Await(t, "request.created")
		if noun == "token" {
			m.Run("token", "revoke", made.ID)
		} else {
			m.Run("agent", "remove", "CI")
		}
		asker.WantExit(2).Stderr.Await(t, "revoked")
		events.Await(t, "\nclosed\n")
	}
	if open := m.Run("pending"); strings.Contains(open, "Deploy?") {
		t.Errorf("a removed agent's request is pending:\n%s", open)
	}

	m.Run("person", "add", "reviewer")
	for _, noun := range []string{"token", "person"} {
		jar, _ := cookiejar.New(nil) // it has no way to fail
		browser := &http.Client{Jar: jar}
		_, secret, _ := strings.Cut(m.Run("login", "--person", "reviewer"), "/login/")
		openStream(t, browser, http.MethodPost, base+"/login/"+secret, "")
		live := openStream(t, browser, http.MethodGet, base+"/live", "")
		if tokens := listOf(m, "token"); noun == "token" {
			m.Run("token", "revoke", tokens[slices.IndexFunc(tokens, func(l listed) bool { return l.Kind == "session" })].ID)
		} else {
			m.Run("person", "remove", "reviewer")
		}
		live.Await(t, `data: ended\s+closed`)
	}
}

func TestAgentsAreListedGivenAnOwnerAndRemoved(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t)
	want := func(agents ...string) {
		t.Helper()
		var got []string
		for _, a := range listOf(m, "agent") {
			got = append(got, a.Name+":"+a.Owner)
		}
		if !slices.Equal(got, agents) {
			t.Fatalf("the agents are %q, want %q", got, agents)
		}
	}
	m.Run("token", "create", "--agent", "ci")
	m.Run("agent", "set", "ci", "--owner", "owner")
	m.Start("agent", "set", "ci", "--owner", "nobody").WantExit(2).Stderr.Await(t, `no person named "nobody"`)
	m.Start("agent", "set", "ci", "--owner", "").WantExit(2).Stderr.Await(t, "--owner is empty")
	m.Start("agent", "set", "ci").WantExit(2).Stderr.Await(t, "either --owner")
	want("ci:owner")
	m.Run("agent", "set", "ci", "--no-owner")
	want("ci:")
	m.Run("agent", "remove", "ci")
	want()
	m.Start("agent", "remove", "ci").WantExit(2).Stderr.Await(t, `no agent named "ci"`)
}

func TestRoomsAreListedWithTheirHealthAndUnbound(t *testing.T) {
	t.Parallel()
	m := bintest.NewMachine(t).With("GATEWAY_DELIVERY_PACE=false")
	tg := m.WithTelegram()
	owner, group := bintest.PairOwner(t, m.Serve(), tg), emulator.Place{Chat: tg.NewGroup("Ops")}
	tg.Say(owner, group, "/bind ops")
	inGroup := func(match func(emulator.Message) bool) { emulator.WaitMessage(t, tg, group.Chat, match) }
	inGroup(func(m emulator.Message) bool { return strings.Contains(m.Text, "ops") })
	m.Start("ask", "Deploy?", "--to", "room:ops")
	inGroup(func(m emulator.Message) bool { return strings.Contains(m.Text, "Deploy?") && len(m.Buttons) > 0 })
	if rooms := listOf(m, "room"); len(rooms) != 2 || rooms[1].Name != "room:ops" || rooms[0].Problem+rooms[1].Problem != "" {
		t.Fatalf("the rooms are %+v", rooms)
	}

	m.Start("room", "unbind", "owner").WantExit(2).Stderr.Await(t, "gateway unpair")
	m.Run("room", "unbind", "#Ops")
	inGroup(func(m emulator.Message) bool {
		return !strings.Contains(m.Text, "/bind") && m.Edits > 0 && len(m.Buttons) == 0
	})

	tg.Block(owner)
	m.Start("ask", "Are you there?").Stderr.Await(t, "(?i)blocked")
	if rooms := listOf(m, "room"); len(rooms) != 1 || !strings.Contains(rooms[0].Problem, "block") {
		t.Fatalf("the rooms are %+v", rooms)
	}
}
