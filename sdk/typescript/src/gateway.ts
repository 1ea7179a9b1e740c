import { Call, type GuardOptions, type Transport, withdraw } from "./call.js";
import { Connection, type GatewayOptions } from "./http.js";
import { hash } from "./json.js";
import { type Result, resultOf } from "./result.js";
import { type RunContext, runOnce } from "./run.js";
import { Task } from "./task.js";
import { Waits } from "./waits.js";
import type * as wire from "./wire.js";

export interface SendOptions {
  /** Names what is sent, so that a repeat, even by another process, finds it and makes no second one. */
  key?: string;
  signal?: AbortSignal;
}

export interface AskOptions extends SendOptions {
  /** With false, the request is returned as it stands. Ask again with its key to learn how it ended. */
  wait?: boolean;
}

export interface FunctionOptions<Input> extends GuardOptions<Input> {
  /** The name on the card and in rules. The default is the function's own, which a minifier may change. */
  name?: string;
}

/** A client of one gateway. Share one, so that its waits share a connection. */
export class Gateway {
  /** @internal */
  readonly transport: Transport;

  constructor(options: GatewayOptions = {}) {
    const connection = new Connection(options);
    this.transport = { connection, waits: new Waits(connection) };
  }

  /** Asks for consent, and waits for the decision. Act only if the result is `approved`, and with its `changes`. */
  async ask(request: string | wire.NewRequest, options: AskOptions = {}): Promise<Result> {
    const body = typeof request === "string" ? { title: request } : request;
    const made = await this.#create<wire.Request>("/v1/requests", body, options);
    try {
      return resultOf(await this.transport.waits.follow(made, options.wait ?? true, options.signal));
    } catch (error) {
      if (options.key === undefined) await withdraw(this.transport, made);
      throw error;
    }
  }

  /** Asks up to 10 questions, and waits. The result has `answers` unless they were dismissed or expired. */
  questions(request: string | wire.NewRequest, questions: wire.Question[], options?: AskOptions): Promise<Result> {
    return this.ask({ ...(typeof request === "string" ? { title: request } : request), questions }, options);
  }

  /** Sends a message that needs no answer. */
  notify(message: string | wire.NewNotification, options: SendOptions = {}): Promise<wire.Notification> {
    return this.#create("/v1/notifications", typeof message === "string" ? { text: message } : message, options);
  }

  /** Starts a task, and shows its card. */
  async startTask(task: string | wire.NewTask, options: SendOptions = {}): Promise<Task> {
    const made = await this.#create<wire.Task>("/v1/tasks", typeof task === "string" ? { title: task } : task, options);
    return this.task(made.id);
  }

  /** Returns a task that was started earlier. */
  task(id: string): Task {
    return new Task(this.transport.connection, id);
  }

  /**
   * Makes a function ask before each call, take people's edits, run at most once, and report how it ended.
   * A call that does not run rejects with NoResult. Calls with the same `key` are attempts at one call.
   */
  guard<Input extends object, Output>(
    body: (input: Input, context: RunContext) => Output | PromiseLike<Output>,
    options: FunctionOptions<NoInfer<Input>> = {},
  ): (input: Input, options?: SendOptions) => Promise<Output> {
    const name = options.name ?? body.name;
    if (!name) throw new TypeError("the function has no name to show on its card: give the option name");
    if (Object.prototype.toString.call(body).includes("Generator")) {
      throw new TypeError(`cannot guard ${name}: a generator does its work after the call has returned`);
    }
    return async (input, { key, signal } = {}) => {
      const call = new Call(this.transport, options, { name, input, runId: checked(key), signal });
      return runOnce(call, await call.decision(), { body });
    };
  }

  async #create<T>(path: string, body: object, { key, signal }: SendOptions): Promise<T> {
    let header = checked(key) ?? crypto.randomUUID();
    if (!/^[!-~]{1,200}$/.test(header)) header = await hash(header); // a header cannot carry every text
    return this.transport.connection.call("POST", path, { body, key: header, signal });
  }
}

function checked(key: string | undefined): string | undefined {
  if (key !== undefined && !key) throw new TypeError("the key is empty, so a repeat could not be told from a new call");
  return key;
}

/** How a framework's tool is asked about. */
export interface ToolOptions<Input> extends GuardOptions<Input> {
  /** The default is one client for all tools, which reads GATEWAY_URL and GATEWAY_TOKEN at the first call. */
  gateway?: Gateway;
}

let shared: Gateway | undefined;

/** @internal */
export function transportOf({ gateway }: { gateway?: Gateway }): Transport {
  return (gateway ?? (shared ??= new Gateway())).transport;
}
