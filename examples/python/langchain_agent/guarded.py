import shop
from gateway_consent.langchain import Guard
from langchain.agents import create_agent
from langchain.tools import tool
from langchain_stand_ins import ScriptedModel


@tool
def refund(order: str, amount: int) -> str:
    """Pay a customer back."""
    return shop.pay_back(order, amount)


agent = create_agent(ScriptedModel(), [refund], middleware=[Guard(refund)])


def start(run_id: str, prompt: str) -> str:
    config = {"configurable": {"thread_id": run_id}}
    return agent.invoke({"messages": [("user", prompt)]}, config)["messages"][-1].text
