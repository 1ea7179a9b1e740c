package client

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// SkillContent is a file's bytes, as Text or else as Base64.
type SkillContent struct {
	Text   *string `json:"text,omitempty"`
	Base64 []byte  `json:"base64,omitempty" doc:"In place of text, for a file that is not UTF-8."`
}

// ContentOf returns bytes as text, if they are that.
func ContentOf(data []byte) SkillContent {
	if !utf8.Valid(data) || slices.Contains(data, 0) {
		return SkillContent{Base64: data}
	}
	return SkillContent{Text: new(string(data))}
}

// Bytes returns the content.
func (c SkillContent) Bytes() []byte {
	if c.Text != nil {
		return []byte(*c.Text)
	}
	return c.Base64
}

// compact returns text as Base64 if that is shorter than JSON's escapes, so that any skill fits the limit on a body.
func (c SkillContent) compact() SkillContent {
	if c.Text == nil || c.Base64 != nil {
		return c
	}
	escaped, _ := json.Marshal(*c.Text)
	if len(escaped)-len(`""`) <= base64.StdEncoding.EncodedLen(len(*c.Text)) {
		return c
	}
	return SkillContent{Base64: c.Bytes()}
}

// NewSkillFile is one file of a skill to publish.
type NewSkillFile struct {
	Path string `json:"path" doc:"From the skill's folder, with forward slashes."`
	SkillContent
	Executable bool `json:"executable,omitempty"`
}

// NewSkill is all of a skill's files. Its SKILL.md gives its name.
type NewSkill struct {
	Files           []NewSkillFile `json:"files" doc:"Up to 200 files and 10 MiB."`
	ExpectedVersion *int64         `json:"expected_version,omitempty" doc:"If given, it must be the newest version, or 0 for a new skill."`
	TaskID          string         `json:"task_id,omitempty" doc:"For an agent: one of its own live tasks."`
}

// SkillEdit replaces or adds one file.
type SkillEdit struct {
	SkillContent
	ExpectedVersion int64  `json:"expected_version" doc:"The version that was read, which must still be the newest."`
	TaskID          string `json:"task_id,omitempty" doc:"For an agent: one of its own live tasks."`
}

// Skill is one version of a skill.
type Skill struct {
	Name          string         `json:"name"`
	Version       int64          `json:"version"`
	Digest        string         `json:"digest"`
	Description   string         `json:"description"`
	Author        Actor          `json:"author"`
	TaskID        string         `json:"task_id,omitempty"`
	CreatedAt     time.Time      `json:"created_at"`
	Files         []SkillEntry   `json:"files,omitempty" doc:"Absent in a list."`
	Installations []Installation `json:"installations,omitempty"`
}

// SkillEntry describes one of a skill's files.
type SkillEntry struct {
	Path       string `json:"path"`
	Size       int64  `json:"size"`
	Digest     string `json:"digest"`
	Executable bool   `json:"executable,omitempty"`
}

// SkillFile is one of a skill's files, as a version has it.
type SkillFile struct {
	SkillEntry
	SkillContent
	Version int64 `json:"version"`
}

// SkillChange is what has become of one file between two versions.
type SkillChange struct {
	Path    string `json:"path"`
	Summary string `json:"summary" doc:"added, changed or removed, and any change to its run bit."`
	Binary  bool   `json:"binary,omitempty"`
	Diff    string `json:"diff,omitempty" doc:"A unified diff, without its header."`
}

// Installation is a skill on a host.
type Installation struct {
	Host     string `json:"host"`
	Version  int64  `json:"version"`
	Person   string `json:"person" doc:"Who installed it."`
	Mode     string `json:"mode" doc:"What a new version does: ask, auto or manual."`
	Removing bool   `json:"removing,omitempty" doc:"Its removal was asked for. It is listed until its files are gone."`
}

// Install says where to install a skill.
type Install struct {
	Host string `json:"host,omitempty" doc:"The gateway's own, which is the default."`
}

// UpdateMode says what a new version of an installed skill does.
type UpdateMode struct {
	Mode string `json:"mode" enum:"ask,auto,manual" doc:"With auto, a version that an agent had a hand in still asks."`
}

// SkillRule applies if each of its patterns that is set matches. In a pattern, * stands for any text.
type SkillRule struct {
	Effect string `json:"effect" enum:"allow,deny"`
	Skill  string `json:"skill,omitempty"`
	Agent  string `json:"agent,omitempty"`
	Person string `json:"person,omitempty"`
}

// SkillPolicy says which agents and members may write which skills.
type SkillPolicy struct {
	Default  string      `json:"default"`
	Rules    []SkillRule `json:"rules" doc:"The first that matches decides."`
	Revision int64       `json:"revision"`
}

// NewSkillPolicy replaces the policy.
type NewSkillPolicy struct {
	Default          string      `json:"default" enum:"allow,deny"`
	Rules            []SkillRule `json:"rules,omitempty"`
	ExpectedRevision int64       `json:"expected_revision"`
}

// Setup says how far an installed skill is from being ready.
type Setup struct {
	State     string      `json:"state" doc:"not_installed, installed, pending, waiting_for_model, needs_attention or ready."`
	Host      string      `json:"host"`
	Version   int64       `json:"version,omitempty"`
	Folder    string      `json:"folder,omitempty" doc:"Where its files are on that host."`
	Cause     string      `json:"cause,omitempty" doc:"Why it needs attention."`
	RequestID string      `json:"request_id,omitempty" doc:"The request that it waits for, or that went wrong."`
	Steps     []SetupStep `json:"steps"`
}

