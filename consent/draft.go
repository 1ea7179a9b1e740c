package consent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
)

const (
	defaultLifetime = 24 * time.Hour
	maxLifetime     = 366 * 24 * time.Hour

	maxTitle      = 200
	maxName       = 240
	maxPath       = 4096
	maxLinks      = 10
	maxLink       = 2048
	maxLabels     = 50
	maxLabelValue = 1000
	maxMetadata   = 16 << 10
)

// Draft is content that has been checked, digested and masked. That work grows
// with the content, so it is done before the write begins.
type Draft struct {
	content     Content
	body        string
	digest      string
	group       string
	lifetime    time.Duration
	fingerprint string
	again       bool
}

// Again returns a draft that takes over its idempotency key from a request that is done with.
func (d Draft) Again() Draft {
	d.again = true
	return d
}

// NewDraft checks what an agent asks. A zero lifetime means a day.
func NewDraft(c Content, lifetime time.Duration) (Draft, error) {
	if kinds[c.Kind].Own {
		return Draft{}, fault.Invalid("kind", "a request of the kind %s is made through /v1/skills", c.Kind)
	}
	return newDraft(c, lifetime)
}

// request returns what the draft says of a new request.
func (d Draft) request(from directory.Agent) Request {
	c := d.content
	r := Request{Content: c, Row: Row{
		Workspace: from.Workspace, AgentID: from.ID, AgentName: from.Name, TaskID: c.TaskID, Digest: d.digest,
		Attended: c.Attended, group: d.group, lifetime: d.lifetime,
		claimWithin: cmp.Or(c.ClaimWithin, defaultClaimWithin),
	}}
	if r.Kind().MustClaim || c.ClaimWithin != 0 {
		r.Claim = ClaimExpected
	}
	return r
}

func newDraft(c Content, lifetime time.Duration) (Draft, error) {
	if c.Kind == "" && len(c.Questions) > 0 {
		c.Kind = KindQuestions
	}
	c.Kind = cmp.Or(c.Kind, KindApproval)
	d := Draft{lifetime: cmp.Or(lifetime, defaultLifetime)}
	problems := c.check()
	if d.lifetime < time.Second || d.lifetime > maxLifetime {
		problems.Add("expires_in", "must be from 1 second to 366 days")
	}
	if err := problems.Err(); err != nil {
		return d, err
	}
	var err error
	if d.digest, err = c.digest(); err != nil {
		return d, err
	}
	if c.Runnable, err = NewRunnable(c.Tool, c.Command); err != nil {
		return d, err
	}
	if c.Needs, err = c.needs(); err != nil {
		return d, err
	}
	if d.fingerprint, err = c.fingerprint(d.digest, d.lifetime); err != nil {
		return d, err
	}
	if c.Group != "" {
		// Two names may mask alike, so groups are matched by a hash of the original.
		if d.group, err = digestOf(c.Group); err != nil {
			return d, err
		}
	}
	c, err = c.filled()
	if err != nil {
		return d, err
	}
	if d.content, err = c.masked(); err != nil {
		return d, err
	}
	body, err := json.Marshal(d.content)
	d.body = string(body)
	return d, err
}

func (c Content) check() (problems fault.Fields) {
	kind, known := kinds[c.Kind]
	switch {
	case !known:
		problems.Add("kind", "must be %s", askableKinds())
	case len(c.Questions) > 0 && !kind.TakesAnswers:
		problems.Add("questions", "go only with the kind %s", KindQuestions)
	}
	if kind.Check != nil {
		kind.Check(c, &problems)
	}
	if c.ClaimWithin < 0 || c.ClaimWithin > maxLifetime || c.ClaimWithin != 0 && kind.TakesAnswers {
		problems.Add("claim_within", "must be up to 366 days, and does not go with questions")
	}
	if c.Quorum < 0 || c.Quorum > maxQuorum || c.Quorum > 1 && kind.TakesAnswers {
		problems.Add("quorum", "must be from 1 to %d, and does not go with questions", maxQuorum)
	}
	problems.Required("title", c.Title, maxTitle)
	problems.Length("requested_by", c.RequestedBy, maxName)
	problems.Length("group", c.Group, maxName)
	if tool := c.Tool; tool != nil {
		problems.Required("tool.name", tool.Name, maxName)
		problems.Length("tool.call_id", tool.CallID, maxName)
		if tool.Input != nil {
			if _, err := proof.Canonical(tool.Input); err != nil {
				problems.Add("tool.input", "%s", mask.Text(err.Error()))
			}
		}
	}
	if command := c.Command; command != nil {
		if len(command.Argv) == 0 || command.Argv[0] == "" {
			problems.Add("command.argv", "must start with a program")
		}
		problems.Length("command.host", command.Host, maxName)
		problems.Length("command.path", command.Path, maxPath)
		problems.Length("command.dir", command.Dir, maxPath)
	}
	if from := c.Origin; from != nil {
		problems.Length("origin.host", from.Host, maxName)
		problems.Length("origin.dir", from.Dir, maxPath)
	}
	if len(c.Metadata) > maxMetadata {
		problems.Add("metadata", "has %d bytes; the limit is 16 KiB", len(c.Metadata))
	}
	c.checkEditable(&problems)
	checkLinks(&problems, c.Links)
	checkLabels(&problems, c.Labels)
	return problems
}

func checkLinks(problems *fault.Fields, links []string) {
	if len(links) > maxLinks {
		problems.Add("links", "has %d links; the limit is %d", len(links), maxLinks)
		return
	}
	for i, link := range links {
		field := fmt.Sprintf("links[%d]", i)
		problems.Length(field, link, maxLink)
		if _, err := card.NewLink(link); err != nil {
			problems.Add(field, "%s", err)
		}
	}
}

func checkLabels(problems *fault.Fields, labels map[string]string) {
	if len(labels) > maxLabels {
		problems.Add("labels", "has %d labels; the limit is %d", len(labels), maxLabels)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		if n := utf8.RuneCountInString(name); n == 0 || n > maxName {
			problems.Add("labels", "a label's name must have 1 to %d characters", maxName)
			continue
		}
		problems.Length("labels."+mask.Text(name), labels[name], maxLabelValue)
	}
}
