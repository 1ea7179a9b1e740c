import { generateText, type ModelMessage, stepCountIs, tool } from "ai";
import { pausedRun, verifyWebhook } from "gateway-consent";
import { guard, resume } from "gateway-consent/ai";
import { description, refund, reply, schema, store } from "../shop.ts";
import { model } from "./model.ts";

const refundTool = tool({ description, inputSchema: schema, execute: refund });
const toolsOf = (runId: string) => ({ refund: guard("refund", refundTool, { pause: true, runId }) });

async function answer(id: string, messages: ModelMessage[]) {
  const result = await generateText({ model, tools: toolsOf(id), messages, stopWhen: stepCountIs(5) });
  store.set(id, JSON.stringify([...messages, ...result.responseMessages]));
  reply(id, result.text || "A person is looking at it.");
}

export async function chat(id: string, prompt: string) {
  await answer(id, [{ role: "user", content: prompt }]);
}

export async function POST(request: Request) {
  const id = pausedRun(await verifyWebhook(request));
  const messages = id && (await resume(JSON.parse(store.get(id)) as ModelMessage[], toolsOf(id)));
  if (messages) await answer(id, messages);
  return new Response();
}
