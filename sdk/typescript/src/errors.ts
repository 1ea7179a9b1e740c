import type * as wire from "./wire.js";

/** A call to the gateway failed. That never means consent. */
export class GatewayError extends Error {
  override name = "GatewayError";
  /** The gateway's refusal, if that is the cause. */
  readonly problem: wire.Problem | undefined;

  constructor(message: string, options: ErrorOptions & { problem?: wire.Problem } = {}) {
    super(message, options);
    this.problem = options.problem;
  }

  /** A stable name for the refusal, such as `unread_messages`. */
  get code(): string | undefined {
    return this.problem?.code;
  }
}

/** The gateway gave no answer, so it may or may not have got the call. */
export class Unreachable extends GatewayError {
  override name = "Unreachable";
}

/** A message is not one that the gateway has just signed. */
export class InvalidWebhook extends Error {
  override name = "InvalidWebhook";
}

/**
 * - `refused`: it did not run, and will not.
 * - `pending`: nobody has decided yet. This comes only with `pause`.
 * - `ran`: an earlier attempt ran it.
 * - `unknown`: an earlier attempt claimed it, and has not said how it ended.
 * - `stopped`: a person interrupted it.
 */
export type Status = "refused" | "pending" | "ran" | "unknown" | "stopped";

/** This attempt at a guarded call has no result. The message says why, in words for a model. */
export class NoResult extends Error {
  override name = "NoResult";
  readonly status: Status;
  readonly request: wire.Request;

  constructor(message: string, status: Status, request: wire.Request) {
    super(message);
    this.status = status;
    this.request = request;
  }
}
