package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/gateway/gateway/internal/coding"
)

// addTools holds all that a model is told about the tools, but for their fields.
func (s *server) addTools() {
	readOnly, harmless := &sdk.ToolAnnotations{ReadOnlyHint: true}, &sdk.ToolAnnotations{DestructiveHint: new(false)}

	addTool(s, &sdk.Tool{
		Name: "request_approval", Title: "Request approval", Annotations: harmless,
		Description: "Ask your user to approve one action before you take it, such as a deploy, a deletion or a " +
			`payment. They get a card with Approve and Deny. Go ahead only if the status is "approved", and ` +
			`then only once. If it is "pending", call wait with the id.`,
	}, requestApproval)
	addTool(s, &sdk.Tool{
		Name: "ask_questions", Title: "Ask questions", Annotations: harmless,
		Description: "Ask your user up to 10 questions at once, when you cannot go on without their choice or " +
			"knowledge. Offer choices where you can: they answer with one tap, and may still write their " +
			`own. If the status is "pending", call wait with the id. For consent to an action, use ` +
			"request_approval.",
	}, askQuestions)
	addTool(s, &sdk.Tool{
		Name: "wait", Title: "Wait for an answer", Annotations: readOnly,
		Description: `Go on waiting for an approval or for answers that came back as "pending". It does not disturb ` +
			"your user again. People may take hours, so call it as often as it takes.",
	}, wait)

	addTool(s, &sdk.Tool{
		Name: "notify", Title: "Notify", Annotations: harmless,
		Description: "Tell your user something that needs no answer, such as that long work has ended or is stuck. " +
			"Their phone buzzes, so keep it for what matters. A reply arrives through read_messages.",
	}, notify)
	addTool(s, &sdk.Tool{
		Name: "read_messages", Title: "Read messages", Annotations: harmless,
		Description: "Take the new messages that your user, or another task, has sent you through chat. Each is " +
			"given once. Call it between the steps of long work, and before you finish.",
	}, readMessages)
	addTool(s, &sdk.Tool{
		Name: "list_tasks", Title: "List tasks", Annotations: readOnly,
		Description: "List this agent's running tasks, such as its other conversations, with the ids that " +
			"message_task takes.",
	}, listTasks)
	addTool(s, &sdk.Tool{
		Name: "message_task", Title: "Message another task", Annotations: harmless,
		Description: "Send information to another task. It arrives as coming from you, with none of your user's " +
			"authority.",
	}, messageTask)

	addTool(s, &sdk.Tool{
		Name: "list_skills", Title: "List skills", Annotations: readOnly,
		Description: "List the skills in your team's library, with what each is for.",
	}, listSkills)
	addTool(s, &sdk.Tool{
		Name: "read_skill", Title: "Read a skill", Annotations: readOnly,
		Description: "Read one file of a skill in the library, by default its SKILL.md. It also gives the version, " +
			"the other files, and the state of the skill's setup.",
	}, readSkill)
	addTool(s, &sdk.Tool{
		Name: editTool, Title: "Update a skill",
		Annotations: &sdk.ToolAnnotations{DestructiveHint: new(false), IdempotentHint: true},
		Description: "Replace or add one file of a skill, which makes a new version in the library. Call read_skill " +
			"first, and give the version that it returned. If someone else has changed the skill since, " +
			"read it again and redo your change. Installed copies change only after a person approves. It " +
			"is safe to repeat.",
	}, updateSkill)
	addTool(s, &sdk.Tool{
		Name: "propose_setup_command", Title: "Propose a setup command", Annotations: harmless,
		Description: "Propose a shell command for a step, or for the verification, of an installed skill's setup. " +
			"read_skill lists the steps. The person who installed the skill gets a card, and the gateway " +
			"runs the command if they approve. Never run it yourself.",
	}, proposeSetupCommand)
	s.tools.AddReceivingMiddleware(s.hideEditWhilePlanning)
}

// addTool offers a tool that needs the gateway.
func addTool[In, Out any](s *server, tool *sdk.Tool, handle func(context.Context, call, In) (Out, error)) {
	sdk.AddTool(s.tools, tool, func(
		ctx context.Context, req *sdk.CallToolRequest, in In,
	) (_ *sdk.CallToolResult, out Out, err error) {
		// The call also ends with the server, which would otherwise wait for it.
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(s.lifetime, cancel)()

		c := call{server: s, conversation: s.Conversation, deadline: time.Now().Add(s.Wait)}
		for _, agent := range coding.All {
			id, _ := req.Params.Meta[agent.SessionMeta].(string)
			c.conversation = cmp.Or(id, c.conversation)
		}
		if c.Link, err = s.open(); err == nil {
			out, err = handle(ctx, c, in)
		}
		if failed, ok := errors.AsType[*url.Error](err); ok {
			err = fmt.Errorf("cannot reach the gateway at %s: %w", c.URL, failed.Err)
		}
		return nil, out, err
	})
}
