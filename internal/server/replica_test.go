package server_test

import (
	"context"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/gatewaytest"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/store"
)

func TestAnAskerThatLeftWithItsReplicaIsNoticedByAnother(t *testing.T) {
	address := pgtest.Fresh(t, store.Open)
	g := gatewaytest.Start(t, nil, func(o *server.Options) { o.Config.DatabaseURL, o.AskerTimeout = address, 50*time.Millisecond })
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	waitingAt := func() (client.Request, *store.DB) {
		replica, err := store.Open(ctx, address, store.Options{})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = replica.Close() })
		r := g.Ask(client.NewRequest{Title: "Deploy?", Attended: true})
		g.Write(func(tx *store.Tx) error {
			return tx.Exec(`UPDATE request SET asker = 'waiting', asker_at = $2 WHERE id = $1`, r.ID, replica.Replica())
		})
		return r, replica
	}
	stays, _ := waitingAt()
	leaves, replica := waitingAt()
	if err := replica.Close(); err != nil {
		t.Fatal(err)
	}
	// A person's wait is not the asker's.
	if r, err := g.As(g.Owner).Wait(ctx, leaves, nil); err != nil || r.State != client.Cancelled {
		t.Errorf("the request is %s, %v", r.State, err)
	}
	if r, err := g.As(g.Owner).Get(ctx, stays.ID); err != nil || r.State != client.Pending {
		t.Errorf("the request whose replica lives is %s, %v", r.State, err)
	}
}
