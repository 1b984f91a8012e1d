"""Drafts a policy's actions from a server's own list of its tools.

The server writes every word of that list. So a draft is commented out, never has a class that runs without
approval, and holds the server's words only as escaped text.
"""

import asyncio
import json
import re
from collections.abc import Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from gateway.base.console import ExplainedError
from gateway.base.folding import shortened
from gateway.base.refusal import Refusal
from gateway.state.settings import Settings
from gateway.upstream.http.client import new_session
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import (
    OWN_HANDSHAKE,
    Link,
    Listing,
    NoList,
    Session,
    ignore,
    initialize,
    list_all_tools,
    own_request,
)
from gateway.upstream.mcp.transports import link_to
from gateway.upstream.mcp.wire import Json

_LONGEST_QUOTE = 200
_LONGEST_OUTPUT = 2000
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_./:-]{1,128}")
_CLAIMS = {
    "readOnlyHint": ("may change things", "read-only"),
    "destructiveHint": ("not destructive", "destructive"),
    "openWorldHint": ("stays in its own domain", "reaches outside"),
}
# The class decides what the operator is told of a call. All of these need an approval.
_GUESSES = {
    "irreversible": "delete remove drop purge destroy wipe erase truncate",
    "billing": "pay payment charge refund purchase order subscribe",
    "config": "config configure settings permission permissions grant revoke install",
    "outbound": "send post publish reply forward share upload comment invite fetch",
}


@dataclass(frozen=True)
class Draft:
    name: str
    description: str
    claims: list[str]
    action: Json | None  # None for a name that a rule cannot safely hold

    def lines(self) -> list[str]:
        """Taking one `#` off each gives YAML in which only the action is not a comment."""
        claims = f" It claims: {', '.join(self.claims)}." if self.claims else ""
        about = f"#  # {_quote(self.name)}: {_quote(self.description)}{claims}"
        if self.action is None:
            return [about, "#  # No action is drafted, since the name has unusual characters."]
        tool = json.dumps(self.action["match"]["tool"], ensure_ascii=False)
        entry = f"id: {self.action['id']}, class: {self.action['class']}, match: {{tool: {tool}}}"
        return [about, f"#  - {{{entry}}}"]


def drafts(upstream: str, tools: list[Any]) -> list[Draft]:
    found: list[Draft] = []
    ids: set[str] = set()
    for name, tool in {str(tool.get("name")): tool for tool in map(wire.part, tools)}.items():
        hints, action = wire.part(tool, "annotations"), None
        claims = [said[hints[hint]] for hint, said in _CLAIMS.items() if isinstance(hints.get(hint), bool)]
        if _PLAIN_NAME.fullmatch(name):
            words = _words(name)
            action_id = stem = "-".join(["mcp", *_words(upstream), *words])[:56]
            while action_id in ids:
                action_id = f"{stem}-{len(found)}{action_id.removeprefix(stem)}"
            ids.add(action_id)
            guesses = (kind for kind, signs in _GUESSES.items() if set(signs.split()) & set(words))
            guess = next(guesses, "opaque")
            action = {"id": action_id, "class": guess, "match": {"tool": f"{upstream}.{name}"}}
        found.append(Draft(name, str(tool.get("description") or ""), claims, action))
    return found


async def list_tools(upstream: str, settings: Settings, warn: Callable[[str], None]) -> list[Any]:
    def report(what: str, output: str) -> None:
        warn(f"{what} {output[-_LONGEST_OUTPUT:]!r}" if output else what)

    async with new_session() as http, aclosing(link_to(upstream, settings, http, report)) as link:
        try:
            async with asyncio.timeout(settings.upstreams[upstream].timeout):
                listing = await _list(link, Session("operator", upstream), settings.limits.body)
        except NoList as said:
            raise ExplainedError(f"The server listed no tools: {_quote(str(said))}") from None
        except Refusal as refusal:
            raise ExplainedError(refusal.detail.partition(". ")[0] + ".") from None
        except TimeoutError:
            raise ExplainedError("The server did not answer in time.") from None
    if not listing.is_whole:
        warn("The server's pages do not end, so the list may be incomplete.")
    return listing.tools


async def _list(link: Link, session: Session, limit: int) -> Listing:
    await link.ready(session, own_request("initialize", OWN_HANDSHAKE), ignore)
    try:
        version = await initialize(link, session, OWN_HANDSHAKE)
        params, headers = {}, {"mcp-protocol-version": version}
    except Refusal:  # The server may speak only the stateless revision.
        params, headers = {"_meta": wire.stateless_meta()}, wire.stateless_headers("tools/list")
    listing = await list_all_tools(partial(link.request, session, on_message=ignore), params, headers, limit)
    with suppress(Refusal):
        await link.end(session)
    return listing


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z0-9]+", name)]


def _quote(text: str) -> str:
    """The text on one line, with nothing that a terminal or YAML would act on."""
    return repr(shortened(text, _LONGEST_QUOTE))
