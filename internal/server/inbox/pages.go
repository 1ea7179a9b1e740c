package inbox

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/gateway/gateway/consent"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/skills/setup"
	"github.com/gateway/gateway/steering/notice"
	"github.com/gateway/gateway/store"
)

const (
	openPageSize = 100
	pastPageSize = 25
)

// show turns a function that fills a page into a handler.
func (in *inbox) show(fill func(visit) (page, error)) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		var p page
		err := in.read(r, func(v visit) (err error) {
			p, err = v.framed(fill(v))
			p.Said = in.keptAnswer(v)
			return err
		})
		if err != nil {
			return err
		}
		if p.Said != nil {
			in.setCookie(w, r, "said", "", 0)
		}
		return render(w, http.StatusOK, p)
	}
}

// submit turns a function that applies a form into a handler, which returns to the form's page.
func (in *inbox) submit(apply func(visit) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if err := in.write(r, apply); err != nil {
			return err
		}
		return redirect(w, r, back(r))
	}
}

// framed fills in what surrounds every page of a person who is signed in, unless making the page failed.
func (v visit) framed(p page, err error) (page, error) {
	if err != nil {
		return p, err
	}
	p.Person, p.Away, p.Manages, p.Token = v.person.Name, v.person.Away, v.manages(), v.formToken()
	open, next, err := v.pending("")
	if err != nil {
		return p, err
	}
	_, unknown, err := v.unfinished()
	if err != nil {
		return p, err
	}
	stuck, err := setup.StuckOf(v.tx, v.person)
	waiting := unknown + len(stuck) + len(slices.DeleteFunc(open, v.hasDeferred))
	if waiting > 0 {
		p.Waiting = strconv.Itoa(waiting)
		if next != "" {
			p.Waiting += "+"
		}
	}
	return p, err
}

func (v visit) pending(cursor string) ([]consent.Request, string, error) {
	return consent.List(v.tx, v.caller(), consent.Page{State: consent.Pending, Cursor: cursor, Limit: openPageSize})
}

func (v visit) query(name string) string { return v.http.URL.Query().Get(name) }

func (v visit) cursor() string { return v.query("before") }

// shown returns the ids of the cards that the script has in a section.
func (v visit) shown(section string) []string {
	ids := v.http.URL.Query()[section]
	return ids[:min(len(ids), openPageSize)]
}

func pageAt(path, cursor string) string {
	if cursor == "" {
		return path
	}
	return path + "?before=" + url.QueryEscape(cursor)
}

// paging holds the addresses of a list's other pages, where there are any.
type paging struct{ Newest, Older string }

func (v visit) paging(path, next string) (p paging) {
	if v.cursor() != "" {
		p.Newest = path
	}
	if next != "" {
		p.Older = pageAt(path, next)
	}
	return p
}

type openView struct {
	Waiting, Deferred []cardView
	Paging            paging
	// Welcome is set while nothing needs a decision.
	Welcome *connectView
	Unseen  *unseenView
}

// openPage lists stuck setups, pending requests and unfinished runs. The script names the
// cards that it shows in each section, so that one which was just settled stays in place and says so.
func (v visit) openPage() (page, error) {
	requests, next, err := v.pending(v.cursor())
	if err != nil {
		return page{}, err
	}
	unfinished, unknown, err := v.unfinished()
	if err != nil {
		return page{}, err
	}
	stuck, err := setup.StuckOf(v.tx, v.person)
	if err != nil {
		return page{}, err
	}
	view, self := &openView{Paging: v.paging("/", next)}, pageAt("/", v.cursor())
	isDue := func(r consent.Request) bool { return !v.hasDeferred(r) }
	if view.Paging == (paging{}) && unknown+len(stuck) == 0 && !slices.ContainsFunc(requests, isDue) {
		if view.Welcome, err = v.connections(); err != nil {
			return page{}, err
		}
	}
	if v.cursor() == "" {
		requests = append(requests, unfinished...)
	} else {
		stuck = nil
	}
	above, below := v.shown("waiting"), v.shown("deferred")
	for _, id := range slices.Concat(above, below) {
		if slices.ContainsFunc(requests, func(r consent.Request) bool { return r.ID == id }) {
			continue
		}
		r, err := consent.Get(v.tx, v.caller(), id)
		if err == nil {
			requests = append(requests, r)
		} else if !fault.Is(err, fault.NotFound) {
			return page{}, err
		}
	}
	slices.SortFunc(requests, func(a, b consent.Request) int { return strings.Compare(b.ID, a.ID) })
	if view.Waiting, err = v.setupCards(stuck, above, requests, self); err != nil {
		return page{}, err
	}
	for _, r := range requests {
		c, err := v.requestCard(r, self)
		if err != nil {
			return page{}, err
		}
		c.Leaving = r.State != consent.Pending && r.Claim != consent.ClaimTaken
		if (v.hasDeferred(r) || c.Leaving) && !slices.Contains(above, r.ID) {
			view.Deferred = append(view.Deferred, c)
			continue
		}
		c.Leaving = c.Leaving || v.hasDeferred(r)
		view.Waiting = append(view.Waiting, c)
	}
	view.Unseen, err = v.unseenAccess()
	return page{Title: "Inbox", Tab: "open", Self: self, Keeps: true, Open: view}, err
}

func historyPage(v visit) (page, error) {
	requests, next, err := consent.History(v.tx, v.person, v.cursor(), pastPageSize)
	view, self := &cardsView{Paging: v.paging("/history", next)}, pageAt("/history", v.cursor())
	for _, r := range requests {
		c, err := v.requestCard(r, self)
		if err != nil {
			return page{}, err
		}
		c.Agent = r.AgentName
		view.Cards = append(view.Cards, c)
	}
	return page{Title: "History", Tab: "history", Self: self, History: view}, err
}

// Title names the card in a list.
func (c cardView) Title() string {
	for _, b := range c.Body {
		if b.Shape == "title" {
			return b.Content()
		}
	}
	return c.Heading
}

type cardsView struct {
	Cards  []cardView
	Paging paging
}

func notificationsPage(v visit) (page, error) {
	notices, next, err := notice.List(v.tx, v.person, v.cursor(), pastPageSize)
	view := &cardsView{Paging: v.paging("/notifications", next)}
	for _, n := range notices {
		c := arrange(n.Card())
		c.ID, c.At = n.ID, v.moment(n.CreatedAt)
		if c.Task, err = v.linkTo(n.TaskID, "Go to its task"); err != nil {
			return page{}, err
		}
		view.Cards = append(view.Cards, c)
	}
	self := pageAt("/notifications", v.cursor())
	return page{Title: "Notifications", Tab: "notifications", Self: self, Notifications: view}, err
}

type requestView struct {
	Card     cardView
	Digest   string
	Timeline []step
	// HeldUntil is set while the card is kept out of chats.
	HeldUntil *moment
}

func requestPage(v visit) (page, error) { return v.requestPage(v.http.PathValue("id")) }

func (v visit) requestPage(id string) (page, error) {
	r, err := consent.Get(v.tx, v.caller(), id)
	if err != nil {
		return page{}, err
	}
	c, err := v.requestCard(r, requestPath(r.ID))
	if err != nil {
		return page{}, err
	}
	events, err := store.EventsOf(v.tx, r.ID)
	view := &requestView{Card: c, Digest: r.Digest, Timeline: v.timeline(events)}
	if !r.HeldUntil.IsZero() {
		view.HeldUntil = new(v.moment(r.HeldUntil))
	}
	return page{Title: "Request", Self: requestPath(r.ID), Request: view}, err
}