// SetupStep is a prerequisite, a step or the verification.
type SetupStep struct {
	Phase     string `json:"phase" doc:"prerequisite, step or verify."`
	Index     int    `json:"index" doc:"From 0, within its phase."`
	Kind      string `json:"kind,omitempty"`
	Text      string `json:"text"`
	Command   string `json:"command,omitempty" doc:"The one that the skill declares."`
	State     string `json:"state" doc:"passed, current or waiting."`
	RequestID string `json:"request_id,omitempty"`
}

// SetupProposal suggests a command for a step or the verification. It runs only after a tap.
type SetupProposal struct {
	Phase       string `json:"phase" enum:"step,steps,verify,verification"`
	Index       int    `json:"index,omitempty" doc:"From 0."`
	Command     string `json:"command" doc:"One line of up to 1,200 characters."`
	Explanation string `json:"explanation,omitempty"`
}

func skillPath(name string) string { return "/v1/skills/" + segment(name) }

// filePath escapes dots too, so that a path with .. reaches the gateway to be refused, and not another route.
func filePath(name, path string) string {
	return skillPath(name) + "/files/" + strings.ReplaceAll(segment(path), "..", "%2E%2E")
}

// PublishSkill makes a version of all of a skill's files. Unchanged bytes make none.
func (c *Client) PublishSkill(ctx context.Context, s NewSkill, idempotencyKey string) (Skill, error) {
	s.Files = slices.Clone(s.Files)
	for i, f := range s.Files {
		s.Files[i].SkillContent = f.compact()
	}
	return post[Skill](ctx, c, "/v1/skills", s, idempotencyKey)
}

// ListSkills returns a page of the newest version of each skill. The cursor may be empty.
func (c *Client) ListSkills(ctx context.Context, cursor string) (Page[Skill], error) {
	return get[Page[Skill]](ctx, c, "/v1/skills?cursor="+url.QueryEscape(cursor))
}

// GetSkill returns a version of a skill or, for 0, the newest.
func (c *Client) GetSkill(ctx context.Context, name string, version int64) (Skill, error) {
	return get[Skill](ctx, c, fmt.Sprintf("%s?version=%d", skillPath(name), version))
}

// SkillVersions returns a page of a skill's versions, newest first. The cursor may be empty.
func (c *Client) SkillVersions(ctx context.Context, name, cursor string) (Page[Skill], error) {
	return get[Page[Skill]](ctx, c, skillPath(name)+"/versions?cursor="+url.QueryEscape(cursor))
}

// SkillDiff lists the changes between two versions. For to, 0 is the newest; for from, the one before to.
func (c *Client) SkillDiff(ctx context.Context, name string, from, to int64) (Page[SkillChange], error) {
	return get[Page[SkillChange]](ctx, c, fmt.Sprintf("%s/diff?from=%d&to=%d", skillPath(name), from, to))
}

// ReadSkillFile returns a file as a version has it or, for 0, as the newest does.
func (c *Client) ReadSkillFile(ctx context.Context, name, path string, version int64) (SkillFile, error) {
	return get[SkillFile](ctx, c, fmt.Sprintf("%s?version=%d", filePath(name, path), version))
}

// EditSkill makes a version that differs in one file. With a key, a repeat returns the same version.
func (c *Client) EditSkill(ctx context.Context, name, path string, e SkillEdit, idempotencyKey string) (Skill, error) {
	e.SkillContent = e.compact()
	return send[Skill](ctx, c, http.MethodPut, filePath(name, path), e, idempotencyKey)
}

// SkillPolicy returns the workspace's policy. It needs an owner's token.
func (c *Client) SkillPolicy(ctx context.Context) (SkillPolicy, error) {
	return get[SkillPolicy](ctx, c, "/v1/skill-policy")
}

// SetSkillPolicy replaces the workspace's policy. It needs an owner's token.
func (c *Client) SetSkillPolicy(ctx context.Context, p NewSkillPolicy) (SkillPolicy, error) {
	return send[SkillPolicy](ctx, c, http.MethodPut, "/v1/skill-policy", p, "")
}

// InstallSkill asks an owner whether to install a skill's newest version.
func (c *Client) InstallSkill(ctx context.Context, name string, i Install, idempotencyKey string) (Request, error) {
	return post[Request](ctx, c, skillPath(name)+"/install", i, idempotencyKey)
}

// SetUpdateMode changes what new versions of an installed skill do. It needs an owner's token.
func (c *Client) SetUpdateMode(ctx context.Context, name string, m UpdateMode) (Skill, error) {
	return send[Skill](ctx, c, http.MethodPut, skillPath(name)+"/install", m, "")
}

// RemoveSkill has a skill's files taken off the host, with force even past local edits. It needs an owner's token.
func (c *Client) RemoveSkill(ctx context.Context, name string, force bool) (Skill, error) {
	path := fmt.Sprintf("%s/install?force=%t", skillPath(name), force)
	return call[Skill](ctx, c, http.MethodDelete, path)
}

// SkillSetup returns the state of a skill's setup.
func (c *Client) SkillSetup(ctx context.Context, name string) (Setup, error) {
	return get[Setup](ctx, c, skillPath(name)+"/setup")
}

// RetrySetup has a setup that needs attention try again. It needs the token of the person who installed the skill.
func (c *Client) RetrySetup(ctx context.Context, name string) (Setup, error) {
	return call[Setup](ctx, c, http.MethodPost, skillPath(name)+"/setup/retry")
}

// ProposeSetup puts a command before the person who installed the skill, and returns its request.
func (c *Client) ProposeSetup(ctx context.Context, name string, p SetupProposal) (Request, error) {
	return post[Request](ctx, c, skillPath(name)+"/setup/proposals", p, "")
}
