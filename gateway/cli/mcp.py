"""The commands that go with the MCP door."""

import os
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlsplit

import typer

from gateway.cli.common import HomeOption, JsonOption, fail, print_json, warn

UpstreamArgument = Annotated[str, typer.Argument(help="The upstream's name in gateway.yaml.")]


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

    try:
        token = (
            token_file.read_text() if token_file else os.environ.get("ANCHORGATE_AGENT_TOKEN", "")
        ).strip()
        address = urlsplit(url)
        if address.scheme not in ("http", "https") or not address.hostname or address.port == 0:
            raise ValueError(f"{url} is not an http:// or https:// URL.")
    except (OSError, ValueError) as error:
        fail(error, 2)
    if not (token and token.isascii() and token.isprintable()):
        fail("This needs an agent's token: set ANCHORGATE_AGENT_TOKEN, or give --token-file.", 2)
    # Not `sys.stdout`: at exit Python would wait for its lock, which a thread that listens may be holding.
    output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    Bridge(f"{url.rstrip('/')}/mcp/{quote(upstream, safe='')}", token, output).run(sys.stdin.buffer)


def suggest(upstream: UpstreamArgument, home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Draft commented actions from an MCP server's list of tools, for you to review."""
    import asyncio

    from gateway.base.home import Home
    from gateway.cli.failures import explained
    from gateway.state.settings import load_settings
    from gateway.upstream.mcp.suggest import NotListed, drafts, list_tools

    with explained(NotListed):
        settings = load_settings(Home.at(home))
        served = [name for name, each in settings.upstreams.items() if each.mcp]
        if upstream not in served:
            fail(f"There is no MCP upstream named {upstream}. There are: {', '.join(served) or 'none'}.", 2)
        found = drafts(upstream, asyncio.run(list_tools(upstream, settings, warn)))
    if as_json:
        return print_json({"upstream": upstream, "tools": [asdict(draft) for draft in found]})
    print("## Drafts for `actions:`. Take the first # off those that you want.")
    print("## Each needs an approval until you change its class to `read` or `local`.")
    print("## Names, descriptions and claims are the server's own words, and prove nothing.")
    for draft in found:
        print(*draft.lines(), sep="\n")
