import shop
from agents import Agent, Runner, function_tool
from openai_stand_ins import ScriptedModel


@function_tool
def refund(order: str, amount: int) -> str:
    """Pay a customer back."""
    return shop.pay_back(order, amount)


agent = Agent(name="Support", model=ScriptedModel(), tools=[refund])


async def start(run_id: str, prompt: str) -> str:
    result = await Runner.run(agent, prompt)
    return result.final_output
