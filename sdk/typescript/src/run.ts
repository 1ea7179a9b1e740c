import type { Call } from "./call.js";
import { GatewayError, Unreachable } from "./errors.js";
import { anySignal, type Connection, longestPoll, route, sleep } from "./http.js";
import { encode, shorten } from "./json.js";
import { noResult, remarks, resultOf } from "./result.js";
import type * as wire from "./wire.js";

const lostClaim = ["already_claimed", "not_approved", "run_closed"];
const keptOutput = 64 << 10;
/** How often a process that lives on tries again to report an outcome, 10 seconds apart. */
const lateReports = 8640;

/** What a guarded function is told of its run. */
export interface RunContext {
  /** Aborts when a person presses Stop, or the caller gives up. */
  signal: AbortSignal;
  /** People's edits and notes, in words for a model. It may be empty. */
  remarks: string;
  request: wire.Request;
}

export interface Work<Input, Output> {
  body(input: Input, context: RunContext): Output | PromiseLike<Output>;
  /** Says why the edited arguments must not be used, if so. */
  objection?(changes: Record<string, unknown>): Promise<string | undefined>;
  /** Reports whether a model will read this error, which must then tell of edits and notes too. */
  isForModel?(error: unknown): boolean;
  /** Is for a body whose returning does not mean success. */
  outcome?(output: Output): { state: "passed" | "failed" | "ended"; result: unknown };
}

/** One attempt's hold on an approval. */
class Claim {
  // Never saved, so that no later attempt can pass for this one.
  readonly #id = crypto.randomUUID();
  readonly #connection: Connection;
  readonly #path: string;
  #heartbeatEvery = 1;

  constructor(connection: Connection, request: wire.Request) {
    this.#connection = connection;
    this.#path = route("requests", request.id);
  }

  /** Resolves only if this attempt, and no other, holds the approval. */
  async take(tool: wire.Tool, changes: wire.Claim["changes"]): Promise<wire.Claimed> {
    try {
      const body: wire.Claim = { claim_id: this.#id, start: true, tool, changes };
      const claimed = await this.#connection.call<wire.Claimed>("POST", `${this.#path}/claim`, { body });
      if (claimed.run?.state === "blocked") throw noResult(claimed);
      this.#heartbeatEvery = claimed.heartbeat_every;
      return claimed;
    } catch (error) {
      if (error instanceof Unreachable) {
        // The claim may have won, and the call will never start.
        this.#reportLater({ state: "blocked", reason: "its program could not reach the gateway." });
      }
      if (error instanceof GatewayError && lostClaim.includes(error.code ?? "")) {
        throw noResult(await this.#connection.call<wire.Request>("GET", this.#path));
      }
      throw error;
    }
  }

  async keepBeating(stop: AbortController, done: AbortSignal): Promise<void> {
    await sleep(Math.min(0.2, this.#heartbeatEvery), done); // most calls end sooner, and need no heartbeat
    while (!done.aborted) {
      try {
        // The gateway answers when the next one is due, or at once after Stop.
        const reported = await this.#send({ state: "running" }, { wait: longestPoll, signal: done, retryFor: 0 });
        if (!reported.stop) continue;
        stop.abort(new DOMException("A person pressed Stop.", "AbortError"));
      } catch (error) {
        if (!(error instanceof Unreachable)) return;
      }
      await sleep(Math.min(1, this.#heartbeatEvery), done);
    }
  }

  /** Never rejects, since the caller must get the result of what has run. */
  async report(outcome: Omit<wire.Outcome, "claim_id">): Promise<void> {
    try {
      await this.#send(outcome);
    } catch (error) {
      console.warn(`gateway-consent: the outcome of ${this.#path} is not recorded: ${String(error)}`);
      if (error instanceof Unreachable) this.#reportLater(outcome);
    }
  }

  #reportLater(outcome: Omit<wire.Outcome, "claim_id">, tries = lateReports): void {
    const timer = setTimeout(() => {
      this.#send(outcome, { retryFor: 0 }).catch((error: unknown) => {
        if (error instanceof Unreachable && tries > 1) this.#reportLater(outcome, tries - 1);
      });
    }, 10_000);
    (timer as unknown as { unref?(): void }).unref?.(); // it must not keep Node from exiting
  }

  #send(outcome: Omit<wire.Outcome, "claim_id">, options: { wait?: number; signal?: AbortSignal; retryFor?: 0 } = {}) {
    const path = `${this.#path}/outcome?wait=${String(options.wait ?? 0)}`;
    return this.#connection.call<wire.Reported>("POST", path, { ...options, body: { ...outcome, claim_id: this.#id } });
  }
}

/** Runs the body if this attempt wins the request's approval, and otherwise rejects with NoResult. */
export async function runOnce<Input, Output>(
  call: Call<Input>,
  request: wire.Request,
  work: Work<Input, Output>,
): Promise<Output> {
  const { approved, changes } = resultOf(request);
  if (!approved || request.run) throw noResult(request);
  const { input, signal: caller } = call.details;
  const isEdited = Object.keys(changes).length > 0;
  let objection = isEdited ? await work.objection?.(changes) : undefined;
  caller?.throwIfAborted();

  const claim = new Claim(call.transport.connection, request);
  const claimed = await claim.take(call.tool, request.changes);
  // Nothing is awaited between these checks and the start.
  if (claimed.run?.stopped) objection = "a person pressed Stop before it started.";
  if (caller?.aborted) objection = "its program gave up before it started.";
  if (show(input) !== JSON.stringify(call.tool.input)) objection = "its arguments changed after they were shown.";
  if (objection !== undefined) {
    await claim.report({ state: "blocked", reason: shorten(objection, 900) });
    caller?.throwIfAborted();
    throw noResult(claimed, ["refused", `This call did not run: ${objection}`]);
  }

  const stop = new AbortController();
  const done = new AbortController();
  const context: RunContext = { signal: anySignal(stop.signal, caller), remarks: remarks(request), request };
  const started = performance.now();
  const finish = (state: wire.Outcome["state"], result: unknown, reason?: string) => {
    done.abort();
    const output = call.options.sendResult ? lastPart(show(result)) : undefined;
    return claim.report({ state, reason, output, duration: (performance.now() - started) / 1000 });
  };
  void claim.keepBeating(stop, done.signal);
  let output: Output;
  try {
    output = await work.body(isEdited ? { ...input, ...changes } : input, context);
  } catch (error) {
    // Work that rejects on an abort may well go on, so it is not known to have failed.
    if (context.signal.aborted) await finish("ended", error, "It was interrupted.");
    else await finish("failed", error, "It threw an error.");
    if (stop.signal.aborted) {
      throw noResult(request, ["stopped", "A person pressed Stop while this call ran. It may have done its work."]);
    }
    if (!context.remarks || caller?.aborted || !work.isForModel?.(error)) throw error;
    throw new Error(`${context.remarks}\n\n${show(error)}`, { cause: error });
  }
  const { state, result } = work.outcome?.(output) ?? { state: "passed", result: output };
  await finish(state, result);
  return output;
}

/** Returns any value as text. */
export function show(value: unknown): string {
  if (typeof value === "string" || value instanceof Error) return String(value);
  try {
    return value === undefined ? "" : encode(value);
  } catch {
    return Object.prototype.toString.call(value);
  }
}

// The round trip replaces half a character, for which the gateway would refuse the report.
function lastPart(text: string): string {
  return new TextDecoder().decode(new TextEncoder().encode(text).slice(-keptOutput));
}
