import { NoResult, type Status } from "./errors.js";
import type * as wire from "./wire.js";

/** How a request ended. */
export interface Result {
  /** Whether it has consent. After an edit that is for the changed values alone. */
  approved: boolean;
  /** The answers by question id, if all were given. Null is for one that was skipped. */
  answers: wire.Request["answers"];
  /** The new values of the fields that people edited. */
  changes: Record<string, unknown>;
  /** What people wrote on the card or with their decision, each as "name: text". */
  notes: string[];
  request: wire.Request;
}

export function resultOf(request: wire.Request): Result {
  const written = [
    ...(request.notes ?? []).map(({ by, text }) => ({ by, reason: text })),
    ...(request.approvals ?? []),
    ...(request.decision ? [request.decision] : []),
  ];
  const notes = written.flatMap(({ by, reason }) => (reason ? [`${by.name ?? by.type}: ${reason}`] : []));
  return {
    approved: request.state === "approved" && !request.voided && !request.lapsed,
    answers: request.state === "answered" ? (request.answers ?? {}) : undefined,
    changes: request.changes ?? {},
    notes: [...new Set(notes)],
    request,
  };
}

/** Returns what a model must know besides a call's result: people's edits and notes. It may be empty. */
export function remarks(request: wire.Request): string {
  const { changes, notes } = resultOf(request);
  const lines = notes.map((note) => `Note from ${note}`);
  if (Object.keys(changes).length > 0) {
    lines.unshift(`A person edited this call, and these arguments replaced yours: ${JSON.stringify(changes)}`);
  }
  return lines.join("\n");
}

/** Says why this attempt has no result. */
export function noResult(request: wire.Request, [status, text] = explain(request)): NoResult {
  return new NoResult(`${text}\n${remarks(request)}`.trimEnd(), status, request);
}

const endings: Partial<Record<string, string>> = {
  passed: "and succeeded",
  failed: "and failed",
  ended: "and may or may not have succeeded",
};

function explainRun(run: wire.Run): [Status, string] {
  const state = run.late_state ?? run.state;
  if (state === "blocked") return ["refused", `This call did not run: ${run.reason ?? "it was blocked."}`];
  const ending = endings[state];
  if (ending === undefined) {
    return [
      "unknown",
      "An earlier attempt took up this call, and its outcome is unknown: it may have run, or still be running. " +
        "It was not run again. Do not repeat it; ask a person to check.",
    ];
  }
  const output = run.output ? `Its result was: ${run.output}` : "Its result was not kept.";
  return ["ran", `This call already ran, ${ending}. It was not run again. ${output}`];
}

function explain(request: wire.Request): [Status, string] {
  if (request.run) return explainRun(request.run);
  switch (request.state) {
    case "pending":
      return ["pending", "This call has not run: nobody has decided yet."];
    case "denied":
      return ["refused", "This call was denied, and did not run. Do not try it again unchanged."];
    case "approved":
      return ["refused", `This call did not run: its approval ${request.voided ? "is void" : "was not used in time"}.`];
    case "expired":
      return ["refused", "This call did not run: nobody decided before its request expired."];
    default:
      return ["refused", `This call did not run: its request is ${request.state}.`];
  }
}
