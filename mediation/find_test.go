package mediation

import (
	"context"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/gateway/gateway/mediation/card"
)

// searchableChat is a fakeChat with a history to search.
type searchableChat struct{ *fakeChat }

func (s searchableChat) Find(_ context.Context, to Destination, ref string, known []string) (id string, err error) {
	err = s.call(to.Chat, "find", func() error {
		for _, m := range s.messages {
			if id == "" && m.to.Chat == to.Chat && m.card.Ref == ref && !m.deleted && !slices.Contains(known, m.id) {
				id = m.id
			}
		}
		return nil
	})
	return id, err
}

func (r *rig) use(a Adapter) {
	r.opts.Adapters = []Adapter{a}
	r.restart()
}

func TestDoubtfulSendIsLookedForBeforeItIsRepeated(t *testing.T) {
	works, timeout := mishap{}, failure(Unknown, "timeout")
	for name, c := range map[string]struct {
		mishaps []mishap
		calls   []string
		cards   int
	}{
		"it arrived":             {[]mishap{lostReply(0)}, []string{"send a1", "find"}, 1},
		"it did not":             {[]mishap{timeout}, []string{"send a1", "find", "send a1"}, 1},
		"it cannot have":         {[]mishap{rateLimit(time.Second)}, []string{"send a1", "send a1"}, 1},
		"the search fails":       {[]mishap{lostReply(0), timeout, rateLimit(time.Second)}, []string{"send a1", "find", "find", "find"}, 1},
		"it can never search":    {[]mishap{lostReply(0), failure(Rejected, "no scope")}, []string{"send a1", "find", "send a1"}, 2},
		"the doubt outlasts 429": {[]mishap{timeout, works, rateLimit(time.Second)}, []string{"send a1", "find", "send a1", "find", "send a1"}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(_ *testing.T, r *rig) {
				r.use(searchableChat{r.chat})
				r.chat.expect("ada", c.mishaps...)
				r.ask("a")
				r.pass(time.Minute)
				r.wantCalls("ada", c.calls...)
				r.wantChat("ada", slices.Repeat([]string{"a1"}, c.cards)...)
				r.wantIdle()
			})
		})
	}
}

func TestFoundCardIsClosedThoughItsSubjectEndedMeanwhile(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.use(searchableChat{r.chat})
		r.chat.expect("ada", lostReply(0))
		r.close(r.ask("a"))
		r.restart()
		r.pass(time.Minute)
		r.wantCalls("ada", "send a1", "find", "edit a2")

		r.chat.expect("ada", failure(Unknown, "timeout"))
		r.close(r.ask("b"))
		r.pass(time.Minute)
		r.wantCalls("ada", "send b1", "find")
		r.wantIdle()
	})
}

func TestEarlierCopyIsNotTakenForTheLostOne(t *testing.T) {
	inBubble(t, func(_ *testing.T, r *rig) {
		r.use(searchableChat{r.chat})
		id := r.ask("a")
		r.chat.expect("ada", failure(Unknown, "timeout"))
		r.resend(id)
		r.pass(time.Minute)
		r.close(id)
		r.wantChat("ada", "a2", "a2")
	})
}

// keyedChat is a fakeChat that notes the key of every attempt to post.
type keyedChat struct {
	*fakeChat
	keys []string
}

func (k *keyedChat) note(to Destination) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.keys = append(k.keys, to.Key)
}

func (k *keyedChat) Send(ctx context.Context, to Destination, c card.Card) (string, error) {
	k.note(to)
	return k.fakeChat.Send(ctx, to, c)
}

func (k *keyedChat) SendFile(ctx context.Context, to Destination, f File) error {
	k.note(to)
	return k.fakeChat.SendFile(ctx, to, f)
}

func TestKeyIsSharedByTheAttemptsAtOneMessageOnly(t *testing.T) {
	inBubble(t, func(t *testing.T, r *rig) {
		chat := &keyedChat{fakeChat: r.chat}
		r.use(chat)
		works, timeout := mishap{}, failure(Unknown, "timeout")
		r.chat.expect("ada", timeout, works, works, timeout, rateLimit(time.Hour))
		id := r.open(ticket{name: "a", files: 2}, r.ada)
		r.pass(time.Minute)
		r.revise(id)
		r.restart()
		r.pass(2 * time.Hour)
		r.chat.clear("ada")
		r.revise(id)
		r.open(ticket{name: "b"}, r.ada, r.bo)

		var firstUse []int
		for _, key := range chat.keys {
			firstUse = append(firstUse, slices.Index(chat.keys, key))
			if !regexp.MustCompile(`^[A-Za-z0-9]{1,25}$`).MatchString(key) {
				t.Errorf("%q is no key", key)
			}
		}
		// Two tries at a file, a file, three at the card; all three anew; one card in two rooms.
		if want := []int{0, 0, 2, 3, 3, 3, 6, 7, 8, 9, 10}; !slices.Equal(firstUse, want) {
			t.Errorf("the attempts had the keys of attempts %v, want %v", firstUse, want)
		}
	})
}
