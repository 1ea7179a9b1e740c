// Keeps checkpoints in the shop's store. A real app would use LangGraph's PostgresSaver, or another of its own.

import { deserialize, serialize } from "node:v8";
import { MemorySaver } from "@langchain/langgraph";
import { store } from "../shop.ts";

class StoreSaver extends MemorySaver {
  override getTuple(...args: Parameters<MemorySaver["getTuple"]>) {
    if (store.has("checkpoints")) Object.assign(this, deserialize(Buffer.from(store.get("checkpoints"), "base64")));
    return super.getTuple(...args);
  }

  override put(...args: Parameters<MemorySaver["put"]>) {
    return super.put(...args).finally(this.#save);
  }

  override putWrites(...args: Parameters<MemorySaver["putWrites"]>) {
    return super.putWrites(...args).finally(this.#save);
  }

  readonly #save = () => {
    store.set("checkpoints", serialize({ storage: this.storage, writes: this.writes }).toString("base64"));
  };
}

export const checkpointer = new StoreSaver();
