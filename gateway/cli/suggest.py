"""`anchorgate policy suggest`: extend the policy to the tools that it does not know."""

import codecs
import difflib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.base.console import ExplainedError, visible
from gateway.base.files import drafted
from gateway.base.home import Home
from gateway.base.loose_json import mapping, word
from gateway.cli.common import HomeOption, JsonOption, fail, failing_on, print_result, say, warn

if TYPE_CHECKING:
    from gateway.base.call import Call
    from gateway.base.document import Document
    from gateway.policy.drafts import Offer
    from gateway.policy.suggest import Outcome, Suggestion

_UTF_16 = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_STARTED_AT_ONCE = 4


def suggest(
    upstreams: Annotated[
        list[str] | None,
        typer.Argument(metavar="[UPSTREAM]...", help="By default, all of them.", show_default=False),
    ] = None,
    apply: Annotated[bool, typer.Option("--apply", help="Write the change, once you have seen it.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    pack: Annotated[str | None, typer.Option(help="Use this pack, whatever the server says it is.")] = None,
    packs: Annotated[bool, typer.Option(help="Use the pack of a server that is recognised.")] = True,
    me: Annotated[
        list[str] | None, typer.Option(help="An address or chat id of your own, to be written to unasked.")
    ] = None,
    tool: Annotated[str | None, typer.Option(help="Add an action for this one tool.")] = None,
    route: Annotated[str | None, typer.Option(help="With --tool: a request, such as 'GET /pages'.")] = None,
    class_: Annotated[
        str | None, typer.Option("--class", help="With --tool: its class. By default it needs approval.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a pack or a draft for each upstream's tools, and with --apply write it into the policy."""
    from gateway.policy.suggest import Suggestion

    place, named = Home.at(home), list(dict.fromkeys(upstreams or ()))
    if (route or class_) and not tool:
        fail("--route and --class go with --tool.", 2)
    if pack and not named:
        fail("Name the server that --pack is for.", 2)
    if not place.policy.exists():
        fail(f"There is no {place.policy}. Run `anchorgate init` first.")
    content = place.policy.read_bytes()
    encoding = _UTF_16.get(content[:2], "utf-8")
    with failing_on(UnicodeError, prefix=f"{place.policy} is not UTF-8 text: "):
        before = content.decode(encoding)
    suggestion, failed = Suggestion(before, place.policy), {}

    with failing_on(ValueError, code=2):
        if pack:
            for name in named:
                suggestion.add_pack(name, pack)
        elif named or not tool:
            failed = _add_upstreams(suggestion, place, named, use_packs=packs)
        if tool:
            suggestion.add_tool(_call(tool, route), class_)
        for address in me or ():
            suggestion.add_own_address(address.strip())

    old, new, name = before.splitlines(), suggestion.text.splitlines(), str(place.policy)
    diff = list(difflib.unified_diff(old, new, name, name, lineterm="", n=2))
    shown = [*diff, *[""] * bool(diff), *suggestion.summary()]
    must_ask = bool(diff) and apply and not yes
    if not as_json:
        say(*shown)
    elif must_ask:
        typer.echo("\n".join(map(visible, shown)), err=True)
    if must_ask:
        typer.confirm("\nMake this change?", abort=True, err=True)
    if applied := bool(diff) and apply:
        _replace(place.policy, content, suggestion.text.encode(encoding))

    result = {
        "upstream": named[0] if len(named) == 1 else None,
        "applied": applied,
        "diff": "\n".join(diff),
        "packs": {each.offer.upstream: each.pack for each in suggestion.outcomes},
        "tools": [each for outcome in suggestion.outcomes for each in _tools(outcome)] if as_json else [],
        "failed": failed,
    }
    ending = "Done. A running gateway loads it now." if apply else "Nothing was changed. --apply writes it."
    print_result(as_json, result, ending if diff else "There is nothing to change.", failed=bool(failed))


def _add_upstreams(
    suggestion: "Suggestion", home: Home, named: list[str], *, use_packs: bool
) -> dict[str, str]:
    """Returns why each server that could not be listed was left out. The others do not suffer for it."""
    import asyncio

    from gateway.base.document import Document

    settings = Document.read(home.settings) if home.settings.exists() else Document(home.settings)
    written = mapping(mapping(settings.data).get("upstreams"))
    if unknown := [name for name in named if name not in written]:
        raise ValueError(
            f"There is no upstream named {unknown[0]}. There are: {', '.join(written) or 'none'}.\n"
            "For a server that only the harness reaches, give --pack or --tool."
        )
    # A URL is taken as it is written, since this shell may lack the variables that the gateway has.
    urls = {name: word(mapping(written[name]).get("url")) for name in named or written}
    servers, failed = [name for name, url in urls.items() if not url], {}
    for name, offer in zip(servers, asyncio.run(_offers(servers, settings, home)), strict=True):
        if isinstance(offer, str):
            failed[name] = offer
            warn(f"{name} is left out. {offer}")
        else:
            suggestion.add_server(offer, use_packs=use_packs)
    for name, url in urls.items():
        if url and use_packs:
            suggestion.add_service(name, url)
    return failed


async def _offers(servers: list[str], settings: "Document", home: Home) -> list["Offer | str"]:
    import asyncio

    from gateway.state.settings import settings_in
    from gateway.upstream.mcp.listing import offer_of

    turns = asyncio.Semaphore(_STARTED_AT_ONCE)

    async def ask(name: str) -> "Offer | str":
        # Each is read alone, so that it needs no other's variables.
        alone = {"limits": settings.data.get("limits"), "upstreams": {name: settings.data["upstreams"][name]}}
        try:
            async with turns:
                return await offer_of(name, settings_in(replace(settings, data=alone), home), warn, home)
        except ExplainedError as error:
            return str(error)

    return await asyncio.gather(*map(ask, servers))


def _call(tool: str, route: str | None) -> "Call":
    from gateway.base.tool_names import policy_name
    from gateway.policy.schema import read_call

    method, _, path = (route or "").strip().partition(" ")
    if route is not None and not path.strip().startswith("/"):
        raise ValueError("A route is a method and a path, such as 'GET /pages'.")
    return read_call({"tool": policy_name(tool), "method": method or None, "path": path.strip()})


def _tools(outcome: "Outcome") -> Iterator[dict[str, Any]]:
    from gateway.policy.drafts import claims
    from gateway.policy.suggest import action_for, is_plain

    offer, ids = outcome.offer, {each["id"] for each in outcome.drafts.values()}
    for name, [definition, *_] in offer.definitions.items():
        action = outcome.drafts.get(name)
        yield {
            "upstream": offer.upstream,
            "name": name,
            "description": str(definition.get("description") or ""),
            "claims": claims(definition),
            "action": action or (action_for(offer, name, offer.guess(name), ids) if is_plain(name) else None),
            "added": action is not None,
            **outcome.decisions[name].as_json(),
        }


def _replace(file: Path, expected: bytes, content: bytes) -> None:
    """The file keeps its mode and its owner, and a link to it stays a link."""
    real = file.resolve()
    status = real.stat()
    with drafted(real, status.st_mode & 0o777) as draft:
        draft.write(content)
        if status.st_uid != os.geteuid() or status.st_gid != os.getegid():
            os.fchown(draft.fileno(), status.st_uid, status.st_gid)
        if real.read_bytes() != expected:
            raise ExplainedError(f"{file} was changed meanwhile, so nothing was written. Run this again.")
