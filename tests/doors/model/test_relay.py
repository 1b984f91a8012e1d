"""What passes between an agent and its model, and what does not."""

import gzip
import json
import time

import httpx
import pytest

from gateway.base.credentials import PLACEHOLDER
from gateway.base.zstd import zstd
from tests.doors.model.model_kit import (
    CACHED,
    CHAT,
    INPUT,
    KEY,
    MESSAGES,
    OUTPUT,
    ask,
    declined,
    result_of,
    sse,
)
from tests.rig.gateway import read_reply

LOGIN = "subscription0login0of0the0agent0itself"


def everything_logged(gateway):
    return json.dumps(gateway.records())


@pytest.mark.parametrize("stream", [False, True])
def test_the_bytes_pass_unchanged_both_ways_and_are_counted(gateway, agent, provider, dialect, stream):
    body = json.dumps(dialect.request | {"stream": stream}, indent=3).encode()
    direct = httpx.post(provider.url + dialect.path, content=body, trust_env=False)
    relayed = agent.post(f"/model/llm{dialect.path}?beta=true", content=body)

    assert (relayed.content, relayed.headers["content-type"]) == (
        direct.content,
        direct.headers["content-type"],
    )
    assert (provider.seen[1].target, provider.seen[1].body) == (f"{dialect.path}?beta=true", body)
    [call] = gateway.records(kind="call", agent=agent.name)
    assert (call["door"], call["rules"], call["args"]["model"]) == (
        "model",
        ["builtin:model"],
        dialect.request["model"],
    )
    assert "Tidy up" not in json.dumps(call)
    counted = {"input_tokens": INPUT, "output_tokens": OUTPUT, "cache_read_tokens": CACHED}
    assert result_of(gateway, relayed)["usage"] == counted | {"model": dialect.request["model"]}
    assert gateway.cards(agent) == []


def test_words_and_calls_arrive_while_the_model_is_still_writing(agent, provider, dialect):
    provider.on(dialect.path)(dialect.stalling_after(dialect.in_call))
    expected, received = b"".join(map(sse, dialect.events[: dialect.in_call])), b""
    with agent.stream("POST", f"/model/llm{dialect.path}", json=dialect.request | {"stream": True}) as reply:
        chunks = reply.iter_raw()
        while len(received) < len(expected):
            received += next(chunks)
    assert received == expected
    assert provider.released.wait(20), "the provider went on writing for a client that had left"


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
def test_a_stream_may_be_split_anywhere_and_end_its_lines_in_any_way(gateway, agent, provider, line_end):
    content = (b": comment\n\n" + b"".join(map(sse, MESSAGES.events))).replace(b"\n", line_end)

    @provider.on(MESSAGES.path)
    def trickle(request):
        request.begin({"transfer-encoding": "chunked"})  # Some servers give no type.
        for start in range(0, len(content), 7):
            request.chunk(content[start : start + 7])
        request.chunk(b"")

    reply = ask(agent, stream=True)
    assert reply.content == content
    assert result_of(gateway, reply)["usage"]["output_tokens"] == OUTPUT


def test_a_provider_that_stays_on_the_line_after_the_last_event_delays_nobody(agent, provider, dialect):
    provider.on(dialect.path)(dialect.stalling_after(None))
    assert ask(agent, dialect, stream=True).content == b"".join(map(sse, dialect.events))


def test_the_last_event_waits_until_the_outcome_is_recorded(gateway, agent, provider, dialect):
    provider.on(dialect.path)(dialect.stalling_after(None))
    received = b""
    with agent.stream("POST", f"/model/llm{dialect.path}", json=dialect.request | {"stream": True}) as reply:
        chunks = reply.iter_raw()
        while not received.endswith(sse(dialect.events[-1])):
            received += next(chunks)
        assert gateway.records(kind="result", call=reply.headers["anchorgate-call"])


def test_the_connection_to_the_provider_outlasts_a_tool_call(agent, provider):
    came_from = []

    @provider.on(MESSAGES.path)
    def note(request):
        came_from.append(request.client_address)
        MESSAGES.answer(request)

    ask(agent, stream=True)
    time.sleep(1.6)  # A connection to any other upstream is given up by now.
    ask(agent, stream=True)
    assert came_from[0] == came_from[1]


def test_the_gateway_sets_the_key_and_passes_the_clients_other_headers(agent, provider):
    passed = {"anthropic-version": "2023-06-01", "anthropic-beta": "a,b", "x-app": "cli", "session-id": "s"}
    dropped = {
        "cookie": "a=b",
        "x-portkey-custom-host": "h",
        "openai-organization": "o",
        "x-copy": agent.token,
    }
    ask(agent, headers=passed | dropped | {"anchorgate-session": "one"})
    [seen] = provider.seen
    assert seen.headers.items() >= (passed | {"x-api-key": KEY}).items()
    assert seen.headers.keys().isdisjoint({*dropped, "authorization", "anchorgate-session"})


def test_the_agent_cannot_put_its_own_login_in_place_of_the_key(agent, provider):
    ask(agent, headers={"anchorgate-token": agent.token, "authorization": f"Bearer {LOGIN}"})
    assert LOGIN not in str(provider.seen)


