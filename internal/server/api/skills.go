package api

import (
	"cmp"
	"context"
	"fmt"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/skillfile"
	"github.com/gateway/gateway/store"
)

func wireSkill(tx *store.Tx, v skills.Version) (client.Skill, error) {
	out := client.Skill{
		Name: v.Name, Version: v.Number, Digest: v.Digest, Description: v.Description,
		Author: wireActor(v.AuthorType, "", v.AuthorName), TaskID: v.TaskID, CreatedAt: v.CreatedAt,
	}
	for _, e := range v.Files {
		out.Files = append(out.Files, client.SkillEntry(e))
	}
	installations, err := skills.Installations(tx, v.Workspace, v.Name)
	for _, i := range installations {
		person, _, personErr := directory.PersonByID(tx, i.PersonID)
		out.Installations = append(out.Installations, client.Installation{
			Host: i.Host, Version: i.Version, Person: person.Name, Mode: string(i.Mode), Removing: i.Removing,
		})
		err = cmp.Or(err, personErr)
	}
	return out, err
}

func readSkill(tx *store.Tx, who directory.Caller, name string, version int64) (client.Skill, error) {
	return withWire(tx, wireSkill)(skills.Get(tx, who.Workspace(), name, version))
}

func checkContent(field string, c client.SkillContent) error {
	if (c.Text == nil) == (c.Base64 == nil) {
		return fault.Invalid(field, "needs either text or base64")
	}
	return nil
}

func (s *service) writeSkill(ctx context.Context, d skills.Draft, w skills.Writing) (*creation[client.Skill], error) {
	return createAs(ctx, s.DB, wireSkill, func(tx *store.Tx, who directory.Caller) (skills.Version, bool, error) {
		w.Who = who
		return skills.Write(tx, d, w)
	})
}

func (s *service) publishSkill(ctx context.Context, in *createInput[client.NewSkill]) (*creation[client.Skill], error) {
	files := make([]skillfile.File, len(in.Body.Files))
	for i, f := range in.Body.Files {
		if err := checkContent(fmt.Sprintf("files[%d]", i), f.SkillContent); err != nil {
			return nil, err
		}
		files[i] = skillfile.File{Path: f.Path, Data: f.Bytes(), Executable: f.Executable}
	}
	draft, err := skills.NewPackage(files)
	if err != nil {
		return nil, err
	}
	w := skills.Writing{TaskID: in.Body.TaskID, Expected: in.Body.ExpectedVersion, IdempotencyKey: in.Key}
	return s.writeSkill(ctx, draft, w)
}

type editInput struct {
	Name string `path:"name"`
	Path string `path:"path"`
	Key  string `header:"Idempotency-Key" doc:"Up to 240 characters. A repeat returns the version that the first call made."`
	Body client.SkillEdit
}

func (s *service) editSkillFile(ctx context.Context, in *editInput) (client.Skill, error) {
	if err := checkContent("text", in.Body.SkillContent); err != nil {
		return client.Skill{}, err
	}
	draft, err := skills.NewEdit(in.Name, in.Path, in.Body.Bytes())
	if err != nil {
		return client.Skill{}, err
	}
	w := skills.Writing{TaskID: in.Body.TaskID, Expected: &in.Body.ExpectedVersion, IdempotencyKey: in.Key}
	made, err := s.writeSkill(ctx, draft, w)
	if err != nil {
		return client.Skill{}, err
	}
	return made.Body, nil
}

// Paging selects part of a list.
type Paging struct {
	Cursor string `query:"cursor" doc:"The value of next from the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func listSkills(tx *store.Tx, who directory.Caller, in *Paging) (client.Page[client.Skill], error) {
	return pageWithWire(tx, wireSkill)(skills.List(tx, who.Workspace(), in.Cursor, in.Limit))
}

type versionsInput struct {
	Name string `path:"name"`
	Paging
}

func listVersions(tx *store.Tx, who directory.Caller, in *versionsInput) (client.Page[client.Skill], error) {
	return pageWithWire(tx, wireSkill)(skills.History(tx, who.Workspace(), in.Name, in.Cursor, in.Limit))
}

// SkillVersion names a version of a skill.
type SkillVersion struct {
	Name    string `path:"name"`
	Version int64  `query:"version" minimum:"0" doc:"The default is the newest."`
}

func getSkill(tx *store.Tx, who directory.Caller, in *SkillVersion) (client.Skill, error) {
	return readSkill(tx, who, in.Name, in.Version)
}

type skillFileInput struct {
	SkillVersion
	Path string `path:"path"`
}

func readSkillFile(tx *store.Tx, who directory.Caller, in *skillFileInput) (client.SkillFile, error) {
	v, err := skills.Get(tx, who.Workspace(), in.Name, in.Version)
	if err != nil {
		return client.SkillFile{}, err
	}
	e, data, err := v.File(tx, in.Path)
	return client.SkillFile{
		SkillEntry: client.SkillEntry(e), SkillContent: client.ContentOf(data), Version: v.Number,
	}, err
}

type diffInput struct {
	Name string `path:"name"`
	From int64  `query:"from" minimum:"0" doc:"The default is the version before to."`
	To   int64  `query:"to" minimum:"0" doc:"The default is the newest."`
}

func diffSkill(
	tx *store.Tx, who directory.Caller, in *diffInput,
) (client.Page[client.SkillChange], error) {
	differences, err := skills.Compare(tx, who.Workspace(), in.Name, in.From, in.To)
	changes := mapSlice(differences, func(d skills.Difference) client.SkillChange {
		return client.SkillChange{Path: d.Path, Summary: d.Summary(), Binary: d.Binary, Diff: d.Hunks}
	})
	return page(changes, ""), err
}

func wirePolicy(p skills.Policy, err error) (client.SkillPolicy, error) {
	rules := mapSlice(p.Rules, func(r skills.Rule) client.SkillRule { return client.SkillRule(r) })
	return client.SkillPolicy{Default: p.Default, Rules: rules, Revision: p.Revision}, err
}

func getPolicy(tx *store.Tx, who directory.Caller, _ *struct{}) (client.SkillPolicy, error) {
	return wirePolicy(skills.GetPolicy(tx, who.Workspace()))
}

type policyInput struct{ Body client.NewSkillPolicy }

func setPolicy(tx *store.Tx, who directory.Caller, in *policyInput) (client.SkillPolicy, error) {
	p := skills.Policy{Default: in.Body.Default, Revision: in.Body.ExpectedRevision}
	for _, r := range in.Body.Rules {
		p.Rules = append(p.Rules, skills.Rule(r))
	}
	return wirePolicy(skills.SetPolicy(tx, *who.Person, p))
}
