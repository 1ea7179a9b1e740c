package adaptertest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/server"
	"github.com/gateway/gateway/internal/testkit/emulator"
	"github.com/gateway/gateway/mediation"
)

// nasty holds what one platform or another would take for more than text.
var nasty = map[string]string{
	"markdown": "*b* _i_ ~s~ __u__ ||x|| [a](https://example.com) \\ # > - ! (",
	"html":     `<b>b</b> <a href="https://example.com">a</a> &amp; &lt </pre></code> <`,
	"fences":   "` `` ``` @everyone ```go `",
	"mentions": "@everyone @here @some_user <@U012AB3CD> <@80351110224678912> <!channel> <#C012AB3CD> /start #tag $USD",
	"links":    "https://example.com/a?b=c example.org ann@example.com <https://example.com|a> +15555550100",
	"scripts":  "😀 👩‍👩‍👧 שלום 漢字 𝕏 @some_user :smile:",
}

func (r *rig) json(value map[string]string) json.RawMessage {
	r.t.Helper()
	encoded, err := json.Marshal(value)
	r.check(err)
	return encoded
}

func (r *rig) upload(name string, data []byte) string {
	r.t.Helper()
	file, err := r.Agent.Upload(r.t.Context(), name, data)
	r.check(err)
	return file.ID
}

// everywhere returns a request with text in each field that a card shows. Each
// use ends in a number of its own, up to everywhereCount.
func (r *rig) everywhere(text string) client.NewRequest {
	n := 0
	next := func() string {
		n++
		return fmt.Sprintf("%s %d.", text, n)
	}
	return client.NewRequest{
		Title: next(), Detail: next(), RequestedBy: next(),
		Labels:  map[string]string{next(): next()},
		Origin:  &client.Origin{Host: next()},
		Command: &client.Command{Argv: []string{"echo", next()}, Dir: next(), Host: next()},
		Tool: &client.Tool{Name: next(), Input: r.json(map[string]string{
			"file_path": next(), "command": next(), "old_string": next(), "new_string": next(),
		})},
	}
}

const everywhereCount = 14

// everything returns all that a person has been sent, files included.
func (p person) everything() string {
	var all strings.Builder
	for _, m := range p.messages() {
		fmt.Fprintln(&all, m.Text, m.Buttons)
		if m.File != nil {
			fmt.Fprintln(&all, m.File.Name, string(m.File.Data))
		}
	}
	return all.String()
}

func (p person) wantInert() {
	p.r.t.Helper()
	for _, m := range p.messages() {
		if !m.Live.None() {
			p.r.t.Errorf("%+v came to life in:\n%s", m.Live, m.Text)
		}
	}
}

func textStaysText(t *testing.T, s Setup) {
	for name, text := range nasty {
		parallel(t, name, func(t *testing.T) {
			r, owner := startPaired(t, s)
			content := r.everywhere(text)
			content.Links = []string{"https://example.com/@some_user/*a*"}
			content.Attachments = []string{r.upload(text, []byte("data"))}
			request := r.Ask(content)
			m := owner.card(request.ID)
			for n := 1; n <= everywhereCount; n++ {
				r.wantText(owner.everything(), fmt.Sprintf("%s %d.", text, n))
			}
			owner.wantInert()

			owner.openNote(m)(text + " no.")
			owner.card(request.ID, "Note from", text+" no.")
			owner.wantInert()
			owner.tap(m, "Deny")
			owner.closedCard(request.ID, "Denied by", text+" no.")
			_, err := r.Agent.Notify(t.Context(), client.NewNotification{Text: text + " done."}, "")
			r.check(err)
			owner.sees(text + " done.")
			owner.wantInert()
		})
	}
}