@pytest.mark.parametrize("stream", [False, True])
def test_a_key_that_the_provider_repeats_is_blanked(gateway, agent, provider, stream):
    error = {"type": "error", "error": {"type": "authentication_error", "message": f"Bad key {KEY}."}}

    @provider.on(MESSAGES.path)
    def repeat(request):
        if not stream:
            content = gzip.compress(json.dumps(error).encode())
            return request.reply(content, 401, {"x-key": KEY, "content-encoding": "gzip"})
        request.begin_stream()
        for piece in (*sse(error).partition(KEY[:9].encode()), b""):
            request.chunk(piece)

    reply = ask(agent, stream=stream)
    assert reply.status_code == (200 if stream else 401)
    assert f"Bad key {PLACEHOLDER}." in reply.text
    assert KEY not in reply.text + str(reply.headers) + everything_logged(gateway)
    result = result_of(gateway, reply)
    assert (result["reason"].startswith("authentication_error: Bad key"), "usage" in result) == (True, False)


def test_a_key_that_is_a_plain_word_spoils_no_answer(agent, provider):
    provider.on(CHAT.path)(lambda request: request.reply({"text": "Install ollama first."}))
    assert ask(agent, CHAT, "versioned").json() == {"text": "Install ollama first."}


def test_a_subscriptions_login_is_passed_on_and_never_logged(gateway, agent, provider):
    error = {"error": {"type": "authentication_error", "message": f"{LOGIN} has expired"}}
    for path in (MESSAGES.path, "/v1/files/7"):
        provider.on(path)(lambda request: request.reply(error, 401))
    own = {"authorization": f"Bearer {LOGIN}", "chatgpt-account-id": "account-1"}
    headers = {"anchorgate-token": agent.token, **own}

    assert ask(agent, MESSAGES, "login", headers).json() == error
    assert agent.get("/model/login/v1/files/7", headers=headers).status_code == 401
    card = agent.post("/model/login/v1/files", json={}, headers=headers).json()["approval_id"]
    assert [seen.headers.items() >= own.items() for seen in provider.seen] == [True, True]
    assert agent.token not in str(provider.seen)
    kept = [path.read_bytes() for path in gateway.home.root.rglob("*") if path.is_file()]
    assert [content for content in kept if LOGIN.encode() in content] == []
    assert LOGIN not in gateway.operator.get(f"/v1/approvals/{card}").text


@pytest.mark.parametrize("also_in_its_own_header", [False, True])
def test_the_gateways_token_is_never_taken_for_a_login(agent, provider, also_in_its_own_header):
    ask(agent, MESSAGES, "login", {"anchorgate-token": agent.token} if also_in_its_own_header else {})
    assert "authorization" not in provider.seen[0].headers


def test_a_token_that_has_got_into_the_history_is_blanked_and_the_conversation_goes_on(agent, provider):
    reply = ask(agent, messages=[{"role": "user", "content": f"TOKEN={agent.token}"}])
    assert reply.json() == MESSAGES.whole
    assert json.loads(provider.seen[0].body)["messages"][0]["content"] == f"TOKEN={PLACEHOLDER}"


@pytest.mark.parametrize("path", ["/v1/chat/completions", "/chat/completions"])
def test_v1_may_be_in_the_url_and_in_the_path(agent, provider, path):
    assert agent.post(f"/model/versioned{path}", json=CHAT.request).json() == CHAT.whole


@pytest.mark.parametrize(
    "line",
    [
        *(
            "POST /v1/messages/count_tokens",
            "POST /v1/responses/input_tokens",
            "GET /v1/models?client_version=1",
        ),
        *(
            "GET /v1/models/org%2Fname",
            "GET /models",
            "GET /api/tags",
            "POST /api/show",
            "GET /api/v1/models",
        ),
        *("GET /props", "GET /v1/props", "GET /version", "HEAD /"),
    ],
)
def test_side_routes_pass_with_no_card_and_cost_nothing(gateway, agent, provider, line):
    method, target = line.split()
    reply = agent.request(method, f"/model/llm{target}", json=MESSAGES.request if method == "POST" else None)
    assert (reply.status_code, [seen.target for seen in provider.seen]) == (200, [target])
    assert "usage" not in result_of(gateway, reply)


def test_a_websocket_is_told_to_use_http(agent, provider):
    upgrade = ("connection: Upgrade", "upgrade: websocket", "sec-websocket-version: 13")
    assert read_reply(agent.raw("GET /model/llm/v1/responses", *upgrade)) == (426, "no_websocket")
    assert provider.seen == []


def test_other_paths_are_ordinary_calls(gateway, agent, provider):
    beta = {"anthropic-beta": "files-api", "anthropic-version": "2023-06-01"}
    assert agent.get("/model/llm/v1/files/7", headers=beta).status_code == 200
    pending = agent.post("/model/llm/v1/files", files={"file": ("a.txt", b"text")})
    assert pending.status_code == 428
    for path in (
        "/v1/messages/batches",
        "/v1/organizations/api_keys/1",
        "/v1/threads/1/messages",
        "/v1/messages/",
    ):
        assert agent.post(f"/model/llm{path}", json=MESSAGES.request).json()["code"] == "denied"
    assert agent.post("/proxy/llm/v1/messages", json=MESSAGES.request).status_code == 404

    assert agent.post(f"/v1/approvals/{gateway.approve(pending)}/run").status_code == 200
    assert [(seen.target, seen.headers["x-api-key"]) for seen in provider.seen] == [
        ("/v1/files/7", KEY),
        ("/v1/files", KEY),
    ]
    assert provider.seen[0].headers.items() >= beta.items()


