package consent

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strings"
	"testing"

	"github.com/gateway/gateway/internal/files"
)

func draft(t *testing.T, c Content) Draft {
	t.Helper()
	d, err := NewDraft(c, 0)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestDigestIsOfTheDocumentedForm(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	d := draft(t, Content{
		Title: "Push <main>?", Tool: &Tool{Name: "Bash", Input: json.RawMessage(`{ "z": 1.0, "a": "` + secret + `" }`)},
		Attachments: []files.Attachment{{ID: "att_1", Name: "a.txt", Size: 1, Digest: "sha256:00"}},
		Labels:      map[string]string{"not": "covered"},
	})
	sum := sha256.Sum256([]byte(`{"attachments":[{"digest":"sha256:00","name":"a.txt","size":1}],"kind":"approval",` +
		`"title":"Push <main>?","tool":{"input":{"a":"` + secret + `","z":1},"name":"Bash"},"v":1}`))
	if want := "sha256:" + hex.EncodeToString(sum[:]); d.digest != want {
		t.Errorf("the digest is %s, want %s", d.digest, want)
	}
	if strings.Contains(d.body, secret) {
		t.Errorf("the stored form holds the secret: %s", d.body)
	}
}

func TestMetadataComesBackAsSentButForCredentials(t *testing.T) {
	const sent = `{"token":"resume-42abc", "n":9007199254740993,"deep":[{"k":"SECRET"},"<&>"]}`
	d := draft(t, Content{Title: "x", Metadata: json.RawMessage(strings.Replace(sent, "SECRET", "ghp_"+strings.Repeat("a1B2", 9), 1))})
	if got, want := string(d.content.Metadata), strings.Replace(sent, "SECRET", "⟦masked 40⟧", 1); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRepeatIsToldFromOtherContent(t *testing.T) {
	base := Content{Title: "x", To: []string{"a", "b"}, Metadata: json.RawMessage(`{"a":1,"b":2}`)}
	for name, test := range map[string]struct {
		change func(*Content)
		same   bool
	}{
		"another folder":   {func(c *Content) { c.Origin = &Origin{Dir: "/elsewhere"} }, false},
		"names reordered":  {func(c *Content) { c.To = []string{"b", "a"} }, true},
		"keys reordered":   {func(c *Content) { c.Metadata = json.RawMessage(`{"b":2, "a":1}`) }, true},
		"kind spelled out": {func(c *Content) { c.Kind = "approval" }, true},
		"other people":     {func(c *Content) { c.To = []string{"a"} }, false},
		"other detail":     {func(c *Content) { c.Detail = "y" }, false},
		"a label":          {func(c *Content) { c.Labels = map[string]string{"env": "prod"} }, false},
		"other metadata":   {func(c *Content) { c.Metadata = json.RawMessage(`{"a":1}`) }, false},
	} {
		changed := base
		test.change(&changed)
		if same := draft(t, changed).fingerprint == draft(t, base).fingerprint; same != test.same {
			t.Errorf("%s: counted as a repeat: %v", name, same)
		}
	}
}

func FuzzToolInputAndMetadata(f *testing.F) {
	for _, seed := range []string{`{"command":"ls"}`, `{"edits":[null]}`, `[1,"a"]`, `{"old_string":"","new_string":"\n"}`, ` "x" `} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, value []byte) {
		d, err := NewDraft(Content{Title: "x", Tool: &Tool{Name: "t", Input: value}, Metadata: value}, 0)
		if err != nil {
			return
		}
		var r Request
		if err := json.Unmarshal([]byte(d.body), &r.Content); err != nil {
			t.Fatalf("the stored form %s cannot be read: %v", d.body, err)
		}
		if blocks, _ := r.body(); len(blocks) < 3 {
			t.Errorf("the card for %s has only %+v", value, blocks)
		}
	})
}
