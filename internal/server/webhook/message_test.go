package webhook

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"
)

type stalling struct{}

func (stalling) RoundTrip(r *http.Request) (*http.Response, error) {
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestAnAttemptGivesUpBeforeItsLeaseEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		err := delivery{hook: hook{url: "http://127.0.0.1/secret"}}.post(t.Context(), &http.Client{Transport: stalling{}}, nil, start)
		if err == nil || err.Error() != "no answer within 15s" || time.Since(start) >= lease {
			t.Errorf("after %s: %v", time.Since(start), err)
		}
	})
}
