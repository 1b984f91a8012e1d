"""Speaking to the running gateway as its operator, or as an agent."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gateway.base.home import Home, url_at
from gateway.cli.common import fail

UrlOption = Annotated[
    str | None,
    typer.Option("--url", envvar="ANCHORGATE_OPERATOR_URL", help="The operator URL, if not this home's."),
]
AgentUrlOption = Annotated[
    str | None, typer.Option("--url", envvar="ANCHORGATE_URL", help="The agent URL, if not this home's.")
]


def agent_token() -> str:
    token = os.environ.get("ANCHORGATE_AGENT_TOKEN", "").strip()
    if not (token and token.isascii() and token.isprintable()):
        fail("This needs the agent's token: set ANCHORGATE_AGENT_TOKEN.")
    return token


def operator_token(purpose: str = "This needs an operator's token") -> str:
    """From the environment or a prompt, and never from the home, which the agent may be able to read."""
    token = os.environ.get("ANCHORGATE_TOKEN", "").strip()
    if not token and sys.stdin.isatty():
        token = str(typer.prompt("Operator token", hide_input=True, err=True)).strip()
    if not token:
        fail(f"{purpose}: set ANCHORGATE_TOKEN.")
    if not (token.isascii() and token.isprintable()):
        fail("That is not a token: it has characters that no token has.")
    return token


class Remote:
    def __init__(self, home: Path | None, url: str | None, token: str | None = None) -> None:
        self.url = (url or _listener_url(Home.at(home), "operator")).rstrip("/")
        self._certificate = None if url else _announced(Home.at(home), "certificate")
        self._headers = {"Authorization": f"Bearer {token or operator_token()}"}

    def ask(self, method: str, path: str, body: Any = None, **query: str | None) -> Any:
        import httpx

        from gateway.base.web import listener

        given = {name: value for name, value in query.items() if value is not None}
        try:
            # A proxy named in the environment must not be shown the operator's token.
            response = httpx.request(
                method,
                self.url + path,
                params=given,
                json=body,
                headers=self._headers,
                timeout=30,
                trust_env=False,
                verify=listener.expecting(self._certificate) if self._certificate else True,
            )
            answer = response.json()
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            fail(f"The gateway at {self.url} does not answer: {error}")
        except ValueError:
            fail(f"What answers at {self.url} is not a gateway.")
        if not response.is_success:
            fail(answer.get("detail", response.reason_phrase))
        return answer

    def every(self, path: str, **query: str | None) -> Iterator[Any]:
        after = None
        while True:
            page = self.ask("GET", path, after=after, **query)
            yield from page["items"]
            if not (after := page["next"]):
                return


def agent_url(given: str | None, home: Home) -> str:
    if given and not given.startswith(("http://", "https://")):
        fail("--url starts with http:// or https://.", 2)
    return (given or _listener_url(home, "agent")).rstrip("/")


def _listener_url(home: Home, whose: Literal["agent", "operator"]) -> str:
    """Where the running gateway listens, or else where it would."""
    if url := _announced(home, whose):
        return url
    from gateway.base.document import DocumentError
    from gateway.state.settings import Listen, load_settings

    listen = Listen()
    with suppress(DocumentError):  # a settings file in mid-edit must not stand in the way of a kill
        listen = load_settings(home, only="listen").listen
    if whose == "agent":
        return url_at(listen.agent_host, listen.agent_port)
    return listen.operator_url


def _announced(home: Home, what: str) -> str | None:
    """What the running gateway says of itself, which holds even if its settings have changed since."""
    with suppress(OSError, ValueError, KeyError):
        return str(json.loads(home.addresses.read_bytes())[what])
    return None
