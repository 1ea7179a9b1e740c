package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/directory"
	"github.com/gateway/gateway/internal/fault"
	"github.com/gateway/gateway/skills"
	"github.com/gateway/gateway/skills/skillfile"
	"github.com/gateway/gateway/store"
)

func (s *service) addSkills() {
	get := func(path, id, summary string) route {
		return route{method: http.MethodGet, path: "/v1/skills" + path, id: id, summary: summary, token: anyToken}
	}
	add(s, route{
		method: http.MethodPost, path: "/v1/skills", id: "publish-skill", summary: "Publish all of a skill's files",
		token: anyToken, body: skillBody, status: http.StatusCreated,
	}, s.publishSkill)
	add(s, get("", "list-skills", "List the newest version of each skill"), s.listSkills)
	add(s, get("/{name}", "get-skill", "Read a version of a skill"), s.getSkill)
	add(s, get("/{name}/versions", "list-skill-versions", "List a skill's versions, newest first"), s.listVersions)
	add(s, get("/{name}/diff", "diff-skill", "List the changes between two versions"), s.diffSkill)
	add(s, get("/{name}/files/{path...}", "read-skill-file", "Read one of a skill's files"), s.readSkillFile)
	add(s, route{
		method: http.MethodPut, path: "/v1/skills/{name}/files/{path...}", id: "edit-skill-file", summary: "Replace or add one of a skill's files",
		token: anyToken, body: skillBody,
	}, s.editSkillFile)
	add(s, route{method: http.MethodGet, path: "/v1/skill-policy", id: "get-skill-policy", summary: "Read who may write skills", token: ownerToken}, s.getPolicy)
	add(s, route{
		method: http.MethodPut, path: "/v1/skill-policy", id: "set-skill-policy", summary: "Say who may write skills", token: ownerToken, body: jsonBody,
	}, s.setPolicy)
}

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

func skillReply(tx *store.Tx, who directory.Caller, name string, version int64) (*reply[client.Skill], error) {
	v, err := skills.Get(tx, who.Workspace(), name, version)
	if err != nil {
		return nil, err
	}
	out, err := wireSkill(tx, v)
	return &reply[client.Skill]{Body: out}, err
}

func skillPage(tx *store.Tx, versions []skills.Version, next string, err error) (*reply[client.Page[client.Skill]], error) {
	list := page(versions, next, func(v skills.Version) client.Skill {
		out, wireErr := wireSkill(tx, v)
		err = cmp.Or(err, wireErr)
		return out
	})
	return list, err
}

func checkContent(field string, c client.SkillContent) error {
	if (c.Text == nil) == (c.Base64 == nil) {
		return fault.Invalid(field, "needs either text or base64")
	}
	return nil
}

func (s *service) writeSkill(ctx context.Context, d skills.Draft, w skills.Writing) (*creation[client.Skill], error) {
	return as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (*creation[client.Skill], error) {
		w.Who = who
		v, created, err := skills.Write(tx, d, w)
		if err != nil {
			return nil, err
		}
		out, err := wireSkill(tx, v)
		return createdIf(created, out), err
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
	return s.writeSkill(ctx, draft, skills.Writing{TaskID: in.Body.TaskID, Expected: in.Body.ExpectedVersion, IdempotencyKey: in.Key})
}

type editInput struct {
	Name string `path:"name"`
	Path string `path:"path"`
	Key  string `header:"Idempotency-Key" doc:"Up to 240 characters. A repeat returns the version that the first call made."`
	Body client.SkillEdit
}

func (s *service) editSkillFile(ctx context.Context, in *editInput) (*reply[client.Skill], error) {
	if err := checkContent("text", in.Body.SkillContent); err != nil {
		return nil, err
	}
	draft, err := skills.NewEdit(in.Name, in.Path, in.Body.Bytes())
	if err != nil {
		return nil, err
	}
	made, err := s.writeSkill(ctx, draft, skills.Writing{TaskID: in.Body.TaskID, Expected: &in.Body.ExpectedVersion, IdempotencyKey: in.Key})
	if err != nil {
		return nil, err
	}
	return &reply[client.Skill]{Body: made.Body}, nil
}

// Paging selects part of a list.
type Paging struct {
	Cursor string `query:"cursor" doc:"The value of next from the page before."`
	Limit  int    `query:"limit" minimum:"1" maximum:"1000" default:"100"`
}

func (s *service) listSkills(ctx context.Context, in *Paging) (*reply[client.Page[client.Skill]], error) {
	return as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (*reply[client.Page[client.Skill]], error) {
		versions, next, err := skills.List(tx, who.Workspace(), in.Cursor, in.Limit)
		return skillPage(tx, versions, next, err)
	})
}

