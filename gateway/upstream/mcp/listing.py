"""Asks an MCP server what it is and which tools it has, for a command of the operator's."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing, suppress
from functools import cache, partial

from gateway.base.console import ExplainedError
from gateway.base.folding import shortened
from gateway.base.home import Home
from gateway.base.refusal import Refusal
from gateway.log.redaction.secrets import Secrets
from gateway.policy.drafts import Offer
from gateway.state.definitions import MOST_FOR_A_SERVER
from gateway.state.settings import Settings
from gateway.upstream.http.client import new_session
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.confinement import guarded_by_command
from gateway.upstream.mcp.link import (
    OWN_HANDSHAKE,
    Link,
    Listing,
    NoList,
    Session,
    agreed_version,
    ignore,
    list_all_tools,
    own_request,
)
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.transports import link_to
from gateway.upstream.mcp.wire import Json
from gateway.upstream.oauth.login import login_for_a_command

_LONGEST_QUOTE = 200
_LONGEST_OUTPUT = 2000


async def offer_of(upstream: str, settings: Settings, warn: Callable[[str], None], home: Home) -> Offer:
    """Raises ExplainedError. No tool is called."""

    def report(what: str, output: str) -> None:
        warn(f"{what} {output[-_LONGEST_OUTPUT:]!r}" if output else what)

    secrets, server = Secrets(settings.secrets), settings.upstreams[upstream]
    guarded = cache(partial(guarded_by_command, upstream, settings, home))
    async with (
        login_for_a_command(home, upstream, server, secrets, warn) as login,
        new_session() as http,
        aclosing(link_to(upstream, settings, http, report, guarded, secrets=secrets, login=login)) as link,
    ):
        try:
            async with asyncio.timeout(server.timeout):
                info, listing = await _ask(link, Session("operator", upstream), settings.limits.body)
        except NoList as said:
            quote = shortened(str(said), _LONGEST_QUOTE)
            raise ExplainedError(f"The server listed no tools: {quote!r}") from None
        except Refusal as refusal:
            raise ExplainedError(refusal.detail.partition(". ")[0] + ".") from None
        except TimeoutError:
            raise ExplainedError("The server did not answer in time.") from None
    if len(listing.tools) > MOST_FOR_A_SERVER:
        raise ExplainedError(f"The server lists more than {MOST_FOR_A_SERVER:,} tools.")
    if not listing.is_whole:
        warn("The server's pages do not end, so the list may be incomplete.")
    return Offer(upstream, shortened(str(info.get("name", "")), _LONGEST_QUOTE), listing.tools)


async def _ask(link: Link, session: Session, limit: int) -> tuple[Json, Listing]:
    """What the server says of itself, and its tools."""
    request = partial(link.request, session, on_message=ignore)
    handshake, version = own_request("initialize", OWN_HANDSHAKE), None
    await link.ready(session, handshake, ignore)
    with suppress(Refusal):
        version = agreed_version(reply := await request(handshake))
    if version:
        info = wire.part(wire.part(reply.response, "result"), "serverInfo")
        params, headers = {}, {"mcp-protocol-version": version}
        await link.send(session, Message(wire.notification("initialized"), headers))
    else:  # The server may speak only the stateless revision.
        params, headers = {"_meta": wire.stateless_meta()}, wire.stateless_headers("tools/list")
        discovery = own_request("server/discover", params, wire.stateless_headers("server/discover"))
        meta = wire.part(wire.part((await request(discovery)).response, "result"), "_meta")
        info = wire.part(meta, "io.modelcontextprotocol/serverInfo")
        await link.ready(session, discovery, ignore)
    listing = await list_all_tools(request, params, headers, limit)
    with suppress(Refusal):
        await link.end(session)
    return info, listing
