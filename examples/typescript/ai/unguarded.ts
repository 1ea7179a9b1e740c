import { generateText, type ModelMessage, stepCountIs, tool } from "ai";
import { description, refund, reply, schema } from "../shop.ts";
import { model } from "./model.ts";

const refundTool = tool({ description, inputSchema: schema, execute: refund });

async function answer(id: string, messages: ModelMessage[]) {
  const tools = { refund: refundTool };
  const result = await generateText({ model, tools, messages, stopWhen: stepCountIs(5) });
  reply(id, result.text);
}

export async function chat(id: string, prompt: string) {
  await answer(id, [{ role: "user", content: prompt }]);
}
