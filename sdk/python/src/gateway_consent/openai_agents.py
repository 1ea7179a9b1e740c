"""Guards the function tools of the OpenAI Agents SDK."""

import copy
import inspect
import json
from collections.abc import Callable, Mapping
from typing import Any, Unpack, overload

from agents import FunctionTool, RunContextWrapper, RunState, UserError
from agents.tool import (
    ToolOutputFileContent,
    ToolOutputImage,
    ToolOutputText,
    maybe_invoke_function_tool_failure_error_function,
    set_function_tool_failure_error_function,
)
from agents.tool_context import ToolContext

from ._call import Arguments, Call, GuardOptions, check_options
from ._client import AsyncGateway, Gateway
from ._errors import GatewayError, NoResult
from ._result import remarks
from ._run import Run, arun_once

__all__ = ["apply_decisions", "guard"]

_Client = Gateway | AsyncGateway | None


@overload
def guard(tool: FunctionTool, *, gateway: _Client = None, **options: Unpack[GuardOptions]) -> FunctionTool: ...


@overload
def guard(*, gateway: _Client = None, **options: Unpack[GuardOptions]) -> Callable[[FunctionTool], FunctionTool]: ...


def guard(
    tool: FunctionTool | None = None, *, gateway: _Client = None, **options: Unpack[GuardOptions]
) -> FunctionTool | Callable[[FunctionTool], FunctionTool]:
    """Return a tool that asks before each call, and runs it at most once. It goes above `@function_tool`.

    The SDK gives a run no id, so put a `run_id` in its context, as a key or an attribute. Without one, calls
    are told apart by their ids and arguments alone, and `pause` is refused.

    With `pause=True` a call that needs a person is an interruption. Go on with `apply_decisions`:
    the decision is read from the gateway, and `RunState.approve` cannot stand in for it.
    """

    def decorate(tool: FunctionTool) -> FunctionTool:
        if not isinstance(tool, FunctionTool):
            raise TypeError("guard takes a FunctionTool; put @guard above @function_tool")
        check_options(options, tool.name, tool.params_json_schema.get("properties"))
        gate = _Gate(tool, gateway or Gateway(), options)
        guarded = copy.copy(tool)
        guarded.needs_approval = gate.needs_approval
        guarded.on_invoke_tool = gate.invoke
        return guarded

    return decorate if tool is None else decorate(tool)


async def apply_decisions(state: RunState[Any, Any]) -> RunState[Any, Any] | None:
    """Release each guarded call that people have decided, either way, and return the state for `Runner.run`.

    The rest stay interruptions, so the run pauses again. It returns None if the run is not paused,
    as when a webhook is repeated after its end: `Runner.run` would give the model another turn.
    """
    if not state.get_interruptions():
        return None
    for item in state.get_interruptions():
        invokers = [t.on_invoke_tool for t in item.agent.tools if isinstance(t, FunctionTool) and t.name == item.name]
        gate = getattr(invokers[0], "__self__", None) if invokers else None
        if not isinstance(gate, _Gate) or state._context is None:
            continue
        if not await gate.needs_approval(state._context, _parse(item.arguments) or {}, item.call_id or ""):
            state.approve(item)
    return state


class _Gate:
    def __init__(self, tool: FunctionTool, gateway: Gateway | AsyncGateway, options: GuardOptions) -> None:
        self.tool = tool
        self.gateway = gateway
        self.options = options
        # A tool turns its errors into text for the model, which would pass for success. This copy raises them.
        self.raising = copy.copy(tool)
        set_function_tool_failure_error_function(self.raising, None)
        self.in_thread = getattr(tool.on_invoke_tool, "__agents_sync_function_tool__", False)

    async def needs_approval(self, context: RunContextWrapper[Any], arguments: Arguments, call_id: str) -> bool:
        """Ask the gateway. Waiting here keeps a person's time out of the tool's own timeout."""
        if not self._is_complete(arguments):
            return False  # invoke tells the model
        try:
            request = await self._describe(context, arguments, call_id).decision(wait=not self.options.get("pause"))
        except GatewayError as error:
            raise UserError(f"{self.tool.name} did not run: {error}") from error  # the SDK may swallow other kinds
        if request["state"] == "pending":
            return True
        own = self.tool.needs_approval
        needed = own(context, arguments, call_id) if callable(own) else own
        return await needed if inspect.isawaitable(needed) else needed

    async def invoke(self, context: ToolContext[Any], text: str) -> Any:
        arguments = _parse(text)
        if not self._is_complete(arguments):
            return "This call did not run: its arguments must be a JSON object with every required member."

        async def body(run: Run) -> Any:
            edited = json.dumps(run.arguments) if run.changes else text
            context.tool_arguments = edited
            try:
                run.output = await self.raising.on_invoke_tool(context, edited)
            except Exception as error:
                run.state = "failed"
                run.output = await maybe_invoke_function_tool_failure_error_function(
                    function_tool=self.tool, context=context, error=error
                )
                if run.output is None:
                    raise
            return _annotate(run.output, "\n".join(remarks(run.request)))

        call = self._describe(context, arguments, context.tool_call_id)
        try:
            return await arun_once(call, await call.decision(wait=True), body, cancellable=not self.in_thread)
        except NoResult as reason:
            return str(reason)

    def _is_complete(self, arguments: object) -> bool:
        # The SDK gives needs_approval an empty object for arguments that are no JSON, and nobody should be asked that.
        return isinstance(arguments, dict) and bool(arguments or not self.tool.params_json_schema.get("required"))

    def _describe(self, context: RunContextWrapper[Any], arguments: Arguments, call_id: str) -> Call:
        own = context.context
        run_id = own.get("run_id") if isinstance(own, Mapping) else getattr(own, "run_id", None)
        if not call_id or (self.options.get("pause") and run_id is None):
            raise UserError("a guarded call needs an id, and one that pauses needs a run_id in the run's context")
        return Call(
            self.gateway._connection,
            self.options,
            self.tool.name,
            arguments,
            description=self.tool.description,
            schema=self.tool.params_json_schema,
            run_id="" if run_id is None else str(run_id),
            call_id=call_id,
        )


def _parse(text: str | None) -> Any:
    try:
        return json.loads(text or "{}")
    except ValueError:
        return None


def _annotate(output: object, said: str) -> object:
    """Put people's edits and notes before a tool's output, and keep its images and files."""
    if not said:
        return output
    parts = list(output) if isinstance(output, list | tuple) else [output]
    if parts and all(_is_content(part) for part in parts):
        return [ToolOutputText(text=said), *parts]
    return f"{said}\n\n{output}"


def _is_content(part: object) -> bool:
    if isinstance(part, dict):
        return part.get("type") in ("text", "image", "file")
    return isinstance(part, ToolOutputText | ToolOutputImage | ToolOutputFileContent)