@pytest.mark.parametrize(
    ("content", "headers", "status"),
    [
        (b'{"model": "claude-haiku", "model": "claude-opus"}', {}, 400),
        (b'{"model": "claude-haiku", "Model": "claude-opus"}', {}, 400),
        (b'{"model": "m", "TOOLS": [{"type": "web_fetch_20250910"}]}', {}, 400),
        (b'{"model": "m", "Web_Search_Options": {}}', {}, 400),
        (b'{"model": ["claude-opus"]}', {}, 400),
        (json.dumps({"model": "m", "models": ["m"] * 16 + ["claude-opus"]}).encode(), {}, 400),
        (b"[]", {}, 400),
        (b'{"model": ', {}, 400),
        (gzip.compress(b'{"model": "claude-opus"}', mtime=0), {"content-encoding": "gzip"}, 415),
    ],
)
def test_a_request_with_two_readings_or_none_is_an_error(gateway, agent, provider, content, headers, status):
    reply = agent.post("/model/llm/v1/messages", content=content, headers=headers)
    assert (reply.status_code, reply.headers["x-should-retry"], provider.seen) == (status, "false", [])
    assert reply.json()["error"]["message"].startswith("Anchorgate: ")
    assert gateway.records(kind="call", agent=agent.name)[0]["malformed"]


def test_only_an_agents_token_opens_the_door(gateway, provider):
    for token, status in (("", 401), ("sk-a-providers-key", 401), (gateway.operator.token, 403)):
        assert ask(gateway.client(gateway.agent_url, token)).status_code == status
    assert provider.seen == []


def test_the_policy_can_refuse_a_model_wherever_the_request_names_it(agent, provider):
    for more in (
        {"model": "claude-opus-4"},
        {"fallbacks": [{"model": "claude-opus-4"}]},
        {"fallbacks": ["claude-opus-4"]},
        {"models": ["x/opus"]},
    ):
        reply = ask(agent, **more)
        assert declined(reply) == "denied"
        assert "Use a smaller model." in reply.json()["content"][0]["text"]
    assert provider.seen == []


def test_a_providers_error_and_its_advice_reach_the_client(gateway, agent, provider):
    error = {"type": "error", "error": {"type": "rate_limit_error", "message": "Slow down."}}
    provider.on(MESSAGES.path)(lambda request: request.reply(error, 429, {"retry-after": "7"}))
    reply = ask(agent, stream=True)
    assert (reply.status_code, reply.headers["retry-after"], reply.json()) == (429, "7", error)
    assert (len(provider.seen), "usage" in result_of(gateway, reply)) == (1, False)


def test_a_fault_on_the_way_is_an_error_that_clients_retry(gateway, agent, provider):
    unreachable = ask(agent, MESSAGES, "dead")
    assert (unreachable.status_code, unreachable.json()["code"]) == (502, "upstream_unreachable")
    assert "usage" not in gateway.records(kind="result", agent=agent.name)[0]

    provider.on(MESSAGES.path)(lambda request: setattr(request, "close_connection", True))
    assert ask(agent).status_code == 502
    assert ask(agent, tools=[{"type": "web_search_20250305"}]).status_code == 424, "its tool may have run"


def test_a_stream_that_breaks_breaks_for_the_client_too(agent, provider):
    @provider.on(MESSAGES.path)
    def break_off(request):
        MESSAGES.stream(request, MESSAGES.events[:4])
        request.close_connection = True

    with pytest.raises(httpx.RemoteProtocolError):
        ask(agent, stream=True)


def test_a_malformed_chunk_breaks_the_stream_for_the_client_too(agent, provider):
    @provider.on(MESSAGES.path)
    def garble(request):
        MESSAGES.stream(request, MESSAGES.events[:4])
        request.garble()

    with pytest.raises(httpx.RemoteProtocolError):
        ask(agent, stream=True)


def test_a_request_in_zstd_is_judged_and_sent_plain(agent, provider):
    def send(content):
        return agent.post("/model/llm/v1/messages", content=content, headers={"content-encoding": "zstd"})

    plain = json.dumps(MESSAGES.request).encode()
    assert send(zstd.compress(plain)).json() == MESSAGES.whole
    assert declined(send(zstd.compress(plain.replace(b"sonnet", b"opus")))) == "denied"
    bad = [plain, zstd.compress(plain)[:-1], zstd.compress(plain) * 2, zstd.compress(b" " * 2**25)]
    assert [send(content).status_code for content in bad] == [400, 400, 400, 413]
    [seen] = provider.seen
    assert (seen.body, "content-encoding" in seen.headers) == (plain, False)
