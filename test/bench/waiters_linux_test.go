package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/config"
	"github.com/gateway/gateway/internal/testkit/bintest"
)

const waiters = 10_000

// BenchmarkTargetWaiters watches the built server while agents wait, each for its
// own request, and then approves them all.
func BenchmarkTargetWaiters(b *testing.B) {
	// Each wait has its own connection.
	b.Run("held", func(b *testing.B) { benchmarkWaiters(b, 5*time.Second, waitAnHour) })
	// One client's waits share a connection, which it renews every 30 s. The target is 100 MiB.
	b.Run("shared", func(b *testing.B) {
		benchmarkWaiters(b, 35*time.Second, func(ctx context.Context, c *client.Client, r client.Request) (client.Request, error) {
			return c.Wait(ctx, r, nil)
		})
	})
}

func waitAnHour(ctx context.Context, c *client.Client, r client.Request) (client.Request, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.URL+"/v1/requests/"+r.ID+"?wait=3600", nil)
	if err != nil {
		return r, err
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return r, err
	}
	defer resp.Body.Close()
	err = json.NewDecoder(resp.Body).Decode(&r)
	return r, err
}

func benchmarkWaiters(b *testing.B, watchFor time.Duration, wait func(context.Context, *client.Client, client.Request) (client.Request, error)) {
	m := bintest.NewMachine(b)
	m.Env = append(m.Env, fmt.Sprint("GATEWAY_LIMITS_PENDING=", waiters))
	p := m.Serve()
	web := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: waiters + callers}}
	defer web.CloseIdleConnections()
	address := p.Stdout.Await(b, `listening on (\S+),`)
	owner := &client.Client{URL: address, Token: m.Run("token", "create", "--person", "owner"), HTTP: web}
	agent := &client.Client{URL: address, Token: m.Run("token", "create", "--agent", "many"), HTTP: web}

	ctx, cancel := context.WithTimeout(b.Context(), 5*giveUpAfter)
	defer cancel()
	requests, woken := make([]client.Request, waiters), make(chan error, waiters)
	forAllWaiters(b, func(i int) (err error) {
		if requests[i], err = agent.Create(ctx, deployRequest(), ""); err == nil {
			go func() {
				r, err := wait(ctx, agent, requests[i])
				if err == nil && r.State != client.Approved {
					err = fmt.Errorf("%s is %s", r.ID, r.State)
				}
				woken <- err
			}()
		}
		return err
	})
	db := openBare(b, config.DatabasePath(m.Home), "?_pragma=busy_timeout(5000)")
	for waiting := 0; waiting < waiters; time.Sleep(time.Second) {
		bintest.Must(b, db.QueryRowContext(ctx, `SELECT COUNT(*) FROM request WHERE asker = 'waiting'`).Scan(&waiting))
	}

	watchProcess(b, p, watchFor)
	if len(woken) > 0 {
		b.Fatalf("a wait ended early: %v", <-woken)
	}
	forAllWaiters(b, func(i int) error {
		_, err := owner.Decide(ctx, requests[i].ID, client.NewDecision{Action: "approve"})
		return err
	})
	for range waiters {
		bintest.Must(b, <-woken)
	}
	b.ReportMetric(statusMiB(b, p, "VmHWM"), "peak-MiB")
}

func forAllWaiters(b *testing.B, work func(i int) error) {
	repeatAsAll(b, 0, func(_ context.Context, caller int) (err error) {
		for i := caller; err == nil && i < waiters; i += callers {
			err = work(i)
		}
		return err
	})
}
