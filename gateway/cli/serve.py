"""`anchorgate init`, `serve` and `reload`: make a home, run the gateway on it, and load its changed files."""

import shutil
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.base.console import log_to_console, non_blocking
from gateway.base.home import Home
from gateway.base.role import DEFAULT_LIFETIME, Role
from gateway.cli.common import HomeOption, JsonOption, failing_on, print_result
from gateway.cli.remote import Json, Remote, UrlOption

if TYPE_CHECKING:
    from gateway.server.parts import Parts
    from gateway.server.ports import Urls

PortOption = Annotated[
    int | None, typer.Option(min=0, max=65535, help="Overrides gateway.yaml; 0 takes a free port.")
]

_RUNNING = """\
Anchorgate is running.
  Agent URL     {urls.agent}
  Operator URL  {urls.operator}
  Proxy URL     {urls.proxy}
  Home          {home.root}
"""
_FIRST_START = """\
These tokens are shown only this once. Keep the operator's where the agent cannot read it.
  Agent token     {agent}
  Operator token  {operator}

Next:
  1. Name your tool's service under `upstreams` in {home.settings}.
  2. Give the tool the base URL {urls.agent}/proxy/NAME and the agent token as its key.
  3. Say what its calls are in {home.policy}. Whatever matches nothing is denied.
  4. Open the operator URL in a browser, and sign in with the operator token.
     Or, with that token in ANCHORGATE_TOKEN, see what waits for you:
       {command} approvals
     and stop everything:
       curl {urls.operator}/v1/kill -H "Authorization: Bearer $ANCHORGATE_TOKEN" -d '{{"stage": 3}}'
"""
_SHARED_ACCOUNT = """\
Start the agent with `anchorgate run`, as another user or on another host. Otherwise, code
that it runs can change the gateway's policy, log and keys.
"""


def init(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Create what the home lacks, keeping what is there."""
    from gateway.state.home import first_run

    place = Home.at(home)
    created = [str(path) for path in first_run.init(place, asked=True)]
    lines = [f"Created {path}" for path in created] or [f"{place.root} lacks nothing."]
    print_result(as_json, {"home": str(place.root), "created": created}, *lines)


def serve(
    home: HomeOption = None,
    agent_port: PortOption = None,
    operator_port: PortOption = None,
    proxy_port: PortOption = None,
    replica: Annotated[
        str | None,
        typer.Option(envvar="ANCHORGATE_REPLICA", help="This gateway's name among those on one database."),
    ] = None,
    no_tokens: Annotated[
        bool, typer.Option("--no-tokens", help="Issue none at the first start, because the output is logged.")
    ] = False,
) -> None:
    """Run the gateway. The first start creates the home and prints two tokens."""
    from gateway.server import run
    from gateway.state.home import first_run
    from gateway.state.settings import load_settings, replica_name

    log_to_console()
    place = Home.at(home)
    ports = {"agent_port": agent_port, "operator_port": operator_port, "proxy_port": proxy_port}
    with failing_on(ValueError, code=2, prefix="--replica: "):
        named = {"replica": replica_name(replica)} if replica else {}
    with place.claimed():
        first_run.init(place)
        settings = load_settings(place)
        listen = settings.listen.model_copy(
            update={name: port for name, port in ports.items() if port is not None}
        )
        run.serve(place, settings.model_copy(update={"listen": listen, **named}), partial(_greet, no_tokens))


def reload(home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Load the policy and the settings now. Exit 1 says which of them are not in force as written."""
    answer = Remote(home, url).ask("POST", "/v1/config/reload")
    print_result(as_json, answer, *(line for file in answer["items"] for line in _state_of(file)))
    if any(file["error"] or file["needs_restart"] for file in answer["items"]):
        raise typer.Exit(1)


def _state_of(file: Json) -> list[str]:
    name = Path(file["file"]).name
    if file["error"]:
        return [f"{name} was not loaded, and the old one stays in force:", *file["error"].splitlines()]
    if keys := ", ".join(file["needs_restart"]):
        return [f"{name} is in force, but these keep their old values until a restart: {keys}."]
    return [f"{name} is in force."]


def _greet(no_tokens: bool, parts: "Parts", urls: "Urls") -> None:
    sections = [_RUNNING.format(urls=urls, home=parts.home)]
    if not parts.keyring.keys and no_tokens:
        sections.append(f"There are no tokens yet. `{_command()} token issue` makes them.\n")
    elif tokens := parts.keyring.issue_first((Role.AGENT, Role.OPERATOR), DEFAULT_LIFETIME, parts.log):
        sections.append(_FIRST_START.format(urls=urls, home=parts.home, command=_command(), **tokens))
    order = parts.switch.order
    for who, stage in [("Every agent", order.stage), *order.agents.items()]:
        if stage:
            sections.append(f"{who} is at kill stage {stage}, until `{_command()} resume`.\n")
    print(*sections, _SHARED_ACCOUNT, sep="\n", file=non_blocking(sys.stdout), flush=True)


def _command() -> str:
    """How the operator can run this program. In a checkout it is not on the PATH."""
    return "anchorgate" if shutil.which("anchorgate") else str(Path(sys.executable).with_name("anchorgate"))
