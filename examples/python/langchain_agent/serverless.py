import shop
from gateway_consent import run_to_resume, verify_webhook
from gateway_consent.langchain import Guard
from langchain.agents import create_agent
from langchain.tools import tool
from langchain_stand_ins import FileSaver, ScriptedModel


@tool
def refund(order: str, amount: int) -> str:
    """Pay a customer back."""
    return shop.pay_back(order, amount)


agent = create_agent(ScriptedModel(), [refund], middleware=[Guard(refund, pause=True)], checkpointer=FileSaver())


def start(run_id: str, prompt: str) -> str:
    config = {"configurable": {"thread_id": run_id}}
    return agent.invoke({"messages": [("user", prompt)]}, config)["messages"][-1].text


def webhook(body: bytes, headers: dict[str, str]) -> str | None:
    if run_id := run_to_resume(verify_webhook(body, headers)):
        return agent.invoke(None, {"configurable": {"thread_id": run_id}})["messages"][-1].text
    return None
