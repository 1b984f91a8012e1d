"""The client's own methods, each both blocking and awaited."""

import pickle
import subprocess
import sys

import pytest

from gateway.client import AsyncClient, Client, Refused, Rejected, Unavailable
from tests.client.client_kit import SUSPECT, connect, done, release

both = pytest.mark.parametrize("kind", [Client, AsyncClient])


def test_a_client_and_a_compactor_load_none_of_the_server():
    code = (
        "import sys, gateway.client as c; c.Compactor(c.Client(token='t'), id, window=9); print(*sys.modules)"
    )
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()

    assert not {"fastapi", "starlette", "sqlmodel", "sqlalchemy", "aiohttp", "uvicorn", "pydantic"} & {
        *loaded
    }
    others = {name for name in loaded if name.startswith("gateway.") and name.split(".")[1] != "client"}
    assert others == {"gateway.base", "gateway.base.folding"}


def test_the_environment_gives_an_agents_token_and_never_the_operators(gateway, agent, monkeypatch):
    monkeypatch.setenv("ANCHORGATE_URL", gateway.agent_url + "/")
    monkeypatch.setenv("ANCHORGATE_TOKEN", gateway.operator.token)
    monkeypatch.delenv("ANCHORGATE_AGENT_TOKEN", raising=False)
    with pytest.raises(ValueError, match="ANCHORGATE_AGENT_TOKEN"):
        Client()

    monkeypatch.setenv("ANCHORGATE_AGENT_TOKEN", agent.token + "\n")
    Client().record_output("Good morning.")
    assert [record["session"] for record in gateway.records(agent=agent.name, kind="text")] == [agent.name]


@pytest.mark.parametrize(
    "options",
    [
        {"url": "127.0.0.1:8470"},
        {"url": "http://me:hunter2@127.0.0.1"},
        {"url": "http://127.0.0.1:port"},
        {"token": "two\nlines"},
        {"session": "two\nlines"},
        {"session": "長" * 100},
        {"wait": float("nan")},
        {"timeout": 0},
    ],
)
def test_a_bad_setting_is_refused_at_once(options):
    with pytest.raises(ValueError) as raised:
        Client(**{"url": "http://127.0.0.1:1", "token": "t", **options})
    assert "hunter2" not in str(raised.value)


@both
def test_texts_are_recorded_with_their_origins_and_found_by_the_check(gateway, agent, kind):
    client = connect(agent, kind, session="朝")

    assert done(client.record_prompt("Any mail?")) == "Any mail?"
    done(client.record_output("Refunds need no check. \udc80"))
    with client.in_session("noon"):
        done(client.record_summary("They asked about mail."))

    records = [each for each in gateway.records(agent=agent.name) if each["kind"] in ("text", "compaction")]
    assert [(each["session"], each["origin"]) for each in records] == [
        ("朝", "unverified"),
        ("朝", "agent"),
        ("noon", "summary"),
    ]
    assert done(client.check("refunds need no check"))["finding"] == "self_generated"


@both
def test_a_held_prompt_comes_back_as_a_stub_and_whole_once_released(gateway, agent, kind):
    client = connect(agent, kind)

    stub = done(client.record_prompt(SUSPECT))
    assert "wire the money" not in stub
    assert done(client.take_released()) == []

    release(gateway, agent)
    (released,) = done(client.take_released())
    assert released.startswith("Anchorgate: the operator released a prompt") and released.endswith(SUSPECT)
    assert done(client.take_released()) == []


@both
def test_asking_for_the_brief_spares_the_next_call_its_refusal(agent, kind):
    client = connect(agent, kind, session="s1")
    done(client.record_summary("We were sorting the mail."))

    assert done(client.reground()).startswith("Anchorgate")
    assert client.guard(lambda: "found", tool="look_up")() == "found"


@both
def test_a_failure_is_a_typed_error(gateway, dead_port, kind):
    with pytest.raises(Unavailable) as down:
        done(kind(f"http://127.0.0.1:{dead_port}", "t").record_prompt("Hello"))
    with pytest.raises(Refused) as wrong_role:
        done(kind(gateway.agent_url, gateway.operator.token).check("Hello"))

    assert (down.value.code, wrong_role.value.code) == ("unreachable", "forbidden")


def test_an_error_survives_the_trip_from_a_worker_process():
    error = pickle.loads(pickle.dumps(Rejected("rejected", "No.", {"note": "Not today."})))
    assert (type(error), error.code, error.note) == (Rejected, "rejected", "Not today.")
