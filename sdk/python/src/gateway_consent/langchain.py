"""Guards the tools of a LangChain agent, or of a LangGraph ToolNode."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, Unpack

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_function
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import Command, interrupt

from ._call import Call, GuardOptions, check_options
from ._client import AsyncGateway, Gateway
from ._errors import NoResult
from ._loop import block
from ._result import remarks
from ._run import Run, arun_once, run_once
from .wire import Request

__all__ = ["Guard"]

_Reply = ToolMessage | Command[Any]


class Guard(AgentMiddleware[Any, Any]):
    """Asks before each call of the given tools, or of every tool if none is given, and runs it at most once.

    Put it last in `create_agent(middleware=...)`, since middleware after it could change or repeat an approved
    call. Or give its `wrap_tool_call` and `awrap_tool_call` to a ToolNode.

    With `pause=True` a call that needs a person interrupts the graph. Go on with `invoke(None, config)`:
    the decision is read from the gateway, and no resume value can stand in for it.
    """

    def __init__(
        self, *tools: BaseTool, gateway: Gateway | AsyncGateway | None = None, **options: Unpack[GuardOptions]
    ) -> None:
        super().__init__()
        if not all(isinstance(tool, BaseTool) for tool in tools):
            raise TypeError("Guard takes tools, as @tool makes them; a misspelt name would leave one unguarded")
        self._tools = {tool.name: tool for tool in tools}
        parameters = {parameter for tool in tools for parameter in tool.args} if tools else None
        check_options(options, " or ".join(self._tools), parameters)
        self._wait = not options.get("pause")
        self._connection = (gateway or Gateway())._connection
        self._options = options

    @property
    def name(self) -> str:
        """An agent's middleware must differ in name, and it may have several guards."""
        return "_".join(["Guard", *sorted(self._tools)])

    def wrap_tool_call(self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], _Reply]) -> _Reply:
        call = self._describe(request)
        if call is None:
            return handler(request)
        decision = block(call.decision(wait=self._wait))
        _pause_if_pending([decision, *(block(other.decision(wait=False)) for other in self._others(request))])
        try:
            return run_once(call, decision, lambda run: _annotate(run, handler(_edited(request, run))))
        except NoResult as reason:
            return _explain(call, reason)

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[_Reply]]
    ) -> _Reply:
        call = self._describe(request)
        if call is None:
            return await handler(request)

        async def body(run: Run) -> _Reply:
            return _annotate(run, await handler(_edited(request, run)))

        decision = await call.decision(wait=self._wait)
        _pause_if_pending([decision, *[await other.decision(wait=False) for other in self._others(request)]])
        try:
            return await arun_once(call, decision, body, cancellable=_is_async(request.tool))
        except NoResult as reason:
            return _explain(call, reason)

    def _others(self, request: ToolCallRequest) -> list[Call]:
        """Return the node's other guarded calls. If one of them paused, this one's result would be thrown away."""
        triggers = request.runtime.config.get("metadata", {}).get("langgraph_triggers", ())
        if self._wait or "__pregel_push" in triggers:  # as in create_agent, where each call has a node to itself
            return []
        state = request.state
        messages = state.get("messages", []) if isinstance(state, dict) else getattr(state, "messages", state)
        turns = [m.tool_calls for m in messages if isinstance(m, AIMessage)] if isinstance(messages, list) else []
        if not turns or request.tool_call not in turns[-1]:
            return []
        others = [asked for asked in turns[-1] if asked != request.tool_call and asked["name"] in self._tools]
        calls = [self._describe(replace(request, tool_call=asked, tool=self._tools[asked["name"]])) for asked in others]
        return [call for call in calls if call]

    def _describe(self, request: ToolCallRequest) -> Call | None:
        asked = request.tool_call
        if self._tools and asked["name"] not in self._tools:
            return None
        thread = str(request.runtime.config.get("configurable", {}).get("thread_id", ""))
        if not asked["id"] or (self._options.get("pause") and not thread):
            raise ValueError("a guarded call needs an id, and one that pauses needs a checkpointer and a thread_id")
        tool = convert_to_openai_function(request.tool) if request.tool else {}
        return Call(
            self._connection,
            self._options,
            asked["name"],
            asked["args"],
            description=tool.get("description", ""),
            schema=tool.get("parameters"),
            run_id=thread,
            call_id=asked["id"],
        )


def _is_async(tool: BaseTool | None) -> bool:
    if hasattr(tool, "coroutine"):
        return getattr(tool, "coroutine", None) is not None
    return tool is not None and type(tool)._arun is not BaseTool._arun


def _pause_if_pending(requests: list[Request]) -> None:
    for request in requests:
        tool = request["tool"]
        while request["state"] == "pending":  # interrupt returns once for each value that the thread was resumed with
            interrupt({"request_id": request["id"], "tool": tool["name"], "tool_call_id": tool.get("call_id")})


def _edited(request: ToolCallRequest, run: Run) -> ToolCallRequest:
    return request.override(tool_call={**request.tool_call, "args": run.arguments})


def _annotate(run: Run, reply: _Reply) -> _Reply:
    """Take the outcome from the tool's message, and put people's edits and notes before its content."""
    messages: Any = [reply]
    if isinstance(reply, Command):
        messages = reply.update.get("messages", []) if isinstance(reply.update, dict) else reply.update
    said = "\n".join(remarks(run.request))
    for message in messages if isinstance(messages, list) else []:
        if not isinstance(message, ToolMessage) or message.tool_call_id != run.call.call_id:
            continue
        run.output = message.content
        run.state = "failed" if message.status == "error" else "passed"
        if said and isinstance(message.content, str):
            message.content = f"{said}\n\n{message.content}"
        elif said:
            message.content = [{"type": "text", "text": said}, *message.content]
    return reply


def _explain(call: Call, reason: NoResult) -> ToolMessage:
    succeeded = reason.status == "ran" and reason.request["run"]["state"] == "passed"
    status = "success" if succeeded else "error"
    return ToolMessage(str(reason), name=call.name, tool_call_id=call.call_id, status=status)
