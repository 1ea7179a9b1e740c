// An app with one call at every step of every framework, where each stays until the test lets it go on.
// So one kill, of this process or of the gateway, hits all the steps.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { Gateway } from "gateway-consent";
import { type Chat, frameworks } from "./frameworks.ts";

export interface Case {
  id: string;
  framework: string;
  /** Such as "before claim". After a call to the gateway, its answer is lost. */
  step: string;
  /** The state to resume, for a run that has paused. */
  saved?: string;
  pause: boolean;
}

export interface Orders {
  url: string;
  token: string;
  ownerToken: string;
  markers: string;
  cases: Case[];
}

function nameOf(url: string, body: string): string {
  if (url.includes("/outcome")) return body.includes('"running"') ? "running" : "outcome";
  return url.endsWith("/requests") ? "create" : url.slice(url.lastIndexOf("/") + 1);
}

/** Returns a case's chat, which calls reach at each step. Its owner approves whatever is waited for. */
export function chatOf(orders: Orders, { id, pause }: Case, reach?: (step: string) => Promise<boolean>): Chat {
  async function approve(request: string) {
    const headers = { Authorization: `Bearer ${orders.ownerToken}`, "Content-Type": "application/json" };
    const body = '{"action": "approve"}';
    await (await fetch(`${orders.url}/v1/requests/${request}/decision`, { method: "POST", headers, body })).text();
  }
  const gateway = new Gateway({
    url: orders.url,
    token: orders.token,
    retryFor: 600,
    async fetch(url, init) {
      const body = init?.body as string;
      const name = nameOf(url as string, body);
      await reach?.(`before ${name}`);
      if (name === "watch") await approve(Object.keys((JSON.parse(body) as { after: object }).after)[0]);
      const response = await fetch(url, init);
      if (await reach?.(`after ${name}`)) throw new Error("the answer was lost");
      return response;
    },
  });
  async function refund() {
    await reach?.("before work");
    appendFileSync(join(orders.markers, id), "refunded\n");
    await reach?.("after work");
    return "Refunded.";
  }
  return { id, calls: [{ order: id, amount: 40 }], options: { gateway, pause }, refund };
}

async function obey(orders: Orders) {
  const released = new Promise((resolve) => process.once("message", resolve));
  let left = orders.cases.length;
  const turns = orders.cases.map(async (each) => {
    let isReached = false;
    const chat = chatOf(orders, each, async (step) => {
      if (step !== each.step || isReached) return false;
      isReached = true;
      if (--left === 0) process.send?.("held");
      await released;
      return true;
    });
    return (await frameworks[each.framework](chat, each.saved)).said;
  });
  process.send?.(await Promise.all(turns));
}

if (process.argv[1] === import.meta.filename) process.once("message", (orders) => void obey(orders as Orders));
