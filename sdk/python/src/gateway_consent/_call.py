"""Turns a call of a function or tool into a request."""

import dataclasses
import hashlib
import json
import math
import uuid
from collections.abc import Callable, Collection, Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from pathlib import PurePath
from typing import Any, TypedDict

from ._errors import GatewayError
from ._http import Connection
from ._waits import follow
from .wire import NewRequest, NewRequestOptions, Request, Tool

Arguments = dict[str, Any]

# The digest reads numbers as 64-bit floats, which may change an integer past this.
_LARGEST_INTEGER = 2**53 - 1
_MAX_EDITABLE = 50
_MAX_CALL_ID = 240


class GuardOptions(TypedDict, total=False):
    """How a call is asked about."""

    title: str
    """The card's question. The default is "Run NAME?"."""
    editable: Collection[str]
    """The arguments that a person may change. The default is all that are plain JSON."""
    hide: Collection[str]
    """Arguments that are not sent to the gateway, such as a database connection. Nobody approves those."""
    pause: bool
    """Do not wait for a person: pause the run, and take up the same request when it is resumed."""
    send_result: bool
    """Send the result, or the error's text, to the gateway, which shows it on the card."""
    request: NewRequestOptions | Callable[[Arguments], NewRequestOptions]
    """More fields for the request, such as `to` or `task_id`, or a function from the arguments to those."""


@dataclasses.dataclass
class Call:
    """One call of a guarded function or tool."""

    connection: Connection
    options: GuardOptions
    name: str
    arguments: Arguments
    description: str = ""
    schema: Mapping[str, Any] | None = None
    run_id: str = ""
    call_id: str = ""

    def tool(self) -> Tool:
        """Return the call as the gateway sees it."""
        hidden = self.options.get("hide", ())
        shown = {name: _show(name, value) for name, value in self.arguments.items() if name not in hidden}
        return {"name": self.name, "call_id": self.call_id[:_MAX_CALL_ID], "input": shown}

    async def decision(self, *, wait: bool) -> Request:
        """Make the call's request, or find the one that an earlier attempt made."""
        return await follow(self.connection, await self._create(), wait=wait)

    async def _create(self) -> Request:
        body = self._body()
        key = self._key(body["tool"])
        while True:
            try:
                request: Request = await self.connection.call("POST", "/v1/requests", body, key=key)
                return request
            except GatewayError as error:
                if error.problem is None:
                    raise
                if self.call_id and "existing_id" in error.problem:
                    # The key covers the arguments, so only the wording differs, as after a new release of the app.
                    return await self.connection.get_request(error.problem["existing_id"])
                if "schema" not in body or all(f["name"] != "schema" for f in error.problem.get("fields") or []):
                    raise
                # The gateway cannot check every schema, such as a recursive one. Values then keep their types.
                del body["schema"]

    def _key(self, tool: Tool) -> str:
        if not self.run_id and not self.call_id:
            return uuid.uuid4().hex
        # Some models number their calls from 0 in every turn, so the id alone does not name a call.
        parts = [self.name, self.run_id, self.call_id, tool["input"] if self.call_id else None]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def _body(self) -> NewRequest:
        tool = self.tool()
        offered = self.options.get("editable", tool["input"])
        editable = [name for name in offered if name in tool["input"] and _is_plain(self.arguments[name])]
        # claim_within makes an approval that is never used show as lapsed.
        defaults: NewRequestOptions = {"detail": self.description, "claim_within": 3600}
        if editable and self.schema:
            defaults["schema"] = _show("schema", self.schema)
        more = self.options.get("request", NewRequestOptions())
        body: NewRequest = {
            **defaults,
            **(more(self.arguments) if callable(more) else more),
            "title": self.options.get("title", f"Run {self.name[:190]}?"),
            "tool": tool,
            "editable": editable[:_MAX_EDITABLE],
        }
        if self.options.get("pause"):
            body["metadata"] = {**body.get("metadata", {}), "paused_run": self.run_id}
        return body


def _is_plain(value: object) -> bool:
    """Report whether JSON carries the value unchanged, so that an edited one can take its place."""
    if type(value) is dict:
        return all(type(key) is str and _is_plain(item) for key, item in value.items())
    if type(value) is list:
        return all(_is_plain(item) for item in value)
    if type(value) is int:
        return abs(value) <= _LARGEST_INTEGER
    if type(value) is float:
        return math.isfinite(value)
    return value is None or type(value) in (str, bool)


def _show(name: str, value: object) -> object:
    """Return a copy of an argument as JSON, with text for what a JSON number cannot hold."""
    if isinstance(value, Enum):
        return _show(name, value.value)
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int):
        return value if abs(value) <= _LARGEST_INTEGER else str(value)
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, Mapping):
        members = {str(key): _show(name, item) for key, item in value.items()}
        if len(members) != len(value):
            raise TypeError(f"cannot show the argument {name!r} on a card: two of its keys read alike")
        return members
    if isinstance(value, list | tuple):
        return [_show(name, item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((_show(name, item) for item in value), key=repr)
    if isinstance(value, Decimal | uuid.UUID | PurePath | date | time | timedelta | bytes):
        return str(value)
    if dataclasses.is_dataclass(value):
        return {field.name: _show(name, getattr(value, field.name)) for field in dataclasses.fields(value)}
    if hasattr(value, "model_dump"):  # a Pydantic model
        return _show(name, value.model_dump(mode="json"))
    raise TypeError(f"cannot show the argument {name!r} on a card: it holds a {type(value).__name__}; list it in hide")
