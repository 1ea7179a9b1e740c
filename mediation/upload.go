package mediation

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/store"
)

// uploadTimeout allows a minute, and a second more for every 64 KiB, up to five minutes.
func uploadTimeout(size int) time.Duration {
	return min(time.Minute+time.Duration(size>>16)*time.Second, 5*time.Minute)
}

// sendFile uploads the next of the files that go ahead of a card.
func (p *platform) sendFile(ctx context.Context, l lease, r *receipt) error {
	r.call = fileCall
	file := r.files[l.filesSent]
	data, err := store.Fetch(ctx, p.db, file.Load)
	if err != nil {
		return p.internal(l, err)
	}
	var watcher sync.WaitGroup
	defer watcher.Wait()
	ctx, cancel := context.WithTimeout(ctx, uploadTimeout(len(data)))
	defer cancel()
	watcher.Go(func() {
		p.waitUntilInTheWay(ctx, l)
		cancel()
	})
	return orWithoutReply(r.to, func(to Destination) error {
		to.Key = l.key("file " + strconv.Itoa(l.filesSent))
		return p.adapter.SendFile(ctx, to, File{Name: file.Name, Ref: r.card.Ref, Data: data})
	})
}

// waitUntilInTheWay returns once an upload has taken longer than any other call may, and holds up something urgent.
func (p *platform) waitUntilInTheWay(ctx context.Context, l lease) {
	for backoff.Sleep(ctx, callTimeout) {
		inTheWay, err := store.Fetch(ctx, p.db, func(tx *store.Tx) (bool, error) {
			return store.Exists(tx, selectHeldUp, l.room, l.id, tx.Now(), l.wanted)
		})
		if err == nil && inTheWay {
			return
		}
	}
}
