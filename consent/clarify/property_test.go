package clarify_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/consent/clarify"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

var questions = []client.Question{
	{ID: "1", Text: "Which checks?", Choices: client.Choices("lint", "unit"), Multi: true},
	{ID: "2", Text: "Where to?", Choices: client.Choices("staging", "production")},
	{ID: "3", Text: "Which parts?", Choices: client.Choices("api", "web"), Multi: true},
	{ID: "4", Text: "What is it called?"},
}

// sight is a copy of the card as one person knows it. It is read from the card alone.
type sight struct {
	card.Card
	question string
	ticked   map[string]bool
	// own is the person's own text among the choices.
	own string
	// prompt, if set, makes this a request for text that was opened from the card.
	prompt *mediation.Prompt
}

const ownMark = "✏️ text"

func see(c card.Card) *sight {
	s := &sight{Card: c, question: strings.Fields(c.Heading)[2], ticked: map[string]bool{}}
	for _, b := range slices.Concat(c.Buttons...) {
		label, ticked := strings.CutPrefix(b.Label, "✅ ")
		if strings.HasPrefix(label, ownMark) {
			s.own, label = strings.TrimPrefix(label, "✏️ "), ownMark
		}
		s.ticked[label] = ticked
	}
	return s
}

func (s *sight) answer() (texts []string) {
	for _, label := range []string{"lint", "unit", "api", "web"} {
		if s.ticked[label] {
			texts = append(texts, label)
		}
	}
	if s.ticked[ownMark] {
		texts = append(texts, s.own)
	}
	return texts
}

// viewer is a person in one place, with every copy and prompt that they have been shown there.
type viewer struct {
	room   directory.Room
	sights []*sight
}

// learn applies a viewer's own tap to what they know. In a chat that holds for the copies that lag too.
func (v *viewer) learn(from *sight, change func(*sight)) {
	for _, s := range v.sights {
		if v.room.ID != "" && s.question == from.question {
			change(s)
		}
	}
}

// game plays one batch inside one transaction.
type game struct {
	t      *testing.T
	tx     *store.Tx
	id     string
	person directory.Person
	random *rand.Rand
	want   map[string][]string
	moves  []string
}

func (g *game) check(err error) {
	if err != nil {
		g.t.Errorf("%v, after:\n%s", err, strings.Join(g.moves, "\n"))
	}
}

func (g *game) request() consent.Request {
	r, err := consent.Current(g.tx, directory.Caller{Person: &g.person}, g.id)
	g.check(err)
	return r
}

func (g *game) draw() (c card.Card) {
	g.check(clarify.Kind.Draw(g.tx, g.request(), &c))
	return c
}

func (g *game) write(v *viewer, s *sight) {
	text := fmt.Sprint("text", len(g.moves))
	g.moves = append(g.moves, fmt.Sprintf("%q writes %s for %s", v.room.ID, text, s.prompt.Arg))
	a := mediation.Action{Verb: s.prompt.Verb, Arg: s.prompt.Arg, Text: text, Person: g.person, Room: v.room}
	result, _, err := clarify.Kind.Reply(g.tx, g.request(), a)
	g.check(err)
	if result.Refused {
		return
	}
	addText := func(s *sight) { s.own, s.ticked[ownMark] = text, true }
	v.learn(s, addText)
	if strings.HasPrefix(result.Say[0].Text, "Your text is ticked") {
		g.followTicks(s.question)
		return
	}
	sent := &sight{ticked: maps.Clone(s.ticked)}
	addText(sent)
	g.want[s.question] = sent.answer()
}

// followTicks expects an answered question's answer to be what the card now has ticked.
func (g *game) followTicks(question string) {
	if _, answered := g.want[question]; !answered {
		return
	}
	g.want[question] = see(g.draw()).answer()
	if len(g.want[question]) == 0 {
		delete(g.want, question)
	}
}

func (g *game) tap(v *viewer, s *sight) {
	buttons := slices.Concat(s.Buttons...)
	b := buttons[g.random.IntN(len(buttons)-1)] // any but Dismiss
	a, _ := mediation.ParseButton(b.Data)
	a.Person, a.Room = g.person, v.room
	g.moves = append(g.moves, fmt.Sprintf("%q taps %s (%s)", v.room.ID, b.Label, a.Arg))
	before := see(g.draw()).answer()
	result, err := clarify.Kind.Press(g.tx, consent.Machine{}, g.request(), a)
	g.check(err)
	switch {
	case result.Refused:
	case result.Prompt != nil:
		opened := *s
		opened.prompt, opened.ticked = result.Prompt, maps.Clone(s.ticked)
		v.sights = append(v.sights, &opened)
	case a.Verb == clarify.VerbPick:
		g.want[s.question] = []string{b.Label}
	case a.Verb == clarify.VerbTick || a.Verb == clarify.VerbClear:
		label := strings.TrimPrefix(b.Label, "✅ ")
		if strings.HasPrefix(label, ownMark) {
			label = ownMark
		}
		v.learn(s, func(s *sight) { s.ticked[label] = a.Verb == clarify.VerbTick })
		if !slices.Equal(before, see(g.draw()).answer()) {
			g.followTicks(s.question)
		}
	case strings.HasSuffix(b.Label, "Done"):
		g.want[s.question] = s.answer()
	case strings.HasSuffix(b.Label, "Remove answer"):
		delete(g.want, s.question)
	case strings.HasSuffix(b.Label, "Skip") && len(g.want[s.question]) == 0:
		g.want[s.question] = nil
		v.learn(s, func(s *sight) { clear(s.ticked) })
	}
}

func (g *game) play() {
	viewers := []*viewer{{room: directory.Room{ID: "one chat"}}, {room: directory.Room{ID: "another"}}, {}}
	for g.request().State == consent.Pending && !g.t.Failed() {
		v := viewers[g.random.IntN(len(viewers))]
		if len(v.sights) == 0 || g.random.IntN(2) == 0 {
			v.sights = append(v.sights, see(g.draw()))
		}
		age := min(int(g.random.ExpFloat64()*2), len(v.sights)-1)
		if s := v.sights[len(v.sights)-1-age]; s.prompt != nil {
			g.write(v, s)
		} else {
			g.tap(v, s)
		}
		answers, err := clarify.Answers(g.tx, g.request())
		g.check(err)
		same := func(a clarify.Answer, texts []string) bool { return slices.Equal(a.Texts, texts) }
		if !maps.EqualFunc(answers, g.want, same) {
			g.check(fmt.Errorf("the answers are %v, but the cards showed %v", answers, g.want))
		}
	}
	closed := card.PlainText(g.draw().Status)
	for _, q := range questions {
		line := q.Text + " → " + strings.Join(g.want[q.ID], ", ")
		if !g.t.Failed() && !strings.Contains(closed, line) {
			g.check(fmt.Errorf("the closed card lacks %q:\n%s", line, closed))
		}
	}
}

func TestTheAskerGetsWhatTheCardsShowedWhicheverCopiesArePressed(t *testing.T) {
	gateway := gatewaytest.Start(t, nil)
	for seed := range uint64(100) {
		id := gateway.Ask(client.NewRequest{Title: "Release", Questions: questions}).ID
		gateway.Write(func(tx *store.Tx) error {
			random := rand.New(rand.NewPCG(seed, 0))
			g := game{t: t, tx: tx, id: id, person: gateway.Owner, random: random, want: map[string][]string{}}
			g.play()
			return nil
		})
		if t.Failed() {
			t.Fatalf("with the seed %d", seed)
		}
	}
}
