import { GatewayError, Unreachable } from "./errors.js";
import { backoff, type Connection, longestPoll, route, sleep } from "./http.js";
import type * as wire from "./wire.js";

/** The most requests that one call may watch. */
const maxWatched = 20_000;
/** How long past its expiry a request is still waited for while the gateway is away, in milliseconds. */
const expiryGrace = 60_000;

interface Waiter {
  request: wire.Request;
  resolve(request: wire.Request): void;
  reject(reason: unknown): void;
}

/** Makes one call at a time for all of its waiters. */
class Watcher {
  readonly waiters = new Set<Waiter>();
  readonly #connection: Connection;
  #running = false;
  #poll = new AbortController();

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** Resolves with the request once it has changed. */
  nextChange(request: wire.Request, signal?: AbortSignal): Promise<wire.Request> {
    signal?.throwIfAborted();
    let leave: () => void;
    return new Promise<wire.Request>((resolve, reject) => {
      const waiter: Waiter = { request, resolve, reject };
      leave = () => {
        this.#reject(waiter, signal?.reason);
        this.#poll.abort();
      };
      signal?.addEventListener("abort", leave);
      this.waiters.add(waiter);
      this.#poll.abort(); // its list is out of date
      if (!this.#running) void this.#run();
    }).finally(() => {
      signal?.removeEventListener("abort", leave);
    });
  }

  // An interrupted call is followed by one that does not wait and is not interrupted,
  // so that a steady stream of new waits cannot keep the others from their answers.
  async #run(): Promise<void> {
    this.#running = true;
    let interrupted = false;
    let failures = 0;
    while (this.waiters.size > 0) {
      const waiters = [...this.waiters];
      this.#poll = new AbortController();
      const signal: AbortSignal | undefined = interrupted ? undefined : this.#poll.signal;
      try {
        this.#answer(waiters, await this.#watch(waiters, interrupted ? 0 : longestPoll, signal));
        interrupted = false;
        failures = 0;
      } catch (error) {
        interrupted = signal?.aborted ?? false;
        if (interrupted) continue;
        const isBusy = error instanceof GatewayError && error.code === "limit_exceeded";
        for (const waiter of waiters) {
          const isOver = failures > 0 && Date.now() > Date.parse(waiter.request.expires_at) + expiryGrace;
          if (isOver || !(isBusy || error instanceof Unreachable)) this.#reject(waiter, error);
        }
        if (this.waiters.size > 0) await sleep(backoff(++failures));
      }
    }
    this.#running = false;
  }

  #watch(waiters: Waiter[], wait: number, signal?: AbortSignal): Promise<wire.Changed> {
    const after: wire.Watch["after"] = {};
    for (const { request } of waiters) {
      after[request.id] = Math.min(request.revision, after[request.id] ?? Infinity);
    }
    return this.#connection.call("POST", "/v1/requests/watch", { body: { after, wait }, wait, signal, retryFor: 0 });
  }

  #answer(waiters: Waiter[], changes: wire.Changed): void {
    const changed = new Map(changes.items?.map((request) => [request.id, request]));
    const missing = new Set(changes.missing);
    for (const waiter of waiters) {
      const { id, revision } = waiter.request;
      const next = changed.get(id);
      if (missing.has(id)) {
        this.#reject(waiter, new GatewayError(`the gateway no longer has the request ${id}`));
      } else if (next && (next.revision !== revision || next.state !== "pending")) {
        this.waiters.delete(waiter);
        waiter.resolve(next);
      }
    }
  }

  #reject(waiter: Waiter, reason: unknown): void {
    this.waiters.delete(waiter);
    waiter.reject(reason);
  }
}

/** Waits for any number of requests over one connection. */
export class Waits {
  readonly #connection: Connection;
  #watcher: Watcher;

  constructor(connection: Connection) {
    this.#connection = connection;
    this.#watcher = new Watcher(connection);
  }

  /** Follows a request through people's edits and, if it is to wait, until it is decided. */
  async follow(request: wire.Request, wait: boolean, signal?: AbortSignal): Promise<wire.Request> {
    for (;;) {
      if (request.state === "edited") {
        const retryFor = wait ? (Date.parse(request.expires_at) + expiryGrace - Date.now()) / 1000 : undefined;
        const path = route("requests", request.successor_id ?? "");
        request = await this.#connection.call("GET", path, { signal, retryFor });
      } else if (request.state === "pending" && wait) {
        if (this.#watcher.waiters.size >= maxWatched) this.#watcher = new Watcher(this.#connection);
        request = await this.#watcher.nextChange(request, signal);
      } else {
        return request;
      }
    }
  }
}
