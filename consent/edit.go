package consent

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/gateway/gateway/consent/proof"
	"github.com/gateway/gateway/internal/coding"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/ids"
	"github.com/gateway/gateway/internal/mask"
	"github.com/gateway/gateway/mediation/card"
	"github.com/gateway/gateway/store"
)

const (
	// maxEdits bounds a chain of edits, each of which stores the content again.
	maxEdits = 20
	// maxChanges bounds the JSON of all the changed values together.
	maxChanges = 64 << 10
)

// Changes has new values, as JSON, under their names.
type Changes = proof.Changes

// Changes returns all that people have changed in what the asker sent. It is nil if nobody has edited that.
func (c Content) Changes() Changes {
	if len(c.Edits) == 0 {
		return nil
	}
	return c.Edits[len(c.Edits)-1].Changes
}

// edit ends an open request as Edited, and makes its successor.
func (s *Service) edit(tx *store.Tx, who directory.Person, r *Request, d Decision) error {
	if !r.open(tx.Now()) {
		return r.alreadyDecided()
	}
	if len(r.Content.Edits) >= maxEdits {
		return r.Refusal(fault.InvalidState, "this request has been edited %d times, which is the limit", maxEdits)
	}
	by := proof.Decider{Type: string(store.ActorPerson), ID: who.ID, Name: who.Name, Via: d.Via}
	content, err := r.Content.edited(proof.Edit{Request: r.ID, Digest: r.Digest, By: by, At: tx.Now()}, d.Changes)
	if err != nil {
		return err
	}
	body, err := json.Marshal(content)
	if err != nil {
		return err
	}
	successor := r.successor(content)
	successor.Digest, err = proof.EditedDigest(content.Edits[0].Digest, content.Changes())
	if err != nil {
		return err
	}
	// An edit gives nobody more time than the asker allowed.
	successor.ID, successor.ExpiresAt = ids.New(IDPrefix), r.ExpiresAt
	successor.Attended, successor.asker, successor.HeldUntil = r.Attended, r.asker, r.HeldUntil
	if r.Attended {
		successor.lifetime = r.ExpiresAt.Sub(tx.Now())
	}
	ended := *r
	ended.Row = r.closed(Edited, d.by(who), tx.Now())
	ended.SuccessorID = successor.ID
	// A refusal must change nothing, since a press commits whatever it is told.
	err = tx.Attempt(func() error { return s.replace(tx, &ended, &successor, string(body), who.Actor(d.Via)) })
	if err == nil {
		*r = ended
	}
	return err
}

// replace stores the end of an edited request, and hands all that led to it to its successor.
func (s *Service) replace(tx *store.Tx, ended, successor *Request, body string, by store.Actor) error {
	if err := ended.Save(tx, store.RequestEdited, by); err != nil {
		return err
	}
	if err := s.open(tx, successor, body, by); err != nil {
		return err
	}
	if err := store.InheritKey(tx, ended.ID, successor.ID); err != nil {
		return err
	}
	if err := ended.passOnRestore(tx); err != nil {
		return err
	}
	if successor.State == Pending {
		return s.askers.expectAt(tx, successor.Row)
	}
	// What a rule denies gets no card, so the old card says so.
	ended.Reason = strings.TrimSpace("With that change, " + successor.By.title() + " denies it. " + successor.Reason)
	return ended.update(tx)
}

// edited returns the content with a person's changes, and with the edit added to its history.
func (c Content) edited(edit proof.Edit, typed Changes) (Content, error) {
	changes, err := c.checkChanges(typed)
	if err != nil {
		return c, err
	}
	next, err := c.with(changes)
	if err != nil {
		return c, err
	}
	if err := c.checkResult(next, changes); err != nil {
		return c, err
	}
	next.Original, edit.Changes = Changes{}, Changes{}
	maps.Copy(next.Original, c.Original)
	maps.Copy(edit.Changes, c.Changes())
	current := c.values()
	for name, value := range changes {
		if edit.Changes[name] == nil && current[name] != nil {
			next.Original[name] = current[name]
		}
		edit.Changes[name] = value
		if sameJSON(value, next.Original[name]) {
			delete(edit.Changes, name)
		}
	}
	if err := checkSize(edit.Changes); err != nil {
		return c, err
	}
	next.Edits = append(slices.Clone(c.Edits), edit)
	next.Needs = nil // no grant answers it, and none is made on it
	next.Runnable.Changes, err = ChangesDigest(edit.Changes)
	return next, err
}

func checkSize(changes Changes) error {
	size := 0
	for name, value := range changes {
		size += len(name) + len(value)
	}
	if size > maxChanges {
		return fault.Invalid("changes", "have %d bytes; the limit is 64 KiB", size)
	}
	return nil
}

