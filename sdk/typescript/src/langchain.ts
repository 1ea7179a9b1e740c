/** Guards the tools of a LangChain agent, or of a LangGraph ToolNode. */

import { type ToolCall, ToolMessage } from "@langchain/core/messages";
import type { StructuredToolInterface, ToolRunnableConfig } from "@langchain/core/tools";
import { toJsonSchema } from "@langchain/core/utils/json_schema";
import { interrupt, isCommand, isGraphBubbleUp } from "@langchain/langgraph";

import { Call } from "./call.js";
import { NoResult } from "./errors.js";
import { type ToolOptions, transportOf } from "./gateway.js";
import { type Arguments, isRecord } from "./json.js";
import { runOnce } from "./run.js";
import type * as wire from "./wire.js";

/** The calls of each run of a node, under the `configurable` that they share. */
const decisionsOfNode = new WeakMap<object, Promise<wire.Request>[]>();

/**
 * Returns a tool that asks before each call, and runs it at most once.
 *
 * With `pause` a call that needs a person interrupts the graph. Go on with `invoke(null, config)`:
 * the decision is read from the gateway, and no resume value can stand in for it.
 */
export function guard<T extends StructuredToolInterface>(tool: T, options: ToolOptions<Arguments> = {}): T {
  async function invoke(input: unknown, config?: ToolRunnableConfig): Promise<unknown> {
    const id = (isToolCall(input) ? input : config?.toolCall)?.id;
    const args = isToolCall(input) ? input.args : input;
    const thread = config?.configurable?.thread_id as string | number | undefined;
    if (!id && options.pause) throw new TypeError(`${tool.name} pauses, so it must be given a tool call with an id`);
    const call = new Call(transportOf(options), options, {
      name: tool.name,
      input: (typeof args === "string" ? { input: args } : args) as Arguments,
      description: tool.description,
      schema: toJsonSchema(tool.schema),
      runId: id ? thread?.toString() : undefined, // alone, it would make all of a thread's calls one
      callId: id,
      signal: config?.signal,
    });
    const decision = call.decision();
    if (options.pause) await pauseIfPending(decision, config?.configurable ?? {});
    const request = await decision;
    try {
      return await runOnce(call, request, {
        async body(args, { signal, remarks }) {
          const asked = id ? { type: "tool_call", name: tool.name, id, args } : args;
          const reply: unknown = await tool.invoke(asked, { ...config, signal });
          const message = messageIn(reply, id);
          if (message && remarks) addRemarks(message, remarks);
          return reply;
        },
        isForModel: (error) => !isGraphBubbleUp(error),
        outcome(reply) {
          const message = messageIn(reply, id);
          return { state: message?.status === "error" ? "failed" : "passed", result: message?.content ?? reply };
        },
      });
    } catch (error) {
      if (!id || !(error instanceof NoResult)) throw error;
      const status = error.status === "ran" && error.request.run?.state === "passed" ? "success" : "error";
      return new ToolMessage({ content: error.message, name: tool.name, tool_call_id: id, status });
    }
  }
  // All else is the tool's own. Its stream and batch go through invoke, and call is the older name for that.
  return Object.assign(Object.create(tool) as T, { invoke, call: invoke });
}

// An interrupt throws away all of a node's results, so none of its calls starts until all are decided.
async function pauseIfPending(decision: Promise<wire.Request>, node: object): Promise<void> {
  const decisions = decisionsOfNode.get(node) ?? [];
  decisionsOfNode.set(node, decisions);
  decisions.push(decision);
  await decision; // by now the calls that the node began with this one have added theirs
  const pending = (await Promise.all(decisions)).find((request) => request.state === "pending");
  // interrupt returns once for each value that the thread was resumed with, and then throws.
  while (pending) interrupt({ request_id: pending.id, tool: pending.tool?.name, tool_call_id: pending.tool?.call_id });
}

function isToolCall(input: unknown): input is ToolCall {
  return isRecord(input) && input.type === "tool_call";
}

/** Finds the message for the model in a tool's reply, which may be a command that updates the graph's state. */
function messageIn(reply: unknown, id: string | undefined): ToolMessage | undefined {
  const messages = isCommand(reply) && isRecord(reply.update) ? reply.update.messages : reply;
  return [messages]
    .flat()
    .filter((message) => ToolMessage.isInstance(message))
    .find((message) => message.tool_call_id === id);
}

function addRemarks(message: ToolMessage, remarks: string): void {
  if (typeof message.content === "string") message.content = `${remarks}\n\n${message.content}`;
  else message.content = [{ type: "text", text: remarks }, ...message.content];
  message.lc_kwargs.content = message.content; // a checkpoint is written from these
}
