"""One background event loop does all I/O.

So threads and coroutines can share a connection, and a tool that blocks cannot hold up its own heartbeats.
"""

import asyncio
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

# By process id, since a forked child has none of its parent's threads.
_loops: dict[int, asyncio.AbstractEventLoop] = {}
_lock = threading.Lock()


def submit(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Start work on the background loop."""
    pid = os.getpid()
    with _lock:
        if pid not in _loops:
            _loops[pid] = asyncio.new_event_loop()
            threading.Thread(target=_loops[pid].run_forever, name="gateway-consent", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work, _loops[pid])


async def in_background(work: Coroutine[Any, Any, T]) -> T:
    """Await work on the background loop, from any loop."""
    return await asyncio.wrap_future(submit(work))


def block(work: Coroutine[Any, Any, T]) -> T:
    """Wait in this thread for work on the background loop."""
    future = submit(work)
    try:
        return future.result()
    finally:
        future.cancel()  # after Ctrl-C
