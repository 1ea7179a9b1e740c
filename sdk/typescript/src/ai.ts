/** Guards the tools of the Vercel AI SDK. */

import { asSchema, type ModelMessage, type Tool, type ToolApprovalResponse, type ToolSet } from "ai";

import { Call } from "./call.js";
import { type ToolOptions, transportOf } from "./gateway.js";
import { isRecord } from "./json.js";
import { runOnce } from "./run.js";

export interface AiToolOptions<Input> extends ToolOptions<Input> {
  /** Names the run or conversation. `pause` needs it. */
  runId?: string;
}

/** The output of a call that people edited or left notes on. It is kept whole, so that later turns know too. */
export interface Remarked<Output> {
  gatewayRemarks: string;
  output: Output;
}

type IsPending<Input = unknown> = (input: Input, call: { toolCallId: string }) => Promise<boolean>;

/** The approval checks that are a guard's own. */
const checks = new WeakSet<object>();

/**
 * Returns a tool that asks before each call, and runs it at most once. The name is for the card and for rules.
 * A call that does not run is a tool error, whose text the model gets.
 *
 * With `pause` a call that needs a person ends the generation. Save its messages, and go on with `resume`.
 */
export function guard<Input, Output>(
  name: string,
  tool: Tool<Input, Output>,
  options: AiToolOptions<NoInfer<Input>> = {},
): Tool<Input, Output | Remarked<Output>> {
  const { execute, toModelOutput } = tool;
  if (!execute) throw new TypeError(`cannot guard ${name}: it has no execute, so it runs elsewhere`);
  if (options.pause && (tool as { needsApproval?: unknown }).needsApproval) {
    throw new TypeError(`cannot pause ${name}: it has a needsApproval of its own`);
  }
  const schema = asSchema(tool.inputSchema);

  async function describe(input: Input, callId: string, signal?: AbortSignal) {
    const description = typeof tool.description === "string" ? tool.description : undefined;
    const details = { name, input, description, schema: await schema.jsonSchema, runId: options.runId, callId, signal };
    return new Call(transportOf(options), options, details);
  }

  async function guarded(input: Input, details: Parameters<NonNullable<typeof execute>>[1]) {
    const call = await describe(input, details.toolCallId, details.abortSignal);
    return runOnce(call, await call.decision(), {
      // The input has been through the schema, whose transforms may keep it from fitting a second time.
      async objection(changes) {
        const before = await schema.validate?.(call.tool.input);
        const after = await schema.validate?.({ ...call.tool.input, ...changes });
        return before?.success && after?.success === false ? "the edit does not fit the tool's schema." : undefined;
      },
      isForModel: () => true,
      async body(input, { signal, remarks }) {
        const output = await lastOutput(execute?.call(tool, input, { ...details, abortSignal: signal }));
        return remarks ? { gatewayRemarks: remarks, output } : output;
      },
    });
  }

  async function modelOutput(result: { toolCallId: string; input: Input; output: unknown }) {
    const remarked = isRemarked(result.output) ? result.output : undefined;
    const own = await toModelOutput?.({ ...result, output: remarked ? remarked.output : result.output } as never);
    if (!remarked || !own) return own;
    const text = remarked.gatewayRemarks;
    if (own.type === "content") return { ...own, value: [{ type: "text", text }, ...own.value] };
    const value = "value" in own ? own.value : (own.reason ?? null);
    return { type: own.type.startsWith("error") ? "error-json" : "json", value: { ...remarked, output: value } };
  }

  const isPending: IsPending<Input> = async (input, { toolCallId }) => {
    const call = await describe(input, toolCallId);
    return (await call.decision()).state === "pending";
  };
  checks.add(isPending);

  return {
    ...tool,
    execute: guarded,
    outputSchema: undefined, // it does not describe a Remarked
    toModelOutput: toModelOutput && modelOutput,
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- its successor cannot be set by a tool
    ...(options.pause && { needsApproval: isPending }),
  } as Tool<Input, Output | Remarked<Output>>;
}

/**
 * Returns the messages with which to go on after a pause, or undefined while a call is still undecided.
 * They let the guarded tools proceed, and each of those takes its decision from the gateway.
 */
export async function resume(messages: ModelMessage[], tools: ToolSet): Promise<ModelMessage[] | undefined> {
  const turn = messages.slice(messages.findLastIndex((message) => message.role === "assistant"));
  const parts = turn.flatMap(({ content }) => (typeof content === "string" ? [] : [...content]));
  const responses: ToolApprovalResponse[] = [];
  for (const part of parts) {
    if (part.type !== "tool-approval-request") continue;
    const { approvalId, toolCallId } = part;
    if (parts.some((other) => other.type === "tool-approval-response" && other.approvalId === approvalId)) continue;
    const call = parts.filter((other) => other.type === "tool-call").find((other) => other.toolCallId === toolCallId);
    const check = (tools[call?.toolName ?? ""] as { needsApproval?: IsPending } | undefined)?.needsApproval;
    // An approval that is not a guard's is for the app to answer.
    if (!call || !check || !checks.has(check) || (await check(call.input, call))) return undefined;
    responses.push({ type: "tool-approval-response", approvalId, approved: true });
  }
  if (responses.length === 0) return undefined;
  // Only the last message's responses are acted on, and the app may have put its own there.
  const last = messages.at(-1);
  if (last?.role === "tool") return [...messages.slice(0, -1), { ...last, content: [...last.content, ...responses] }];
  return [...messages, { role: "tool", content: responses }];
}

function isRemarked(output: unknown): output is Remarked<unknown> {
  return isRecord(output) && typeof output.gatewayRemarks === "string";
}

/** A tool that streams has to finish within its run, so only its final output is passed on. */
async function lastOutput(result: unknown): Promise<unknown> {
  if (typeof result !== "object" || result === null || !(Symbol.asyncIterator in result)) return result;
  let last: unknown;
  for await (const output of result as AsyncIterable<unknown>) last = output;
  return last;
}
