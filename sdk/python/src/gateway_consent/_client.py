import functools
import os
import uuid
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, ParamSpec, TypeVar, Unpack, overload

from . import wire
from ._call import GuardOptions
from ._function import F, guard_function
from ._http import Connection, path
from ._loop import block
from ._result import Result
from ._waits import follow
from ._webhook import verify_webhook

P = ParamSpec("P")
T = TypeVar("T")


class _Client:
    def __init__(self, url: str | None = None, token: str | None = None, *, retry_for: float = 10) -> None:
        """The defaults are GATEWAY_URL, or else http://127.0.0.1:8787, and GATEWAY_TOKEN.

        A call that gets no answer is repeated for `retry_for` seconds. A wait for a person outlasts any
        restart of the gateway, and gives up only a minute after its request should have expired.
        """
        url = ((os.environ.get("GATEWAY_URL") or "http://127.0.0.1:8787") if url is None else url).strip()
        token = (os.environ.get("GATEWAY_TOKEN", "") if token is None else token).strip()
        if not url.startswith(("http://", "https://")):
            raise ValueError("pass url, or set GATEWAY_URL, to the gateway's address with its http:// or https://")
        if not token or not token.isascii() or not token.isprintable():
            raise ValueError("pass token, or set GATEWAY_TOKEN, to what `gateway token create --agent NAME` prints")
        self._connection = Connection(url.rstrip("/"), token, retry_for)

    verify_webhook = staticmethod(verify_webhook)

    @overload
    def guard(
        self,
        function: F,
        *,
        name: str | None = None,
        key: Callable[..., object] | None = None,
        **options: Unpack[GuardOptions],
    ) -> F: ...

    @overload
    def guard(
        self, *, name: str | None = None, key: Callable[..., object] | None = None, **options: Unpack[GuardOptions]
    ) -> Callable[[F], F]: ...

    def guard(
        self,
        function: F | None = None,
        *,
        name: str | None = None,
        key: Callable[..., object] | None = None,
        **options: Unpack[GuardOptions],
    ) -> F | Callable[[F], F]:
        """Make a function, sync or async, ask before each call, and run at most once with people's edits.

        A call that does not run raises NoResult. `key` takes the function's arguments and names the call:
        every attempt with that key, in any process, shares one request. Without it each call asks anew.
        """

        def decorate(function: F) -> F:
            return guard_function(self._connection, function, name, key, options)

        return decorate if function is None else decorate(function)


class AsyncGateway(_Client):
    """A client for asyncio. It needs no closing.

    A `key` is an idempotency key, with which another process finds what this one made. The default is random.
    """

    async def _create(self, route: str, body: object, key: str | None) -> Any:
        return await self._connection.call("POST", route, body, key=key or uuid.uuid4().hex)

    async def create(
        self, title: str, *, key: str | None = None, **options: Unpack[wire.NewRequestOptions]
    ) -> wire.Request:
        """Make a request, and do not wait for it."""
        request: wire.Request = await self._create("/v1/requests", {"title": title, **options}, key)
        return request

    async def wait(self, request_id: str) -> Result:
        """Wait until a request, or what people's edits make of it, is decided or expires."""
        return Result(await follow(self._connection, await self._connection.get_request(request_id)))

    async def cancel(self, request_id: str) -> wire.Request:
        """Withdraw a request, or an approval that has not been claimed."""
        request: wire.Request = await self._connection.call("POST", path("requests", request_id) + "/cancel")
        return request

    async def ask(self, title: str, *, key: str | None = None, **options: Unpack[wire.NewRequestOptions]) -> Result:
        """Ask for approval, and wait for the decision."""
        return Result(await follow(self._connection, await self.create(title, key=key, **options)))

    async def questions(
        self,
        title: str,
        questions: list[wire.Question],
        /,
        *,
        key: str | None = None,
        **options: Unpack[wire.NewRequestOptions],
    ) -> Result:
        """Ask up to ten questions, and wait for the answers."""
        options["questions"] = questions
        return await self.ask(title, key=key, **options)

    async def notify(
        self, text: str, *, key: str | None = None, **options: Unpack[wire.NewNotificationOptions]
    ) -> wire.Notification:
        """Send a message that needs no answer."""
        notification: wire.Notification = await self._create("/v1/notifications", {"text": text, **options}, key)
        return notification

    async def start_task(
        self, title: str, *, key: str | None = None, **options: Unpack[wire.NewTaskOptions]
    ) -> wire.Task:
        """Show a card for a piece of work, through which a person can steer or stop it."""
        task: wire.Task = await self._create("/v1/tasks", {"title": title, **options}, key)
        return task

    async def messages(self, task_id: str, *, wait: float = 0) -> wire.Mailbox:
        """Return a task's unacknowledged messages, waiting up to `wait` seconds for one.

        The state "cancelling" means that a person pressed Stop: wind up, and finish the task.
        """
        route = f"{path('tasks', task_id)}/mailbox?wait={wait:.3f}"
        mailbox: wire.Mailbox = await self._connection.call("GET", route, wait=wait)
        return mailbox

    async def acknowledge(self, task_id: str, *message_ids: str) -> wire.Task:
        """Take messages out of the mailbox, and tell their senders that they were read."""
        route = path("tasks", task_id) + "/mailbox/ack"
        task: wire.Task = await self._connection.call("POST", route, {"ids": message_ids})
        return task

    async def update_task(
        self, task_id: str, text: str, *, key: str | None = None, **options: Unpack[wire.NewUpdateOptions]
    ) -> wire.Task:
        """Report progress."""
        task: wire.Task = await self._create(path("tasks", task_id) + "/updates", {"text": text, **options}, key)
        return task

    async def finish_task(self, task_id: str, **options: Unpack[wire.Finish]) -> wire.Task:
        """End a task. That is refused, with the code "unread_messages", while a person's message waits."""
        task: wire.Task = await self._connection.call("POST", path("tasks", task_id) + "/finish", options)
        return task


def _blocking(
    method: Callable[Concatenate[AsyncGateway, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Gateway", P], T]:
    @functools.wraps(method)
    def call(self: "Gateway", /, *args: P.args, **kwargs: P.kwargs) -> T:
        connection = self._connection
        client = AsyncGateway(connection.url, connection.token, retry_for=connection.retry_for)
        return block(method(client, *args, **kwargs))

    return call


class Gateway(_Client):
    """AsyncGateway's calls for code that blocks. Threads may share one."""

    create = _blocking(AsyncGateway.create)
    wait = _blocking(AsyncGateway.wait)
    cancel = _blocking(AsyncGateway.cancel)
    ask = _blocking(AsyncGateway.ask)
    questions = _blocking(AsyncGateway.questions)
    notify = _blocking(AsyncGateway.notify)
    start_task = _blocking(AsyncGateway.start_task)
    messages = _blocking(AsyncGateway.messages)
    acknowledge = _blocking(AsyncGateway.acknowledge)
    update_task = _blocking(AsyncGateway.update_task)
    finish_task = _blocking(AsyncGateway.finish_task)
