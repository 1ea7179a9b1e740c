package server_test

import (
	"context"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/gatewaytest"
	"github.com/gateway/gateway/internal/pgtest"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/store"
)

func TestAnAskerThatLeftWithItsReplicaIsNoticedAtTheNextStart(t *testing.T) {
	address := pgtest.Fresh(t, store.Open)
	g := gatewaytest.Start(t, nil, func(o *server.Options) { o.Config.DatabaseURL, o.AskerPatience = address, 50*time.Millisecond })
	r := g.Ask(client.NewRequest{Title: "Deploy?", Attended: true})
	g.Write(func(tx *store.Tx) error {
		return tx.Exec(`UPDATE request SET asker = 'waiting', asker_at = 'a dead replica' WHERE id = $1`, r.ID)
	})
	g.Restart()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	// A person's wait is not the asker's.
	if r, err := g.As(g.Owner).Wait(ctx, r, nil); err != nil || r.State != client.Cancelled {
		t.Errorf("the request is %s, %v", r.State, err)
	}
}
