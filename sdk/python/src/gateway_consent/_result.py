import json
from dataclasses import dataclass

from ._errors import NoResult, Status
from .wire import Request


@dataclass(frozen=True)
class Result:
    """How a request ended. It is true only if it has consent or, for questions, answers."""

    request: Request

    def __bool__(self) -> bool:
        return self.approved or self.request["state"] == "answered"

    @property
    def approved(self) -> bool:
        """Whether it has consent. After an edit that is for the changed values alone."""
        request = self.request
        return request["state"] == "approved" and not request.get("voided") and not request.get("lapsed")

    @property
    def answers(self) -> dict[str, str | list[str] | None]:
        """The answers by question id. None is for one that was skipped."""
        return self.request.get("answers", {})

    @property
    def changes(self) -> dict[str, object]:
        """The new values of the fields that people edited."""
        return self.request.get("changes", {})

    @property
    def notes(self) -> list[str]:
        """What people wrote on the card or with their decision, each as "name: text"."""
        request = self.request
        written = [(note["by"], note["text"]) for note in request.get("notes") or []]
        written += [(approval["by"], approval.get("reason", "")) for approval in request["approvals"] or []]
        if "decision" in request:
            written.append((request["decision"]["by"], request["decision"].get("reason", "")))
        return list(dict.fromkeys(f"{by.get('name', by['type'])}: {text}" for by, text in written if text))


def remarks(request: Request) -> list[str]:
    """Return what a model must know besides a call's result: people's edits and notes."""
    result = Result(request)
    lines = [f"Note from {note}" for note in result.notes]
    if result.changes:
        changes = json.dumps(result.changes, ensure_ascii=False)
        lines.insert(0, f"A person edited this call, and these arguments replaced yours: {changes}")
    return lines


def no_result(request: Request) -> NoResult:
    """Say why this attempt does not run a call."""
    status, text = _explain(request)
    return NoResult("\n".join([text, *remarks(request)]), status, request)


def _explain(request: Request) -> tuple[Status, str]:
    state, run = request["state"], request.get("run")
    if run is not None:
        ending = run.get("late_state", run["state"])
        if ending == "blocked":
            return "refused", f"This call did not run: {run.get('reason', 'it was blocked')}"
        how = {"passed": "and succeeded", "failed": "and failed", "ended": "and may or may not have succeeded"}
        if ending not in how:
            return "unknown", (
                "An earlier attempt took up this call, and its outcome is unknown: it may have run, or still be "
                "running. It was not run again. Do not repeat it; ask a person to check."
            )
        output = f"Its result was: {run['output']}" if "output" in run else "Its result was not kept."
        return "ran", f"This call already ran, {how[ending]}. It was not run again. {output}"
    if state == "pending":
        return "pending", "This call has not run: nobody has decided yet."
    if state == "denied":
        return "refused", "This call was denied, and did not run. Do not try it again unchanged."
    if state == "approved":
        why = "was withdrawn" if request.get("voided") else "was not used in time"
        return "refused", f"This call did not run: its approval {why}."
    if state == "expired":
        return "refused", "This call did not run: nobody decided before its request expired."
    return "refused", f"This call did not run: its request is {state}."
