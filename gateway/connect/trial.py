"""Trying MCP servers as the gateway runs them: with its transports, its settings and its account."""

import asyncio
import multiprocessing
import os
import pwd
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

from gateway.base.console import ExplainedError
from gateway.base.document import Document, DocumentError
from gateway.base.folding import shortened
from gateway.base.home import Home
from gateway.connect.server_entry import Moved
from gateway.log import Redactor
from gateway.policy.drafts import Offer
from gateway.state.settings import settings_in
from gateway.upstream.mcp.listing import offer_of
from gateway.upstream.oauth.failures import Unauthorized

SECONDS = 45  # Harnesses give a server about 30 to start, and here all start at once.
_LONGEST_REASON = 600


@dataclass(frozen=True)
class Failure:
    why: str  # It may quote the server.
    needs_login: bool = False


def try_servers(home: Home, servers: Mapping[str, Moved]) -> dict[str, Offer | Failure]:
    """Starts or reaches each server and lists its tools. No tool is called."""
    if not servers:
        return {}
    # It takes a process of its own to give up root for good.
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(_as_the_gateway, home, servers).result()


def _as_the_gateway(home: Home, servers: Mapping[str, Moved]) -> dict[str, Offer | Failure]:
    owner = home.root.stat()
    if os.geteuid() == 0 and owner.st_uid != 0:
        os.environ["HOME"], groups = str(home.root), []
        with suppress(KeyError):
            user = pwd.getpwuid(owner.st_uid)
            os.environ["HOME"], groups = user.pw_dir, os.getgrouplist(user.pw_name, user.pw_gid)
        os.setgroups(groups)
        os.setgid(owner.st_gid)
        os.setuid(owner.st_uid)

    async def together() -> list[Offer | Failure]:
        return await asyncio.gather(*(_try(home, name, server) for name, server in servers.items()))

    return dict(zip(servers, asyncio.run(together()), strict=True))


async def _try(home: Home, name: str, server: Moved) -> Offer | Failure:
    try:
        settings = settings_in(Document(home.settings, {"upstreams": {name: server.upstream}}), home)
    except DocumentError as error:
        return Failure(f"Its settings cannot be used: {error.problems[0].cause}.")
    upstream, said = settings.upstreams[name], list[str]()
    assert upstream.mcp is not None
    upstream.mcp.env.update(server.inherited | upstream.mcp.env)
    try:
        async with asyncio.timeout(SECONDS):
            return await offer_of(name, settings, said.append, home)
    except (ExplainedError, TimeoutError) as error:
        # The link's last report has the server's own words, and so says more than the error does.
        report = said[-1].replace(f"The MCP server `{name}`", "It") if said else ""
        why = (
            (report or str(error)) if str(error) else f"It did not answer within {SECONDS} seconds. {report}"
        )
        why = shortened(Redactor(upstream.credentials()).text(why.strip()), _LONGEST_REASON)
        return Failure(why, isinstance(error.__context__, Unauthorized))
