"""Turns a call of a function or tool into a request."""

import dataclasses
import hashlib
import json
import math
import uuid
from collections.abc import Callable, Collection, Coroutine, Mapping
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


def check_options(options: GuardOptions, name: str, parameters: Collection[str] | None) -> None:
    """Refuse a name that would be ignored, and so ask the wrong people or send what was meant to be hidden."""
    for option in options.keys() - GuardOptions.__optional_keys__:
        raise TypeError(f"a guard has no option {option!r}; a request's own fields go in request={{...}}")
    for parameter in (*options.get("hide", ()), *options.get("editable", ())):
        if parameters is not None and parameter not in parameters:
            raise TypeError(f"{name} has no parameter {parameter!r}")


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

    def __post_init__(self) -> None:
        self._given = self._shown(self.arguments)
        # What a model leaves out runs with its default, so the card must show that too.
        defaults = {
            name: member["default"]
            for name, member in (self.schema or {}).get("properties", {}).items()
            if name not in self.arguments and isinstance(member, dict) and member.get("default") is not None
        }
        self._values = {**self.arguments, **defaults}
        shown = {**self._given, **self._shown(defaults)}
        self.tool: Tool = {"name": self.name, "call_id": self.call_id[:_MAX_CALL_ID], "input": shown}

    def is_as_shown(self) -> bool:
        """Report whether no argument has been mutated since the call was made."""
        try:
            return json.dumps(self._shown(self.arguments)) == json.dumps(self._given)  # 1 == True, but not as text
        except TypeError:
            return False

    def decision(self, *, wait: bool) -> Coroutine[Any, Any, Request]:
        """Make the call's request, or find the one that an earlier attempt made."""
        body = self._body()  # here, since the user's `request` function may block, and the background loop must not

        async def decide() -> Request:
            return await follow(self.connection, await self._create(body), wait=wait)

        return decide()

    def _shown(self, arguments: Arguments) -> Arguments:
        hidden = self.options.get("hide", ())
        return {name: _show(name, value) for name, value in arguments.items() if name not in hidden}

    async def _create(self, body: NewRequest) -> Request:
        key = self._key()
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

    def _key(self) -> str:
        if not self.run_id and not self.call_id:
            return uuid.uuid4().hex
        # Some models number their calls from 0 in every turn, so the id alone does not name a call.
        parts = [self.name, self.run_id, self.call_id, self._given if self.call_id else None]
        return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()

    def _body(self) -> NewRequest:
        request = self.options.get("request", NewRequestOptions())
        more = request(self.arguments) if callable(request) else request
        shown = self.tool["input"]
        offered = self.options.get("editable", more.get("editable", shown)) or ()
        editable = [name for name in offered if name in shown and _is_plain(self._values[name])]
        # claim_within makes an approval that is never used show as lapsed.
        defaults: NewRequestOptions = {"detail": self.description, "claim_within": 3600}
        if editable and self.schema:
            defaults["schema"] = _show("schema", self.schema)
        body: NewRequest = {
            **defaults,
            **more,
            "title": self.options.get("title", f"Run {self.name[:190]}?"),
            "tool": self.tool,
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
