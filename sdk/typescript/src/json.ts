/** The named arguments of a call. */
export type Arguments = Record<string, unknown>;

export function isRecord(value: unknown): value is Arguments {
  if (typeof value !== "object" || value === null) return false;
  const prototype: unknown = Object.getPrototypeOf(value);
  // Comparing with Object.prototype would miss the objects of another realm, as in Jest or an edge runtime.
  return prototype === null || Object.getPrototypeOf(prototype) === null;
}

// The digest reads numbers as 64-bit floats, which may change an integer past 2^53.
function isExact(value: number): boolean {
  return Math.abs(value) <= Number.MAX_SAFE_INTEGER;
}

/** Reports whether JSON carries the value unchanged, so that an edited one can take its place. */
export function isPlain(value: unknown): boolean {
  if (Array.isArray(value)) return value.every(isPlain);
  if (isRecord(value)) return Object.values(value).every((member) => member === undefined || isPlain(member));
  if (typeof value === "number") return isExact(value);
  return value === null || typeof value === "string" || typeof value === "boolean";
}

/** Writes JSON with text for what a number cannot hold. It refuses what a card would show as less than it is. */
export function encode(value: unknown): string {
  return JSON.stringify(value, (name, member: unknown) => {
    if (typeof member === "number" || typeof member === "bigint") {
      return isExact(Number(member)) ? Number(member) : String(member);
    }
    if (member instanceof Set || member instanceof Map || member instanceof Uint8Array) {
      return [...member] as unknown[];
    }
    const isOpaque = typeof member === "object" && member !== null && !Array.isArray(member) && !isRecord(member);
    if (isOpaque || typeof member === "function" || typeof member === "symbol") {
      throw new TypeError(`cannot show "${name}" on a card: pass plain data, or give it a toJSON method`);
    }
    return member;
  });
}

/** Hashes JSON data whatever the order of its members, which a store such as jsonb does not keep. */
export async function hash(value: unknown): Promise<string> {
  const text = JSON.stringify(value, (_, member: unknown) =>
    isRecord(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1))) : member,
  );
  const sum = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  return Array.from(new Uint8Array(sum), (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** Returns the start of a text, without half of a character. */
export function shorten(text: string, limit: number): string {
  return text.slice(0, limit).replace(/[\uD800-\uDBFF]$/, "");
}
