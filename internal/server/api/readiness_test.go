package api_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/apitest"
	"github.com/gateway/gateway/internal/testkit/pgtest"
	"github.com/gateway/gateway/store"
)

func TestReadinessSaysWhenWritesFailAndRecovers(t *testing.T) {
	g := apitest.Start(t)
	want := func(status int, text string) {
		t.Helper()
		req := apitest.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, g.URL+"/readyz", nil))(t)
		resp, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		defer resp.Body.Close()
		body := string(apitest.Must(io.ReadAll(resp.Body))(t))
		if resp.StatusCode != status || !strings.Contains(body, text) {
			t.Errorf("got %d %s, want %d and %q", resp.StatusCode, body, status, text)
		}
	}
	run := func(statement string) error {
		return g.DB().Write(t.Context(), func(tx *store.Tx) error { return tx.Exec(statement) })
	}
	if run("DELETE FROM no_such_table") == nil {
		t.Fatal("the write did not fail")
	}
	want(http.StatusOK, "ready") // one bad write is no outage

	apitest.Must(0, run(pgtest.Break("INSERT ON write_probe", "TRUE", "no space left")))(t)
	if run("INSERT INTO write_probe (id) VALUES (2)") == nil {
		t.Fatal("the write did not fail")
	}
	want(http.StatusServiceUnavailable, "no space left")
	want(http.StatusServiceUnavailable, "the database cannot be written")
	apitest.Must(0, run(pgtest.Mend()))(t)
	want(http.StatusOK, "ready")
}
