import shop
from agents import Agent, Runner, RunState, function_tool
from gateway_consent import run_to_resume, verify_webhook
from gateway_consent.openai_agents import apply_decisions, guard
from openai_stand_ins import ScriptedModel


@guard(pause=True)
@function_tool
def refund(order: str, amount: int) -> str:
    """Pay a customer back."""
    return shop.pay_back(order, amount)


agent = Agent(name="Support", model=ScriptedModel(), tools=[refund])


async def start(run_id: str, prompt: str) -> str:
    result = await Runner.run(agent, prompt, context={"run_id": run_id})
    shop.save(run_id, result.to_state().to_string().encode())
    return result.final_output


async def webhook(body: bytes, headers: dict[str, str]) -> str | None:
    run_id = run_to_resume(verify_webhook(body, headers))
    if run_id and (state := await apply_decisions(await RunState.from_string(agent, shop.load(run_id).decode()))):
        result = await Runner.run(agent, state)
        shop.save(run_id, result.to_state().to_string().encode())
        return result.final_output
    return None
