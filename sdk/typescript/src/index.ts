export type { GuardOptions, RequestFields } from "./call.js";
export { GatewayError, InvalidWebhook, NoResult, type Status, Unreachable } from "./errors.js";
export { type AskOptions, type FunctionOptions, Gateway, type SendOptions, type ToolOptions } from "./gateway.js";
export type { GatewayOptions } from "./http.js";
export type { Result } from "./result.js";
export type { RunContext } from "./run.js";
export type { Task } from "./task.js";
export { pausedRun, type RawMessage, verifyWebhook } from "./webhook.js";
export type * as wire from "./wire.js";
