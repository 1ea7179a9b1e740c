import asyncio
import functools
import json
import os
import random
import time
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

import httpx

from ._errors import GatewayError, Unreachable
from ._loop import in_background
from .wire import Request

# Short enough for the proxies that cut a silent connection after a minute.
LONGEST_POLL = 30.0
# How late an answer may be before its connection counts as dead.
_SLACK = 15.0


def path(collection: str, resource_id: str) -> str:
    return f"/v1/{collection}/{quote(resource_id or '-', safe='')}"


async def back_off(failures: int) -> None:
    await asyncio.sleep(min(0.1 * 2 ** min(failures, 5), 2.0) * random.uniform(0.5, 1))


@functools.cache
def _pool(url: str, _pid: int) -> httpx.AsyncClient:
    local = httpx.URL(url).host in ("localhost", "127.0.0.1", "::1")
    # Each run's heartbeat holds a connection, so a limit would silence some.
    limits = httpx.Limits(max_connections=None, max_keepalive_connections=20)
    return httpx.AsyncClient(base_url=url, limits=limits, trust_env=not local)


@dataclass(frozen=True)
class Connection:
    """One gateway and one token. Every call made through it must be safe to repeat."""

    url: str
    token: str = field(repr=False)
    retry_for: float

    async def call(self, method: str, route: str, body: object = None, *, key: str = "", wait: float = 0) -> Any:
        """Return the gateway's answer, trying for `retry_for` seconds. `wait` is how long it may hold the call."""
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"}
        if key:
            headers["Idempotency-Key"] = quote(key)
        content = None if body is None else json.dumps(body, allow_nan=False, ensure_ascii=False).encode()
        failures, deadline = 0, 0.0
        while True:
            try:
                return await in_background(self._attempt(method, route, headers, content, wait))
            except Unreachable:
                deadline = deadline or time.monotonic() + self.retry_for
                if time.monotonic() >= deadline:
                    raise
            await back_off(failures)
            failures += 1

    async def get_request(self, request_id: str) -> Request:
        request: Request = await self.call("GET", path("requests", request_id))
        return request

    async def _attempt(
        self, method: str, route: str, headers: dict[str, str], content: bytes | None, wait: float
    ) -> Any:
        pool = _pool(self.url, os.getpid())
        where = pool.base_url.netloc.decode()
        try:
            response = await pool.request(method, route, headers=headers, content=content, timeout=wait + _SLACK)
        except httpx.RequestError as error:
            raise Unreachable(f"cannot reach the gateway at {where}: {type(error).__name__} {error}") from error
        try:
            answer = response.json()
        except ValueError:
            answer = None
        members = answer if isinstance(answer, dict) else {}
        # Another server's 200, such as a sign-in page, must not pass for success.
        if response.is_success and ("id" in members or "items" in members):
            return answer
        if response.is_success or "code" not in members or "detail" not in members:
            raise Unreachable(f"{where} answered {response.status_code}, and not as a gateway does; check its address")
        if response.is_server_error or response.status_code == httpx.codes.REQUEST_TIMEOUT:
            raise Unreachable(f"the gateway at {where} is unavailable: {answer['detail']}")
        raise GatewayError(f"the gateway refused: {answer['detail']}", answer)
