import { Agent, run, RunState } from "@openai/agents";
import { pausedRun, verifyWebhook } from "gateway-consent";
import { guardedTool, resume } from "gateway-consent/openai-agents";
import { description, refund, reply, schema, store } from "../shop.ts";
import { model } from "./model.ts";

const definition = { name: "refund", description, parameters: schema, execute: refund };

function agentOf(id: string) {
  const tools = [guardedTool(definition, { pause: true, runId: id })];
  return new Agent({ name: "Support", instructions: `You help in the chat ${id}.`, model, tools });
}

export async function chat(id: string, prompt: string | RunState<unknown, Agent>) {
  const result = await run(agentOf(id), prompt);
  store.set(id, result.state.toString());
  reply(id, result.interruptions.length > 0 ? "A person is looking at it." : (result.finalOutput ?? ""));
}

export async function POST(request: Request) {
  const id = pausedRun(await verifyWebhook(request));
  const state = id && (await resume(await RunState.fromString(agentOf(id), store.get(id))));
  if (state) await chat(id, state);
  return new Response();
}
