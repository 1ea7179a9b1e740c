package inbox_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/admin"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/store"
)

func newPersonToken(g *gatewaytest.Gateway, p directory.Person) (token directory.Token) {
	g.Write(func(tx *store.Tx) (err error) {
		token, err = admin.AsAdministrator(tx, p.Workspace).NewPersonToken(p)
		return err
	})
	return token
}

// seesEnded waits for a card to say how its way in ended, and to lose its button.
func (a account) seesEnded(texts ...string) {
	a.t.Helper()
	if _, offered := a.sees(texts...).Button("Revoke"); offered {
		a.t.Errorf("the card with %q still offers Revoke", texts)
	}
}

func TestOnlyItsPersonRevokesANewTokenFromItsCard(t *testing.T) {
	g, chat := withChat(t)
	ann := g.Person("default", "ann")
	anns, owner := pair(t, g, chat, ann), pair(t, g, chat, g.Owner)
	token := newPersonToken(g, ann)
	holder := &client.Client{URL: g.URL, Token: token.Secret}
	announced := anns.sees("An API token was made for ann", token.ID)
	if strings.Contains(announced.Text, token.Secret) {
		t.Fatal("the card shows the secret")
	}
	button, _ := announced.Button("Revoke")
	emulator.WaitToast(t, chat, chat.PressData(owner.User, owner.sees("Paired as"), button.Data))
	signIn(t, g, g.Owner).post("/press", url.Values{"button": {button.Data}}).lacks(t, "Revoked")

	voted := g.Ask(client.NewRequest{Title: "Deploy?", To: []string{"ann", "owner"}, Quorum: 2}).ID
	must(holder.Decide(t.Context(), voted, approval))
	g.Restart()
	for range 2 {
		if answer := anns.press(announced, "Revoke"); !strings.Contains(answer, "Revoked") {
			t.Fatalf("Revoke was answered %q", answer)
		}
	}
	if _, err := holder.Get(t.Context(), voted); statusOf(err) != http.StatusUnauthorized {
		t.Errorf("the revoked token got %v", err)
	}
	anns.seesEnded(token.ID, "Revoked")
	wantRequest(t, g, voted, client.Pending, 0)
}

func TestASessionsCardSaysHowItEnded(t *testing.T) {
	g, chat := withChat(t)
	owner, ann := signIn(t, g, g.Owner), g.Person("default", "ann")
	anns := pair(t, g, chat, ann)
	open := func() (*visitor, string) {
		v := signIn(t, g, ann)
		return v, owner.idOf("tok", "ann")
	}

	v, id := open()
	code := v.find(v.post("/connect", url.Values{"platform": {"telegram"}}), `(pair \w{10})`)
	anns.press(anns.sees("A browser signed in", id), "Revoke")
	v.get("/").shows(t, 401)
	anns.seesEnded(id, "Revoked")
	account{t, chat, chat.NewUser("Second")}.says(code, "wrong, used")

	v, id = open()
	anns.sees(id, "until")
	v.post("/logout", nil)
	anns.seesEnded(id, "Signed out")

	_, id = open()
	anns.sees(id, "until")
	owner.end("revoke", id).shows(t, 200, "Revoked")
	anns.seesEnded(id, "Revoked")

	_, id = open()
	anns.sees(id, "until")
	g.Write(admin.AfterRestore)
	anns.seesEnded(id, "Signed out")

	owner = signIn(t, g, g.Owner)
	_, id = open()
	announced := anns.sees(id, "until")
	g.Advance(directory.SessionLifetime + time.Minute)
	anns.press(announced, "Revoke")
	anns.seesEnded(id, "Expired")
}

func TestRevokingAPairingUnlinksOnlyThatAccount(t *testing.T) {
	g, chat := withChat(t)
	first, second := pair(t, g, chat, g.Owner), pair(t, g, chat, g.Owner)
	asked := g.Ask(client.NewRequest{Title: "Deploy?"}).ID
	stale := second.sees("Deploy?")
	first.press(first.sees("was paired as owner", second.ID), "Revoke")
	first.seesEnded(second.ID, "Revoked")
	second.press(stale, "Approve")
	wantRequest(t, g, asked, client.Pending, 0)
	first.press(first.sees("Deploy?"), "Approve")
	wantRequest(t, g, asked, client.Approved, 1)
}

func TestSettingUpAnnouncesNothing(t *testing.T) {
	g, chat := withChat(t)
	v := signIn(t, g, g.Owner)
	owner := pair(t, g, chat, g.Owner)
	owner.says("pair "+g.PairingCode(g.Owner), "Paired as")
	g.LoginURL(g.Owner)
	g.NewAgent(g.Owner, "ci")
	g.Ask(client.NewRequest{Title: "Deploy?"})
	owner.sees("Deploy?")
	for _, m := range chat.Messages(owner.DM.Chat) {
		if _, offered := m.Button("Revoke"); offered {
			t.Errorf("the chat was sent %q", m.Text)
		}
	}
	v.get("/").lacks(t, "Was this you?")
}

func TestTheInboxTellsAPersonWhoHasNoChat(t *testing.T) {
	g, chat := withChat(t)
	v := signIn(t, g, g.Owner)
	acknowledge := func(v *visitor) {
		v.post("/access", url.Values{"newest": {v.find(v.get("/"), `name="newest" value="(\w+)"`)}}).lacks(t, "Was this you?")
	}
	token := newPersonToken(g, g.Owner)
	acknowledge(signIn(t, g, g.Owner)) // a newer session hides nothing from an older one
	v.get("/").shows(t, 200, "Was this you?", "A browser signed in", "An API token was made")
	acknowledge(v)

	v.tap("/access", "Revoke").shows(t, 200, "Revoked", "Inbox session ended", "Token added")
	v.tap("/access", "Revoke").shows(t, 200, "Token ended", token.ID, "This is the browser that you are using")
	pair(t, g, chat, g.Owner)
	v.get("/").shows(t, 200, "Was this you?", "was paired as owner")
}
