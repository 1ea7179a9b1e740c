// A scripted model, in place of a provider's: it calls a tool, and then repeats what that said.

import { MockLanguageModelV4 } from "ai/test";

const usage = {
  inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 },
  outputTokens: { total: 0, text: 0, reasoning: 0 },
};

export function scripted(calls: { id: string; args: object }[]) {
  return new MockLanguageModelV4({
    doGenerate({ prompt }) {
      const results = prompt.flatMap((message) => (message.role === "tool" ? message.content : []));
      const said = results.map((part) => ("output" in part ? JSON.stringify(part.output) : "")).join("\n");
      const toolCalls = calls.map(({ id, args }) => {
        return { type: "tool-call" as const, toolCallId: id, toolName: "refund", input: JSON.stringify(args) };
      });
      return Promise.resolve({
        content: said ? [{ type: "text", text: said }] : toolCalls,
        finishReason: { unified: said ? "stop" : "tool-calls", raw: undefined },
        usage,
        warnings: [],
      });
    },
  });
}

export const model = scripted([{ id: "call_5fK2", args: { order: "A-17", amount: 40 } }]);
