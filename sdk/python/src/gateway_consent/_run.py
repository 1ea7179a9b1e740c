"""Claims an approval, runs the call with heartbeats, and reports how it ended."""

import asyncio
import contextlib
import logging
import secrets
import time
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import replace
from typing import Literal, TypeVar

from ._call import Call
from ._errors import GatewayError, NoResult, Unreachable
from ._http import LONGEST_POLL, path
from ._loop import block, submit
from ._result import Result, no_result, remarks
from .wire import Claimed, Outcome, Reported, Request

T = TypeVar("T")

_KEPT_OUTPUT = 64 << 10
# How long a process that lives on keeps trying to report an outcome, in seconds.
_REPORT_FOR = 24 * 3600

_log = logging.getLogger("gateway_consent")
_current: ContextVar["Run | None"] = ContextVar("gateway_consent_run", default=None)


def stop_requested() -> bool:
    """Report, inside a guarded function, whether a person has pressed Stop.

    Stop cancels an async function. Python cannot interrupt any other, so a long one should check this and raise.
    """
    run = _current.get()
    return run is not None and run.stop.done()


class Run:
    """One attempt at a call that has consent."""

    def __init__(self, call: Call, request: Request) -> None:
        self.call = call
        self.request = request
        self.changes = request.get("changes", {})
        self.arguments = {**call.arguments, **self.changes}
        self.stop: Future[None] = Future()
        # A body whose result does not mean success sets another state.
        self.state: Literal["passed", "failed", "ended"] = "passed"
        self.output: object = None
        self._route = path("requests", request["id"])
        self._claim_id = secrets.token_hex(16)  # never saved, so that no later attempt can pass for this one
        self._heartbeat_every = 0.0
        self._outcome: Outcome = {"claim_id": self._claim_id, "state": "blocked", "reason": "its program gave up."}

    async def claim(self) -> None:
        """Return only if this attempt, and no other, may start."""
        connection = self.call.connection
        claim = {"claim_id": self._claim_id, "start": True, "tool": self.call.tool, "changes": self.changes}
        try:
            claimed: Claimed = await connection.call("POST", f"{self._route}/claim", claim)
        except (Unreachable, asyncio.CancelledError):
            submit(self._send_outcome())  # the claim may have won, and the call will never start
            raise
        except GatewayError as error:
            if error.code not in ("already_claimed", "not_approved", "run_closed"):
                raise
            raise no_result(await connection.get_request(self.request["id"])) from None
        self._heartbeat_every = claimed["heartbeat_every"]
        if claimed["run"]["state"] == "blocked":  # by a rule that is newer than the approval
            raise no_result(claimed)
        if claimed["run"].get("stopped"):
            self._outcome["reason"] = "a person pressed Stop before it started."
        elif not self.call.is_as_shown():
            self._outcome["reason"] = "its arguments changed after they were shown."
        else:
            return
        await self.report()
        raise NoResult(f"This call did not run: {self._outcome['reason']}", "refused", claimed)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Send heartbeats while the body runs, and note how it ends."""
        heartbeats = submit(self._keep_beating())
        token = _current.set(self)
        started = time.monotonic()
        outcome: Outcome = {"claim_id": self._claim_id, "state": "failed"}
        try:
            yield
            outcome["state"] = self.state
        except BaseException as error:
            self.output = error
            outcome["reason"] = f"It raised {type(error).__name__}."
            if self.stop.done() or not isinstance(error, Exception):
                # What it had set going, such as a payment, may well go through, so it is not known to have failed.
                outcome["state"], outcome["reason"] = "ended", "It was interrupted."
            raise
        finally:
            _current.reset(token)
            heartbeats.cancel()
            outcome["duration"] = time.monotonic() - started
            if self.call.options.get("send_result") and self.output is not None:
                outcome["output"] = str(self.output).encode(errors="replace")[-_KEPT_OUTPUT:].decode(errors="ignore")
            self._outcome = outcome

    async def report(self) -> None:
        """Report the outcome. This never fails, since the caller must get the result of what has run."""
        sending = asyncio.wrap_future(submit(self._send_outcome()))
        await asyncio.wait([sending], timeout=max(self.call.connection.retry_for, 5))
        if not sending.done():
            _log.warning("the gateway has not yet heard how %s ended; trying on in the background", self.request["id"])

    async def _send_outcome(self) -> None:
        try:
            connection = replace(self.call.connection, retry_for=_REPORT_FOR)
            await connection.call("POST", f"{self._route}/outcome", self._outcome)
        except GatewayError as error:
            _log.warning("cannot report how %s ended: %s", self.request["id"], error)

    async def _keep_beating(self) -> None:
        beat: Outcome = {"claim_id": self._claim_id, "state": "running"}
        route = f"{self._route}/outcome?wait={LONGEST_POLL:g}"
        await asyncio.sleep(min(0.2, self._heartbeat_every))  # most calls end sooner, and need no heartbeat
        while True:
            try:
                # The gateway answers when the next one is due, or at once after Stop.
                reported: Reported = await self.call.connection.call("POST", route, beat, wait=LONGEST_POLL)
            except Unreachable:
                await asyncio.sleep(min(1, self._heartbeat_every))
                continue
            if reported["stop"]:
                if not self.stop.done():
                    self.stop.set_result(None)
                await asyncio.sleep(self._heartbeat_every)


async def _start(call: Call, request: Request) -> Run:
    if not Result(request).approved or "run" in request:
        raise no_result(request)
    run = Run(call, request)
    await run.claim()
    return run


def run_once(call: Call, request: Request, body: Callable[[Run], T]) -> T:
    """Run the body in this thread if this attempt wins the request's approval, and otherwise raise NoResult."""
    run = block(_start(call, request))
    try:
        with run.running():
            return body(run)
    finally:
        block(run.report())


async def arun_once(call: Call, request: Request, body: Callable[[Run], Awaitable[T]], *, cancellable: bool) -> T:
    """Do as run_once for a coroutine. One that only awaits a thread is not cancellable: its work would go on."""
    run = await _start(call, request)

    async def watched() -> T:
        task = asyncio.current_task()
        try:
            with run.running():
                work = asyncio.ensure_future(body(run))
                if cancellable:
                    run.stop.add_done_callback(lambda _: work.get_loop().call_soon_threadsafe(work.cancel))
                try:
                    return await work
                except asyncio.CancelledError:
                    if not run.stop.done() or (task and task.cancelling()):
                        raise
                    text = "A person pressed Stop while this call ran. It may have done part of its work."
                    raise NoResult("\n".join([text, *remarks(request)]), "stopped", request) from None
        finally:
            await run.report()

    return await (watched() if cancellable else asyncio.shield(watched()))