func longestTextsArrive(t *testing.T, s Setup) {
	// These grow when they are escaped, counted in other units, or marked.
	for name, unit := range map[string]string{"entities": "<&", "backticks": "`*", "astral": "😀𝕏", "mentions": "@ann_b ", "marks": "x\u202e"} {
		parallel(t, name, func(t *testing.T) {
			r, owner := startPaired(t, s)
			long := func(n int) string { return string([]rune(strings.Repeat(unit, n))[:n-3]) + "end" }
			whole := func(n int) string { return strings.ReplaceAll(long(n), "\u202e", "⟦U+202E⟧") }
			content := client.NewRequest{
				Title: long(200), Detail: long(32_000), RequestedBy: long(240), Labels: map[string]string{},
				Command: &client.Command{Argv: []string{"echo", long(5000)}, Dir: long(4096), Host: long(240)},
			}
			for i := range 50 {
				content.Labels[fmt.Sprint("label", i)] = long(1000)
			}
			for i := range 10 {
				content.Links = append(content.Links, fmt.Sprintf("https://example.com/%d/%s", i, strings.Repeat("a/", 1000)))
			}
			request := r.Ask(content)
			m := owner.card(request.ID, "omitted")
			r.wantButtons(m, "Approve", "Deny", "Defer", "Add a note")
			r.wantText(string(owner.fileBefore(m).Data), whole(200), whole(32_000), whole(5000), whole(4096), "label49="+whole(1000), content.Links[9])

			owner.tap(m, "Defer")
			owner.card(request.ID, "Deferred by", "omitted")
			r.decide(owner, request.ID, client.NewDecision{Action: client.Deny, Reason: long(32_000)})
			owner.closedCard(request.ID, "Denied by", "omitted")

			_, err := r.Agent.Notify(t.Context(), client.NewNotification{Text: long(32_000)}, "")
			r.check(err)
			r.wantText(string(owner.fileBefore(owner.sees("Notification", "omitted")).Data), whole(32_000))
			owner.wantInert()
		})
	}
}

// fileBefore returns the file that came just ahead of a message.
func (p person) fileBefore(m emulator.Message) emulator.File {
	p.r.t.Helper()
	all := p.messages()
	i := slices.IndexFunc(all, func(other emulator.Message) bool { return other.ID == m.ID })
	if i < 1 || all[i-1].File == nil {
		p.r.t.Fatalf("no file came ahead of:\n%s", m.Text)
	}
	return *all[i-1].File
}

func hiddenCharactersAreShownAsMarks(t *testing.T, s Setup) {
	const hidden = "\u202e\u200b\x1b\x00\r\U000e0041"
	r, owner := startPaired(t, s)
	request := r.Ask(r.everywhere("a" + hidden + "b"))
	gap := r.Ask(client.NewRequest{Title: "Tidy?\nApproved by owner", Detail: "ls" + strings.Repeat("\n", 41) + "rm -rf data"})
	owner.card(request.ID)
	r.wantText(owner.card(gap.ID).Text, "ls\n⟦40 blank lines⟧\nrm -rf data", "⟧Approved by owner")
	shown := owner.everything()
	if strings.ContainsAny(shown, hidden) {
		t.Errorf("something is hidden in %q", shown)
	}
	for _, c := range hidden {
		if mark := fmt.Sprintf("⟦%U⟧", c); strings.Count(shown, mark) < everywhereCount {
			t.Errorf("%s is not in every field of:\n%s", mark, shown)
		}
	}
}

func filesGoAheadOfTheirCard(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	plan := []byte("\xff\x00not text\r\n")
	ask := func(data []byte) client.Request {
		return r.Ask(client.NewRequest{Title: "Apply?", Attachments: []string{r.upload("plan.bin", data), r.upload("empty.txt", nil)}})
	}
	mend := r.chat.Inject(emulator.Fault{Op: emulator.OpFile, Kind: emulator.ServerError})
	request := ask(plan)
	r.waitDelivery(request.ID, owner, "retrying")
	owner.wantCards(request.ID, 0)
	mend()
	r.Advance(pastAnyBackoff)

	m := owner.card(request.ID, "plan.bin", "empty.txt")
	if file := owner.fileBefore(m); file.Name != "plan.bin" || !bytes.Equal(file.Data, plan) {
		t.Errorf("the file arrived as %q", file)
	}
	if ask(plan).Digest != request.Digest || ask([]byte("other")).Digest == request.Digest {
		t.Error("the digest does not follow the attached bytes")
	}
}

// cramped gives an adapter a file limit that an agent's upload can pass.
type cramped struct{ mediation.Adapter }

const crampedFile = 10

func (c cramped) Platform() mediation.Platform {
	p := c.Adapter.Platform()
	p.MaxFile = crampedFile
	return p
}

