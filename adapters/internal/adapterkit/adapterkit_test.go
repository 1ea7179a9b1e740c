package adapterkit

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gateway/gateway/internal/backoff"
	"github.com/gateway/gateway/mediation"
)

func TestScrubbedErrorKeepsOnlyThatItsContextEnded(t *testing.T) {
	secret, once := rand.Text(), rand.Text()
	token := "12:" + secret
	cause := &url.Error{Op: token, URL: url.QueryEscape(token) + " 12%3a" + secret + " " + once, Err: context.Canceled}
	err := NewScrubber("", token)(cause, once)
	if want := `[token] "[token] 12%3a[token] [token]": context canceled`; err.Error() != want || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %s", err, want)
	}
	if leaked, ok := errors.AsType[*url.Error](err); ok {
		t.Errorf("the cause can be unwrapped: %v", leaked)
	}
	// Cutting first would leave the start of the token.
	if got := NewScrubber(secret)(errors.New(strings.Repeat("x", maxErrorRunes-10) + secret)); strings.Contains(got.Error(), secret[:8]) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyACallThatNeverLeftIsSafeToRepeat(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/moved" {
			panic(http.ErrAbortHandler)
		}
		http.Redirect(w, r, "/", http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	transport := NewTransport("Chat")
	post := func(path string) (int, error) {
		defer transport.CloseIdleConnections()
		resp, err := NewClient(transport).Post(server.URL+path, "text/plain", strings.NewReader("card"))
		if err != nil {
			return 0, err
		}
		return resp.StatusCode, resp.Body.Close()
	}
	if status, err := post("/moved"); status != http.StatusTemporaryRedirect {
		t.Errorf("a redirect gave %d, %v", status, err)
	}
	for _, want := range []mediation.Class{mediation.Unknown, mediation.Retry} {
		_, err := post("/")
		if link, ok := errors.AsType[*LinkError](err); !ok || ClassOf(link) != want {
			t.Errorf("got %v, want class %d", err, want)
		}
		server.Close()
	}
}

func TestShortenNeverSplitsACharacter(t *testing.T) {
	for limit, want := range []string{"", "…", "a…", "a…", "a😀…", "a😀b\uFFFD"} {
		if got := Shorten("a😀b\xff", limit); got != want || Width(got) > limit {
			t.Errorf("%d units: %q, want %q", limit, got, want)
		}
	}
}

var testRetry = Retry{Timeout: time.Minute, Pause: backoff.Curve{First: time.Second, Max: time.Second}}

func TestStuckChatKeepsItsOrderAndHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		retry, done := testRetry, make(chan string, 10)
		retry.Failed = func(err error) { done <- err.Error() }
		lanes := NewLanes(retry)
		add := func(chat, name string, hangs int) {
			lanes.Add(t.Context(), chat, func(ctx context.Context) error {
				if hangs--; hangs >= 0 {
					<-ctx.Done()
					return fmt.Errorf("%s failed", name)
				}
				done <- name
				return nil
			})
		}
		add("a", "a1", 2)
		add("a", "a2", 0)
		add("b", "b1", 0)
		lanes.Wait()
		add("a", "a3", 0)
		lanes.Wait()
		close(done)
		var got []string
		for name := range done {
			got = append(got, name)
		}
		if want := []string{"b1", "a1 failed", "a1 failed", "a1", "a2", "a3"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestLanesAreBoundedAndEndWithTheirContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		lanes := NewLanes(testRetry)
		var started atomic.Int64
		hang := func(ctx context.Context) error {
			started.Add(1)
			<-ctx.Done()
			return ctx.Err()
		}
		fill := func(chat string) (n int) {
			for lanes.Add(ctx, chat, hang) {
				n++
			}
			return n
		}
		for i := range 2 * laneWorkers {
			lanes.Add(ctx, "quiet"+strconv.Itoa(i), hang)
		}
		synctest.Wait()
		total := 2 * laneWorkers
		for i := range 20 {
			n := fill(strconv.Itoa(i))
			if total += n; i < 2 && n != chatBacklog {
				t.Errorf("a chat took %d jobs", n)
			}
		}
		if total != totalBacklog || started.Load() != laneWorkers {
			t.Errorf("%d jobs wait and %d run", total, started.Load())
		}
		cancel()
		lanes.Wait()
	})
}
