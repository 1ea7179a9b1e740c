package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/agents"
	"github.com/gateway/gateway/internal/agents/protect"
)

const (
	editTool = "update_skill"
	// maxSkillText is more than a SKILL.md can hold, and about all that a model can.
	maxSkillText = 1 << 20
	// listTimeout is short, since a client that is starting waits for the list of tools.
	listTimeout = 5 * time.Second
)

// hideEditWhilePlanning asks at each listing, since the server starts without a gateway.
func (s *server) hideEditWhilePlanning(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, req)
		if list, ok := result.(*sdk.ListToolsResult); ok && err == nil && s.planningTask(ctx) {
			isEdit := func(t *sdk.Tool) bool { return t.Name == editTool }
			list.Tools = slices.DeleteFunc(slices.Clone(list.Tools), isEdit)
		}
		return result, err
	}
}

// planningTask is false if the gateway cannot say. It refuses such a task's edits anyway.
func (s *server) planningTask(ctx context.Context) bool {
	if s.Task == "" {
		return false
	}
	link, err := s.open()
	if err != nil {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	t, err := link.ReadTask(ctx, retryPolicy, s.Task)
	return err == nil && t.Mode == "planning"
}

type listedSkill struct {
	Name        string `json:"name"`
	Version     int64  `json:"version"`
	Description string `json:"description"`
}

type skillList struct {
	Skills []listedSkill `json:"skills"`
}

func listSkills(ctx context.Context, c call, _ struct{}) (skillList, error) {
	all, err := agents.AllPages(func(cursor string) (client.Page[client.Skill], error) {
		return agents.Retry(ctx, retryPolicy, func(ctx context.Context) (client.Page[client.Skill], error) {
			return c.ListSkills(ctx, cursor)
		})
	})
	out := skillList{Skills: []listedSkill{}}
	for _, s := range all {
		out.Skills = append(out.Skills, listedSkill{Name: s.Name, Version: s.Version, Description: s.Description})
	}
	return out, err
}

type readSkillInput struct {
	Name    string `json:"name" jsonschema:"The skill's name."`
	Path    string `json:"path,omitempty" jsonschema:"One of its files. The default is SKILL.md."`
	Version int64  `json:"version,omitempty" jsonschema:"The default is the newest."`
}

type skillText struct {
	Name    string       `json:"name"`
	Version int64        `json:"version" jsonschema:"Give this to update_skill as expected_version."`
	Path    string       `json:"path"`
	Text    string       `json:"text"`
	Omitted string       `json:"omitted,omitempty" jsonschema:"Why there is no text."`
	Files   []string     `json:"files"`
	Setup   client.Setup `json:"setup" jsonschema:"Of the version that is installed."`
}

func readSkill(ctx context.Context, c call, in readSkillInput) (skillText, error) {
	s, err := agents.Retry(ctx, retryPolicy, func(ctx context.Context) (client.Skill, error) {
		return c.GetSkill(ctx, in.Name, in.Version)
	})
	if err != nil {
		return skillText{}, err
	}
	out := skillText{Name: s.Name, Version: s.Version, Path: cmp.Or(in.Path, "SKILL.md")}
	for _, f := range s.Files {
		out.Files = append(out.Files, f.Path)
	}
	file, err := agents.Retry(ctx, retryPolicy, func(ctx context.Context) (client.SkillFile, error) {
		return c.ReadSkillFile(ctx, s.Name, out.Path, s.Version)
	})
	switch {
	case err != nil:
		return skillText{}, err
	case file.Text == nil:
		out.Omitted = fmt.Sprintf("It is a binary file of %d bytes.", file.Size)
	case file.Size > maxSkillText:
		out.Omitted = fmt.Sprintf("It has %d bytes, and this tool reads up to %d.", file.Size, maxSkillText)
	default:
		out.Text = *file.Text
	}
	out.Setup, err = agents.Retry(ctx, retryPolicy, func(ctx context.Context) (client.Setup, error) {
		return c.SkillSetup(ctx, s.Name)
	})
	return out, err
}

type updateSkillInput struct {
	Name            string `json:"name" jsonschema:"The skill's name."`
	Path            string `json:"path,omitempty" jsonschema:"The file to replace or add. The default is SKILL.md."`
	Text            string `json:"text" jsonschema:"All of the file's new content."`
	ExpectedVersion int64  `json:"expected_version" jsonschema:"The version from read_skill."`
	Key             string `json:"idempotency_key,omitempty" jsonschema:"Names this edit. By default its content does."`
}

type updatedSkill struct {
	Name    string `json:"name"`
	Version int64  `json:"version"`
	Next    string `json:"next"`
}

func updateSkill(ctx context.Context, c call, in updateSkillInput) (updatedSkill, error) {
	if c.Planning(c.conversation) {
		return updatedSkill{}, agents.ErrPlanning
	}
	task, err := c.task(ctx)
	if err != nil {
		return updatedSkill{}, err
	}
	path := cmp.Or(in.Path, "SKILL.md")
	// A key that comes of the edit itself is the same in a new process.
	fingerprint := agents.Fingerprint(fmt.Sprintf("%q %q %d %s", in.Name, path, in.ExpectedVersion, in.Text))
	key := cmp.Or(in.Key, fingerprint)
	edit := client.SkillEdit{ExpectedVersion: in.ExpectedVersion, TaskID: task}
	edit.Text = &in.Text
	s, err := agents.Retry(ctx, retryPolicy, func(ctx context.Context) (client.Skill, error) {
		return c.EditSkill(ctx, in.Name, path, edit, key)
	})
	out := updatedSkill{Name: s.Name, Version: s.Version}
	out.Next = "Saved in the library. An installed copy changes only after a person approves the update."
	if s.Version == in.ExpectedVersion {
		out.Next = "The file already had this content, so no version was made."
	}
	return out, err
}

type proposalInput struct {
	Name        string `json:"name" jsonschema:"The skill's name."`
	Phase       string `json:"phase" jsonschema:"step or verify."`
	Index       int    `json:"index,omitempty" jsonschema:"Which step, from 0."`
	Command     string `json:"command" jsonschema:"One line for the shell, with no credential in it."`
	Explanation string `json:"explanation,omitempty" jsonschema:"What it does, for the person who decides."`
}

// proposed has no id, since wait would tell the model to go ahead with what the gateway runs itself.
type proposed struct {
	Status string `json:"status"`
	Next   string `json:"next"`
}

func proposeSetupCommand(ctx context.Context, c call, in proposalInput) (proposed, error) {
	// The gateway would run it as its own user.
	input, _ := json.Marshal(in) // strings and a number always encode
	verdict := protect.Check(protect.Call{Input: input, Dir: c.Dir}, c.Places)
	if verdict.Action == protect.Refuse {
		return proposed{}, errors.New(verdict.Reason)
	}
	// A proposal names no task, so the gateway cannot tell that it comes from a planning one.
	if c.Planning(c.conversation) || c.planningTask(ctx) {
		return proposed{}, agents.ErrPlanning
	}
	if _, err := c.task(ctx); err != nil {
		return proposed{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	_, err := c.ProposeSetup(ctx, in.Name, client.SetupProposal{
		Phase: in.Phase, Index: in.Index, Command: in.Command, Explanation: in.Explanation,
	})
	const next = "Do not run it yourself: the gateway does, if the person approves. " +
		"read_skill shows how far the setup is."
	return proposed{Status: "proposed", Next: next}, err
}
