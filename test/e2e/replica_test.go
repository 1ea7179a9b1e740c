//go:build unix

package e2e

import (
	"context"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/testkit/bintest"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/store"
)

const holdsPlatform = "now holds the platform's connection"

// newReplicas starts gateways with their own homes, on one database and one bot. The first holds the bot.
func newReplicas(t *testing.T, address string, count int) []*site {
	first := newSite(t, "GATEWAY_DATABASE_URL="+address)
	first.server.Stderr.Await(t, holdsPlatform)
	all := []*site{first}
	for range count - 1 {
		next, home := *first, filepath.Join(t.TempDir(), "home")
		next.Machine = first.With("GATEWAY_HOME=" + home)
		next.Home = home
		next.server = next.Serve()
		all = append(all, &next)
	}
	return all
}

// awaitReadiness asks a replica's /readyz until its answer has the status and the text.
func (s *site) awaitReadiness(status int, text string) {
	s.T.Helper()
	awaitReadiness((&bintest.Everywhere{Machine: s.Machine, URL: s.api().URL}), status, text)
}

func TestReplicasOutlastTheLossOfTheHolderAndOfTheDatabase(t *testing.T) {
	t.Parallel()
	database := pgtest.Start(t)
	all := newReplicas(t, database.Database(t), 3)
	holder, second, third := all[0], all[1], all[2]
	// Two callers share a key, each through its own replica, so that a second run would show.
	pair := func(key string) (id string, callers []*bintest.Process) {
		for _, replica := range all[1:] {
			callers = append(callers, replica.exec(marking("true", "--key", key)...))
			id = callers[len(callers)-1].Request()
		}
		return id, callers
	}
	finish := func(id string, callers []*bintest.Process, runs int) {
		t.Helper()
		for _, p := range callers {
			// The one that lost the claim is refused if the run is still going on.
			if bintest.AwaitClosed(t, "a caller to end", p.Exited); !strings.Contains(p.Stderr.String(), "not started: unfinished") {
				p.WantExit(0)
			}
		}
		second.card(id, "Passed")
		second.wantRuns(runs)
	}

	id, callers := pair("across")
	second.tap(second.card(id), "Approve")
	finish(id, callers, 1)
	if said := second.server.Stderr.String() + third.server.Stderr.String(); strings.Contains(said, holdsPlatform) {
		t.Fatalf("two replicas hold the bot:\n%s", said)
	}

	id, callers = pair("takeover")
	asked := second.card(id)
	holder.server.Kill()
	killed := time.Now()
	second.tap(asked, "Approve")
	t.Logf("a tap was answered %s after the holder was killed", time.Since(killed))
	finish(id, callers, 2)

	id, callers = pair("outage")
	asked = second.card(id)
	database.Crash()
	third.awaitReadiness(http.StatusServiceUnavailable, "database")
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, third.api().URL+"/v1/requests/"+id, nil)
	req.Header.Set("Authorization", "Bearer "+third.api().Token)
	response, err := http.DefaultClient.Do(req)
	if status, body := read(t, response, err); status != http.StatusServiceUnavailable || !strings.Contains(body, "cannot reach its database") {
		t.Errorf("with no database, a call got %d %s", status, body)
	}
	second.tg.Press(second.owner, asked, "Approve")
	database.Restart(t)
	finish(id, callers, 3)

	holder.server = holder.Serve()
	for _, replica := range all {
		replica.awaitReadiness(http.StatusOK, "ready")
		if strings.Contains(replica.server.Stdout.String()+replica.server.Stderr.String(), pgtest.Password) {
			t.Error("a replica printed the database's password")
		}
	}
	holder.Run("audit", "verify")
}

func TestAFrozenHolderIsReplaced(t *testing.T) {
	t.Parallel()
	all := newReplicas(t, pgtest.Empty(t, ""), 2)
	holder, other := all[0], all[1]
	holder.server.Signal(syscall.SIGSTOP)
	frozen := time.Now()
	p := other.exec(marking("true")...)
	other.card(p.Request())
	t.Logf("a card came %s after the holder froze", time.Since(frozen))
	other.approve(p).WantExit(0)

	holder.server.Signal(syscall.SIGCONT)
	other.approve(holder.exec(marking("true")...)).WantExit(0)
	other.wantRuns(2)
}

func TestASignInOnOneReplicaCountsOnAnother(t *testing.T) {
	t.Parallel()
	const public = "http://gateway.example.com"
	settings := []string{"GATEWAY_DATABASE_URL=" + pgtest.Fresh(t, store.Open), "GATEWAY_PUBLIC_URL=" + public}
	first, second := bintest.NewMachine(t).With(settings...).Serve(), bintest.NewMachine(t).With(settings...).Serve()
	jar, _ := cookiejar.New(nil)
	browser := http.Client{Jar: jar}
	// visit has a replica take the call, as a load balancer would.
	visit := func(replica *bintest.Process, method, path string) int {
		address, _ := url.Parse(replica.Stdout.Await(t, `listening on (http://[\d.:]+)`))
		browser.Transport = &http.Transport{Proxy: http.ProxyURL(address), DisableKeepAlives: true}
		req, _ := http.NewRequestWithContext(t.Context(), method, public+path, nil)
		response, err := browser.Do(req)
		status, _ := read(t, response, err)
		return status
	}
	link := first.Stdout.Await(t, `(/login/\w+)\n`)
	got := []int{visit(first, "GET", "/"), visit(second, "POST", link), visit(first, "GET", "/"), visit(first, "POST", link)}
	if want := []int{401, 200, 200, 401}; !slices.Equal(got, want) {
		t.Errorf("a visit, a sign-in, a visit and the link's second use gave %v, want %v", got, want)
	}
}

func TestAWaitThatMovesBetweenReplicasIsNoAskerThatLeft(t *testing.T) {
	t.Parallel()
	address := pgtest.Fresh(t, store.Open)
	all := newReplicas(t, address, 2)
	from, to := all[0], all[1]
	db, err := store.Open(t.Context(), address, store.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	var waits sync.WaitGroup
	defer waits.Wait()
	// waitOn returns once the wait is noted at another replica than before.
	waitOn := func(s *site, r client.Request) (hangUp func()) {
		at := func() string {
			replica, _ := store.Fetch(t.Context(), db, func(tx *store.Tx) ([]string, error) {
				return store.All(tx, store.Value[string], `SELECT asker_at FROM request WHERE id = $1`, r.ID)
			})
			return fmt.Sprint(replica)
		}
		before, api := at(), s.api()
		ctx, hangUp := context.WithTimeout(t.Context(), time.Minute)
		waits.Go(func() { _, _ = api.Wait(ctx, r, nil) })
		for ; at() == before; time.Sleep(10 * time.Millisecond) {
			if ctx.Err() != nil {
				t.Fatal("the wait was never noted")
			}
		}
		return hangUp
	}
	ask := func(title string) client.Request {
		r, err := from.api().Create(t.Context(), client.NewRequest{Title: title, Attended: true}, "")
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	moves, leaves := ask("Moves?"), ask("Leaves?")
	from.card("Leaves?")
	leaveFirst, leave := waitOn(from, moves), waitOn(from, leaves)
	defer waitOn(to, moves)()
	leaveFirst()
	// The one that really leaves goes later, so its withdrawal shows that the other's time has passed too.
	time.Sleep(200 * time.Millisecond)
	leave()
	from.card("Leaves?", "Withdrawn")

	to.tap(to.card("Moves?"), "Approve")
	if r, err := to.api().Get(t.Context(), moves.ID); err != nil || r.State != client.Approved {
		t.Errorf("the request is %s, %v", r.State, err)
	}
}
