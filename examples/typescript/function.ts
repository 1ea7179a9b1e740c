// A guarded function, with no framework.

import { Gateway, NoResult } from "gateway-consent";
import { refund, reply } from "./shop.ts";

const guardedRefund = new Gateway().guard(refund);

export async function chat(id: string) {
  try {
    // However often this chat is retried, its key leads to one card and at most one refund.
    reply(id, await guardedRefund({ order: "A-17", amount: 40 }, { key: id }));
  } catch (error) {
    if (!(error instanceof NoResult)) throw error;
    reply(id, error.message);
  }
}
