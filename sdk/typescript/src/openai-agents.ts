/** Guards the function tools of the OpenAI Agents SDK. */

import {
  type Agent,
  type FunctionTool,
  invokeFunctionTool,
  type RunContext,
  type RunState,
  tool as makeTool,
  type ToolInputParameters,
  type ToolOptions as Definition,
} from "@openai/agents";

import { Call } from "./call.js";
import { NoResult } from "./errors.js";
import { type ToolOptions, transportOf } from "./gateway.js";
import { type Arguments, isRecord } from "./json.js";
import { runOnce, show } from "./run.js";

export interface AgentToolOptions<Context> extends ToolOptions<Arguments> {
  /** Names the run or conversation, or reads that name from its context. `pause` needs it. */
  runId?: string | ((context: Context) => string);
}

type PausedState = Pick<RunState<unknown, Agent>, "getInterruptions" | "approve" | "_context">;
type Ending = "passed" | "failed" | "ended";
type Execute = (input: unknown, context?: unknown, details?: { signal?: AbortSignal }) => unknown;

/** The approval checks that are a guard's own. */
const checks = new WeakSet<object>();

/**
 * Stands in for `tool`, and makes one that asks before each call and runs it at most once.
 *
 * With `pause` a call that needs a person interrupts the run. Save its state, and go on with `resume`.
 * The decision is read from the gateway, and the state's `approve` cannot stand in for it.
 */
export function guardedTool<Parameters extends ToolInputParameters = undefined, Context = unknown>(
  definition: Definition<Parameters, Context>,
  options: AgentToolOptions<Context> = {},
): FunctionTool<Context, Parameters> {
  const tool = makeTool(definition);
  if (definition.needsApproval) throw new TypeError(`cannot guard ${tool.name}: it has a needsApproval of its own`);
  // A tool turns its errors into results, so only its execute knows how a call ended.
  return wrap(tool, options, (ended) => {
    const execute: Execute = async (...args) => {
      try {
        const result = await (definition.execute as Execute)(...args);
        ended("passed");
        return result;
      } catch (error) {
        ended(args[2]?.signal?.aborted ? "ended" : "failed");
        throw error;
      }
    };
    return makeTool({ ...definition, name: tool.name, execute });
  });
}

/** Does as `guardedTool` for a tool that is already made. That hides its errors, so a run is reported as `ended`. */
export function guard<Context, Parameters extends ToolInputParameters>(
  tool: FunctionTool<Context, Parameters>,
  options: AgentToolOptions<Context> = {},
): FunctionTool<Context, Parameters> {
  return wrap(tool, options, () => tool);
}

/**
 * Lets the guarded calls that are decided proceed, and returns the state to run. The others pause again.
 * It returns undefined if the run is not paused, as when a webhook is repeated after its end.
 */
export async function resume<State extends PausedState>(state: State): Promise<State | undefined> {
  if (state.getInterruptions().length === 0) return undefined;
  for (const item of state.getInterruptions()) {
    const call = item.rawItem;
    if (call.type !== "function_call") continue;
    const tool = item.agent.tools.filter((tool) => tool.type === "function").find((tool) => tool.name === call.name);
    if (!tool || !checks.has(tool.needsApproval)) continue;
    if (!(await tool.needsApproval(state._context, JSON.parse(call.arguments), call.callId))) state.approve(item);
  }
  return state;
}

function wrap<Context, Parameters extends ToolInputParameters>(
  tool: FunctionTool<Context, Parameters>,
  options: AgentToolOptions<Context>,
  observed: (ended: (state: Ending) => void) => FunctionTool<Context, Parameters>,
): FunctionTool<Context, Parameters> {
  const { name, description, parameters: schema } = tool;
  if (tool.outputSchema) throw new TypeError(`cannot guard ${name}: a denial would not fit its outputSchema`);

  function describe(run: RunContext<Context>, input: unknown, callId?: string, signal?: AbortSignal) {
    const runId = typeof options.runId === "function" ? options.runId(run.context) : options.runId;
    if (runId && !callId) throw new TypeError(`${name} was called without a tool call's id`);
    const details = { name, input: input as Arguments, description, schema, runId, callId, signal };
    return new Call(transportOf(options), options, details);
  }

  const invoke: typeof tool.invoke = async (runContext, text, details) => {
    const call = describe(runContext, JSON.parse(text), details?.toolCall?.callId, details?.signal);
    let state: Ending = "ended";
    try {
      return await runOnce(call, await call.decision(), {
        async body(input, { signal, remarks }) {
          const result = await invokeFunctionTool({
            tool: observed((ending) => (state = ending)),
            runContext,
            input: input === call.details.input ? text : JSON.stringify(input),
            details: details && Object.assign(details, { signal }), // a copy would lose what the runner has tied to it
          });
          return withRemarks(result, remarks);
        },
        outcome: (result) => ({ state, result }),
      });
    } catch (error) {
      if (error instanceof NoResult) return error.message;
      throw error;
    }
  };

  const pauseIfPending: typeof tool.needsApproval = async (run, input, callId) => {
    if (await tool.needsApproval(run, input, callId)) return true;
    const request = await describe(run as RunContext<Context>, input, callId).decision();
    return request.state === "pending";
  };
  checks.add(pauseIfPending);

  // The tool's timeout is for its work, not for the person.
  return { ...tool, invoke, timeoutMs: undefined, needsApproval: options.pause ? pauseIfPending : tool.needsApproval };
}

function withRemarks(result: unknown, remarks: string): unknown {
  if (!remarks) return result;
  const parts = [result].flat();
  const isContent = (part: unknown) => isRecord(part) && ["text", "image", "file"].includes(part.type as string);
  if (parts.length > 0 && parts.every(isContent)) return [{ type: "text", text: remarks }, ...parts];
  return `${remarks}\n\n${show(result)}`;
}
