package consent

import (
	"maps"
	"slices"
	"strings"

	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/mediation"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

// The names of the kinds that content gets if it names none.
const (
	KindApproval  = "approval"
	KindQuestions = "questions"
)

// Kind is all that sets one kind of request apart. With only a Name, it is a plain approval.
// Its functions work in the transaction at hand, once the person is known to be entitled.
type Kind struct {
	Name string
	// Check adds what is wrong with content of this kind, beyond what every kind must meet.
	Check func(c Content, problems *fault.Fields)

	// Grantable says that a person may allow the like of its tool call for a while.
	Grantable bool
	// MustClaim says that its approval lapses unless a claim repeats its command in time.
	MustClaim bool
	// TakesAnswers says that it is answered or dismissed, and never approved.
	TakesAnswers bool
	// Own says that the gateway words it and carries it out. No rule applies, and only an owner approves.
	Own bool
	// SingleOwner says that, if its owner leaves while it is pending, it goes to one other and not to all.
	SingleOwner bool
	// AwaitsRecheck says that work waits on it even after it has expired, so its card is still sent.
	AwaitsRecheck bool

	// Draw changes the card that every request gets.
	Draw func(tx *store.Tx, r Request, c *card.Card) error
	// Verbs are those of the buttons that Draw adds, and Press takes a tap on one of them.
	Verbs []mediation.Verb
	Press func(tx *store.Tx, m Machine, r Request, a mediation.Action) (mediation.Result, error)
	// Reply is offered typed text first, and reports whether it took it.
	Reply func(tx *store.Tx, r Request, a mediation.Action) (_ mediation.Result, taken bool, _ error)

	// Outdated says why approving the request would no longer do what its card shows, or "" if it would.
	// A reason makes an approval Stale, and refuses a Recheck.
	Outdated func(tx *store.Tx, m Machine, r Request) (string, error)
	// Approved is called when a person, a rule or a grant has approved the request.
	Approved func(tx *store.Tx, r Request) error
}

// Machine is where a gateway carries out its own requests.
type Machine struct {
	Host string
	// Dir holds the files that they install. Those of FirstWorkspace are at its top.
	Dir, FirstWorkspace string
}

// kinds is global, like the drivers of database/sql, because commands work on requests with no Service.
var kinds = map[string]Kind{}

// Register adds a kind of request. Call it from an init function.
func Register(k Kind) {
	if _, taken := kinds[k.Name]; taken {
		panic("consent: the kind " + k.Name + " is registered twice")
	}
	kinds[k.Name] = k
}

func init() {
	Register(Kind{Name: KindApproval, Grantable: true})
	Register(Kind{Name: "command", MustClaim: true, Check: func(c Content, problems *fault.Fields) {
		if c.Command == nil {
			problems.Add("command", "is required for the kind command")
		}
	}})
}

// Kind returns the kind that the request's content names.
func (r Request) Kind() Kind { return kinds[r.Content.Kind] }

// askableKinds lists the kinds that an agent may ask for, as "a, b or c".
func askableKinds() string {
	names := slices.Sorted(maps.Keys(kinds))
	names = slices.DeleteFunc(names, func(name string) bool { return kinds[name].Own })
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
