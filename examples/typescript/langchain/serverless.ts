import { pausedRun, verifyWebhook } from "gateway-consent";
import { guard } from "gateway-consent/langchain";
import { createAgent, tool } from "langchain";
import { description, refund, reply, schema } from "../shop.ts";
import { checkpointer } from "./checkpointer.ts";
import { model } from "./model.ts";

const refundTool = tool(refund, { name: "refund", description, schema });
const agent = createAgent({ model, tools: [guard(refundTool, { pause: true })], checkpointer });

export async function chat(id: string, prompt?: string) {
  const input = prompt === undefined ? null : { messages: [{ role: "user", content: prompt }] };
  const result = await agent.invoke(input, { configurable: { thread_id: id } });
  reply(id, result.__interrupt__ ? "A person is looking at it." : (result.messages.at(-1)?.text ?? ""));
}

export async function POST(request: Request) {
  const id = pausedRun(await verifyWebhook(request));
  if (id) await chat(id);
  return new Response();
}
