// Runs the built gateway, and acts as its owner.

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Gateway, NoResult, type wire } from "gateway-consent";

const binary = process.env.BUILT_GATEWAY ?? "gateway";

/** Resolves with the first truthy value. The test's own timeout ends a wait that is in vain. */
export async function until<T>(read: () => T | Promise<T>): Promise<NonNullable<T>> {
  for (;;) {
    const value = await read();
    if (value) return value;
    await sleep(20, undefined, { ref: false });
  }
}

export async function noResultOf(call: Promise<unknown>): Promise<NoResult> {
  const error = await call.catch((error: unknown) => error);
  assert.ok(error instanceof NoResult, `got ${String(error)}`);
  return error;
}

export class Server {
  url = "";
  token = "";
  ownerToken = "";
  readonly home = mkdtempSync(join(tmpdir(), "gateway-"));
  #process?: ChildProcess;

  /** Starts a gateway that ends with the file's tests. */
  static async start(settings = ""): Promise<Server> {
    const server = new Server();
    writeFileSync(join(server.home, "gateway.toml"), settings, { mode: 0o600 });
    after(() => server.kill());
    process.on("exit", () => server.#process?.kill("SIGKILL"));
    await server.serve();
    server.token = server.command("token", "create", "--agent", "shop");
    server.ownerToken = server.command("token", "create", "--person", "owner");
    return server;
  }

  async serve(): Promise<void> {
    const env = { GATEWAY_HOME: this.home, GATEWAY_LISTEN: this.url ? new URL(this.url).host : "0" };
    const child = spawn(binary, ["serve"], { env, stdio: ["ignore", "pipe", "ignore"] });
    this.#process = child;
    for await (const line of createInterface(child.stdout)) {
      this.url = /listening on (http:[\d./:]+)/.exec(line)?.[1] ?? this.url;
      if (line.includes("listening on")) return;
    }
    throw new Error("the gateway did not start");
  }

  async kill(): Promise<void> {
    if (this.#process?.kill("SIGKILL")) await once(this.#process, "exit");
  }

  command(...args: string[]): string {
    return execFileSync(binary, args, { env: { GATEWAY_HOME: this.home }, encoding: "utf8", stdio: "pipe" }).trim();
  }

  client(options: ConstructorParameters<typeof Gateway>[0] = {}): Gateway {
    return new Gateway({ url: this.url, token: this.token, ...options });
  }

  async asOwner<T>(path: string, body?: object): Promise<T> {
    const response = await fetch(this.url + path, {
      method: body ? "POST" : "GET",
      headers: { Authorization: `Bearer ${this.ownerToken}`, "Content-Type": "application/json" },
      body: JSON.stringify(body),
    });
    if (!response.ok) throw new Error(await response.text());
    return (await response.json()) as T;
  }

  get(id: string): Promise<wire.Request> {
    return this.asOwner(`/v1/requests/${id}`);
  }

  /** Lists the requests that hold a text, newest first. */
  async requests(text: string, state = ""): Promise<wire.Request[]> {
    const all: wire.Request[] = [];
    for (let cursor: string | null = ""; cursor !== null; ) {
      const page: { items: wire.Request[]; next: string | null } = await this.asOwner(
        `/v1/requests?state=${state}&cursor=${cursor}`,
      );
      all.push(...page.items);
      cursor = page.next;
    }
    return all.filter((request) => JSON.stringify(request).includes(text));
  }

  /** Waits for a pending request that holds a text. */
  card(text: string): Promise<wire.Request> {
    return until(async () => (await this.requests(text, "pending")).at(0));
  }

  decide(id: string, action: string, more: object = {}): Promise<wire.Request> {
    return this.asOwner(`/v1/requests/${id}/decision`, { action, ...more });
  }

  /** Decides the card that holds a text, once there is one. */
  async tap(text: string, action: string, more: object = {}): Promise<wire.Request> {
    return this.decide((await this.card(text)).id, action, more);
  }
}
