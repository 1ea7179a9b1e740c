// A scripted model, in place of a provider's: it calls a tool, and then repeats what that said.

import { AIMessage, type BaseMessage } from "@langchain/core/messages";
import { fakeModel } from "@langchain/core/testing";

export function scripted(calls: { id: string; args: object }[]) {
  function respond(messages: BaseMessage[]) {
    const results = messages.filter((message) => message.type === "tool");
    const said = results.map((result) => JSON.stringify(result.content)).join("\n");
    if (said) return new AIMessage(said);
    return new AIMessage({ content: "", tool_calls: calls.map((call) => ({ ...call, name: "refund" })) });
  }
  const model = fakeModel();
  for (let step = 0; step < 100; step++) model.respond(respond);
  return model;
}

export const model = scripted([{ id: "call_5fK2", args: { order: "A-17", amount: 40 } }]);
