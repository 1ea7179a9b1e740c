// What the shop has before any tool is guarded: a way to refund, and a store. Both are files in SHOP_DATA.

import { appendFileSync, existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";

const folder = process.env.SHOP_DATA ?? join(import.meta.dirname, "shop-data");
mkdirSync(folder, { recursive: true });

export const description = "Refund an order.";
export const schema = z.object({ order: z.string(), amount: z.number().int().min(1) });

export function refund({ order, amount }: z.infer<typeof schema>): string {
  appendFileSync(join(folder, "refunds"), `${order} ${amount}\n`);
  return `Refunded ${amount} for ${order}.`;
}

function fileOf(key: string): string {
  return join(folder, `${encodeURIComponent(key)}.saved`);
}

export const store = {
  has: (key: string) => existsSync(fileOf(key)),
  get: (key: string) => readFileSync(fileOf(key), "utf8"),
  set(key: string, value: string) {
    writeFileSync(`${fileOf(key)}.part`, value);
    renameSync(`${fileOf(key)}.part`, fileOf(key));
  },
};

export function reply(chatId: string, text: string): void {
  console.log(`${chatId}: ${text}`);
}
