import asyncio
from decimal import Decimal

import example_cases
import pytest
import rig
import shop
from gateway_consent import stop_requested
from gateway_consent.langchain import Guard
from langchain.agents import create_agent
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import ToolMessage
from langchain_stand_ins import ScriptedModel
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from langgraph.types import Command
from rig import PATIENCE, until

rig.processes.set_forkserver_preload(
    ["rig", "httpcore", "anyio._backends._asyncio", "gateway_consent.langchain", "langchain_agent.unguarded"]
)

PROMPT = {"messages": [("user", "Refund it.")]}
THREAD = {"configurable": {"thread_id": "run-1"}}


class TestAgent(example_cases.Framework):
    example = "langchain_agent.guarded"


class TestServerlessAgent(example_cases.Serverless):
    example = "langchain_agent.serverless"


class TestGraph(example_cases.Framework):
    example = "langgraph_graph.guarded"


class TestServerlessGraph(example_cases.Serverless):
    example = "langgraph_graph.serverless"


@tool
def refund(order: str, amount: int) -> str:
    """Pay a customer back."""
    return shop.pay_back(order, amount)


def agent_with(tool, *calls, **options):
    model = ScriptedModel(calls=calls)
    return create_agent(model, [tool], middleware=[Guard(tool, **options)], checkpointer=InMemorySaver())


def said(result):
    return result["messages"][-1].text


def test_only_the_given_tools_are_guarded(world):
    other = tool("other", description="Another.")(lambda: "")
    agent = create_agent(ScriptedModel(), [refund, other], middleware=[Guard(other)])
    assert said(agent.invoke(PROMPT)) == example_cases.REFUNDED
    assert world.calls == []
    with pytest.raises(TypeError, match="takes tools"):
        Guard("refund")
    with pytest.raises(TypeError, match="no option 'to'"):
        Guard(refund, to=["owner"])
    with pytest.raises(TypeError, match="no parameter 'odrer'"):
        Guard(refund, hide=["odrer"])


def test_a_default_is_on_the_card_and_can_be_edited(world, later):
    @tool
    def refund(order: str, amount: int = 900) -> str:
        """Pay a customer back."""
        return shop.pay_back(order, amount)

    result = later(agent_with(refund, {"order": "A"}).invoke, PROMPT, THREAD)
    assert world.pending()["tool"]["input"] == {"order": "A", "amount": 900}
    world.decide("edit", changes={"amount": 9})
    world.decide("approve")
    assert said(result.result(PATIENCE)).endswith("Refunded 9 for A.")


def test_parallel_calls_are_decided_one_by_one_and_a_resume_value_is_no_consent(world):
    calls = [{"order": "A", "amount": 10}, {"order": "B", "amount": 2**63 + 1}, {"order": "C", "amount": 1}]
    agent = agent_with(refund, *calls, pause=True)
    interrupts = agent.invoke(PROMPT, THREAD)["__interrupt__"]
    assert len(agent.invoke(Command(resume={i.id: "approve" for i in interrupts}), THREAD)["__interrupt__"]) == 2
    assert world.refunds() == ["C 1"]
    requests = {request["tool"]["input"]["order"]: request for request in world.requests("pending")}
    assert requests["B"]["editable"] == ["order"]
    world.decide("approve", requests["B"])
    [left] = agent.invoke(None, THREAD)["__interrupt__"]
    assert left.value["request_id"] == requests["A"]["id"]
    world.decide("deny", requests["A"])
    reply = said(agent.invoke(None, THREAD))
    assert "denied" in reply
    assert "Refunded 9223372036854775809 for B." in reply
    assert world.refunds() == ["C 1", "B 9223372036854775809"]


@pytest.mark.parametrize("is_async", [True, False])
def test_a_tool_node_starts_no_call_while_a_pause_could_lose_its_result(world, is_async):
    guard = Guard(refund, pause=True)
    node = ToolNode([refund], wrap_tool_call=guard.wrap_tool_call, awrap_tool_call=guard.awrap_tool_call)
    graph = StateGraph(MessagesState).add_node(node).add_edge(START, "tools").compile(InMemorySaver())

    def invoke(state):
        return asyncio.run(graph.ainvoke(state, THREAD)) if is_async else graph.invoke(state, THREAD)

    asked = ScriptedModel(calls=[{"order": "A", "amount": 1}, {"order": "B", "amount": 10}]).invoke("Refund.")
    [pause] = invoke({"messages": [asked]})["__interrupt__"]
    assert pause.value == {"request_id": world.pending()["id"], "tool": "refund", "tool_call_id": "call_1"}
    assert world.refunds() == []
    world.decide("approve")
    assert [message.text for message in invoke(None)["messages"][1:]] == ["Refunded 1 for A.", "Refunded 10 for B."]
    assert len(world.requests()) == 2


def test_a_new_release_with_other_words_finds_the_request(world):
    call = {"order": "A", "amount": 10}
    agent_with(refund, call, pause=True).invoke(PROMPT, THREAD)
    world.decide("approve")
    assert said(agent_with(refund, call, pause=True, title="Pay?").invoke(PROMPT, THREAD)) == "Refunded 10 for A."
    assert len(world.requests()) == 1


def test_an_async_tool_with_a_runtime_a_command_and_a_schema_that_the_gateway_refuses(world, later):
    @tool
    async def refund(amount: Decimal, runtime: ToolRuntime) -> Command:
        """Pay a customer back."""
        return Command(update={"messages": [ToolMessage(f"Paid {amount!r}", tool_call_id=runtime.tool_call_id)]})

    result = later(asyncio.run, agent_with(refund, {"amount": "9.90"}).ainvoke(PROMPT, THREAD))
    assert world.pending()["tool"]["input"] == {"amount": "9.90"}
    world.decide("edit", changes={"amount": "4.95"})
    world.decide("approve")
    assert said(result.result(PATIENCE)).endswith("""{"amount": "4.95"}\n\nPaid Decimal('4.95')""")


def test_an_error_that_langchain_turns_into_a_message_is_a_failure(world):
    assert "order" in said(agent_with(refund, {"amount": 1}).invoke(PROMPT, THREAD))
    assert world.run_state() == "failed"


@pytest.mark.parametrize("is_async", [True, False])
def test_stop_cancels_only_what_it_can(world, is_async):
    def stop():
        world.decide("stop", world.requests()[0])

    def in_thread(amount: int) -> str:
        stop()
        until(stop_requested)
        return "It finished."

    async def in_loop(amount: int) -> None:
        stop()
        await asyncio.sleep(PATIENCE)

    slow = tool("refund", description="Pay.")(in_loop if is_async else in_thread)
    reply = said(asyncio.run(agent_with(slow, {"amount": 1}).ainvoke(PROMPT, THREAD)))
    assert ("pressed Stop" if is_async else "It finished.") in reply
    assert world.run_state() == ("ended" if is_async else "passed")
