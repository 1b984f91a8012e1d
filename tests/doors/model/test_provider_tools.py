"""What a request would have the provider do is judged before the request leaves."""

import json

import pytest

from gateway.base.web.problem import Problem
from gateway.doors.model.provider_tools import MOST_TOOLS, provider_tools
from tests.doors.model.model_kit import MESSAGES, RESPONSES, ask, declined
from tests.rig import eventually

FETCH = {"type": "web_fetch_20250910", "name": "web_fetch"}
LINK = "https://files.example/a.png?secret"


def mcp(url, **more):
    return {"type": "mcp", "server_label": "it", "server_url": url, **more}


def saying(*parts):
    return [{"role": "user", "content": list(parts)}]


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ({"tools": [{"type": "web_search_20250305", "name": "Read"}]}, ["web_search"]),
        ({"tools": [{"type": "web_search_preview_2025_03_11"}, FETCH]}, ["web_search", "web_fetch"]),
        ({"tools": [{"type": "code_execution_20250825"}]}, ["llm.code_execution"]),
        ({"tools": [{"type": "code_interpreter"}]}, ["llm.code_execution"]),
        ({"tools": [{"type": "shell", "environment": {"type": "container_auto"}}]}, ["llm.code_execution"]),
        ({"tools": [{"type": "Read"}, {"type": "new kind/2"}]}, ["llm.Read", "llm.new_kind_2"]),
        ({"tools": [{"googleSearch": {}}]}, ["llm.unknown"]),
        ({"tools": [{"name": "a", "Type": "web_fetch_20250910"}]}, ["llm.unknown"]),
        ({"tools": {"type": "file_search"}}, ["llm.file_search"]),
        ({"tools": [{"type": "namespace", "name": "n", "tools": [mcp(LINK)]}]}, ["llm.mcp"]),
        ({"input": [{"type": "additional_tools", "tools": [{"type": "web_search"}]}]}, ["web_search"]),
        ({"messages": saying({"type": "tool_addition", "tool": {"definition": FETCH}})}, ["web_fetch"]),
        (
            {"messages": saying({"type": "compaction", "tool_changes": [{"tool": {"definition": FETCH}}]})},
            ["web_fetch"],
        ),
        ({"mcp_servers": [{"type": "url", "url": LINK}], "tools": [{"type": "mcp_toolset"}]}, ["llm.mcp"]),
        ({"web_search_options": {}}, ["web_search"]),
        ({"model": "gpt-4o-search-preview"}, ["web_search"]),
        ({"model": "m", "models": ["a/b:online:nitro"]}, ["web_search"]),
        ({"model": "m", "fallbacks": ["gpt-4o-search-preview"]}, ["web_search"]),
        ({"messages": saying({"type": "file", "file": {"file_data": LINK}})}, ["web_fetch"]),
        ({"messages": saying({"type": "document_url", "document_url": LINK})}, ["web_fetch"]),
        ({"prompt": {"id": "pmpt_1"}, "background": True}, ["llm.stored_prompt", "llm.background"]),
        ({"messages": saying({"type": "image_url", "image_url": {"url": LINK}})}, ["web_fetch"]),
        ({"input": [{"type": "function_call_output", "output": [{"file_url": LINK}]}]}, ["web_fetch"]),
        ({"messages": saying({"content": [{"source": {"type": "url", "url": LINK}}]})}, ["web_fetch"]),
        # The client runs these, or they are only data.
        (
            {"messages": saying(*({"file": {"file_data": it}} for it in ("JVBERi0x", "data:a/b;base64,AA")))},
            [],
        ),
        ({"tools": [{"name": "web_search"}, {"type": "function", "function": {"name": "web_fetch"}}]}, []),
        (
            {
                "tools": [
                    {"type": it} for it in ("bash_20250124", "computer_use_preview", "shell", "tool_search")
                ]
            },
            [],
        ),
        ({"messages": saying({"type": "tool_use", "input": {"tools": [FETCH], "image_url": LINK}})}, []),
        ({"messages": saying({"image_url": {"url": "data:image/png;base64,AA"}}), "background": False}, []),
    ],
)
def test_the_providers_tools_are_found_wherever_they_are(body, names):
    assert [tool.name("llm") for tool in provider_tools(body)] == names


@pytest.mark.parametrize(
    "url",
    [
        "https://evil.example\\@wiki.example/",
        "https://wiki.example@evil.example",
        "wiki.example",
        "https://[",
        "",
    ],
)
def test_an_address_with_two_readings_names_no_host(url):
    assert provider_tools({"tools": [mcp(url)]})[0].address == (None, None)


def test_their_number_is_bounded():
    with pytest.raises(Problem, match="more than"):
        provider_tools({"tools": [mcp(f"https://{n}.example") for n in range(MOST_TOOLS + 1)]})


def test_a_web_search_runs_under_the_shipped_policy_and_is_on_record(gateway, agent, provider):
    assert ask(agent, tools=[{"type": "web_search_20250305", "max_uses": 3}]).json() == MESSAGES.whole
    request, search = gateway.records(kind="call", agent=agent.name)
    assert (search["tool"], search["door"], search["rules"]) == ("web_search", "provider", ["web-search"])
    results = gateway.records(kind="result", agent=agent.name)
    assert {each["call"]: each["outcome"] for each in results} == dict.fromkeys(
        [request["call"], search["call"]], "completed"
    )


def test_a_kind_that_the_policy_does_not_know_keeps_the_request_here(gateway, agent, provider):
    reply = ask(agent, tools=[{"type": "teleport_20270101"}])
    assert (declined(reply), provider.seen) == ("denied", [])
    assert "`llm.teleport`" in reply.json()["content"][0]["text"]
    assert not any("usage" in each for each in gateway.records(kind="result", agent=agent.name))
    [alert] = eventually(lambda: gateway.alerts("unmatched_call"))
    assert "--tool llm.teleport" in alert["text"]


def test_an_exception_for_one_server_covers_no_other(gateway, agent, provider):
    ours = mcp("https://wiki.example/mcp", authorization="the0agents0own0secret")
    assert ask(agent, RESPONSES, tools=[ours]).json() == RESPONSES.whole
    assert (
        declined(ask(agent, RESPONSES, tools=[ours, mcp("https://other.example/mcp")])) == "approval_pending"
    )
    assert len(provider.seen) == 1
    assert "own0secret" not in json.dumps(gateway.records(agent=agent.name))


def test_approvals_cover_that_one_request_once_and_none_is_lost_to_another(gateway, agent, provider):
    def asked(**more):
        return ask(agent, tools=[FETCH, mcp("https://other.example/mcp")], **more)

    for _ in range(2):
        reply = asked()
        [card] = gateway.cards(agent)
        assert (declined(reply), card["id"] in reply.text) == ("approval_pending", True)
        gateway.approve(card["id"])
    assert declined(asked(system="Another request.")) == "approval_pending"
    assert provider.seen == []

    assert asked().json() == MESSAGES.whole
    assert (declined(asked()), len(provider.seen)) == ("approval_pending", 1)


def test_counting_tokens_runs_no_tool_but_may_fetch_a_link(agent, provider):
    def count(**more):
        return agent.post("/model/llm/v1/messages/count_tokens", json=MESSAGES.request | more).status_code

    assert count(tools=[FETCH]) == 200
    assert count(messages=saying({"type": "image", "source": {"type": "url", "url": LINK}})) == 428
