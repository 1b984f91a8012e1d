"""Speaking to the running gateway as its operator, or as an agent."""

import os
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import quote

import typer

from gateway.base.home import Home, url_at
from gateway.cli.common import HomeOption, JsonOption, Lines, Table, fail, print_json, say

UrlOption = Annotated[
    str | None,
    typer.Option("--url", envvar="ANCHORGATE_OPERATOR_URL", help="The operator URL, if not this home's."),
]
AgentUrlOption = Annotated[
    str | None, typer.Option("--url", envvar="ANCHORGATE_URL", help="The agent URL, if not this home's.")
]

Json = dict[str, Any]
Command = Callable[..., Any]
Show = Callable[[Json], Lines]


def agent_token() -> str:
    token = os.environ.get("ANCHORGATE_AGENT_TOKEN", "").strip()
    if not (token and token.isascii() and token.isprintable()):
        fail("This needs the agent's token: set ANCHORGATE_AGENT_TOKEN.")
    return token


def operator_token(purpose: str = "This needs an operator's token") -> str:
    """Read the environment or a prompt, and never the home, which the agent may be able to read."""
    token = os.environ.get("ANCHORGATE_TOKEN", "").strip()
    if not token and sys.stdin.isatty():
        token = str(typer.prompt("Operator token", hide_input=True, err=True)).strip()
    if not token:
        fail(f"{purpose}: set ANCHORGATE_TOKEN.")
    if not (token.isascii() and token.isprintable()):
        fail("That is not a token: it has characters that no token has.")
    return token


class Remote:
    """One of the gateway's listeners. A request that fails ends the command, with the reason."""

    def __init__(self, home: Path | None, url: str | None, token: str | None = None) -> None:
        self.url = (url or _listener_url(Home.at(home), "operator")).rstrip("/")
        self._certificate = None if url else Home.at(home).announced("certificate")
        self._token = token

    @cached_property
    def _headers(self) -> dict[str, str]:
        """The token is asked for at the first request, so that a usage error comes before the prompt."""
        return {"Authorization": f"Bearer {self._token or operator_token()}"}

    def ask(self, method: str, path: str, body: Any = None, **query: str | None) -> Json:
        import httpx

        from gateway.base.web import tls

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
                verify=tls.expecting(self._certificate) if self._certificate else True,
            )
            answer: Json = response.json()
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            fail(f"The gateway at {self.url} does not answer: {error}")
        except ValueError:
            fail(f"What answers at {self.url} is not a gateway.")
        if not response.is_success:
            fail(answer.get("detail", response.reason_phrase))
        return answer

    def all_pages(self, path: str, **query: str | None) -> Json:
        page = self.ask("GET", path, **query)
        items = page["items"]
        while page["next"]:
            page = self.ask("GET", path, after=page["next"], **query)
            items += page["items"]
        return {"items": items}


class RemoteCommands(typer.Typer):
    """A group of commands that ask the operator's API.

    Each is a function that takes a `Remote` and its own parameters, and returns the API's answer. The group
    adds `--home`, `--url` and `--json`, and prints the answer as JSON or as the lines that `show` makes.
    """

    def asking(
        self, show: Show, name: str | None = None, went_well: Callable[[Json], bool] = lambda answer: True
    ) -> Callable[[Command], Command]:
        def register(ask: Command) -> Command:
            def command(
                home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False, **given: Any
            ) -> None:
                answer = ask(Remote(home, url), **given)
                if as_json:
                    print_json(answer)
                else:
                    say(*show(answer), exactly=True)
                if not went_well(answer):
                    raise typer.Exit(1)

            _, *own = signature(ask).parameters.values()
            *shared, _ = signature(command).parameters.values()
            command.__signature__ = Signature([*own, *shared])  # type: ignore[attr-defined]
            return self.command(name or ask.__name__, help=ask.__doc__)(command)

        return register

    def listing(self, show: Show) -> Callable[[Command], Command]:
        """Register the `list` command, which also runs when the group is named without a command."""

        def register(ask: Command) -> Command:
            command = self.asking(show, "list")(ask)

            @self.callback(invoke_without_command=True)
            def group(
                context: typer.Context,
                home: HomeOption = None,
                url: UrlOption = None,
                as_json: JsonOption = False,
            ) -> None:
                if context.invoked_subcommand is None:
                    command(home, url, as_json)
                else:  # An option in front of the command's name means the same as after it.
                    given = {name: value for name, value in context.params.items() if value}
                    context.default_map = {context.invoked_subcommand: given}

            return command

        return register


def table_of(columns: Sequence[str], row: Callable[[Json], Sequence[object]], *hints: str) -> Show:
    """Make a `show` function for an answer that has `items`."""

    def show(answer: Json) -> Lines:
        return [Table(columns, map(row, answer["items"])), *hints] if answer["items"] else ["There are none."]

    return show


def segment(item_id: str) -> str:
    """Escape what the operator typed as an id, so that it cannot lead to another route."""
    return quote(item_id, safe="")


def agent_url(given: str | None, home: Home) -> str:
    if given and not given.startswith(("http://", "https://")):
        fail("--url starts with http:// or https://.", 2)
    return (given or _listener_url(home, "agent")).rstrip("/")


def _listener_url(home: Home, whose: Literal["agent", "operator"]) -> str:
    """Where the running gateway listens, or else where it would."""
    if url := home.announced(whose):
        return url
    from gateway.base.document import DocumentError
    from gateway.state.settings import Listen, load_settings

    listen = Listen()
    with suppress(DocumentError):  # a settings file in mid-edit must not stand in the way of a kill
        listen = load_settings(home, only="listen").listen
    if whose == "agent":
        return url_at(listen.agent_host, listen.agent_port)
    return listen.operator_url
