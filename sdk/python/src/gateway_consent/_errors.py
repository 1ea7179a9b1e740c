from typing import Literal

from .wire import Problem, Request

Status = Literal["pending", "refused", "ran", "unknown", "stopped"]


class GatewayError(Exception):
    """A call to the gateway failed. That is never consent.

    If the gateway refused the call, `problem` is its answer and `code` is a name such as "unauthorized".
    """

    def __init__(self, message: str, problem: Problem | None = None) -> None:
        super().__init__(message)
        self.problem = problem
        self.code = problem["code"] if problem else None


class Unreachable(GatewayError):
    """The gateway gave no answer, so the call may or may not have taken effect."""


class InvalidWebhook(ValueError):
    """A message is not signed with the webhook's secret, or is too old."""


class NoResult(Exception):
    """A guarded call has no result to give. Its text says why, in words that a model can act on.

    `status` is one of these:

    - "refused": it has no consent, and did not run.
    - "pending": with `pause`, nobody has decided yet.
    - "ran": an earlier attempt ran it.
    - "unknown": an earlier attempt claimed it, and has not said how it ended.
    - "stopped": a person pressed Stop while it ran.
    """

    def __init__(self, message: str, status: Status, request: Request) -> None:
        super().__init__(message, status, request)  # all of them, so that a task queue can pickle it
        self.status = status
        self.request = request

    def __str__(self) -> str:
        return str(self.args[0])