type versionsInput struct {
	Name string `path:"name"`
	Paging
}

func (s *service) listVersions(ctx context.Context, in *versionsInput) (*reply[client.Page[client.Skill]], error) {
	below, err := strconv.ParseInt(cmp.Or(in.Cursor, "0"), 10, 64)
	if err != nil {
		return nil, fault.BadCursor()
	}
	return as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (*reply[client.Page[client.Skill]], error) {
		versions, err := skills.History(tx, who.Workspace(), in.Name, below, in.Limit)
		next := ""
		if n := len(versions); n > 0 && versions[n-1].Number > 1 {
			next = strconv.FormatInt(versions[n-1].Number, 10)
		}
		return skillPage(tx, versions, next, err)
	})
}

// SkillVersion names a version of a skill.
type SkillVersion struct {
	Name    string `path:"name"`
	Version int64  `query:"version" minimum:"0" doc:"The default is the newest."`
}

func (s *service) getSkill(ctx context.Context, in *SkillVersion) (*reply[client.Skill], error) {
	return as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (*reply[client.Skill], error) {
		return skillReply(tx, who, in.Name, in.Version)
	})
}

type skillFileInput struct {
	SkillVersion
	Path string `path:"path"`
}

func (s *service) readSkillFile(ctx context.Context, in *skillFileInput) (*reply[client.SkillFile], error) {
	return as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (*reply[client.SkillFile], error) {
		v, err := skills.Get(tx, who.Workspace(), in.Name, in.Version)
		if err != nil {
			return nil, err
		}
		e, data, err := v.File(tx, in.Path)
		return &reply[client.SkillFile]{Body: client.SkillFile{SkillEntry: client.SkillEntry(e), SkillContent: client.ContentOf(data), Version: v.Number}}, err
	})
}

type diffInput struct {
	Name string `path:"name"`
	From int64  `query:"from" minimum:"0" doc:"The default is the version before to."`
	To   int64  `query:"to" minimum:"0" doc:"The default is the newest."`
}

func (s *service) diffSkill(ctx context.Context, in *diffInput) (*reply[client.Page[client.SkillChange]], error) {
	differences, err := as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) ([]skills.Difference, error) {
		return skills.Compare(tx, who.Workspace(), in.Name, in.From, in.To)
	})
	return page(differences, "", func(d skills.Difference) client.SkillChange {
		return client.SkillChange{Path: d.Path, Summary: d.Summary(), Binary: d.Binary, Diff: d.Hunks}
	}), err
}

func policyReply(p skills.Policy, err error) (*reply[client.SkillPolicy], error) {
	rules := page(p.Rules, "", func(r skills.Rule) client.SkillRule { return client.SkillRule(r) }).Body.Items
	return &reply[client.SkillPolicy]{Body: client.SkillPolicy{Default: p.Default, Rules: rules, Revision: p.Revision}}, err
}

func (s *service) getPolicy(ctx context.Context, _ *struct{}) (*reply[client.SkillPolicy], error) {
	return policyReply(as(ctx, s.DB.Read, func(tx *store.Tx, who directory.Caller) (skills.Policy, error) {
		return skills.GetPolicy(tx, who.Workspace())
	}))
}

func (s *service) setPolicy(ctx context.Context, in *struct{ Body client.NewSkillPolicy }) (*reply[client.SkillPolicy], error) {
	p := skills.Policy{Default: in.Body.Default, Revision: in.Body.ExpectedRevision}
	for _, r := range in.Body.Rules {
		p.Rules = append(p.Rules, skills.Rule(r))
	}
	return policyReply(as(ctx, s.DB.Write, func(tx *store.Tx, who directory.Caller) (skills.Policy, error) {
		return skills.SetPolicy(tx, *who.Person, p)
	}))
}
