package api

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/gateway/gateway/consent/policy"
)

// addRoutes lists every route of the API.
func (s *service) addRoutes() {
	register(s, create("/v1/requests", "create-request", "Ask for a decision", agentToken, jsonBody), s.createRequest)
	addTx(s, get("/v1/requests", "list-requests", "List requests, newest first", anyToken), listRequests)
	wait := get("/v1/requests/{id}", "get-request", "Read a request, or wait for it", anyToken)
	wait.checksToken = true
	register(s, wait, s.getRequest)
	add(s, post("/v1/requests/watch", "watch-requests", "Wait for any of many requests to change", anyToken, jsonBody),
		s.watchRequests)
	add(s, post("/v1/requests/{id}/decision", "decide-request", "Decide a request, or act on its run",
		personToken, jsonBody), s.decideRequest)
	addTx(s, post("/v1/requests/{id}/cancel", "cancel-request", "Withdraw a request", agentToken, noBody),
		cancelRequest)
	addTx(s, remove("/v1/requests/{id}/key", "forget-key", "Free the idempotency key of a request that is done with",
		agentToken), forgetKey)

	add(s, put("/v1/requests/{id}/answers/{question}", "answer-question", "Lock one answer", personToken, jsonBody),
		s.answerOne)
	add(s, post("/v1/requests/{id}/answers", "answer-batch", "Lock several answers at once", personToken, jsonBody),
		s.answerAll)

	add(s, post("/v1/requests/{id}/claim", "claim-approval", "Use an approval, once", agentToken, jsonBody), s.claim)
	add(s, post("/v1/requests/{id}/outcome", "report-outcome", "Report a heartbeat or an outcome",
		agentToken, jsonBody), s.report)
	addTx(s, get("/v1/requests/{id}/proof", "get-proof", "Get a request's signed chain", anyToken), prove)
	add(s, get("/v1/keys", "list-keys", "Get the keys that sign proofs", anyToken), s.keys)

	register(s, create("/v1/tasks", "start-task", "Start a task", agentToken, jsonBody), s.startTask)
	addTx(s, get("/v1/tasks", "list-tasks", "List tasks, newest first", anyToken), listTasks)
	addTx(s, get("/v1/tasks/{id}", "get-task", "Read a task", anyToken), getTask)
	add(s, post("/v1/tasks/{id}/updates", "update-task", "Report progress", agentToken, jsonBody), s.updateTask)
	addTx(s, post("/v1/tasks/{id}/seal", "seal-task", "Take no more messages", agentToken, jsonBody), sealTask)
	addTx(s, post("/v1/tasks/{id}/reopen", "reopen-task", "Take messages again", agentToken, noBody), reopenTask)
	add(s, post("/v1/tasks/{id}/finish", "finish-task", "End a task", agentToken, optionalBody), s.finishTask)
	addTx(s, post("/v1/tasks/{id}/cancel", "cancel-task", "Stop a task", anyToken, noBody), cancelTask)

	register(s, create("/v1/tasks/{id}/messages", "send-message", "Steer a task; a refusal is a receipt too",
		anyToken, jsonBody), s.sendMessage)
	addTx(s, get("/v1/tasks/{id}/messages/{message}", "get-receipt", "Read a message's receipt", anyToken),
		getReceipt)
	mailbox := get("/v1/tasks/{id}/mailbox", "read-mailbox", "Read a task's messages, or wait for one", agentToken)
	mailbox.checksToken = true
	add(s, mailbox, s.readMailbox)
	addTx(s, post("/v1/tasks/{id}/mailbox/ack", "acknowledge-messages", "Mark messages as read", agentToken, jsonBody),
		acknowledge)
	addTx(s, get("/v1/rules", "get-rules", "Read the rules that hold before each of the agent's tool calls",
		agentToken), s.getRules)

	addTx(s, get("/v1/presence", "get-presence", "Read whether the person is away", anyToken), getPresence)
	addTx(s, put("/v1/presence", "set-presence", "Say whether the person is away", anyToken, jsonBody), setPresence)

	addTx(s, get("/v1/grants", "list-grants", "List the grants in force", personToken), listGrants)
	addTx(s, remove("/v1/grants/{id}", "revoke-grant", "End a grant", personToken), grantChange(policy.Revoke).handle)
	addTx(s, post("/v1/grants/{id}/keep", "keep-grant", "Make a grant last until it is revoked", personToken, noBody),
		grantChange(policy.Keep).handle)

	register(s, create("/v1/skills", "publish-skill", "Publish all of a skill's files", anyToken, skillBody),
		s.publishSkill)
	addTx(s, get("/v1/skills", "list-skills", "List the newest version of each skill", anyToken), listSkills)
	addTx(s, get("/v1/skills/{name}", "get-skill", "Read a version of a skill", anyToken), getSkill)
	addTx(s, get("/v1/skills/{name}/versions", "list-skill-versions", "List a skill's versions, newest first",
		anyToken), listVersions)
	addTx(s, get("/v1/skills/{name}/diff", "diff-skill", "List the changes between two versions", anyToken),
		diffSkill)
	addTx(s, get("/v1/skills/{name}/files/{path...}", "read-skill-file", "Read one of a skill's files", anyToken),
		readSkillFile)
	add(s, put("/v1/skills/{name}/files/{path...}", "edit-skill-file", "Replace or add one of a skill's files",
		anyToken, skillBody), s.editSkillFile)
	addTx(s, get("/v1/skill-policy", "get-skill-policy", "Read who may write skills", ownerToken), getPolicy)
	addTx(s, put("/v1/skill-policy", "set-skill-policy", "Say who may write skills", ownerToken, jsonBody), setPolicy)

	const install, state = "/v1/skills/{name}/install", "/v1/skills/{name}/setup"
	register(s, create(install, "install-skill", "Ask an owner to install a skill", anyToken, optionalBody),
		s.installSkill)
	addTx(s, put(install, "set-update-mode", "Say what a new version does", ownerToken, jsonBody), s.setUpdateMode)
	addTx(s, remove(install, "remove-skill", "Take a skill off the host", ownerToken), s.removeSkill)
	addTx(s, get(state, "get-setup", "Read the state of a skill's setup", anyToken), s.getSetup)
	addTx(s, post(state+"/retry", "retry-setup", "Try again where a setup needs attention", ownerToken, noBody),
		s.retrySetup)
	register(s, create(state+"/proposals", "propose-setup-command", "Propose a command for a step",
		anyToken, jsonBody), s.proposeSetup)

	register(s, create("/v1/notifications", "create-notification", "Send a message that needs no answer",
		agentToken, jsonBody), s.createNotification)

	add(s, create("/v1/attachments", "upload-attachment", "Upload a file for a request to attach", anyToken, fileBody),
		s.upload)
	download := get("/v1/attachments/{id}", "download-attachment", "Download a file", anyToken)
	download.sendsFile = true
	download.response = &huma.Response{Description: "The file's bytes.", Content: binaryContent()}
	register(s, download, s.download)

	stream := get("/v1/events", "stream-events", "Follow the caller's events", anyToken)
	stream.response = &huma.Response{
		Description: "Server-sent events. The data of each is an Event.",
		Content:     contentOf("text/event-stream", &huma.Schema{Type: "string"}),
	}
	register(s, stream, s.streamEvents)
	addTx(s, get("/v1/audit", "list-audit", "Read or search the audit log", personToken), listAudit)

	add(s, get("/healthz", "get-health", "Whether the process answers", noToken), liveness)
	add(s, get("/readyz", "get-readiness",
		"Whether the database works and every platform can receive; 503 says why not", noToken), s.readiness)
}
