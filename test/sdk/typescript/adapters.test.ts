import assert from "node:assert/strict";
import { once } from "node:events";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Agent, run, tool } from "@openai/agents";
import { generateText, type ModelMessage, simulateStreamingMiddleware, stepCountIs, streamText } from "ai";
import { tool as aiTool, wrapLanguageModel } from "ai";
import * as ai from "gateway-consent/ai";
import * as langchain from "gateway-consent/langchain";
import * as openai from "gateway-consent/openai-agents";
import { tool as langchainTool } from "langchain";
import { z } from "zod";
import { scripted as aiModel } from "../../../examples/typescript/ai/model.ts";
import { scripted as openaiModel } from "../../../examples/typescript/openai-agents/model.ts";
import { type Chat, frameworks, type Refund } from "./frameworks.ts";
import { Server, until } from "./rig.ts";

const server = await Server.start(`[[rules]]\nname = "small"\nwhen = "input.amount == 2"\naction = "allow"\n`);
const gateway = server.client();
const stopped = await Server.start();
await stopped.kill();

function newChat(options: Chat["options"] = {}, amounts = [40]) {
  const id = crypto.randomUUID().slice(0, 8);
  const ran: Refund[] = [];
  const chat: Chat = {
    id,
    calls: amounts.map((amount) => ({ order: `${id}-${amount}`, amount })),
    options: { gateway, ...options },
    refund(input) {
      ran.push(input);
      return `Refunded ${input.amount}.`;
    },
  };
  return { chat, id, ran, amounts: () => ran.map((input) => input.amount) };
}

for (const [name, turn] of Object.entries(frameworks)) {
  describe(name, () => {
    test("a call waits, is edited, runs once, and the model is told what ran", async () => {
      const { chat, id, amounts } = newChat();
      const answer = turn(chat);
      const card = await server.card(id);
      assert.equal(card.detail, "Refund an order.");
      await assert.rejects(server.decide(card.id, "edit", { changes: { amount: 0 } }), /at least 1/);
      await server.decide(card.id, "edit", { changes: { amount: 25 } });
      assert.deepEqual(amounts(), []);
      const approved = await server.tap(id, "approve", { reason: "Only the shipping" });
      assert.match((await answer).said ?? "", /edited this call.*amount\W+25.*Only the shipping.*Refunded 25/);
      const { run } = await server.get(approved.id);
      assert.deepEqual([run?.state, run?.output], ["passed", undefined]);
      assert.match((await turn(chat)).said ?? "", /already ran, and succeeded/);
      assert.deepEqual(amounts(), [25]);
    });

    test("an edit that only the tool's own schema refuses does not run", async () => {
      const { chat, id, ran } = newChat();
      const answer = turn(chat);
      await server.tap(id, "edit", { changes: { amount: 13 } });
      const approved = await server.tap(id, "approve");
      assert.match((await answer).said ?? "", /edited this call.*amount\W+13/);
      assert.deepEqual(ran, []);
      assert.notEqual((await server.get(approved.id)).run?.state, "passed");
    });

    for (const pause of [false, true]) {
      test(`a denial reaches the model with its reason (pause: ${String(pause)})`, async () => {
        const { chat, id, ran } = newChat({ pause });
        const first = turn(chat);
        if (pause) await first;
        await server.tap(id, "deny", { reason: "Offer a voucher" });
        const { said } = pause ? await turn(chat, (await first).saved) : await first;
        assert.match(said ?? "", /denied.*owner: Offer a voucher/);
        assert.deepEqual(ran, []);
      });

      test(`with the gateway down nothing runs, and the error says why (pause: ${String(pause)})`, async () => {
        const { chat, ran } = newChat({ pause, gateway: stopped.client({ retryFor: 0 }) });
        const said = await turn(chat).then(({ said }) => said, String);
        assert.match(said ?? "", /cannot reach the gateway at http.*ECONNREFUSED/);
        assert.deepEqual(ran, []);
      });
    }

    test("one saved state, resumed early, twice at once and again later, runs once", async () => {
      const { chat, id, amounts } = newChat({ pause: true });
      const { saved } = await turn(chat);
      assert.ok(saved);
      assert.ok((await turn(chat, saved)).saved, "it pauses again while nobody has decided");
      await server.tap(id, "edit", { changes: { amount: 25 } });
      await server.tap(id, "approve");
      const both = await Promise.all([turn(chat, saved), turn(chat, saved)]);
      assert.equal(both.filter(({ said }) => said?.includes("Refunded 25")).length, 1);
      assert.equal(both.filter(({ said }) => said?.includes("not run again")).length, 1);
      assert.match((await turn(chat, saved)).said ?? "", /already ran/);
      assert.deepEqual(amounts(), [25]);
      assert.equal((await server.requests(id)).length, 2, "the request and its edit");
    });

    test("calls of one turn are decided one by one, and a rule needs no pause", async () => {
      const { chat, id, amounts } = newChat({ pause: true }, [2, 30, 50]);
      let { saved } = await turn(chat);
      await server.tap(`${id}-50`, "approve");
      ({ saved } = await turn(chat, saved));
      assert.ok(saved);
      await server.tap(`${id}-30`, "deny");
      const { said = "" } = await turn(chat, saved);
      for (const text of ["Refunded 2.", "denied", "Refunded 50."]) assert.ok(said.includes(text), said);
      assert.deepEqual(amounts().sort(), [2, 50]);
      assert.equal((await server.requests(id)).length, 3);
    });

    test("another chat's call with the same id and arguments is a new call", async () => {
      const { chat, amounts } = newChat({}, [2]);
      await turn(chat);
      await turn({ ...chat, id: "another" });
      assert.deepEqual(amounts(), [2, 2]);
    });

    test("a tool that throws has failed", async () => {
      const { chat, id } = newChat({}, [2]);
      await turn({ ...chat, refund: () => Promise.reject(new Error("the bank is closed")) });
      assert.equal((await server.requests(id))[0].run?.state, "failed");
    });

    test("Stop reaches the tool", async () => {
      const { chat, id } = newChat({}, [2]);
      let started = false;
      const answer = turn({
        ...chat,
        async refund(_, signal) {
          started = true;
          assert.ok(signal);
          await once(signal, "abort");
          throw signal.reason;
        },
      });
      await until(() => started);
      const [request] = await server.requests(id);
      await server.decide(request.id, "stop");
      assert.match((await answer).said ?? "", /pressed Stop/);
      assert.equal((await server.get(request.id)).run?.state, "ended");
    });
  });
}

