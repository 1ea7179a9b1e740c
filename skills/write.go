package skills

import (
	"slices"
	"strconv"

	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/internal/task"
	"github.com/gateway/gateway/skills/skillfile"
	"github.com/gateway/gateway/store"
)

// Draft is files that have been checked and hashed, which is done before the write begins.
type Draft struct {
	name  string
	files []skillfile.Checked
	// complete says that the files are all of the skill, and not an edit to it.
	complete bool
}

// NewPackage checks all of a skill's files.
func NewPackage(files []skillfile.File) (Draft, error) {
	d := Draft{complete: true}
	sizes := make([]skillfile.Entry, len(files))
	for i, f := range files {
		sizes[i] = skillfile.Entry{Path: f.Path, Size: int64(len(f.Data))}
	}
	// The limits come first, so that a huge package is refused quickly.
	_, layoutErr := skillfile.NewManifest(sizes)
	if len(files) > skillfile.MaxFiles || fault.Is(layoutErr, fault.TooLarge) {
		return d, layoutErr
	}
	for _, f := range files {
		checked, err := skillfile.Check(f)
		if err != nil {
			return d, err
		}
		d.files = append(d.files, checked)
		if checked.Front != nil {
			d.name = checked.Front.Name
		}
	}
	return d, layoutErr
}

// NewEdit checks new content for one file of the named skill. The file keeps its run bit.
func NewEdit(name, path string, data []byte) (Draft, error) {
	checked, err := skillfile.Check(skillfile.File{Path: path, Data: data})
	if err == nil && checked.Front != nil && checked.Front.Name != name {
		err = fault.Invalid(skillfile.Guide, "an edit cannot change the skill's name; publish it under the new one")
	}
	return Draft{name: name, files: []skillfile.Checked{checked}}, err
}

// Writing says who writes, and on what.
type Writing struct {
	Who    directory.Caller
	TaskID string
	// Expected, if set, must be the newest version, or 0 for a skill that is new.
	Expected       *int64
	IdempotencyKey string
}

// Write makes a version, and reports false if the bytes are the newest version's or the key was used before.
func Write(tx *store.Tx, d Draft, w Writing) (v Version, created bool, err error) {
	workspace := w.Who.Workspace()
	newest, err := Get(tx, workspace, d.name, 0)
	if err != nil && (!d.complete || !fault.Is(err, fault.NotFound)) {
		return v, false, err
	}
	if err := w.admit(tx, d.name); err != nil {
		return v, false, err
	}
	key := store.Key{
		Workspace: workspace, Caller: w.Who.ID(), Route: "skills",
		Value: w.IdempotencyKey, Fingerprint: d.fingerprint(w),
	}
	if !d.complete {
		key.Route = "skill files"
	}
	earlier, err := key.Recall(tx)
	if err != nil {
		return v, false, err
	}
	if earlier != "" {
		number, _ := strconv.ParseInt(earlier, 10, 64)
		v, err = Get(tx, workspace, d.name, number)
		return v, false, err
	}
	if w.Expected != nil && *w.Expected != newest.Number {
		return v, false, fault.New(fault.VersionConflict,
			"%s is at version %d, not %d; read it again, and redo the change", d.name, newest.Number, *w.Expected)
	}
	if v, err = d.after(newest); err != nil {
		return v, false, err
	}
	created = v.Digest != newest.Digest
	if !created {
		v = newest
	} else if err := v.insert(tx, d, w); err != nil {
		return v, false, err
	}
	return v, created, key.Remember(tx, strconv.FormatInt(v.Number, 10))
}

func (w Writing) admit(tx *store.Tx, name string) error {
	switch agent := w.Who.Agent; {
	case agent == nil && w.TaskID != "":
		return fault.Invalid("task_id", "is for agents")
	case agent != nil && w.TaskID == "":
		return fault.Invalid("task_id", "an agent's write needs one of its own live tasks")
	case agent != nil:
		t, err := task.Heartbeat(tx, *agent, w.TaskID)
		if err != nil {
			return fault.InField("task_id", err)
		}
		if t.Mode == "planning" {
			return fault.New(fault.PlanningMode, "a planning task may read skills, and not write them")
		}
		if err := t.CheckOpen(); err != nil {
			return err
		}
	}
	policy, err := GetPolicy(tx, w.Who.Workspace())
	if err != nil {
		return err
	}
	return policy.admit(w.Who, name)
}

func (d Draft) entries() (entries skillfile.Manifest) {
	for _, f := range d.files {
		entries = append(entries, f.Entry)
	}
	return entries
}

func (d Draft) fingerprint(w Writing) string {
	expected := ""
	if w.Expected != nil {
		expected = strconv.FormatInt(*w.Expected, 10)
	}
	return store.Fingerprint(d.name, expected, d.entries().Digest())
}

// after returns the version that the draft makes of the newest one.
func (d Draft) after(newest Version) (v Version, err error) {
	v = Version{Name: d.name, Number: newest.Number + 1, Description: newest.Description}
	entries := d.entries()
	if !d.complete {
		old, _ := newest.Files.Find(entries[0].Path)
		entries[0].Executable = old.Executable
		others := slices.DeleteFunc(slices.Clone(newest.Files), func(e skillfile.Entry) bool { return e == old })
		entries = append(entries, others...)
	}
	for _, f := range d.files {
		if f.Front != nil {
			v.Description = f.Front.Description
		}
	}
	v.Files, err = skillfile.NewManifest(entries)
	v.Digest = v.Files.Digest()
	return v, err
}

func (v *Version) insert(tx *store.Tx, d Draft, w Writing) error {
	by := w.Who.Actor()
	v.Workspace, v.TaskID, v.CreatedAt = w.Who.Workspace(), w.TaskID, tx.Now()
	v.AuthorType, v.AuthorName = by.Type, by.Name
	if err := tx.CheckSpace(d.entries().Size()); err != nil {
		return err
	}
	for _, f := range d.files {
		if err := tx.Exec(insertBlob, v.Workspace, f.Digest, f.Data); err != nil {
			return err
		}
	}
	err := tx.Exec(insertVersion,
		v.Workspace, v.Name, v.Number, v.Digest, v.AuthorType, v.AuthorName, v.TaskID, v.CreatedAt,
		store.Text{Of: &v.Description}, store.JSON[skillfile.Manifest]{Of: &v.Files})
	if err != nil {
		return err
	}
	tx.Notify(workTopic)
	event := store.Event{Workspace: v.Workspace, Type: store.SkillPublished, Subject: v.Name, Actor: by}
	data := eventData{Skill: v.Name, Version: v.Number, Digest: v.Digest, TaskID: v.TaskID}
	if !d.complete {
		event.Type, data.Path = store.SkillEdited, d.files[0].Path
	}
	if w.Who.Agent != nil {
		event.Agent = by.ID
	} else {
		event.Audience = directory.Only(*w.Who.Person).String()
	}
	return store.Record(tx, event, data)
}

// eventData is the data of every event about a skill.
type eventData struct {
	Skill   string `json:"skill"`
	Version int64  `json:"version,omitempty"`
	Digest  string `json:"digest,omitempty"`
	Path    string `json:"path,omitempty"`
	TaskID  string `json:"task_id,omitempty"`
	Host    string `json:"host,omitempty"`
	Mode    Mode   `json:"mode,omitempty"`
	Status  string `json:"status,omitempty"`
	Cause   string `json:"cause,omitempty"`
}
