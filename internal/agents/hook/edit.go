package hook

import (
	"context"
	"encoding/json"
	"errors"
	"os"

	"github.com/gateway/gateway/client"
	"github.com/gateway/gateway/internal/coding"
)

var errEditRefused = errors.New("the edited command is not allowed")

// editable names what a person may change in the call: a shell command, if the host
// runs what its hook gives it. Under a bridge no hook could tell the model of that.
func (c *call) editable() []string {
	isShell := c.kind == coding.Shell || c.kind == coding.PowerShell
	if !isShell || !c.Agent.Hooks.TakesEdits || c.bridged || c.member("command") == "" {
		return nil
	}
	return []string{"command"}
}

// editedCommand returns the command that a person has put in place of the call's, or nil.
func editedCommand(r client.Request) *string {
	command, changed := coding.Members(r.Changes).Lookup("command")
	if !changed {
		return nil
	}
	return &command
}

// withCommand returns the call as it would be with another command.
func (c *call) withCommand(command string) *call {
	edited, members := *c, coding.MembersOf(c.ToolInput)
	members["command"], _ = json.Marshal(command) // a string always encodes
	edited.ToolInput, _ = json.Marshal(members)   // the rest was read from JSON
	return &edited
}

// editRefusal says why no approval can let a request's edited command pass, or "" if one can.
// The gateway has tried the rules on it, but only this side knows what the agent is kept from.
func (c *call) editRefusal(r client.Request) string {
	command := editedCommand(r)
	if command == nil {
		return ""
	}
	return c.withCommand(*command).guard().refusal
}

// refuseEdit tells the person why their card is withdrawn, and the model that nothing ran.
func (c *call) refuseEdit(ctx context.Context, r client.Request) error {
	why := c.editRefusal(r)
	text := "“" + r.Title + "” was withdrawn, since no edit can allow that. The agent was told: " + why
	_, err := c.link.UpdateTask(ctx, c.task, client.NewUpdate{Text: text, Post: true}, "")
	return errors.Join(err, c.deny(c.truncate(paragraphs(c.describeEdit(r), "Nothing ran. "+why), r.ID)))
}

// followEdit ties a note to the successor of its request. It fails if another hook has taken the note.
func (a *asked) followEdit(r client.Request) error {
	if r.ID == a.Request {
		return nil
	}
	a.Request, a.Edited = r.ID, editedCommand(r)
	data, _ := json.Marshal(a) // strings always encode
	file, err := os.OpenFile(a.path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Close())
}

// isEditOf reports whether the call is the one that a person made of the note's.
func (c *call) isEditOf(a asked) bool {
	return a.Edited != nil && a.Subagent == c.Subagent && c.editable() != nil && *a.Edited == c.member("command")
}

// describeEdit tells the model, which sees only the call that it made, what a person changed that to.
func (c *call) describeEdit(r client.Request) string {
	command := editedCommand(r)
	if command == nil {
		return ""
	}
	return "Your user changed your command `" + oneLine(c.member("command")) + "` to:\n" + *command
}

// describeApprovedEdit is for the model to read with the tool's result.
func (c *call) describeApprovedEdit(r client.Request) string {
	if editedCommand(r) == nil {
		return ""
	}
	return paragraphs(c.describeEdit(r), "They approved that in place of yours, which did not run. Whatever the "+
		"call returned is about their command. Do not run yours again unless your user asks.")
}

// reportUnedited tells everyone that the agent's own command ran in spite of an approved edit.
// The dialog at the desk may have been quicker, or the host may have passed over the new input.
func (c *call) reportUnedited(ctx context.Context, a asked) error {
	text := "The edit was not applied: “" + oneLine(c.member("command")) + "” ran as the agent had asked."
	told := c.tellLater(ctx, "Correction. "+text+" Your user had changed it to:\n"+*a.Edited)
	_, err := c.link.UpdateTask(ctx, c.task, client.NewUpdate{Text: text, Post: true}, "")
	return errors.Join(told, err, c.reportBlocked(ctx, a, "the agent ran its own command instead"))
}
