import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { test, type TestContext } from "node:test";
import { Gateway, InvalidWebhook, pausedRun, Unreachable, verifyWebhook } from "gateway-consent";
import { noResultOf, Server, until } from "./rig.ts";

const server = await Server.start(`
[[rules]]
name = "harmless"
tool = "allowed"
action = "allow"
`);
const gateway = server.client();

async function listen(t: TestContext, handler: RequestListener): Promise<string> {
  const http = createServer(handler).listen(0, "127.0.0.1");
  t.after(() => {
    http.close().closeAllConnections();
  });
  await once(http, "listening");
  return `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
}

test("the package is the installed one", () => {
  assert.match(import.meta.resolve("gateway-consent"), /node_modules\/gateway-consent\/dist\/index\.js$/);
});

test("ask follows an edit, and gives the changes and notes", async () => {
  const asked = gateway.ask({ title: "Scale?", fields: { replicas: "10" } }, { key: "scale → 10\n" });
  await server.tap("Scale?", "edit", { changes: { replicas: "3" } });
  await server.tap("Scale?", "approve", { reason: "Slowly" });
  const { approved, changes, notes, request } = await asked;
  assert.deepEqual([approved, changes, notes], [true, { replicas: "3" }, ["owner: Slowly"]]);
  const again = await gateway.ask({ title: "Scale?", fields: { replicas: "10" } }, { key: "scale → 10\n" });
  assert.equal(again.request.id, request.id);
});

test("neither a denial, an expiry nor a pending request is approved", async () => {
  const denied = gateway.ask("Drop it?");
  await server.tap("Drop it?", "deny");
  const others = [gateway.ask({ title: "Soon?", expires_in: 1 }), gateway.ask("Later?", { wait: false })];
  const results = await Promise.all([denied, ...others]);
  assert.deepEqual(results.map(({ request }) => request.state), ["denied", "expired", "pending"]);
  assert.ok(results.every(({ approved }) => !approved));
});

test("questions are answered", async () => {
  const asked = gateway.questions("Where?", [{ id: "region", text: "Which region?", choices: ["eu", "us"] }]);
  await server.asOwner(`/v1/requests/${(await server.card("Where?")).id}/answers`, { answers: { region: "eu" } });
  assert.deepEqual((await asked).answers, { region: "eu" });
});

test("a task is steered", async () => {
  const task = await gateway.startTask("Migrate");
  assert.equal((await gateway.notify({ text: "Started", task_id: task.id })).text, "Started");
  assert.equal((await task.update("Half way")).latest, "Half way");
  assert.deepEqual((await task.messages()).items, []);
  const waiting = task.messages({ wait: 3600 });
  await server.asOwner(`/v1/tasks/${task.id}/messages`, { text: "Skip the logs" });
  const { items } = await waiting;
  assert.equal(items[0].text, "Skip the logs");
  await assert.rejects(task.finish(), { code: "unread_messages" });
  await task.acknowledge(items);
  assert.equal((await gateway.task(task.id).finish("Done")).state, "finished");
});

test("many waits share one connection, and one can leave", async () => {
  const watching = new Set<{ ids: string[] }>();
  let most = 0;
  const shared = server.client({
    async fetch(url, init) {
      if (!(url as string).endsWith("/watch")) return fetch(url, init);
      const call = { ids: Object.keys((JSON.parse(init?.body as string) as { after: object }).after) };
      most = Math.max(most, watching.add(call).size);
      return fetch(url, init).finally(() => watching.delete(call));
    },
  });
  const leave = new AbortController();
  const leaver = shared.ask("Leaver?", { signal: leave.signal });
  const asks = Array.from({ length: 50 }, (_, i) => shared.ask(`Many ${i}?`));
  const { ids } = await until(() => [...watching].find(({ ids }) => ids.length === 51));
  leave.abort();
  await assert.rejects(leaver, { name: "AbortError" });
  assert.equal((await server.requests("Leaver?"))[0].state, "cancelled");
  const pending = await server.requests("Many ", "pending");
  assert.ok(pending.every(({ id }) => ids.includes(id)));
  for (const { id, title } of pending) await server.decide(id, title.includes("7") ? "deny" : "approve");
  const results = await Promise.all(asks);
  assert.deepEqual(results.map(({ approved }) => approved), asks.map((_, i) => !String(i).includes("7")));
  assert.equal(most, 1);
});

test("a wait outlasts a gateway that is too busy to take it", async () => {
  let refused = false;
  const busy = server.client({
    fetch(url, init) {
      if (refused || !(url as string).endsWith("/watch")) return fetch(url, init);
      refused = true;
      return Promise.resolve(Response.json({ code: "limit_exceeded", detail: "try again" }, { status: 429 }));
    },
  });
  const asked = busy.ask("Busy?");
  const tapped = until(() => refused).then(() => server.tap("Busy?", "approve"));
  const [{ approved }] = await Promise.all([asked, tapped]);
  assert.ok(approved);
});

test("secrets and large integers reach the function as they came", async () => {
  const input = { token: `ghp_${"aB3".repeat(12)}`, id: 2n ** 63n + 1n, ids: [2 ** 60], at: new Date(0), amount: 40 };
  const call = gateway.guard((input: object) => input, { name: "exact" })(input);
  const card = await server.card('"exact"');
  assert.ok(!JSON.stringify(card).includes(input.token));
  assert.deepEqual(card.editable, ["amount"]);
  assert.equal((card.tool?.input as { id: unknown }).id, "9223372036854775809");
  await server.decide(card.id, "edit", { changes: { amount: 5 } });
  await server.tap('"exact"', "approve");
  assert.deepEqual(await call, { ...input, amount: 5 });
});

test("arguments that change during the wait do not run", async () => {
  const input = { to: ["shown"] };
  const call = gateway.guard(() => assert.fail("it ran"), { name: "mutated" })(input);
  const card = await server.card("mutated");
  input.to.push("unseen");
  await server.decide(card.id, "approve");
  assert.match((await noResultOf(call)).message, /arguments changed/);
  assert.equal((await server.get(card.id)).run?.state, "blocked");
});

test("a key makes attempts one call, and a result is kept only if that is asked for", async () => {
  let runs = 0;
  for (const sendResult of [false, true]) {
    const key = `kept-${String(sendResult)}`;
    const call = gateway.guard(() => ({ receipt: ++runs }), { name: "allowed", sendResult });
    await call({ key }, { key });
    const again = await noResultOf(call({ key }, { key }));
    assert.equal(again.status, "ran");
    assert.equal(again.request.run?.output, sendResult ? '{"receipt":2}' : undefined);
    await assert.rejects(call({ key: "other" }, { key }), { code: "idempotency_conflict" });
  }
  assert.equal(runs, 2);
});

test("of two attempts that both saw an unused approval, one runs", async () => {
  let claims = 0;
  let runs = 0;
  let settled = false;
  const racing = server.client({
    async fetch(url, init) {
      if ((url as string).endsWith("/claim") && ++claims) await until(() => claims >= 2);
      return fetch(url, init);
    },
  });
  async function allowed() {
    runs++;
    await until(() => settled || runs > 1); // the loser claims while this run is open
  }
  const attempt = () => racing.guard(allowed)({}, { key: "race" }).finally(() => (settled = true));
  const results = await Promise.allSettled([attempt(), attempt()]);
  assert.equal(runs, 1);
  assert.match(String(results.find((result) => result.status === "rejected")?.reason), /outcome is unknown/);
});

test("an error is the caller's, and its text stays out of the gateway", async () => {
  const error = new Error("private words");
  const call = gateway.guard(() => Promise.reject(error), { name: "allowed" });
  await assert.rejects(call({ case: "throws" }), (thrown) => thrown === error);
  const [request] = await server.requests('"throws"');
  assert.equal(request.run?.state, "failed");
  assert.ok(!JSON.stringify(request).includes("private"));
});

test("Stop between the claim and the start keeps a call from running", async () => {
  let lost = false;
  const slow = server.client({
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (lost || !(url as string).endsWith("/claim")) return response;
      lost = true;
      await server.decide(((await response.json()) as { id: string }).id, "stop");
      throw new Error("the answer was lost");
    },
  });
  const error = await noResultOf(slow.guard(() => assert.fail("it ran"), { name: "allowed" })({}));
  assert.match(error.message, /Stop before it started/);
  assert.equal((await server.get(error.request.id)).run?.state, "blocked");
});

test("a long call sends heartbeats", async () => {
  const quick = await Server.start('[runs]\nsilence = "1s"\n');
  let beats = 0;
  const counting = quick.client({
    fetch(url, init) {
      if (String(init?.body as string | undefined).includes('"running"')) beats++;
      return fetch(url, init);
    },
  });
  const call = counting.guard(() => until(() => beats >= 4), { name: "long" })({});
  const { id } = await quick.tap("long", "approve");
  await call;
  assert.equal((await quick.get(id)).run?.state, "passed");
});

test("an approval that has lapsed does not run", async () => {
  const options = { name: "lapses", pause: true, request: { claim_within: 0.001 } };
  const call = gateway.guard(() => assert.fail("it ran"), options);
  const { request, status } = await noResultOf(call({}, { key: "lapses" }));
  assert.equal(status, "pending");
  await server.decide(request.id, "approve");
  await until(async () => (await server.get(request.id)).lapsed);
  assert.match((await noResultOf(call({}, { key: "lapses" }))).message, /not used in time/);
});

test("mistakes are named before anything is asked", async () => {
  const call = gateway.guard((input: object) => input, { name: "mistaken" });
  assert.throws(() => gateway.guard(() => 1), /no name/);
  assert.throws(() => gateway.guard(function* steps() { yield 1; }), /generator/);
  await assert.rejects(call([1]), /one object of named arguments/);
  await assert.rejects(call({ db: new WeakMap() }), /cannot show "db"/);
  await assert.rejects(call({}, { key: "" }), /key is empty/);
  await assert.rejects(gateway.guard(() => 1, { name: "mistaken", pause: true })({}), /needs a key/);
  // Plain JavaScript has no types to catch these.
  await assert.rejects(call({}, { key: null as never }), /key is empty/);
  for (const option of ["quorum", "key", "hide"]) {
    const guarded = gateway.guard(() => 1, { name: "mistaken", [option]: 2 });
    await assert.rejects(guarded({}), new RegExp(`no option "${option}"`));
  }
  assert.deepEqual(await server.requests("mistaken"), []);
  assert.throws(() => new Gateway(), /set GATEWAY_TOKEN/);
  assert.throws(() => server.client({ url: "localhost:8787" }), /must start with http/);
  await assert.rejects(server.client({ token: "wrong" }).ask("Deploy?"), { code: "unauthorized" });
});

test("another server's answer does not pass for the gateway's", async (t) => {
  for (const status of [200, 302, 404, 502]) {
    const url = await listen(t, (_, response) => response.writeHead(status, { Location: "/" }).end("<p>Sign in</p>"));
    await assert.rejects(server.client({ url, retryFor: 0 }).ask("Deploy?"), /not as a gateway does/);
  }
});

test("with the gateway down nothing runs, and the error says why", async () => {
  const stopped = await Server.start();
  await stopped.kill();
  const call = stopped.client({ retryFor: 0.1 }).guard(() => assert.fail("it ran"), { name: "down" });
  await assert.rejects(call({}), (error) => error instanceof Unreachable && error.message.includes("ECONNREFUSED"));
});

test("webhooks are checked, and name the run that can go on", async (t) => {
  const got: { body: string; headers: IncomingHttpHeaders }[] = [];
  const url = await listen(t, (request, response) => {
    void text(request).then((body) => {
      got.push({ body, headers: request.headers });
      response.end();
    });
  });
  const old = server.command("webhook", "set", "--agent", "shop", url);
  const secret = server.command("webhook", "set", "--agent", "shop", url);
  await gateway.guard(() => 1, { name: "allowed", pause: true })({}, { key: "never-paused" });
  await noResultOf(gateway.guard(() => 1, { name: "hooked", pause: true })({ n: "é" }, { key: "paused" }));
  await server.tap("hooked", "edit", { changes: { n: "ü" } });
  await server.tap("hooked", "approve");
  await until(() => got.length === 4); // two approvals, an outcome and an edit
  const messages = await Promise.all(got.map((message) => verifyWebhook(message, secret)));
  assert.deepEqual(messages.map(pausedRun).filter(Boolean), ["paused"]);

  const [{ body, headers }] = got;
  const request = new Request(url, { method: "POST", body, headers: headers as Record<string, string> });
  assert.deepEqual(await verifyWebhook(request, old), messages[0]);
  const signedAt = (time: number) => {
    const mac = createHmac("sha256", Buffer.from(secret.slice(6), "base64")).update(`a.${time}.${body}`);
    return { "Webhook-Id": "a", "Webhook-Timestamp": String(time), "Webhook-Signature": `v1,${mac.digest("base64")}` };
  };
  const now = Math.floor(Date.now() / 1000);
  await verifyWebhook({ body: Buffer.from(body), headers: signedAt(now) }, secret);
  for (const message of [
    { body: `${body} `, headers },
    { body, headers: {} },
    { body, headers: { ...headers, "webhook-signature": "v1,!" } },
    { body, headers: signedAt(now - 3600) },
    { body, headers: signedAt(now + 3600) },
  ]) {
    await assert.rejects(verifyWebhook(message, secret), InvalidWebhook);
  }
  await assert.rejects(verifyWebhook({ body, headers }, "whsec_b3RoZXI="), InvalidWebhook);
  await assert.rejects(verifyWebhook({ body, headers }), /GATEWAY_WEBHOOK_SECRET/);
  await assert.rejects(verifyWebhook({ body: JSON.parse(body) as string, headers }, secret), /raw body/);
});
