import { guard } from "gateway-consent/langchain";
import { createAgent, tool } from "langchain";
import { description, refund, reply, schema } from "../shop.ts";
import { model } from "./model.ts";

const refundTool = tool(refund, { name: "refund", description, schema });
const agent = createAgent({ model, tools: [guard(refundTool)] });

export async function chat(id: string, prompt: string) {
  const input = { messages: [{ role: "user", content: prompt }] };
  const result = await agent.invoke(input, { configurable: { thread_id: id } });
  reply(id, result.messages.at(-1)?.text ?? "");
}
