// A scripted model, in place of a provider's: it calls a tool, and then repeats what that said.

import { setTracingDisabled } from "@openai/agents";
import { assistantMessage, functionCall, modelResponder, ScriptedModel } from "@openai/agents/testing";

setTracingDisabled(true);

export function scripted(calls: { id: string; args: object }[]) {
  const step = modelResponder(({ request: { input } }) => {
    const results = typeof input === "string" ? [] : input.filter((item) => item.type === "function_call_result");
    const said = results.map((result) => JSON.stringify(result.output)).join("\n");
    if (said) return [assistantMessage(said)];
    return calls.map(({ id, args }) => functionCall("refund", JSON.stringify(args), { callId: id }));
  });
  return new ScriptedModel(Array.from({ length: 100 }, () => step));
}

export const model = scripted([{ id: "call_5fK2", args: { order: "A-17", amount: 40 } }]);
