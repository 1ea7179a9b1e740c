package apitest

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
)

// WantInvalid checks that a response refuses the field.
func WantInvalid(t *testing.T, a Response, field string) {
	t.Helper()
	p := a.Problem(t)
	named := slices.ContainsFunc(p.Fields, func(f client.FieldError) bool { return f.Name == field })
	if p.Code != "invalid_params" || !named {
		t.Errorf("got %s, want invalid_params naming %s", a.Body, field)
	}
}

// Response is an HTTP response with its body read.
type Response struct {
	Status int
	Header http.Header
	Body   string
}

// curl waits for 100 Continue however long that takes, so that a refusal never meets a body that is on its way.
var curl = &http.Client{Transport: &http.Transport{ExpectContinueTimeout: time.Hour}}

// Call sends what curl would: any bytes, labelled as a form.
func Call(t *testing.T, c *client.Client, method, path, body string, headers ...string) Response {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), method, c.URL+path, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if c.Token != "" {
		req.Header.Set("Authorization", "Bearer "+c.Token)
	}
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	resp, err := curl.Do(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	return Response{resp.StatusCode, resp.Header, string(Must(io.ReadAll(resp.Body))(t))}
}

// Problem ends the test unless the response is a problem document, which it returns.
func (a Response) Problem(t *testing.T) (p client.Error) {
	t.Helper()
	err := json.Unmarshal([]byte(a.Body), &p)
	if err != nil || p.Status != a.Status || a.Header.Get("Content-Type") != "application/problem+json" {
		t.Fatalf("%d %s is not a problem document: %s", a.Status, a.Header.Get("Content-Type"), a.Body)
	}
	return p
}
