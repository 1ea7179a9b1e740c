import shop
from gateway_consent import run_to_resume, verify_webhook
from gateway_consent.langchain import Guard
from langchain.tools import tool
from langchain_stand_ins import FileSaver, ScriptedModel
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


@tool
def refund(order: str, amount: int) -> str:
    """Pay a customer back."""
    return shop.pay_back(order, amount)


model = ScriptedModel().bind_tools([refund])
graph = StateGraph(MessagesState)
graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
graph.add_node("tools", ToolNode([refund], wrap_tool_call=Guard(refund, pause=True).wrap_tool_call))
graph.add_edge(START, "model")
graph.add_conditional_edges("model", tools_condition)
graph.add_edge("tools", "model")
agent = graph.compile(checkpointer=FileSaver())


def start(run_id: str, prompt: str) -> str:
    config = {"configurable": {"thread_id": run_id}}
    return agent.invoke({"messages": [("user", prompt)]}, config)["messages"][-1].text


def webhook(body: bytes, headers: dict[str, str]) -> str | None:
    if run_id := run_to_resume(verify_webhook(body, headers)):
        return agent.invoke(None, {"configurable": {"thread_id": run_id}})["messages"][-1].text
    return None
