import asyncio

import example_cases
import pytest
import rig
import shop
from agents import Agent, Runner, RunState, ToolOutputText, UserError, function_tool
from gateway_consent import stop_requested
from gateway_consent.openai_agents import apply_decisions, guard
from openai_stand_ins import ScriptedModel
from rig import PATIENCE, until

rig.processes.set_forkserver_preload(
    ["rig", "httpcore", "anyio._backends._asyncio", "gateway_consent.openai_agents", "openai_agent.unguarded"]
)


class TestAgent(example_cases.Framework):
    example = "openai_agent.guarded"


class TestServerlessAgent(example_cases.Serverless):
    example = "openai_agent.serverless"


@function_tool
def refund(order: str, amount: int) -> str:
    """Pay a customer back."""
    return shop.pay_back(order, amount)


def agent_with(tool, *calls, **options):
    return Agent(name="Support", model=ScriptedModel(calls), tools=[guard(tool, **options)])


def start(agent):
    return asyncio.run(Runner.run(agent, "Refund it.", context={"run_id": "run-1"}))


def resume(agent, result):
    async def go_on():
        state = await RunState.from_string(agent, result.to_state().to_string())
        return await Runner.run(agent, await apply_decisions(state))

    return asyncio.run(go_on())


def test_mistakes_are_named(world):
    with pytest.raises(TypeError, match="above @function_tool"):
        guard(lambda: None)
    with pytest.raises(TypeError, match="no option 'to'"):
        guard(refund, to=["owner"])
    with pytest.raises(TypeError, match="no parameter 'odrer'"):
        guard(refund, hide=["odrer"])
    with pytest.raises(UserError, match="run_id"):
        asyncio.run(Runner.run(agent_with(refund, {"order": "A", "amount": 10}, pause=True), "Refund it."))
    for arguments in ('{"order": ', "[1]"):
        assert "must be a JSON object" in start(agent_with(refund, arguments)).final_output
    assert world.calls == []


def test_parallel_calls_are_decided_one_by_one(world):
    calls = [{"order": "A", "amount": 10}, {"order": "B", "amount": 2**63 + 1}, {"order": "C", "amount": 1}]
    agent = agent_with(refund, *calls, pause=True)
    result = resume(agent, start(agent))
    assert len(result.interruptions) == 2
    assert world.refunds() == ["C 1"]
    requests = {request["tool"]["input"]["order"]: request for request in world.requests("pending")}
    world.decide("edit", requests["B"], changes={"order": "D"})
    world.decide("approve")
    result = resume(agent, result)
    assert len(result.interruptions) == 1
    world.decide("deny", requests["A"])
    reply = resume(agent, result).final_output
    assert "denied" in reply
    assert "Refunded 9223372036854775809 for D." in reply
    assert world.refunds() == ["C 1", "D 9223372036854775809"]


def test_a_run_that_has_ended_is_not_resumed(world):
    agent = agent_with(refund, {"order": "A", "amount": 10}, pause=True)
    paused = start(agent)
    world.decide("approve")
    assert asyncio.run(apply_decisions(resume(agent, paused).to_state())) is None


def test_the_frameworks_own_approval_is_no_consent(world, later):
    agent = agent_with(refund, {"order": "A", "amount": 10}, pause=True)
    result = start(agent)
    state = result.to_state()
    state.approve(result.interruptions[0], always_approve=True)
    resumed = later(asyncio.run, Runner.run(agent, state))
    until(lambda: any(step == "watch" for step, _ in world.calls))
    world.decide("deny")
    assert "denied" in resumed.result(PATIENCE).final_output
    assert world.refunds() == []


def test_a_tools_own_need_for_approval_stays(world):
    careful = function_tool(shop.pay_back, name_override="refund", needs_approval=True)
    agent = agent_with(careful, {"order": "A", "amount": 1})
    assert resume(agent, start(agent)).interruptions
    assert world.refunds() == []


def test_an_error_that_the_sdk_turns_into_text_is_a_failure(world):
    @function_tool(failure_error_function=lambda context, error: f"Sorry: {error}")
    def refund(amount: int) -> str:
        raise RuntimeError("the bank is closed")

    assert start(agent_with(refund, {"amount": 1})).final_output == "Sorry: the bank is closed"
    assert world.run_state() == "failed"


def test_structured_output_stays_so_after_an_edit(world, later):
    @function_tool
    async def refund(amount: int) -> ToolOutputText:
        return ToolOutputText(text=f"Paid {amount}")

    result = later(start, agent_with(refund, {"amount": 10}))
    world.decide("edit", changes={"amount": 8})
    world.decide("approve")
    [output] = [item["output"] for item in result.result(PATIENCE).to_input_list() if "output" in item]
    assert [part["text"][-13:] for part in output] == ['{"amount": 8}', "Paid 8"]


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

    slow = function_tool(in_loop if is_async else in_thread, name_override="refund")
    assert ("pressed Stop" if is_async else "It finished.") in start(agent_with(slow, {"amount": 1})).final_output
    assert world.run_state() == ("ended" if is_async else "passed")
