package steering

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gateway/gateway/mediation"
)

func TestADownloadIsTriedAgainAfterAPause(t *testing.T) {
	down := errors.New("down")
	limited := func(d time.Duration) error { return &mediation.SendError{Class: mediation.Retry, After: d, Err: down} }
	for name, c := range map[string]struct {
		failures    []error
		calls       int
		least, most time.Duration
		fails       bool
	}{
		"passing trouble":     {[]error{down}, 2, time.Second / 2, time.Second, false},
		"lasting trouble":     {[]error{down, down, down}, 3, 3 * time.Second / 2, 3 * time.Second, true},
		"a rate limit":        {[]error{limited(time.Minute)}, 2, time.Minute, time.Minute, false},
		"an hour's limit":     {[]error{limited(time.Hour)}, 2, fetchTimeout, fetchTimeout, false},
		"a file that is gone": {[]error{&mediation.SendError{Class: mediation.Rejected, Err: down}}, 1, 0, 0, true},
	} {
		// The clock in here is not the wall's.
		synctest.Test(t, func(t *testing.T) {
			calls, began := 0, time.Now()
			s := NewService(nil, Options{Fetch: func(context.Context, string, string, int64) ([]byte, error) {
				if calls++; calls <= len(c.failures) {
					return nil, c.failures[calls-1]
				}
				return []byte("x"), nil
			}})
			data, err := s.download(t.Context(), "chat", mediation.IncomingFile{Name: "a.txt"})
			if took := time.Since(began); calls != c.calls || took < c.least || took > c.most || (err != nil) != c.fails || (string(data) == "x") == c.fails {
				t.Errorf("%s: got %q, %v after %d calls in %s", name, data, err, calls, took)
			}
		})
	}
}
