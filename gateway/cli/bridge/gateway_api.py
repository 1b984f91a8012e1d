"""What the bridge asks of the gateway. Neither of its tokens can approve, release or resume anything."""

import time
from contextlib import suppress
from typing import Any, NamedTuple

import httpx

from gateway.base.console import ExplainedError
from gateway.base.home import Home
from gateway.base.latch import Stage
from gateway.base.web import tls
from gateway.cli.bridge.errors import RequestFailed
from gateway.cli.remote import Json, Remote, segment

_ANSWER_SECONDS = 5
_RECORD_SECONDS = 30
_STEPS_SECONDS = 3


class Standing(NamedTuple):
    operators: list[str]
    language: str
    stopped: bool


class Channel:
    """The agent listener, with the channel's token."""

    def __init__(self, url: str, token: str, agent: str | None) -> None:
        self._client = _client(url, token)
        self._agent = agent

    def standing(self) -> Standing:
        answer = _ask(self._client, "GET", "/v1/channel", params=_naming(self._agent))
        return Standing(answer["operators"], answer["language"], answer["stopped"])

    def record(self, sender: str, text: str) -> Json:
        said = {"sender": sender, "text": text}
        return _ask(self._client, "POST", "/v1/inputs", json=said, timeout=_RECORD_SECONDS)

    def renew(self, sender: str, text: str) -> None:
        """Without this, a message that has waited for an hour would reach the agent as `unverified`."""
        _ask(self._client, "POST", "/v1/inputs/renew", json={"sender": sender, "text": text})

    def released(self) -> list[Json]:
        return list(_ask(self._client, "GET", "/v1/inputs/released")["items"])

    def acknowledge(self, hold: str) -> None:
        _ask(self._client, "POST", f"/v1/inputs/released/{segment(hold)}/ack")


class Halt(NamedTuple):
    agent: str | None
    ended_some: bool  # A sandbox or a warden has verified the end of an agent's processes.
    ended_all: bool
    is_in_doubt: bool  # A step has failed, or is still running.


class StopSwitch:
    """The operator's listener, with a `stop` token."""

    def __init__(self, home: Home, url: str | None, token: str, agent: str | None) -> None:
        self._home, self._url, self._token, self._agent = home, url, token, agent

    def check(self) -> None:
        with self._connect() as client:
            if _ask(client, "GET", "/v1/kill", params=_naming(self._agent))["wardens"] is not None:
                raise ExplainedError("ANCHORGATE_STOP_TOKEN is an operator's. Issue one with --role stop.")

    def halt(self) -> Halt:
        """Returns once the halt is in force, and its steps have had a moment to finish."""
        with self._connect() as client:
            try:
                return _halt(client, self._agent)
            except RequestFailed as error:
                if error.status != httpx.codes.UNPROCESSABLE_ENTITY:
                    raise
                return _halt(client, None)  # The gateway knows no such agent, and a stop must still stop.

    def _connect(self) -> httpx.Client:
        """The home is read each time, since the gateway may have started after the bridge."""
        certificate = None if self._url else self._home.announced("certificate")
        return _client(Remote(self._home.root, self._url).url, self._token, certificate)


def _halt(client: httpx.Client, agent: str | None) -> Halt:
    status = _ask(client, "POST", "/v1/kill", json={"stage": Stage.HALT, "agent": agent})
    deadline = time.monotonic() + _STEPS_SECONDS
    with suppress(RequestFailed):  # The halt stands, whatever becomes of these questions.
        while any(step["state"] == "running" for step in status["steps"]) and time.monotonic() < deadline:
            time.sleep(0.1)
            status = _ask(client, "GET", "/v1/kill", params=_naming(agent))
    states = {(step["name"], step["state"]) for step in status["steps"]}
    is_in_doubt = any(state in ("failed", "running") for _, state in states)
    ended_all = ("host", "verified") in states
    return Halt(agent, ended_all or ("processes", "verified") in states, ended_all, is_in_doubt)


def _naming(agent: str | None) -> dict[str, str]:
    return {"agent": agent} if agent else {}


def _client(url: str, token: str, certificate: str | None = None) -> httpx.Client:
    return httpx.Client(
        base_url=url,
        headers={"authorization": f"Bearer {token}"},
        timeout=_ANSWER_SECONDS,
        trust_env=False,  # A proxy that is named in the environment must not be shown the token.
        verify=tls.expecting(certificate) if certificate else True,
    )


def _ask(client: httpx.Client, method: str, path: str, **request: Any) -> Json:
    try:
        response = client.request(method, path, **request)
        answer = dict(response.json())
    except httpx.HTTPError as error:
        raise RequestFailed(f"The gateway at {client.base_url} does not answer: {error}") from None
    except (ValueError, TypeError):
        raise RequestFailed(f"What answers at {client.base_url} is not a gateway.") from None
    if not response.is_success:
        raise RequestFailed(f"The gateway refused {path}: {answer.get('detail')}", response.status_code)
    return answer
