import { GatewayError } from "./errors.js";
import { type Connection, route } from "./http.js";
import { type Arguments, encode, hash, isPlain, isRecord, shorten } from "./json.js";
import type { Waits } from "./waits.js";
import type * as wire from "./wire.js";

const maxEditable = 50;
const optionNames = ["title", "editable", "pause", "sendResult", "request", "name", "gateway", "runId"];

/** The fields of a request that are left to the user of a guard. */
export type RequestFields = Partial<
  Omit<wire.NewRequest, "kind" | "tool" | "command" | "editable" | "fields" | "questions" | "again" | "metadata">
> & { metadata?: Record<string, unknown> };

/** How a call is asked about. */
export interface GuardOptions<Input = Arguments> {
  /** The card's question. The default is "Run NAME?". */
  title?: string;
  /** The arguments that a person may change. The default is all that are plain JSON. */
  editable?: readonly (keyof Input & string)[];
  /** Do not wait for a person: pause the run, and take up the same request when it is resumed. */
  pause?: boolean;
  /** Send the result, or the error's text, to the gateway, which shows it on the card. */
  sendResult?: boolean;
  /** More fields for the request, such as `to` or `task_id`, or a function from the arguments to those. */
  request?: RequestFields | ((input: Input) => RequestFields);
}

/** What a function or a framework says of a call. */
export interface CallDetails<Input> {
  name: string;
  input: Input;
  description?: string;
  schema?: unknown;
  runId?: string;
  callId?: string;
  signal?: AbortSignal;
}

/** The parts of a Gateway that a call uses. */
export interface Transport {
  connection: Connection;
  waits: Waits;
}

/** One call of a guarded function or tool, and the request that asks about it. */
export class Call<Input> {
  readonly transport: Transport;
  readonly options: GuardOptions<Input>;
  readonly details: CallDetails<Input>;
  /** The call as the gateway sees it. */
  readonly tool: wire.Tool & { input: Arguments };

  constructor(transport: Transport, options: GuardOptions<Input>, details: CallDetails<Input>) {
    const { name, input, runId, callId } = details;
    if (!isRecord(input)) throw new TypeError(`${name} is guarded, and must be given one object of named arguments`);
    // To ignore one could ask the wrong people, or run a call twice.
    const unknown = Object.keys(options).find((option) => !optionNames.includes(option));
    if (unknown) throw new TypeError(`a guard has no option "${unknown}"; a request's own fields go in request`);
    if (options.pause && !runId) {
      throw new TypeError(`${name} pauses, and needs a key, runId or thread_id by which to be resumed`);
    }
    this.transport = transport;
    this.options = options;
    this.details = details;
    this.tool = { name, call_id: callId && shorten(callId, 240), input: JSON.parse(encode(input)) as Arguments };
  }

  /** Makes the call's request, or finds the one that an earlier attempt made. Without `pause` it is then waited for. */
  async decision(): Promise<wire.Request> {
    const { runId, callId, signal } = this.details;
    const request = await this.#create(this.#body(), await this.#key());
    try {
      return await this.transport.waits.follow(request, !this.options.pause, signal);
    } catch (error) {
      if (!runId && !callId) await withdraw(this.transport, request);
      throw error;
    }
  }

  async #key(): Promise<string> {
    const { name, runId = "", callId } = this.details;
    // Some models number their calls from 0 in every turn, so the id alone does not name a call.
    if (callId) return hash([name, runId, callId, this.tool.input]);
    return runId ? hash([name, runId]) : crypto.randomUUID();
  }

  #body(): wire.NewRequest {
    const { name, input, description = "", schema, runId } = this.details;
    const { title = `Run ${shorten(name, 190)}?`, request, pause } = this.options;
    const offered: readonly string[] = this.options.editable ?? Object.keys(this.tool.input);
    const editable = offered.filter((member) => isPlain((input as Arguments)[member])).slice(0, maxEditable);
    const more = typeof request === "function" ? request(input) : request;
    return {
      title,
      detail: shorten(description, 2000),
      schema: editable.length > 0 ? schema : undefined,
      claim_within: 3600, // with this, an approval that is never used shows as lapsed
      ...more,
      metadata: pause ? { ...more?.metadata, paused_run: runId } : more?.metadata,
      tool: this.tool,
      editable,
    };
  }

  async #create(body: wire.NewRequest, key: string): Promise<wire.Request> {
    const { connection } = this.transport;
    const { signal, callId } = this.details;
    try {
      return await connection.call("POST", "/v1/requests", { body, key, signal });
    } catch (error) {
      const problem = error instanceof GatewayError ? error.problem : undefined;
      if (callId && problem?.existing_id) {
        // The key covers the arguments, so only the wording differs, as after a new release of the app.
        return connection.call("GET", route("requests", problem.existing_id), { signal });
      }
      if (body.schema && problem?.fields?.some((field) => field.name === "schema")) {
        // The gateway cannot check every schema, such as a recursive one. Values then keep their types.
        return this.#create({ ...body, schema: undefined }, key);
      }
      throw error;
    }
  }
}

/** Takes back a request that has no key, and so cannot be found again by whoever gave up on it. */
export async function withdraw({ connection, waits }: Transport, request: wire.Request): Promise<void> {
  try {
    const path = route("requests", request.id);
    const latest = await waits.follow(await connection.call("GET", path, { retryFor: 0 }), false);
    await connection.call("POST", `${route("requests", latest.id)}/cancel`, { retryFor: 0 });
  } catch {
    // It expires by itself, and the caller has a better error to give.
  }
}
