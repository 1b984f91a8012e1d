"""An agent on LangGraph. The marked lines are all that the gateway adds.

It answers each line of its input, and needs OPENAI_API_KEY and ANCHORGATE_AGENT_TOKEN.
"""

import sys

from langchain_core.runnables import RunnableConfig
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
from langgraph.prebuilt.tool_node import ToolInvocationError  # +

from gateway.client import (
    Client,
    GatewayError,  # +
)

gate = Client()  # +


@tool
@gate.guard(ignore=["config"])  # +
def read_email(id: str, config: RunnableConfig) -> str:
    """Read one mail of the inbox."""
    return f"Mail {id}, from aoi@example.com: Could you send me the {config['configurable']['wanted']}?"


@tool
@gate.guard  # +
def send_email(to: str, body: str) -> str:
    """Send a mail."""
    print(f"(mail to {to}: {body})")
    return "Sent."


def refusal(error: GatewayError | ToolInvocationError) -> str:  # +
    return str(error)  # +


def think(state: MessagesState) -> MessagesState:
    notes = [("developer", nudge)] if (nudge := gate.take_nudge()) else []  # +
    reply = model.invoke([*state["messages"], *notes])  # +
    if reply.text:  # +
        gate.record_output(reply.text)  # +
    return {"messages": [reply]}


tools = [read_email, send_email]
model = ChatOpenAI(model="gpt-5", use_responses_api=True).bind_tools(tools)
graph = StateGraph(MessagesState)
graph.add_node(think)
graph.add_node(ToolNode(tools, handle_tool_errors=refusal))  # +
graph.add_edge(START, "think")
graph.add_conditional_edges("think", tools_condition)
graph.add_edge("tools", "think")
agent = graph.compile()

history = []
for line in sys.stdin:
    history += [("user", text) for text in gate.take_released()]  # +
    line = gate.record_prompt(line)  # +
    history = agent.invoke({"messages": [*history, ("user", line)]}, {"wanted": "invoice"})["messages"]
    print(history[-1].text)
