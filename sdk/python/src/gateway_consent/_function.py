"""Guards a plain function."""

import functools
import inspect
from collections.abc import Callable
from types import MappingProxyType
from typing import Any, TypeVar, cast

from ._call import Call, GuardOptions, check_options
from ._http import Connection
from ._loop import block
from ._run import Run, arun_once, run_once

F = TypeVar("F", bound=Callable[..., Any])


def guard_function(
    connection: Connection, function: F, name: str | None, key: Callable[..., object] | None, options: GuardOptions
) -> F:
    name = name or function.__name__
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError(f"cannot guard {name}: a generator does its work after the call has returned")
    wait = not options.get("pause")
    if key is None and not wait:
        raise TypeError("pause needs a key, by which the next attempt finds the request")
    signature = inspect.signature(function)
    check_options(options, name, signature.parameters)
    first = next(iter(signature.parameters), None)
    if first in ("self", "cls"):
        options = {**options, "hide": [first, *options.get("hide", ())]}
    description = (inspect.getdoc(function) or "").partition("\n\n")[0]

    def describe(*args: Any, **kwargs: Any) -> Call:
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        for parameter in signature.parameters.values():
            if parameter.kind is parameter.VAR_KEYWORD:
                # This cannot be edited, since a keyword that was added could replace a hidden or fixed argument.
                bound.arguments[parameter.name] = MappingProxyType(bound.arguments[parameter.name])
        run_id = key(*args, **kwargs) if key else ""
        if key and run_id in (None, ""):
            raise ValueError(f"the key of this call of {name} is empty")
        return Call(connection, options, name, dict(bound.arguments), description, run_id=str(run_id))

    def invoke(run: Run) -> Any:
        bound = signature.bind_partial()
        bound.arguments.update(run.arguments)
        return function(*bound.args, **bound.kwargs)

    def body(run: Run) -> Any:
        run.output = invoke(run)
        if inspect.isawaitable(run.output):
            run.state = "ended"  # its work is still to come
        return run.output

    async def async_body(run: Run) -> Any:
        run.output = await invoke(run)
        return run.output

    def guarded(*args: Any, **kwargs: Any) -> Any:
        call = describe(*args, **kwargs)
        return run_once(call, block(call.decision(wait=wait)), body)

    async def async_guarded(*args: Any, **kwargs: Any) -> Any:
        call = describe(*args, **kwargs)
        return await arun_once(call, await call.decision(wait=wait), async_body, cancellable=True)

    return cast(F, functools.wraps(function)(async_guarded if inspect.iscoroutinefunction(function) else guarded))
