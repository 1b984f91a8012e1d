"""A halt, a spent budget or a pin ends the turn with one ordinary reply. Nothing gets around the budget."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import httpx
import pytest

from tests.doors.model import model_kit
from tests.doors.model.model_kit import (
    CHAT,
    DIALECTS,
    MESSAGES,
    RESPONSES,
    ask,
    declined,
    events_in,
    result_of,
    sse,
)
from tests.rig import Gateway, eventually

PAUSED = "Anchorgate: The operator has paused this agent, so this turn ends here."


def stream_until(agent, dialect, provider, interrupt):
    """All that the client gets, if `interrupt` is called once the first of it has come."""
    with agent.stream("POST", f"/model/llm{dialect.path}", json=dialect.request | {"stream": True}) as reply:
        chunks = reply.iter_raw()
        first = next(chunks)
        interrupt()
        assert provider.released.wait(20), "the provider's connection stays open"
        return first + b"".join(chunks)


def stall_in_one_piece(provider, dialect, events):
    """The gateway has read all of `events` by the time that the client has the first."""

    @provider.on(dialect.path)
    def answer(request):
        request.begin_stream()
        request.chunk(b"".join(map(sse, events)))
        request.rfile.read(1)
        provider.released.set()


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("stage", [2, 3])
def test_a_stopped_agent_hears_one_sentence(gateway, agent, provider, dialect, stream, stage):
    gateway.kill(stage, agent=agent.name)
    reply = ask(agent, dialect, stream=stream)
    assert (declined(reply), provider.seen) == ("stopped", [])
    assert reply.headers["content-type"] == ("text/event-stream" if stream else "application/json")
    assert PAUSED in reply.text
    assert result_of(gateway, reply)["outcome"] == "stopped"
    assert agent.get("/model/llm/v1/models").status_code == 423


def test_a_halt_ends_a_stream_with_one_sentence(gateway, agent, provider, dialect):
    stall_in_one_piece(provider, dialect, dialect.events[: dialect.in_text])
    content = stream_until(agent, dialect, provider, lambda: gateway.kill(3, agent=agent.name))

    assert content.startswith(b"".join(map(sse, dialect.events[: dialect.in_text])))
    assert PAUSED.encode() in content
    last, usual = events_in(content)[-1], dialect.events[-1]
    assert last == usual or last["type"] == usual["type"]
    [result] = gateway.records(kind="result", agent=agent.name)
    assert (result["outcome"], result["cut_by"], result["usage"]["estimated"]) == (
        "outcome_unknown",
        "stopped",
        True,
    )


def test_a_halt_never_closes_half_of_a_call(gateway, agent, provider, dialect):
    stall_in_one_piece(provider, dialect, dialect.events[: dialect.in_call])
    with pytest.raises(httpx.RemoteProtocolError):
        stream_until(agent, dialect, provider, lambda: gateway.kill(3, agent=agent.name))
    assert declined(ask(agent, dialect, stream=True)) == "stopped"


def test_a_halt_cuts_a_stream_that_has_a_tool_of_the_providers(gateway, agent, provider):
    stall_in_one_piece(provider, MESSAGES, MESSAGES.events[: MESSAGES.in_text])
    searching = replace(MESSAGES, request=MESSAGES.request | {"tools": [{"type": "web_search_20250305"}]})
    content = stream_until(agent, searching, provider, lambda: gateway.kill(3, agent=agent.name))
    assert PAUSED.encode() in content
    results = gateway.records(kind="result", agent=agent.name)
    assert ["usage" in each for each in results] == [False, True]


def test_a_halt_breaks_a_stream_whose_clean_end_would_spoil_the_history(gateway, agent, provider):
    thinking = {
        "type": "content_block_start",
        "index": 0,
        "content_block": {"type": "thinking", "thinking": ""},
    }
    stall_in_one_piece(provider, MESSAGES, [MESSAGES.events[0], thinking])
    with pytest.raises(httpx.RemoteProtocolError):
        stream_until(agent, MESSAGES, provider, lambda: gateway.kill(3, agent=agent.name))


def test_a_halt_ends_the_wait_for_a_reply_that_is_not_streamed(gateway, agent, provider, dialect):
    provider.on(dialect.path)(lambda request: request.hang())
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(ask, agent, dialect)
        eventually(lambda: provider.seen)
        gateway.kill(3, agent=agent.name)
        assert declined(asking.result()) == "stopped"


def test_a_pin_on_outbound_calls_spares_the_model_and_one_on_the_upstream_cuts_it(gateway, agent, provider):
    def pin(**terms):
        gateway.operator.post("/v1/pins", json={"agent": agent.name, **terms}).raise_for_status()

    assert ask(agent).json() == MESSAGES.whole
    pin(classes=["outbound", "billing", "local"])
    assert ask(agent).json() == MESSAGES.whole

    stall_in_one_piece(provider, MESSAGES, MESSAGES.events[: MESSAGES.in_text])
    assert b"paused this request" in stream_until(agent, MESSAGES, provider, lambda: pin(tool="llm"))
    assert declined(ask(agent)) == "pinned"


def test_a_request_for_a_summary_gets_an_error_and_not_a_sentence_to_keep(gateway, agent, provider):
    gateway.kill(3, agent=agent.name)
    assert agent.post("/model/llm/v1/responses/compact", json=RESPONSES.request).status_code == 423
    assert ask(agent, RESPONSES, input=[{"type": "compaction_trigger"}]).status_code == 423
    assert ask(agent, MESSAGES, compaction={"type": "summarize"}).status_code == 423


@pytest.fixture
def another_gateway(tmp_path, provider, dead_port):
    settings = json.loads(model_kit.settings(provider.url, dead_port)) | {"shutdown": {"grace": "0s"}}
    with closing(
        Gateway(tmp_path / "home", json.dumps(settings), model_kit.POLICY, {"MODEL_KEY": "k"})
    ) as made:
        yield made


def test_a_restart_breaks_a_stream_so_that_the_client_asks_again(another_gateway, provider):
    gateway = another_gateway.start()
    stall_in_one_piece(provider, MESSAGES, MESSAGES.events[: MESSAGES.in_text])
    with pytest.raises(httpx.RemoteProtocolError):
        stream_until(gateway.agent(), MESSAGES, provider, lambda: gateway.process.send_signal(signal.SIGTERM))


@pytest.mark.parametrize("name", DIALECTS)
def test_a_spent_budget_ends_the_turn_and_leaves_the_side_routes_open(agent, provider, name):
    dialect, capped = DIALECTS[name], f"capped-{name}"
    assert [
        "anchorgate-refused" in ask(agent, dialect, capped, stream=it).headers for it in (True, False)
    ] == [
        False,
        False,
    ]
    for stream in (True, False):
        assert declined(ask(agent, dialect, capped, stream=stream)) == "over_budget"
    assert len(provider.seen) == 2
    assert agent.post(f"/model/{capped}/v1/messages/count_tokens", json=MESSAGES.request).status_code == 200


def test_a_stream_with_no_figures_counts_as_an_estimate(gateway, agent, provider):
    @provider.on(CHAT.path)
    def without_usage(request):
        long = CHAT.events[0] | {"choices": [{"index": 0, "delta": {"content": "word " * 3000}}]}
        CHAT.stream(request, [long, "[DONE]"])
        request.chunk(b"")

    reply = ask(agent, CHAT, stream=True, messages=[{"role": "user", "content": "word " * 2000}])
    usage = result_of(gateway, reply)["usage"]
    assert (usage["estimated"], usage["input_tokens"] >= 2000, usage["output_tokens"] >= 3000) == (True,) * 3


def test_hanging_up_before_the_figures_does_not_make_a_request_free(gateway, agent, provider, dialect):
    provider.on(dialect.path)(dialect.stalling_after(dialect.in_text))
    with agent.stream("POST", f"/model/llm{dialect.path}", json=dialect.request | {"stream": True}) as reply:
        next(reply.iter_raw())
    [result] = eventually(lambda: gateway.records(kind="result", agent=agent.name))
    assert result["usage"]["estimated"]
    assert min(result["usage"]["input_tokens"], result["usage"]["output_tokens"]) > 0


def test_a_background_response_counts_as_the_most_that_it_could_cost(gateway, agent, provider):
    provider.on(RESPONSES.path)(lambda request: request.reply({"status": "queued", "usage": None}))
    reply = ask(agent, RESPONSES, background=True, max_output_tokens=9000)
    assert result_of(gateway, reply)["usage"]["output_tokens"] == 9000


def test_embeddings_and_batches_that_the_policy_allows_are_held_to_the_budget(gateway, agent, provider):
    def post(path, body):
        return agent.post(f"/model/capped-jobs/v1{path}", json=body)

    provider.on("/v1/embeddings")(lambda request: request.reply({"usage": {"prompt_tokens": 8}}))
    embedding = {"model": "text-embedding-3-small", "input": "Hello"}
    assert result_of(gateway, post("/embeddings", embedding))["usage"] == {
        "input_tokens": 8,
        "output_tokens": 0,
    }
    assert post("/batches", {"input_file_id": "file-1"}).json()["code"] == "over_budget"

    batch = {"requests": [{"custom_id": str(n), "params": MESSAGES.request} for n in range(4)]}
    assert result_of(gateway, post("/messages/batches", batch))["usage"]["output_tokens"] == 2000
    assert [
        post(*each).json()["code"] for each in (("/messages/batches", batch), ("/embeddings", embedding))
    ] == ["over_budget"] * 2
    assert agent.post("/model/capped-jobs/v1/batches/1/cancel").status_code == 200


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/threads/thread_1/runs", {"assistant_id": "asst_1"}),
        ("/images/generations", {"prompt": "A cat."}),
        ("/completions", {"model": "m", "models": ["dear"], "prompt": "Go on."}),
    ],
)
def test_a_permitted_path_with_no_one_model_is_no_way_around_a_budget(agent, provider, path, body):
    refused = agent.post(f"/model/capped-text/v1{path}", json=body).json()
    assert (refused["code"], "cannot count" in refused["detail"], provider.seen) == ("over_budget", True, [])
    assert agent.post("/model/capped-text/v1/files", json={}).status_code == 200


def test_a_dollar_budget_refuses_a_fallback_with_no_price(agent, provider):
    assert declined(ask(agent, upstream="dollars", model="gpt-4.1", fallbacks=["odd"])) == "over_budget"
    assert "anchorgate-refused" not in ask(agent, upstream="dollars", model="gpt-4.1").headers


def test_text_from_another_path_is_not_free_for_having_no_limit_and_no_figures(gateway, agent, provider):
    provider.on("/v1/completions")(lambda request: request.reply({"choices": [{"text": "word " * 900}]}))
    reply = agent.post("/model/capped-text/v1/completions", json={"model": "m", "prompt": "Go on."})
    assert result_of(gateway, reply)["usage"]["output_tokens"] >= 900
