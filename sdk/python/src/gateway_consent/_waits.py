"""All of a process's waits for one gateway and token share one call at a time."""

import asyncio
import os
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from ._errors import GatewayError, Unreachable
from ._http import LONGEST_POLL, Connection, back_off
from ._loop import in_background
from .wire import Changed, Request

_MAX_WATCHED = 20_000
# How long past its expiry a request is still waited for while the gateway is away.
_EXPIRY_GRACE = timedelta(minutes=1)

_Waiters = dict[asyncio.Future[Request], Request]


async def follow(connection: Connection, request: Request, *, wait: bool = True) -> Request:
    """Return the request, or what people's edits have made of it, once it is no longer pending."""
    while True:
        if request["state"] == "edited":
            retry_for = max(connection.retry_for, _seconds_left(request) if wait else 0)
            request = await replace(connection, retry_for=retry_for).get_request(request["successor_id"])
        elif request["state"] == "pending" and wait:
            request = await in_background(_next_change(replace(connection, retry_for=0), request))
        else:
            return request


def _seconds_left(request: Request) -> float:
    """Return for how much longer it is worth waiting for a gateway that is away."""
    return (datetime.fromisoformat(request["expires_at"]) + _EXPIRY_GRACE - datetime.now(UTC)).total_seconds()


async def _next_change(connection: Connection, request: Request) -> Request:
    key = (connection, os.getpid())
    watch = _watches.get(key)
    if watch is None or watch.task.done() or len(watch.waiters) >= _MAX_WATCHED:
        watch = _watches[key] = _Watch(connection)
    future: asyncio.Future[Request] = asyncio.get_running_loop().create_future()
    watch.waiters[future] = request
    watch.outdated.set()
    try:
        return await future
    finally:
        del watch.waiters[future]
        if future.cancelled():
            watch.outdated.set()  # so that the gateway sees that this asker has left
        if not watch.waiters and _watches.get(key) is watch:
            del _watches[key]


class _Watch:
    """Lives on the background loop, and ends with its last waiter."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.waiters: _Waiters = {}
        self.outdated = asyncio.Event()
        self.failures = 0
        self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        while not all(future.done() for future in self.waiters):
            self.outdated.clear()
            poll = asyncio.create_task(self._poll(LONGEST_POLL))
            outdated = asyncio.create_task(self.outdated.wait())
            await asyncio.wait([poll, outdated], return_when=asyncio.FIRST_COMPLETED)
            outdated.cancel()
            if poll.cancel():
                # This one is not interrupted, so a stream of new waits cannot keep the others from their answers.
                await self._poll(0)
            if self.failures:
                await back_off(self.failures)

    async def _poll(self, wait: float) -> None:
        waiters = {future: seen for future, seen in self.waiters.items() if not future.done()}
        after: dict[str, int] = {}
        for seen in waiters.values():
            after[seen["id"]] = min(seen["revision"], after.get(seen["id"], seen["revision"]))
        if not after:
            return
        try:
            changed = await self.connection.call(
                "POST", "/v1/requests/watch", {"after": after, "wait": wait}, wait=wait
            )
            _answer(waiters, changed)
            self.failures = 0
        except Exception as error:  # of any kind, or its waiters would never hear
            self.failures += 1
            passing = isinstance(error, Unreachable) or getattr(error, "code", None) == "limit_exceeded"
            for future, seen in waiters.items():
                if not future.done() and (not passing or _seconds_left(seen) < 0):
                    future.set_exception(error)


def _answer(waiters: _Waiters, changed: Changed) -> None:
    latest = {request["id"]: request for request in changed["items"] or []}
    missing = set(changed.get("missing") or [])
    for future, seen in waiters.items():
        if future.done():
            continue
        request = latest.get(seen["id"], seen)
        if seen["id"] in missing:
            future.set_exception(GatewayError(f"the gateway no longer has the request {seen['id']}"))
        elif request["revision"] != seen["revision"] or request["state"] != "pending":
            future.set_result(request)


_watches: dict[tuple[Connection, int], _Watch] = {}
