package mediation

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/gateway/gateway/store"
)

// Status says whether a platform can receive.
type Status struct {
	Platform Platform
	// Account is empty until the platform has been reached once.
	Account Account
	// Problem is why no event can arrive, or empty if events can.
	Problem string
}

// Statuses returns the status of each platform that is on.
func (h *Hub) Statuses() []Status {
	statuses := make([]Status, len(h.platforms))
	for i, p := range h.platforms {
		statuses[i] = p.currentStatus()
	}
	return statuses
}

// platform is the hub's side of one adapter, and that adapter's Receiver.
type platform struct {
	hub     *Hub
	db      *store.DB
	log     *slog.Logger
	name    string
	info    Platform
	adapter Adapter
	// threader and reactor are nil if the adapter is none.
	threader Threader
	reactor  Reactor
	overall  *rate.Limiter
	// strangers keeps people with no standing from using up the bot's rate limit.
	strangers *rate.Limiter
	// recoveries counts the times that the platform has come back.
	recoveries atomic.Int64
	// held says that this process, and no other replica, has the platform's connection.
	held atomic.Bool
	// actsHeldUntil is a time in microseconds; see holdActs.
	actsHeldUntil atomic.Int64

	mu      sync.Mutex
	status  Status
	paces   map[string]*rate.Limiter
	changed chan struct{}
	// failing counts the failures in a row of each event.
	failing map[string]int
}

func newPlatform(h *Hub, a Adapter) *platform {
	info := a.Platform()
	threader, _ := a.(Threader)
	reactor, _ := a.(Reactor)
	return &platform{
		hub:       h,
		db:        h.db,
		log:       h.log,
		name:      info.Name,
		info:      info,
		strangers: rate.NewLimiter(rate.Every(time.Second), 20),
		failing:   map[string]int{},
		adapter:   a,
		threader:  threader,
		reactor:   reactor,
		overall:   h.limiter(info.Overall),
		status:    Status{Platform: info, Problem: connecting},
		changed:   make(chan struct{}, 1),
		paces:     map[string]*rate.Limiter{},
	}
}

func (h *Hub) limiter(p Pace) *rate.Limiter {
	if h.opts.Unpaced || p.Every == 0 {
		return rate.NewLimiter(rate.Inf, 0)
	}
	return rate.NewLimiter(rate.Every(p.Every), max(p.Burst, 1))
}

// paceOf returns the limiter that the rooms in one chat share.
func (p *platform) paceOf(chat string) *rate.Limiter {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.paces[chat] == nil {
		p.paces[chat] = p.hub.limiter(p.adapter.Pace(chat))
	}
	return p.paces[chat]
}

func (p *platform) Listening(a Account) {
	p.setStatus(func(s *Status) { s.Account, s.Problem = a, "" })
}

func (p *platform) NotListening(cause error) {
	p.setStatus(func(s *Status) { s.Problem = cause.Error() })
}

func (p *platform) setStatus(change func(*Status)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.status
	change(&p.status)
	if p.status == before {
		return
	}
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

func (p *platform) currentStatus() Status {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.status
}

// followStatus does the slow part of a change of status, so that the adapter need not wait.
func (p *platform) followStatus(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-p.changed:
		}
		status := p.currentStatus()
		p.db.Notify(p.statusTopic())
		if status.Problem != "" {
			p.holdActs(outageGap)
			p.log.Warn("platform cannot receive", "platform", p.name, "cause", status.Problem)
		} else {
			p.holdActs(partGap)
			p.log.Info("platform is listening", "platform", p.name, "account", status.Account.Name)
			p.recoveries.Add(1)
			if err := p.db.Write(ctx, p.endBackoffs); err != nil && ctx.Err() == nil {
				p.log.Error("cannot bring retries forward", "platform", p.name, "error", err)
			}
		}
		if p.hub.opts.OnStatus != nil {
			p.hub.opts.OnStatus(status)
		}
	}
}

// endBackoffs retries at once what failed while the platform was away.
func (p *platform) endBackoffs(tx *store.Tx) error { return p.inRoomsWithWork(tx, endBackoffs) }
