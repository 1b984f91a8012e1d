"""`anchorgate connect` and `doctor`, and `mcp-stdio`, which `connect` puts in a harness's MCP settings."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote, urlsplit

import typer

from gateway.base.console import visible
from gateway.base.home import Home
from gateway.cli.common import HomeOption, JsonOption, UpstreamArgument, fail, failing_on, print_result, say
from gateway.cli.remote import agent_url
from gateway.harnesses import HarnessName

if TYPE_CHECKING:
    from gateway.connect.connection import Connection, Options
    from gateway.connect.plan import Plan

_NOT_SUGGESTED = (
    "That was not added, so the tools that the policy does not know are denied. "
    "`anchorgate policy suggest --apply` offers it again."
)

AgentHome = Annotated[
    Path | None,
    typer.Option(exists=True, file_okay=False, help="The home of the agent's account, if not yours."),
]
ModelOption = Annotated[
    str | None,
    typer.Option(metavar="UPSTREAM", help="Reach the model through the gateway, as this upstream."),
]


def connect(
    harness: HarnessName,
    workspace: Annotated[
        list[Path] | None, typer.Option(help="A folder whose files the agent may change.")
    ] = None,
    agent: Annotated[str | None, typer.Option(help="The agent's name. By default, the harness's.")] = None,
    operator: Annotated[
        list[str] | None,
        typer.Option(metavar="CHANNEL:ID", help="An account of yours on the harness's messengers."),
    ] = None,
    agent_home: AgentHome = None,
    managed: Annotated[bool, typer.Option("--managed", help="Use the root-owned settings.")] = False,
    url: Annotated[str | None, typer.Option(help="The agent URL, if not this home's.")] = None,
    mcp: Annotated[bool, typer.Option(help="Move the harness's MCP servers behind the gateway.")] = True,
    mcp_config: Annotated[
        list[Path] | None, typer.Option(exists=True, dir_okay=False, help="One more MCP file.")
    ] = None,
    login: Annotated[
        list[str] | None, typer.Option(help="Move this MCP server too, for you to sign in to afterwards.")
    ] = None,
    model: ModelOption = None,
    suggest: Annotated[
        bool | None, typer.Option(help="Add a policy for the MCP servers' tools. By default, you are asked.")
    ] = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back what connect changed.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Put a harness's tool calls through the gateway. It shows every change first."""
    from gateway.connect.connection import Connection, Options
    from gateway.connect.operators import accounts_in
    from gateway.connect.secrets import redacted_diffs
    from gateway.harnesses.registry import HARNESSES
    from gateway.harnesses.settings_files import as_owner_of
    from gateway.harnesses.site import Site
    from gateway.state.home import first_run

    place = Home.at(home)
    url = agent_url(url, place)
    if managed and not dry_run and os.geteuid() != 0:
        fail("Managed settings belong to root. Run this with sudo, naming --home and --agent-home.")
    site = Site.of(HARNESSES[harness], agent_home, managed=managed)
    options = Options(
        agent=agent or harness.value,
        url=url,
        token=os.environ.get("ANCHORGATE_AGENT_TOKEN", "").strip() or None,
        workspaces=workspace or [],
        mcp_files=[file.absolute() for file in mcp_config or ()] if mcp else None,
        logins=login or [],
        operators=accounts_in(operator or ()),
        model=model,
    )
    with as_owner_of(place.root):
        first_run.init(place)
    connection = Connection(place, site)
    plan = connection.plan_undo() if undo else connection.plan(options)
    diffs = redacted_diffs(plan)
    if not as_json:
        # The policy and the servers' commands come last, or the long hook settings would scroll them away.
        files = sorted(diffs, key=lambda file: Path(file).is_relative_to(place.root))
        print(*map(diffs.get, files), *map(visible, plan.notes), sep="\n\n", flush=True)
    is_asking = not yes and sys.stdin.isatty()
    if diffs and is_asking and not dry_run:
        question = "Try the MCP servers, and make these changes?" if plan.moving else "Make these changes?"
        typer.confirm(f"\n{question}", abort=True, err=True)
    if not (undo or dry_run):
        plan = _try_and_make(connection, plan, options, suggest, is_asking=is_asking, is_quiet=as_json)
        diffs = redacted_diffs(plan)
    elif not dry_run:
        connection.undo(plan)
    apply = bool(diffs) and not dry_run
    changes = [{"file": file, "diff": diff} for file, diff in diffs.items()]
    done = f"Done. It holds from {site.harness.title}'s next start."
    done += "" if undo else " `anchorgate doctor` checks it."
    ending = ("", done if apply else "Nothing was changed.") if diffs else ("There is nothing to change.",)
    print_result(as_json, {"applied": apply, "changes": changes, "notes": plan.notes}, *ending)


