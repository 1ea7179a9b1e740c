import assert from "node:assert/strict";
import { fork } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test, type TestContext } from "node:test";
import { frameworks } from "./frameworks.ts";
import { Server } from "./rig.ts";
import { type Case, chatOf, type Orders } from "./victim.ts";

const steps = ["create", "watch", "claim", "work", "outcome"].flatMap((name) => {
  return [`before ${name}`, `after ${name}`];
});

/** Starts an app, and resolves once it has a call held at every step, both waiting in place and resumed. */
async function holdEveryStep(t: TestContext) {
  const server = await Server.start('[runs]\nsilence = "1h"\n');
  const { url, token, ownerToken } = server;
  const orders: Orders = { url, token, ownerToken, markers: mkdtempSync(join(tmpdir(), "markers-")), cases: [] };
  const app = fork(join(import.meta.dirname, "victim.ts"), { execArgv: [] });
  t.after(() => app.kill("SIGKILL"));
  for (const framework of Object.keys(frameworks)) {
    for (const step of steps) {
      orders.cases.push({ id: `${framework} waits, ${step}`, framework, step, pause: false });
      if (step.includes("watch")) continue;
      const paused: Case = { id: `${framework} resumes, ${step}`, framework, step, pause: true };
      paused.saved = (await frameworks[framework](chatOf(orders, paused))).saved;
      await server.tap(paused.id, "approve");
      orders.cases.push(paused);
    }
  }
  app.send(orders);
  await once(app, "message");
  return {
    server,
    app,
    cases: orders.cases,
    retry: async (each: Case) => (await frameworks[each.framework](chatOf(orders, each), each.saved)).said ?? "",
    marker({ id }: Case) {
      const file = join(orders.markers, id);
      return existsSync(file) ? readFileSync(file, "utf8") : "";
    },
  };
}

test("the app is killed at every step, and two others take up each call", async (t) => {
  const held = await holdEveryStep(t);
  held.app.kill("SIGKILL");
  await once(held.app, "exit");
  for (const each of held.cases) {
    const said = (await Promise.all([held.retry(each), held.retry(each)])).join("\n");
    const at = steps.indexOf(each.step);
    const wasClaimed = at >= steps.indexOf("after claim");
    const hadRun = at >= steps.indexOf("after work");
    assert.equal(held.marker(each), wasClaimed && !hadRun ? "" : "refunded\n", each.id);
    assert.equal(said.split("Refunded.").length - 1, wasClaimed ? 0 : 1, each.id);
    if (wasClaimed) assert.match(said, each.step === "after outcome" ? /already ran/ : /outcome is unknown/, each.id);
  }
  assert.equal((await held.server.requests("")).length, held.cases.length, "one card for each call");
});

test("the gateway is killed at every step, and each call still runs once", async (t) => {
  const held = await holdEveryStep(t);
  await held.server.kill();
  const finished = once(held.app, "message");
  held.app.send("go on");
  await held.server.serve();
  const [said] = (await finished) as [string[]];
  for (const [i, each] of held.cases.entries()) {
    assert.match(said[i], /Refunded\./, each.id);
    assert.match(await held.retry(each), /already ran, and succeeded/, each.id);
    assert.equal(held.marker(each), "refunded\n", each.id);
  }
  assert.equal((await held.server.requests("")).length, held.cases.length, "one card for each call");
});