describe("what only one framework has", () => {
  const parameters = z.object({ order: z.string(), note: z.string().optional() });

  test("openai: the state's approve is no consent, and a finished tool is reported as ended", async () => {
    let runs = 0;
    const refund = tool({ name: "refund", description: "", parameters, execute: () => ++runs });
    const tools = [openai.guard(refund, { gateway, pause: true, runId: "own-approve" })];
    const model = openaiModel([{ id: "1", args: { order: "own-approve", note: null } }]);
    const agent = new Agent({ name: "Support", model, tools });
    const { state, interruptions } = await run(agent, "Refund.");
    state.approve(interruptions[0]);
    assert.match((await run(agent, state)).finalOutput ?? "", /nobody has decided/);
    assert.equal(runs, 0);
    const request = await server.tap("own-approve", "approve");
    await run(agent, "Refund.");
    assert.deepEqual([runs, (await server.get(request.id)).run?.state], [1, "ended"]);
    assert.equal((await server.requests("own-approve")).length, 1);
  });

  test("openai: a tool's timeout counts its work, and not the wait", async () => {
    let started = false;
    const execute = () => ((started = true), new Promise(() => undefined));
    const definition = { name: "refund", description: "", parameters, execute, timeoutMs: 1 };
    const tools = [openai.guardedTool(definition, { gateway })];
    const model = openaiModel([{ id: "1", args: { order: "timeout" } }]);
    const answer = run(new Agent({ name: "Support", model, tools }), "Refund.");
    await server.card("timeout");
    await sleep(5);
    const request = await server.tap("timeout", "approve");
    assert.match((await answer).finalOutput ?? "", /timed out/);
    assert.deepEqual([started, (await server.get(request.id)).run?.state], [true, "ended"]);
  });

  test("ai: a streaming tool with a BigInt, an address and toModelOutput", async () => {
    const refund = aiTool({
      inputSchema: z.object({ order: z.string().transform(BigInt), to: z.email(), amount: z.number() }),
      async *execute({ order, amount }) {
        yield "Starting";
        yield await Promise.resolve(`${typeof order} ${String(order)} ${amount}`);
      },
      toModelOutput: ({ output }) => ({ type: "text", value: `<${output}>` }),
    });
    const model = aiModel([{ id: "1", args: { order: "9007199254740993", to: "a@example.com", amount: 40 } }]);
    const tools = { refund: ai.guard("refund", refund, { gateway }) };
    const answer = generateText({ model, tools, prompt: "Refund.", stopWhen: stepCountIs(2) });
    assert.deepEqual((await server.card("9007199254740993")).editable, ["to", "amount"]);
    await server.tap("9007199254740993", "edit", { changes: { amount: 5 } });
    await server.tap("9007199254740993", "approve");
    assert.match((await answer).text, /edited this call.*<bigint 9007199254740993 5>/);
  });

  test("ai: a stream pauses, and goes on", async () => {
    let runs = 0;
    const refund = aiTool({ inputSchema: parameters, execute: () => `Run ${++runs}` });
    const tools = { refund: ai.guard("refund", refund, { gateway, pause: true, runId: "streamed" }) };
    const scripted = aiModel([{ id: "1", args: { order: "streamed" } }]);
    const model = wrapLanguageModel({ model: scripted, middleware: simulateStreamingMiddleware() });
    const saved: ModelMessage[] = [{ role: "user", content: "Refund." }];
    saved.push(...(await streamText({ model, tools, messages: [...saved] }).responseMessages));
    assert.equal(await ai.resume(saved, tools), undefined);
    await server.tap("streamed", "approve");
    const messages = await ai.resume(saved, tools);
    assert.ok(messages);
    assert.match(await streamText({ model, tools, messages }).text, /Run 1/);
    assert.match(await streamText({ model, tools, messages }).text, /already ran/);
  });

  test("langchain: no way of calling the tool passes the guard by", async () => {
    let runs = 0;
    const refund = langchainTool(() => ++runs, { name: "refund", schema: parameters });
    const guarded = langchain.guard(refund, { gateway: stopped.client({ retryFor: 0 }) });
    const input = { order: "direct" };
    await assert.rejects(guarded.invoke(input), /cannot reach/);
    await assert.rejects(guarded.batch([input]), /cannot reach/);
    await assert.rejects(guarded.stream(input), /cannot reach/);
    await assert.rejects(guarded.withConfig({}).invoke(input), /cannot reach/);
    assert.equal(runs, 0);
  });
});