func oversizedFileIsLeftOutAndNamed(t *testing.T, s Setup) {
	r, owner := startPaired(t, s, func(o *server.Options) { o.Adapters[0] = cramped{o.Adapters[0]} })
	data := bytes.Repeat([]byte("x"), crampedFile+1)
	request := r.Ask(client.NewRequest{Title: "Apply?", Attachments: []string{r.upload("large.bin", data), r.upload("small.bin", data[1:])}})
	owner.card(request.ID, "large.bin is too large")
	files := slices.DeleteFunc(owner.messages(), func(m emulator.Message) bool { return m.File == nil })
	if len(files) != 1 || files[0].File.Name != "small.bin" {
		t.Errorf("the files are %+v", files)
	}
	owner.mustUseTheInbox(request.ID)
}

func linkButtonShowsItsHost(t *testing.T, s Setup) {
	const link = "https://login.example.net/example.com/pull/7"
	r, owner := startPaired(t, s)
	m := owner.card(r.Ask(client.NewRequest{Title: "Merge?", Links: []string{link}}).ID, link)
	if b, _ := m.Button("login.example.net"); b.URL != link {
		t.Errorf("the buttons are %+v", m.Buttons)
	}
	owner.wantInert()
}

// wantSecret stops the gateway to read its database, so it comes last in a case.
func (r *rig) wantSecret(secret string, outputs map[string]string) {
	r.t.Helper()
	requests, err := r.Agent.List(r.t.Context(), "", "")
	r.check(err)
	audit, auditErr := json.Marshal(r.audit())
	listed, err := json.Marshal(requests)
	r.check(auditErr)
	r.check(err)
	r.Stop()
	outputs["the API"], outputs["the audit log"] = string(listed), string(audit)
	outputs["the log"], outputs["the database"] = r.Log(), string(r.Stored())
	for where, output := range outputs {
		if i := strings.Index(output, secret); i >= 0 {
			r.t.Errorf("%s holds the secret: %q", where, output[max(0, i-100):i+len(secret)])
		}
	}
}

func credentialsAreMaskedEverywhere(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	secret := newSecret()
	token := "ghp_" + secret
	content := r.everywhere(token)
	content.Detail += strings.Repeat(" and more", 1000)
	content.Group, content.Metadata = token, r.json(map[string]string{"note": token})
	content.Links = []string{"https://example.com/?token=" + token}
	content.Attachments = []string{r.upload(token, []byte("data"))}
	request, err := r.Agent.Create(t.Context(), content, token)
	r.check(err)
	owner.denyWith(owner.card(request.ID), "No")

	shell := func(token string) client.Request {
		return r.Ask(client.NewRequest{Title: "Run?", Tool: &client.Tool{Name: "Bash", Input: r.json(map[string]string{"command": "TOKEN=" + token + ";rm -rf data"})}})
	}
	first, second := shell(token), shell("ghp_"+newSecret())
	r.wantText(owner.card(first.ID).Text, "⟦masked", "⟧;rm -rf data")
	if first.Digest == second.Digest {
		t.Error("the digest does not cover what was masked")
	}
	_, err = r.Agent.Notify(t.Context(), client.NewNotification{Text: "Used " + token}, token)
	r.check(err)
	owner.sees("Used ", "⟦masked")

	outputs := map[string]string{"the chat": owner.everything()}
	for field, bad := range map[string]client.NewRequest{
		"to":    {Title: "Deploy?", To: []string{token}},
		"links": {Title: "Deploy?", Links: []string{"ftp://" + token}},
		"kind":  {Title: "Deploy?", Kind: token},
	} {
		_, err := r.Agent.Create(t.Context(), bad, "")
		r.wantRefusal(err, "invalid_params")
		outputs["the refusal of "+field] = fmt.Sprintf("%#v", err)
	}
	r.wantSecret(secret, outputs)
}

func botTokenAppearsInNoOutput(t *testing.T, s Setup) {
	r, owner := startPaired(t, s)
	token := r.chat.Token()
	outputs := map[string]string{}
	owner.card(r.ask("Is this " + token + " yours?").ID)
	for _, outage := range commonOutages {
		end := outage.Begin(r.chat)
		outputs["/readyz with "+outage.Name] = r.waitNotListening(outage.Cause)
		request := r.ask("Deploy?")
		outputs["a delivery with "+outage.Name] = r.waitDelivery(request.ID, owner, "retrying").Error
		end()
		r.Advance(time.Hour)
		owner.card(request.ID)
		r.waitReady()
	}
	outputs["the chat"] = owner.everything()
	// The end of a token is secret on every platform, and escaping leaves it alone.
	r.wantSecret(token[len(token)-16:], outputs)
}
