package consent

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/internal/files"
)

// Stored requests and idempotency keys hold these values, so no new field may change them.
func TestDigestsAndFingerprintsStayAsReleased(t *testing.T) {
	full := Content{
		Kind: "command", Title: "Deploy?", Detail: "Now", Links: []string{"https://example.com"},
		Tool:        &Tool{Name: "Bash", CallID: "c1", Input: json.RawMessage(`{"command":"make"}`)},
		Command:     &Command{Argv: []string{"make"}, Dir: "/srv", Host: "build", Path: "/bin/make", StdinPiped: true},
		Attachments: []files.Attachment{{ID: "att_1", Name: "a.txt", Size: 1, Digest: "sha256:00"}},
		Labels:      map[string]string{"env": "prod"}, Metadata: json.RawMessage(`{"b":1e400, "a":1}`),
		To: []string{"bob", "ann"}, Quorum: 2, RequestedBy: "ann", Group: "deploys", TaskID: "tsk_1",
		Origin: &Origin{Host: "laptop"}, ClaimWithin: time.Minute, NotifyAfter: time.Second,
		Attended: true, AwayOnly: true, AlwaysAsk: true,
	}
	empty := Content{Title: "x", Labels: map[string]string{}, To: []string{}, Links: []string{}, Origin: &Origin{}}
	for want, c := range map[string]Content{
		"24f1a95aa9a3c6264ded867a 02c2ede6e1fbf5cb835e2eb6": {Title: "x"},
		"24f1a95aa9a3c6264ded867a a7af9d8b26005152f37d8761": empty,
		"200967438c7961c459209941 ab5dc210398477ea296444e5": full,
	} {
		d := draft(t, c)
		if got := d.digest[7:31] + " " + d.fingerprint[7:31]; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// fill sets everything in v that can be set, and puts the text in each place that takes one.
func fill(v reflect.Value, text string) {
	switch {
	case !v.CanSet():
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"a":["` + text + `"]}`))
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(2)
	case v.CanFloat():
		v.SetFloat(2)
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), text)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0), text)
	case v.Kind() == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key, text)
		fill(value, text)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case v.Kind() == reflect.Struct:
		for _, field := range v.Fields() {
			fill(field, text)
		}
	default:
		panic("teach fill the type " + v.Type().String())
	}
}

// withField returns content in which only one field is filled.
func withField(field reflect.StructField, text string) (c Content) {
	fill(reflect.ValueOf(&c).Elem().FieldByIndex(field.Index), text)
	return c
}

func TestNoTextEscapesMasking(t *testing.T) {
	// These hold known names, ids and hashes, or text that was masked where it was made.
	exempt := []string{"Kind", "To", "TaskID", "Attachments", "Runnable", "Needs", "Templates", "Edits", "Original"}
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	for field := range reflect.TypeFor[Content]().Fields() {
		original := withField(field, secret)
		masked, err := original.masked()
		if err != nil {
			t.Fatalf("%s: %v", field.Name, err)
		}
		encoded, _ := json.Marshal(reflect.ValueOf(masked).FieldByIndex(field.Index).Interface())
		if strings.Contains(string(encoded), secret) != slices.Contains(exempt, field.Name) {
			t.Errorf("%s is masked as %s", field.Name, encoded)
		}
		if !reflect.DeepEqual(original, withField(field, secret)) {
			t.Errorf("masking has changed the caller's %s", field.Name)
		}
	}
}

func TestEveryFieldTellsARepeatFromOtherContent(t *testing.T) {
	// The first two only say when to notify, and the others follow from the rest.
	exempt := []string{"NotifyAfter", "AwayOnly", "Runnable", "Needs", "Templates", "Edits", "Original"}
	fingerprint := func(c Content) string {
		digest, err := c.digest()
		if err != nil {
			t.Fatal(err)
		}
		fingerprint, err := c.fingerprint(digest, time.Hour)
		if err != nil {
			t.Fatal(err)
		}
		return fingerprint
	}
	for field := range reflect.TypeFor[Content]().Fields() {
		same := fingerprint(withField(field, "x")) == fingerprint(Content{})
		if same != slices.Contains(exempt, field.Name) {
			t.Errorf("content with %s counts as a repeat of content without: %v", field.Name, same)
		}
	}
}

// Recheck copies stored content, so a field that is not stored would be lost.
func TestEveryFieldIsStoredForRecheck(t *testing.T) {
	// The request's row keeps the first three. The others count only when it is first asked.
	exempt := []string{"TaskID", "ClaimWithin", "Attended", "NotifyAfter", "AwayOnly"}
	for field := range reflect.TypeFor[Content]().Fields() {
		var stored Content
		body, _ := json.Marshal(withField(field, "x"))
		if err := json.Unmarshal(body, &stored); err != nil {
			t.Fatal(err)
		}
		if reflect.DeepEqual(stored, withField(field, "x")) == slices.Contains(exempt, field.Name) {
			t.Errorf("%s is stored as %s", field.Name, body)
		}
	}
}
