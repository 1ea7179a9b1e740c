package api_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/testkit/apitest"
)

func TestABodyIsReadAsProgramsWriteIt(t *testing.T) {
	g := apitest.Start(t)
	g.Person("default", "zo\u00eb")
	for fields, want := range map[string]string{
		`"to":["owner","zo\u00eb"],"quorum":2.0`:    `"quorum":2,`,
		`"to":["owner","Zoe\u0308"],"quorum":2`:     `"quorum":2,`,
		`"expires_in":60.00,"metadata":2.0`:         `"metadata":2.0`,
		`"quorum":1.0,"metadata":{"quorum":1.0}`:    `"metadata":{"quorum":1.0}`,
		`"detail":"2.0","labels":{"release":"2.0"}`: `"labels":{"release":"2.0"}`,
		`"quorum":1.05`: "quorum: expected integer",
	} {
		if got := apitest.Call(t, g.Agent, http.MethodPost, "/v1/requests", `{"title":"x",`+fields+`}`); !strings.Contains(got.Body, want) {
			t.Errorf("%s: got %d %s", fields, got.Status, got.Body)
		}
	}
}
