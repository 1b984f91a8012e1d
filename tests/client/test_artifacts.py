"""A LangChain tool may return `(content, artifact)`, and the artifact stays in the graph's state."""

import json
import subprocess

import pytest

from tests import ROOT
from tests.client.client_kit import SUSPECT, connect
from tests.rig.sandbox import TOOLS

PYTHON = TOOLS / "frameworks/bin/python"
GRAPH = """
import json, sys
from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode
from gateway.client import Client, GatewayError

class Page:
    def __init__(self, text):
        self.text = text

SUSPECT = sys.argv[1]
RESULTS = {
    "harmless": ("Found one.", {"rows": 1}),
    "in the content": (SUSPECT, {"raw": "KUMQUAT"}),
    "in a document": ("Found one.", [Document(SUSPECT)]),
    "in an object": ("Found one.", Page(SUSPECT)),
    "far down": ("Found one.", ["." * 2**21, SUSPECT]),
}

@tool(response_format="content_and_artifact")
@Client().guard
def look_up(case: str):
    "Look it up."
    return RESULTS[case]

def refusal(error: GatewayError) -> str:
    return str(error)

graph = StateGraph(MessagesState)
graph.add_node(ToolNode([look_up], handle_tool_errors=refusal)).add_edge(START, "tools")
calls = [{"name": "look_up", "args": {"case": case}, "id": case} for case in RESULTS]
state = graph.compile().invoke({"messages": [AIMessage("", tool_calls=calls)]})
told = {each.tool_call_id: [each.content[:25], repr(each.artifact)[:99]] for each in state["messages"][1:]}
print(json.dumps(told))
"""


@pytest.mark.skipif(not PYTHON.exists(), reason="needs the frameworks that .ci/tools installs")
def test_a_held_result_leaves_no_artifact_and_the_run_goes_on(gateway, agent, tmp_path):
    environment = {
        "PYTHONPATH": str(ROOT),
        "HOME": str(tmp_path),
        "ANCHORGATE_URL": gateway.agent_url,
        "ANCHORGATE_AGENT_TOKEN": agent.token,
        "LANGSMITH_TRACING": "false",
    }
    done = subprocess.run([PYTHON, "-c", GRAPH, SUSPECT], env=environment, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr[-500:]
    messages = json.loads(done.stdout)
    assert messages.pop("harmless") == ["Found one.", "{'rows': 1}"]
    assert messages == {case: ["Anchorgate: The call ran.", "None"] for case in messages}


def test_a_result_that_is_too_large_to_report_is_withheld(gateway, agent):
    look_up = connect(agent).guard(lambda: "\1" * 2**22 + SUSPECT, tool="look_up")

    assert "too large to check" in look_up()
    assert gateway.records(agent=agent.name, kind="result", outcome="completed")
