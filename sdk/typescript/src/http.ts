import { GatewayError, Unreachable } from "./errors.js";
import { encode, isRecord } from "./json.js";
import type * as wire from "./wire.js";

/** In seconds. It is short enough for the proxies that cut a silent connection after a minute. */
export const longestPoll = 30;
/** How many seconds late an answer may be before its connection counts as dead. */
const slack = 15;

export interface GatewayOptions {
  /** The default is GATEWAY_URL, or else http://127.0.0.1:8787. */
  url?: string;
  /** An agent's token. The default is GATEWAY_TOKEN. */
  token?: string;
  /** For how many seconds a call that gets no answer is repeated; 10 by default. A wait outlasts any outage. */
  retryFor?: number;
  fetch?: typeof fetch;
}

interface CallOptions {
  body?: object;
  key?: string;
  signal?: AbortSignal;
  /** For how many seconds the gateway was asked to hold its answer. */
  wait?: number;
  retryFor?: number;
}

export function environment(name: string): string | undefined {
  const runtime = globalThis as { process?: { env: Record<string, string | undefined> } };
  return runtime.process?.env[name] || undefined;
}

/** Resolves after the time, or at once when the signal aborts. */
export function sleep(seconds: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const timer = setTimeout(wake, signal?.aborted ? 0 : seconds * 1000);
    signal?.addEventListener("abort", wake);
    function wake() {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    }
  });
}

/** Returns the seconds to leave after so many failures in a row. */
export function backoff(failures: number): number {
  return Math.min(2, 0.05 * 2 ** failures) * (0.5 + Math.random() / 2);
}

export function anySignal(...signals: (AbortSignal | undefined)[]): AbortSignal {
  return AbortSignal.any(signals.filter((signal) => signal !== undefined));
}

export function route(collection: "requests" | "tasks", id: string): string {
  return `/v1/${collection}/${encodeURIComponent(id || "-")}`;
}

/** Calls one gateway with one token. Every call that it is given must be safe to repeat. */
export class Connection {
  readonly #url: string;
  readonly #token: string;
  readonly #retryFor: number;
  readonly #fetch: typeof fetch;

  constructor(options: GatewayOptions) {
    this.#url = (options.url ?? environment("GATEWAY_URL") ?? "http://127.0.0.1:8787").trim().replace(/\/+$/, "");
    this.#token = (options.token ?? environment("GATEWAY_TOKEN") ?? "").trim();
    this.#retryFor = options.retryFor ?? 10;
    this.#fetch = options.fetch ?? ((url, init) => fetch(url, init));
    if (!/^https?:\/\/[^/@]+(\/|$)/i.test(this.#url)) {
      throw new GatewayError("the gateway's address must start with http:// or https://, and hold no password");
    }
    if (!/^[!-~]+$/.test(this.#token)) {
      throw new GatewayError('set GATEWAY_TOKEN, or the option token, to what "gateway token create --agent" prints');
    }
  }

  async call<T>(method: "GET" | "POST", path: string, options: CallOptions = {}): Promise<T> {
    const headers = new Headers({ Authorization: `Bearer ${this.#token}`, "Content-Type": "application/json" });
    if (options.key !== undefined) headers.set("Idempotency-Key", options.key);
    // A redirect would turn a POST into a GET, whose success would then mislead.
    const init: RequestInit = { method, headers, body: options.body && encode(options.body), redirect: "manual" };
    let deadline: number | undefined;
    for (let failures = 1; ; failures++) {
      try {
        return (await this.#attempt(path, init, options)) as T;
      } catch (error) {
        options.signal?.throwIfAborted();
        deadline ??= performance.now() + (options.retryFor ?? this.#retryFor) * 1000;
        if (!(error instanceof Unreachable) || performance.now() >= deadline) throw error;
      }
      await sleep(backoff(failures), options.signal);
    }
  }

  async #attempt(path: string, init: RequestInit, { signal, wait = 0 }: CallOptions): Promise<unknown> {
    const unreachable = `cannot reach the gateway at ${this.#url}`;
    let response: Response;
    let text: string;
    try {
      const timeout = AbortSignal.timeout(Math.ceil((wait + slack) * 1000));
      response = await this.#fetch(this.#url + path, { ...init, signal: anySignal(signal, timeout) });
      text = await response.text();
    } catch (error) {
      throw new Unreachable(`${unreachable}: ${rootCause(error)}`, { cause: error });
    }
    const answer = parse(text);
    // Another server's 200, such as a sign-in page, must not pass for success.
    if (response.ok && ("id" in answer || "items" in answer)) return answer;
    const problem = "code" in answer && "detail" in answer ? (answer as wire.Problem) : undefined;
    const why = problem?.detail ?? `it answered ${String(response.status)}, and not as a gateway does`;
    const mayPass = response.ok || response.status >= 500 || response.status === 408;
    if (mayPass || (response.status === 429 && !problem)) throw new Unreachable(`${unreachable}: ${why}`);
    throw new GatewayError(problem ? `the gateway refused: ${why}` : `${unreachable}: ${why}`, { problem });
  }
}

function parse(text: string): object {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : {};
  } catch {
    return {};
  }
}

// Node's fetch says only "fetch failed", and keeps the reason inside.
function rootCause(error: unknown): string {
  if (error instanceof AggregateError) return rootCause(error.errors[0]);
  if (!(error instanceof Error)) return String(error);
  return error.cause === undefined ? error.message : rootCause(error.cause);
}
