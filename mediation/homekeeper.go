package mediation

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/store"
)

const homeTimeout = 15 * time.Second

var homeRetry = backoff.Curve{First: 250 * time.Millisecond, Max: 5 * time.Minute}

// homeKeeper keeps the pages of those who have opened theirs true. It is a HomeShower's Receiver,
// for as long as this replica has the platform's connection.
type homeKeeper struct {
	*platform
	shower HomeShower
	pace   *rate.Limiter

	// showing is held from reading a page until it is shown, so that an older one never replaces a newer.
	showing sync.Mutex
	// shown holds what each viewer's page shows, or nil if that is not known.
	shown map[string]*homeOutline
}

// receive runs the adapter until ctx ends.
func (p *platform) receive(ctx context.Context) {
	shower, ok := p.adapter.(HomeShower)
	if !ok {
		p.adapter.Run(ctx, p)
		return
	}
	k := &homeKeeper{
		platform: p, shower: shower, pace: p.hub.limiter(shower.HomePace()), shown: map[string]*homeOutline{},
	}
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { k.keep(ctx) })
	p.adapter.Run(ctx, k)
}

func (k *homeKeeper) topic() store.Topic { return store.Topic{Kind: "home", Key: k.name} }

// HomeOpened implements HomeReceiver. If the page cannot be shown now, keep tries again.
func (k *homeKeeper) HomeOpened(ctx context.Context, user string) error {
	k.showing.Lock()
	_, followed := k.shown[user]
	k.showing.Unlock()
	if !followed {
		err := k.db.Write(ctx, func(tx *store.Tx) error { return tx.Exec(insertHomeViewer, k.name, user) })
		if err != nil {
			return err
		}
	}
	k.follow(user)
	if _, err := k.update(ctx, user); err != nil {
		k.db.Notify(k.topic())
	}
	return nil
}

func (k *homeKeeper) follow(users ...string) {
	k.showing.Lock()
	defer k.showing.Unlock()
	for _, user := range users {
		k.shown[user] = nil
	}
}

// keep looks at the viewers' pages again after every event, until ctx ends.
func (k *homeKeeper) keep(ctx context.Context) {
	watch := k.db.Watch(store.EventsTopic(""), k.topic())
	defer watch.Stop()
	loaded := false
	for failures := 0; ctx.Err() == nil; {
		var err error
		if !loaded {
			err = k.load(ctx)
			loaded = err == nil
		}
		err = errors.Join(err, k.updateAll(ctx))
		if err != nil && ctx.Err() == nil {
			failures++
			k.log.Warn("cannot update a home page", "platform", k.name, "error", err)
			backoff.Sleep(ctx, max(homeRetry.Delay(failures), classify(err).After))
			continue
		}
		failures = 0
		watch.Wait(ctx, time.Time{})
		// A burst of events makes one round, not one each.
		_ = k.pace.Wait(ctx)
	}
}

func (k *homeKeeper) load(ctx context.Context) error {
	users, err := store.Fetch(ctx, k.db, func(tx *store.Tx) ([]string, error) {
		return store.All(tx, store.Value[string], selectHomeViewers, k.name)
	})
	k.follow(users...)
	return err
}

// updateAll goes on after a failure, so that one page holds up no other, unless the platform asks for a pause.
func (k *homeKeeper) updateAll(ctx context.Context) (failure error) {
	k.showing.Lock()
	users := slices.Collect(maps.Keys(k.shown))
	k.showing.Unlock()
	for _, user := range users {
		called, err := k.update(ctx, user)
		if err != nil && classify(err).After > 0 {
			return err
		}
		if err != nil {
			failure = err
		}
		if called {
			_ = k.pace.Wait(ctx)
		}
	}
	return failure
}

// update shows a viewer's page if it has changed, and reports whether it called the platform.
func (k *homeKeeper) update(ctx context.Context, user string) (called bool, err error) {
	k.showing.Lock()
	defer k.showing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, homeTimeout)
	defer cancel()
	var outline homeOutline
	page, err := store.Fetch(ctx, k.db, func(tx *store.Tx) (_ *Home, err error) {
		outline, err = k.outlineHome(tx, user)
		if err != nil || k.shown[user] != nil && k.shown[user].equal(outline) {
			return nil, err
		}
		page, err := outline.draw(tx)
		return &page, err
	})
	if err != nil || page == nil {
		return false, err
	}
	k.shown[user] = nil
	err = k.shower.ShowHome(ctx, user, *page)
	switch {
	case err == nil && outline.person.ID != "":
		k.shown[user] = &outline
		return true, nil
	case err == nil: // a stranger's page stays as it is until they open it again
	case classify(err).Class == Retry || classify(err).Class == Unknown:
		return true, err
	default:
		k.log.Warn("a home page was refused", "platform", k.name, "error", err)
	}
	delete(k.shown, user)
	return true, k.db.Write(ctx, func(tx *store.Tx) error { return tx.Exec(deleteHomeViewer, k.name, user) })
}