// checkChanges judges each new value by itself, and returns those that differ from the present ones.
func (c Content) checkChanges(typed Changes) (Changes, error) {
	if len(typed) > maxEditable {
		return nil, fault.Invalid("changes", "has %d names; the limit is %d", len(typed), maxEditable)
	}
	if err := checkSize(typed); err != nil {
		return nil, err
	}
	var problems fault.Fields
	changes, fields, current := Changes{}, c.EditableFields(), c.values()
	for _, name := range slices.Sorted(maps.Keys(typed)) {
		at := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name })
		if at < 0 {
			why := "cannot be changed"
			if isMasked(current[name]) {
				why = "holds a masked value, and cannot be changed"
			}
			problems.Add(changeOf(name), "%s", why)
			continue
		}
		value, err := fields[at].accept(typed[name])
		if err != nil {
			problems.Add(changeOf(name), "%s", err)
		} else if !sameJSON(value, current[name]) {
			changes[name] = value
		}
	}
	if len(problems) == 0 && len(changes) == 0 {
		problems.Add("changes", "no value differs from the present one")
	}
	return changes, problems.Err()
}

// changeOf names a change in a refusal.
func changeOf(name string) string { return "changes." + card.Brief(mask.Text(name), maxName) }

// checkResult judges new values in their places. The asker acts on what is stored, so none may need a mask.
func (c Content) checkResult(next Content, changes Changes) error {
	masked, err := Content{Tool: next.Tool, Command: next.Command, Fields: next.Fields}.masked()
	if err != nil {
		return err
	}
	hidden := map[string]bool{}
	for i, template := range next.Templates {
		for _, name := range next.Fields.In(template) {
			hidden[name] = hidden[name] || masked.Command.Argv[i] != next.Command.Argv[i]
		}
	}
	var problems fault.Fields
	shown := masked.values()
	for _, name := range slices.Sorted(maps.Keys(changes)) {
		if hidden[name] || isMasked(shown[name]) {
			problems.Add(changeOf(name), "looks like a credential, which no card may show or store")
		}
	}
	if err := problems.Err(); err != nil {
		return err
	}
	if err := next.Fields.CheckValues(slices.Collect(maps.Values(next.Templates))); err != nil {
		return fault.Invalid("changes", "%s", err)
	}
	if c.Schema == nil {
		return nil
	}
	return checkAgainstSchema(c.Schema, c.values(), changes)
}

// with returns the content with the values in place of its own.
func (c Content) with(changes Changes) (Content, error) {
	if c.Tool == nil {
		return c.withFields(changes), nil
	}
	tool := *c.Tool
	input, err := mergeMembers(tool.Input, changes)
	tool.Input, c.Tool = input, &tool
	// A coding agent's title quotes the command, and lists show nothing else.
	command, changed := coding.Members(changes).Lookup("command")
	if changed && coding.FindTool(tool.Name).Kind == coding.Shell && strings.HasPrefix(c.Title, "Run ") {
		c.Title = "Run " + card.Brief(strings.Join(strings.Fields(command), " "), 80) + "?"
	}
	return c, err
}

// mergeMembers keeps the order of an object's members, and puts new ones last.
func mergeMembers(object json.RawMessage, changes Changes) (json.RawMessage, error) {
	decoder := jsontext.NewDecoder(bytes.NewReader(object))
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	var members [][]byte
	left := maps.Clone(changes)
	add := func(name string, value []byte) {
		if left[name] != nil {
			value = left[name]
			delete(left, name)
		}
		members = append(members, slices.Concat(jsonText(name), []byte(":"), value))
	}
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		add(name, value)
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		add(name, nil)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

// ChangesDigest stands for changes in a claim. It is empty if there are none.
func ChangesDigest(changes Changes) (string, error) {
	if len(changes) == 0 {
		return "", nil
	}
	digest, err := digestOf(changes)
	if err != nil {
		return "", fault.Invalid("changes", "%s", mask.Text(err.Error()))
	}
	return digest, nil
}

// InputDigest is the digest of the command that would run, or else of the tool call. It is empty
// if that is put together from fields or changes and holds a credential, which the gateway never stores.
func (c Content) InputDigest() (string, error) {
	switch {
	case c.Command != nil && len(c.Fields) > 0:
		return digestUnlessMasked(c.Command)
	case c.Command != nil:
		return c.Runnable.Command, nil
	case c.Tool != nil && len(c.Edits) > 0:
		return digestUnlessMasked(c.Tool)
	}
	return c.Runnable.Tool, nil
}

func digestUnlessMasked[T any](value T) (string, error) {
	encoded, err := json.Marshal(value)
	if err != nil || isMasked(encoded) {
		return "", err
	}
	return proof.Digest(encoded)
}

func sameJSON(a, b json.RawMessage) bool { return normalised(a) == normalised(b) }

func isMasked(value json.RawMessage) bool { return mask.HasMark(normalised(value)) }

// jsonText returns a JSON string.
func jsonText(text string) json.RawMessage {
	quoted, _ := jsontext.AppendQuote(nil, text) // it replaces what is not UTF-8
	return quoted
}
