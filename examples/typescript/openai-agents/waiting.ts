import { Agent, run } from "@openai/agents";
import { guardedTool } from "gateway-consent/openai-agents";
import { description, refund, reply, schema } from "../shop.ts";
import { model } from "./model.ts";

const definition = { name: "refund", description, parameters: schema, execute: refund };

function agentOf(id: string) {
  const tools = [guardedTool(definition, { runId: id })];
  return new Agent({ name: "Support", instructions: `You help in the chat ${id}.`, model, tools });
}

export async function chat(id: string, prompt: string) {
  const result = await run(agentOf(id), prompt);
  reply(id, result.finalOutput ?? "");
}
