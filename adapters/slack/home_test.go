package slack

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// homeRig is a whole gateway, whose owner is ann.
type homeRig struct {
	*rig
	gateway *gatewaytest.Gateway
}

func newHomeRig(t *testing.T) homeRig {
	t.Helper()
	r := homeRig{rig: newRig(t)}
	r.gateway = gatewaytest.Start(t, []mediation.Adapter{r.bot})
	r.pair(r.ann, r.gateway.Owner)
	return r
}

func (r homeRig) pair(u emulator.User, p directory.Person) {
	r.t.Helper()
	emulator.WaitAcked(r.t, r, r.Say(u, u.DM, "pair "+r.gateway.PairingCode(p)))
}

// ask returns once a request's card is in a person's chat.
func (r homeRig) ask(u emulator.User, request client.NewRequest) emulator.Message {
	r.t.Helper()
	id := r.gateway.Ask(request).ID
	return emulator.WaitMessage(r.t, r, u.DM.Chat, func(m emulator.Message) bool { return strings.Contains(m.Text, id) })
}

// home waits for a Home tab to have the text, and links to exactly these cards.
func (r homeRig) home(u emulator.User, text string, cards ...emulator.Message) (home emulator.Message) {
	r.t.Helper()
	var links []string
	for _, m := range cards {
		links = append(links, r.Permalink(m))
	}
	emulator.Wait(r.t, r, fmt.Sprint(text, " and ", links), func() bool {
		home = r.Home(u)
		return strings.Contains(home.Text, text) && slices.Equal(home.Live.Links, links)
	})
	return home
}

func (r homeRig) published(u emulator.User) (times int) {
	for _, call := range r.Calls() {
		if call.Method == "views.publish" && call.Params["user_id"] == u.ID {
			times++
		}
	}
	return times
}

func TestHomeFollowsWhatWaitsForThoseWhoOpenedIt(t *testing.T) {
	r := newHomeRig(t)
	bob := r.NewUser("bob")
	r.pair(bob, r.gateway.Person(directory.DefaultWorkspace, "bob"))
	r.OpenMessages(bob)
	r.OpenHome(r.ann)
	r.home(r.ann, "Nothing is waiting for you")

	r.ask(bob, client.NewRequest{Title: "Bob's secret", To: []string{"bob"}})
	first := r.ask(r.ann, client.NewRequest{Title: "Deploy <!channel> https://example.com"})
	home := r.home(r.ann, "Waiting for you: 1", first)
	t.Log(home.Text)
	if !strings.Contains(home.Text, "Deploy <!channel>") || strings.Contains(home.Text, "secret") || len(home.Buttons)+len(home.Live.Mentions) > 0 {
		t.Errorf("the page is %+v", home)
	}

	r.gateway.Restart()
	r.Inject(emulator.Fault{Op: emulator.OpOther, Kind: emulator.ServerError, Times: 2})
	second := r.ask(r.ann, client.NewRequest{Title: "Migrate"})
	r.home(r.ann, "Waiting for you: 2", first, second)
	if _, err := r.gateway.Agent.Cancel(t.Context(), regexp.MustCompile(`req_\w+`).FindString(first.Text)); err != nil {
		t.Fatal(err)
	}
	r.home(r.ann, "Waiting for you: 1", second)
	if times := r.published(bob); times != 0 {
		t.Errorf("a page that was never opened was published %d times", times)
	}
}

func TestHomeTellsAStrangerHowToJoinAndIsClearedForOneWhoLeaves(t *testing.T) {
	r := newHomeRig(t)
	bob, person := r.NewUser("bob"), r.gateway.Person(directory.DefaultWorkspace, "bob")
	r.gateway.Ask(client.NewRequest{Title: "Rotate the keys", To: []string{"bob", r.gateway.Owner.Name}})
	r.OpenHome(bob)
	if home := r.home(bob, "pair CODE"); strings.Contains(home.Text, "Rotate") {
		t.Errorf("a stranger sees %q", home.Text)
	}
	r.pair(bob, person)
	r.OpenHome(bob)
	r.home(bob, "Rotate the keys", emulator.WaitMessage(t, r, bob.DM.Chat, func(m emulator.Message) bool { return len(m.Buttons) > 0 }))
	r.gateway.Write(func(tx *store.Tx) error { return directory.RemovePerson(tx, person) })
	if home := r.home(bob, "pair CODE"); strings.Contains(home.Text, "Rotate") {
		t.Errorf("someone who was removed sees %q", home.Text)
	}
}

func TestHomeIsNotPublishedAgainForAnotherPersonsChange(t *testing.T) {
	r := newHomeRig(t)
	bob := r.NewUser("bob")
	r.pair(bob, r.gateway.Person(directory.DefaultWorkspace, "bob"))
	for _, u := range []emulator.User{r.ann, bob} {
		r.OpenHome(u)
		r.home(u, "Nothing is waiting")
	}
	var cards []emulator.Message
	before := r.published(r.ann)
	for range 3 {
		cards = append(cards, r.ask(bob, client.NewRequest{Title: "Deploy", To: []string{"bob"}}))
		r.home(bob, "Waiting for you", cards...)
	}
	if after := r.published(r.ann); after != before {
		t.Errorf("the same page was published %d more times", after-before)
	}
}

func TestFullestHomeIsAccepted(t *testing.T) {
	r := newRig(t)
	long := card.Literal(strings.Repeat("<", 120))
	inThread := emulator.Message{Place: emulator.Place{Chat: "C1", Thread: "1.0"}, ID: "2.0"}
	item := mediation.HomeItem{
		Lines: []card.Block{card.Line(long, card.Words(" "), long), card.Line(card.Literal("agent"))},
		Card:  mediation.Copy{Chat: "C1", Thread: "1.0", MessageID: "2.0"},
	}
	page := mediation.Home{Heading: "Waiting", Footer: "More", Items: slices.Repeat([]mediation.HomeItem{item}, mediation.MaxHomeItems)}
	page.Items[0].Card = mediation.Copy{}
	if err := r.bot.ShowHome(t.Context(), "T1/"+r.ann.ID, page); err != nil {
		t.Fatal(err)
	}
	home := r.Home(r.ann)
	if len(home.Live.Links) != mediation.MaxHomeItems-1 || home.Live.Links[0] != r.Permalink(inThread) || !strings.Contains(home.Text, "web inbox") {
		t.Errorf("it links to %q", home.Live.Links)
	}
}
