import { type Connection, longestPoll, route } from "./http.js";
import type * as wire from "./wire.js";

/** A piece of an agent's work, which has a card, and which people steer by replying to that. */
export class Task {
  readonly id: string;
  readonly #connection: Connection;

  /** @internal */
  constructor(connection: Connection, id: string) {
    this.#connection = connection;
    this.id = id;
  }

  /**
   * Returns the messages that are not yet acknowledged, waiting up to `wait` seconds for one.
   * A `state` of `cancelling` means that a person pressed Stop: wind up, and call `finish`.
   */
  async messages(
    options: { wait?: number; signal?: AbortSignal } = {},
  ): Promise<wire.Mailbox & { items: wire.Message[] }> {
    for (let left = options.wait ?? 0; ; left -= longestPoll) {
      const wait = Math.min(left, longestPoll);
      const path = `${route("tasks", this.id)}/mailbox?wait=${wait.toFixed(3)}`;
      const mailbox = await this.#connection.call<wire.Mailbox>("GET", path, { wait, signal: options.signal });
      const items = mailbox.items ?? [];
      if (items.length > 0 || mailbox.state !== "active" || left <= longestPoll) return { ...mailbox, items };
    }
  }

  /** Takes messages out of the mailbox, and tells their senders that they were read. */
  acknowledge(messages: readonly Pick<wire.Message, "id">[]): Promise<wire.Task> {
    return this.#post("mailbox/ack", { ids: messages.map((message) => message.id) });
  }

  /** Reports progress. */
  update(update: string | wire.NewUpdate): Promise<wire.Task> {
    return this.#post("updates", typeof update === "string" ? { text: update } : update, crypto.randomUUID());
  }

  /** Ends the task. It is refused with the code `unread_messages` while a person's message waits. */
  finish(finish: string | wire.Finish = {}): Promise<wire.Task> {
    return this.#post("finish", typeof finish === "string" ? { summary: finish } : finish);
  }

  #post(action: string, body: wire.Acknowledgement | wire.NewUpdate | wire.Finish, key?: string): Promise<wire.Task> {
    return this.#connection.call("POST", `${route("tasks", this.id)}/${action}`, { body, key });
  }
}