def _try_and_make(
    connection: "Connection",
    plan: "Plan",
    options: "Options",
    suggest: bool | None,
    *,
    is_asking: bool,
    is_quiet: bool,
) -> "Plan":
    """Returns the plan that was made. Each further round has fewer servers to move."""
    tell, told = (lambda *lines: None) if is_quiet else say, list(plan.notes)
    plan, offers = connection.tried(plan, options)
    while True:
        tell(*(line for note in plan.notes if note not in told for line in ("", note)))
        told += plan.notes
        if suggest is not False and (suggested := connection.suggestion(plan, options.agent, offers)):
            tell("", *suggested.change.diff().split("\n"), "", *suggested.summary)
            # It lets tools run on a server's own word, so `--yes` alone does not accept it.
            asks = is_asking and not (is_quiet or suggest)
            if typer.confirm("\nAdd this to the policy?", default=True, err=True) if asks else suggest:
                suggested.accept(plan)
            else:
                plan.notes.append(_NOT_SUGGESTED)
                tell("", _NOT_SUGGESTED)
        if not (plan.changes and (failed := connection.make(plan, options))):
            return plan
        plan = connection.without(failed, plan, options)


def doctor(
    harness: Annotated[HarnessName | None, typer.Argument(help="By default, every connected one.")] = None,
    agent_home: AgentHome = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Try the installed hooks, and say what is not covered. Exit 1 when something must be mended."""
    from gateway.connect.doctor import examine
    from gateway.harnesses.registry import HARNESSES

    harnesses = [HARNESSES[harness]] if harness else list(HARNESSES.values())
    findings = list(examine(Home.at(home), harnesses, agent_home))
    healthy = all(finding.state != "fail" for finding in findings)
    lines = []
    for finding in findings:
        lines.append(f"{finding.state:<5} {finding.text}")
        if finding.fix:
            lines.append(f"      Fix: {finding.fix}")
    result = {"ok": healthy, "findings": [asdict(finding) for finding in findings]}
    print_result(as_json, result, *lines, failed=not healthy)


def mcp_stdio(
    upstream: UpstreamArgument,
    url: Annotated[
        str, typer.Option(envvar="ANCHORGATE_URL", help="The agent URL.")
    ] = "http://127.0.0.1:8470",
    token_file: Annotated[
        Path | None, typer.Option(help="A file with the agent's token, if not in ANCHORGATE_AGENT_TOKEN.")
    ] = None,
) -> None:
    """Serve an MCP upstream of the gateway over standard input and output."""
    from gateway.cli.mcp_bridge import Bridge

    with failing_on(OSError, ValueError, code=2):
        token = (
            token_file.read_text() if token_file else os.environ.get("ANCHORGATE_AGENT_TOKEN", "")
        ).strip()
        address = urlsplit(url)
        if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
            raise ValueError(f"{url} is not an http:// or https:// URL.")
    if not (token and token.isascii() and token.isprintable()):
        fail("This needs an agent's token: set ANCHORGATE_AGENT_TOKEN, or give --token-file.", 2)
    # Not `sys.stdout`: at exit Python would wait for its lock, which a thread that listens may be holding.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    Bridge(f"{url.rstrip('/')}/mcp/{quote(upstream, safe='')}", token, output).run(sys.stdin.buffer)
