// Drives each real framework, with its scripted model, in the same way.

import { deserialize, serialize } from "node:v8";
import { END, MemorySaver, MessagesAnnotation, START, StateGraph } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { Agent, run, RunState } from "@openai/agents";
import { generateText, type ModelMessage, stepCountIs, tool as aiTool } from "ai";
import type { ToolOptions } from "gateway-consent";
import * as ai from "gateway-consent/ai";
import * as langchain from "gateway-consent/langchain";
import { guardedTool, resume } from "gateway-consent/openai-agents";
import { createAgent, tool as langchainTool } from "langchain";
import { z } from "zod";
import { scripted as aiModel } from "../../../examples/typescript/ai/model.ts";
import { scripted as langchainModel } from "../../../examples/typescript/langchain/model.ts";
import { scripted as openaiModel } from "../../../examples/typescript/openai-agents/model.ts";

const description = "Refund an order.";
const schema = z.object({
  order: z.string(),
  amount: z.number().int().min(1).refine((amount) => amount !== 13),
  currency: z.enum(["EUR", "USD"]).default("EUR"),
});

export type Refund = z.infer<typeof schema>;

export interface Chat {
  id: string;
  calls: z.input<typeof schema>[];
  options: ToolOptions<Record<string, unknown>>;
  refund: (input: Refund, signal?: AbortSignal) => string | Promise<string>;
}

/** What the model was told by its tools, or else the state of a run that has paused. */
export interface Turn {
  said?: string;
  saved?: string;
}

export type Framework = (chat: Chat, saved?: string) => Promise<Turn>;

function callsOf(chat: Chat) {
  return chat.calls.map((args, i) => ({ id: `call_${i}`, args }));
}

function langchainParts(chat: Chat, saved?: string) {
  const checkpointer = new MemorySaver();
  if (saved) Object.assign(checkpointer, deserialize(Buffer.from(saved, "base64")));
  const refund = langchainTool(
    (input: Refund, { signal }: { signal?: AbortSignal }) => chat.refund(input, signal),
    { name: "refund", description, schema },
  );
  return {
    checkpointer,
    model: langchainModel(callsOf(chat)),
    tools: [langchain.guard(refund, chat.options)],
    input: saved ? null : { messages: [{ role: "user", content: "Refund." }] },
    config: { configurable: { thread_id: chat.id } },
    turn: (result: { messages: { text: string }[] }): Turn => {
      if (!("__interrupt__" in result)) return { said: result.messages.at(-1)?.text };
      return { saved: serialize({ storage: checkpointer.storage, writes: checkpointer.writes }).toString("base64") };
    },
  };
}

export const frameworks: Record<string, Framework> = {
  async langchain(chat, saved) {
    const { model, tools, checkpointer, input, config, turn } = langchainParts(chat, saved);
    return turn(await createAgent({ model, tools, checkpointer }).invoke(input, config));
  },

  async langgraph(chat, saved) {
    const { model, tools, checkpointer, input, config, turn } = langchainParts(chat, saved);
    const graph = new StateGraph(MessagesAnnotation)
      .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
      .addNode("tools", new ToolNode(tools))
      .addEdge(START, "model")
      .addConditionalEdges("model", toolsCondition, ["tools", END])
      .addEdge("tools", "model");
    return turn(await graph.compile({ checkpointer }).invoke(input, config));
  },

  async openai(chat, saved) {
    const refund = guardedTool(
      {
        name: "refund",
        description,
        parameters: schema,
        execute: (input, _, details) => chat.refund(input, details?.signal),
      },
      { ...chat.options, runId: chat.id },
    );
    const agent = new Agent({ name: "Support", model: openaiModel(callsOf(chat)), tools: [refund] });
    const input = saved ? await resume(await RunState.fromString(agent, saved)) : "Refund.";
    if (!input) return {};
    const result = await run(agent, input);
    return result.interruptions.length > 0 ? { saved: result.state.toString() } : { said: result.finalOutput };
  },

  async ai(chat, saved) {
    const refund = aiTool({
      description,
      inputSchema: schema,
      execute: (input, { abortSignal }) => chat.refund(input, abortSignal),
    });
    const { gateway, pause, sendResult } = chat.options;
    const tools = { refund: ai.guard("refund", refund, { gateway, pause, sendResult, runId: chat.id }) };
    const first: ModelMessage[] = [{ role: "user", content: "Refund." }];
    const messages = saved ? await ai.resume(JSON.parse(saved) as ModelMessage[], tools) : first;
    if (!messages) return { saved };
    const result = await generateText({ model: aiModel(callsOf(chat)), tools, messages, stopWhen: stepCountIs(5) });
    return result.text ? { said: result.text } : { saved: JSON.stringify([...messages, ...result.responseMessages]) };
  },
};
