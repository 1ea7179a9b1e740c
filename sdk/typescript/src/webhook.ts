import { InvalidWebhook } from "./errors.js";
import { environment } from "./http.js";
import type * as wire from "./wire.js";

/** How many seconds a signature's time may be from now. */
const tolerance = 5 * 60;

/** A message as a server without fetch's Request has it. The body must be the raw one. */
export interface RawMessage {
  body: string | Uint8Array;
  headers: Headers | Record<string, string | string[] | undefined>;
}

/**
 * Returns a webhook's message if the gateway has just signed it, and otherwise rejects with InvalidWebhook.
 * The secret is what `gateway webhook set` printed, and by default GATEWAY_WEBHOOK_SECRET.
 */
export async function verifyWebhook(
  message: Request | RawMessage,
  secret = environment("GATEWAY_WEBHOOK_SECRET"),
): Promise<wire.WebhookMessage> {
  const secretBytes = fromBase64(secret?.trim().replace(/^whsec_/, "") ?? "");
  if (secretBytes.length === 0) {
    throw new TypeError('set GATEWAY_WEBHOOK_SECRET, or pass the secret that "gateway webhook set" printed');
  }
  const body = "arrayBuffer" in message ? new Uint8Array(await message.arrayBuffer()) : message.body;
  if (typeof body !== "string" && !ArrayBuffer.isView(body)) {
    throw new TypeError("a webhook's signature covers its raw body, so pass that and not the parsed JSON");
  }
  const id = header(message, "webhook-id");
  const timestamp = header(message, "webhook-timestamp");
  if (!/^\d+$/.test(timestamp) || Math.abs(Date.now() / 1000 - Number(timestamp)) > tolerance) {
    throw new InvalidWebhook("the webhook was not signed within five minutes of now");
  }
  const text = typeof body === "string" ? body : new TextDecoder("utf-8", { ignoreBOM: true }).decode(body);
  const signed = new TextEncoder().encode(`${id}.${timestamp}.${text}`);
  const key = await crypto.subtle.importKey("raw", secretBytes, { name: "HMAC", hash: "SHA-256" }, false, ["verify"]);
  // There are two for a day after the secret was changed.
  for (const signature of header(message, "webhook-signature").split(" ")) {
    const mac = fromBase64(signature.startsWith("v1,") ? signature.slice(3) : "");
    if (await crypto.subtle.verify("HMAC", key, mac, signed)) return JSON.parse(text) as wire.WebhookMessage;
  }
  throw new InvalidWebhook("the webhook's signature does not match its body and the secret");
}

/** Returns the id of the paused run that can go on after this message, if there is one. */
export function pausedRun({ type, data }: wire.WebhookMessage): string | undefined {
  if (!["request.approved", "request.denied", "request.expired", "request.cancelled"].includes(type)) return undefined;
  // A call that a rule or a grant decided as it was made has never paused.
  const { request } = data;
  if (request && !request.edited_from && request.decision?.at === request.created_at) return undefined;
  return (data.metadata as { paused_run?: string } | null | undefined)?.paused_run;
}

function header({ headers }: Pick<RawMessage, "headers">, name: string): string {
  const entries = typeof headers.entries === "function" ? [...headers.entries()] : Object.entries(headers);
  const value: unknown = entries.find(([key]) => key.toLowerCase() === name)?.[1];
  const text = Array.isArray(value) ? value.join(" ") : value;
  if (typeof text !== "string") throw new InvalidWebhook(`the webhook has no ${name} header`);
  return text;
}

function fromBase64(text: string) {
  try {
    return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  } catch {
    return new Uint8Array();
  }
}
