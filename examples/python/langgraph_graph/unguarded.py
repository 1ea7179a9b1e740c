import shop
from langchain.tools import tool
from langchain_stand_ins import ScriptedModel
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


@tool
def refund(order: str, amount: int) -> str:
    """Pay a customer back."""
    return shop.pay_back(order, amount)


model = ScriptedModel().bind_tools([refund])
graph = StateGraph(MessagesState)
graph.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
graph.add_node("tools", ToolNode([refund]))
graph.add_edge(START, "model")
graph.add_conditional_edges("model", tools_condition)
graph.add_edge("tools", "model")
agent = graph.compile()


def start(run_id: str, prompt: str) -> str:
    config = {"configurable": {"thread_id": run_id}}
    return agent.invoke({"messages": [("user", prompt)]}, config)["messages"][-1].text
