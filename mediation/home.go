package mediation

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// MaxHomeItems is the most items that a Home has.
const MaxHomeItems = 90

// HomeShower is an Adapter whose platform gives each person a page of their own with the bot.
type HomeShower interface {
	// ShowHome replaces what a user's page shows. It makes one attempt, and fails with a *SendError.
	ShowHome(ctx context.Context, user string, h Home) error
	// HomePace says how fast the platform accepts pages, of all users together.
	HomePace() Pace
}

// HomeReceiver is what a HomeShower's Receiver also is.
type HomeReceiver interface {
	// HomeOpened shows a user their page, and keeps it true from then on.
	HomeOpened(ctx context.Context, user string) error
}

// Home lists what waits for one person. It has no buttons: an item does not show all that is being decided.
type Home struct {
	Heading string
	Items   []HomeItem
	// Footer is in the gateway's own words, and may be empty.
	Footer string
}

// HomeItem is one thing that waits.
type HomeItem struct {
	// Lines are a few short ones.
	Lines []card.Block
	// Card is zero if no chat on this platform shows it.
	Card Copy
}

// Copy is a message that shows a card.
type Copy struct{ Chat, Thread, MessageID string }

// Waiter is a Subject that can wait for a person.
type Waiter interface {
	// WaitingFor lists what waits for a person and is theirs to see, the most urgent first. It is called often.
	WaitingFor(tx *store.Tx, p directory.Person) ([]Waiting, error)
	// Summary returns the Lines of a HomeItem.
	Summary(tx *store.Tx, id string, zone *time.Location) ([]card.Block, error)
}

// Waiting is a subject that waits. Its Summary changes only with its Revision.
type Waiting struct {
	ID       string
	Revision int64
}

// homeOutline is all that a Home depends on. It is cheap to read, so that a page is drawn only when it would change.
type homeOutline struct {
	person directory.Person
	items  []outlineItem
	more   int
}

type outlineItem struct {
	Waiting
	waiter Waiter
	card   Copy
}

func (o homeOutline) equal(other homeOutline) bool {
	return o.person.ID == other.person.ID && o.more == other.more && slices.Equal(o.items, other.items)
}

func (p *platform) outlineHome(tx *store.Tx, user string) (o homeOutline, err error) {
	o.person, _, err = directory.PersonOf(tx, p.name, user)
	if err != nil || o.person.ID == "" {
		return o, err
	}
	for _, subject := range p.hub.opts.Subjects {
		waiter, ok := subject.(Waiter)
		if !ok {
			continue
		}
		all, err := waiter.WaitingFor(tx, o.person)
		if err != nil {
			return o, err
		}
		for _, w := range all {
			o.items = append(o.items, outlineItem{Waiting: w, waiter: waiter})
		}
	}
	o.more = max(len(o.items)-MaxHomeItems, 0)
	o.items = o.items[:len(o.items)-o.more]
	columns := func(c *Copy) []any { return []any{&c.Chat, &c.Thread, &c.MessageID} }
	for i, item := range o.items {
		o.items[i].card, _, err = store.One(tx, columns, selectCopyFor, item.ID, p.name, o.person.ID)
		if err != nil {
			return o, err
		}
	}
	return o, nil
}

func (o homeOutline) draw(tx *store.Tx) (Home, error) {
	if o.person.ID == "" {
		return Home{Heading: "You have not joined this gateway", Footer: strangerText}, nil
	}
	if len(o.items) == 0 {
		return Home{Heading: "Nothing is waiting for you", Footer: "Requests and questions show here."}, nil
	}
	h := Home{Heading: "Waiting for you: " + strconv.Itoa(len(o.items)+o.more)}
	if o.more > 0 {
		h.Footer = "And " + strconv.Itoa(o.more) + " more. The web inbox has them all."
	}
	for _, item := range o.items {
		lines, err := item.waiter.Summary(tx, item.ID, o.person.Location())
		if err != nil {
			return h, err
		}
		h.Items = append(h.Items, HomeItem{Lines: lines, Card: item.card})
	}
	return h, nil
}
