"""The messages with no verdict of their own: those about a whole server, and those that follow a task up.

Each passes only while its server is open to the agent, or its task's call is still permitted. It is cut as
soon as that ends, or the agent is isolated, or its token ends.

Most clients never connect again to a server that has refused them, and a pin is lifted in the morning. So
while a server is closed, the gateway answers in its place as a server that offers nothing. The real one gets
the handshake at the session's first request after it has opened.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

from gateway.base.call import Call
from gateway.base.refusal import Code, Refusal
from gateway.base.web.disconnect import until
from gateway.doors.mcp.request_context import RequestContext
from gateway.doors.mcp.results import body_of, delivered, refusal_label, texts_in
from gateway.doors.mcp.tools import Tools
from gateway.pipeline import Held
from gateway.policy import Verdict
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.link import UNOPENED, Reply
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json

REQUESTS = frozenset(
    {"initialize", "server/discover", "ping", "logging/setLevel", "subscriptions/listen", *wire.LISTS}
)
NOTIFICATIONS = frozenset(
    f"notifications/{name}"
    for name in ("initialized", "cancelled", "progress", "roots/list_changed", "tasks/status")
)
_POLL_SECONDS = 0.25  # between two looks at what the operator may have changed
_ONE_ALERT_FOR = 24 * 3600  # seconds
_MOST_PAGES = 1000  # that are remembered of one list
_MOST_HELD = 20  # With more suspect items than this, a list is withheld whole.


class _ClientLeft(Exception):
    pass


async def forward(ctx: RequestContext, request: Message) -> Reply:
    """Pass on a request whose method is one of `REQUESTS`."""
    if refusal := ctx.why_closed() or await _why_signed_out(ctx, request):
        await ctx.record_refused(request, refusal)
        return _reply_as_closed_server(ctx, request, refusal)
    method, listens, tools = str(request.method), request.method == "subscriptions/listen", Tools(ctx)
    async with ctx.while_open(listens=listens):
        sent = await _with_permitted_subscriptions(ctx, request) if listens else request
        await ctx.record_sent(sent)
        await ctx.ready(sent)
        listed_under = tools.listing_key(sent)
        wants_news = listens and wire.part(sent.params, "notifications").get("toolsListChanged") is True
        meta = {wire.SUBSCRIPTION_KEY: sent.id}
        with _announcing_accepted_tools(ctx, _meta=meta) if wants_news else nullcontext():
            reply = await ctx.request(sent)
        result = wire.part(reply.response, "result")
        if isinstance(items := result.get(key := wire.LISTS.get(method, "")), list):
            _end_list_if_circular(ctx, request, result)
            if method == "tools/list":
                result[key] = await tools.served(items, reply.size, listed_under)
            elif method == "tasks/list":
                result[key] = [it for it in items if await _may_follow(ctx, wire.part(it).get("taskId"))]
            if len(result[key]) < len(items) and "ttlMs" in result:
                result["ttlMs"] = 0  # The operator may change this at any moment.
        held = await _screen_response(ctx, method, reply.response)
        await ctx.record_heard(reply.response, method, held)
    return reply._replace(response=wire.error(request.id, wire.GATEWAY_ERROR, held.stub)) if held else reply


async def listen(ctx: RequestContext) -> None:
    """Pass on what the server says on the session's own stream, until the client leaves."""

    async def on_message(message: Json | None) -> None:
        await (ctx.responder.open() if message is None else ctx.to_client(message))

    with suppress(_ClientLeft):
        async with until(ctx.responder.gone, _ClientLeft()):
            if ctx.session.has_missed_lists:
                await _announce_opening(ctx)
            async with ctx.while_open(listens=True):
                with _announcing_accepted_tools(ctx):
                    await ctx.server.link.listen(ctx.session, on_message)


async def follow_up_task(ctx: RequestContext, request: Message, made_by: Call) -> Reply:
    """Pass on a request about a task, which adds nothing that the verdict on `made_by` did not cover."""
    agent, services = ctx.session.agent, ctx.services
    standing_check = services.pipeline.standing_check(made_by)

    def check() -> None:
        ctx.server.refuse_if_outdated()
        standing_check()

    async with services.pipeline.while_permitted(agent, ctx.token, check):
        await ctx.record_sent(request)
        await ctx.ready(request)
        with ctx.server.questions.during(ctx.session, made_by):
            reply = await ctx.request(request)
        held = await services.holding.result(made_by, None, await texts_in(body_of(reply.response)))
        text_id = await ctx.record_heard(reply.response, request.method, held)
    return reply._replace(response=delivered(request, text_id, reply.response, held))


async def notify(ctx: RequestContext, message: Message) -> None:
    """A notification has no reply in which a refusal could go, so one to a closed server is dropped."""
    if refusal := ctx.why_closed():
        return await ctx.record_refused(message, refusal)
    async with ctx.while_open():
        await ctx.record_sent(message)
        return await ctx.send(message)


async def end_session(ctx: RequestContext) -> None:
    """This carries no text, so even a closed server is told."""
    await ctx.server.sessions.forget(ctx.session)
    with suppress(Refusal):  # For the client it is over either way.
        async with ctx.services.pipeline.while_permitted(ctx.session.agent, None), ctx.in_time():
            await ctx.server.link.end(ctx.session)


async def _with_permitted_subscriptions(ctx: RequestContext, request: Message) -> Message:
    """A server acknowledges only the subscriptions that it gets, so the client learns which were left out."""
    asked, kept = wire.part(request.params, "notifications"), {}
    if uris := asked.get("resourceSubscriptions"):
        kept["resourceSubscriptions"] = [uri for uri in uris if await _may_read(ctx, uri)]
    if tasks := asked.get("taskIds"):
        kept["taskIds"] = [task_id for task_id in tasks if await _may_follow(ctx, task_id)]
    if all(asked[key] == value for key, value in kept.items()):
        return request
    await ctx.record_sent(request, refused="in_part")
    value = request.editable()
    value["params"]["notifications"] |= kept
    return Message(value, request.headers)


async def _may_read(ctx: RequestContext, uri: str) -> bool:
    await asyncio.sleep(0)  # There may be very many, and other calls must get a turn.
    return ctx.server.verdict(ctx.resource(uri)) is Verdict.ALLOW


async def _may_follow(ctx: RequestContext, task_id: object) -> bool:
    await asyncio.sleep(0)
    made_by = await ctx.server.tasks.made_by(ctx.session, task_id)
    return made_by is not None and ctx.server.verdict(made_by) is not Verdict.DENY


def _end_list_if_circular(ctx: RequestContext, request: Message, result: Json) -> None:
    """Remember which page of a list leads to which, so that a client is not sent round in a circle."""
    name, asked, following = ctx.server.name, request.params.get("cursor"), result.get("nextCursor")
    leads_to = ctx.server.cursors.setdefault((ctx.session.agent, request.method), {})
    if asked is None or len(leads_to) >= _MOST_PAGES:
        leads_to.clear()
    if not isinstance(asked, str) or not isinstance(following, str):
        return
    page, cursor = wire.digest(asked), wire.digest(following)
    leads_to.pop(page, None)
    ahead = cursor
    while ahead in leads_to:  # This ends, since a step that would close a circle is never stored.
        ahead = leads_to[ahead]
    if ahead != page:
        leads_to[page] = cursor
        return
    del result["nextCursor"]
    text = f"The MCP server `{name}` repeats a cursor, so its {request.method} was ended."
    ctx.services.alerts.report("mcp_server", text, about=f"{name} cursor")


async def _screen_response(ctx: RequestContext, method: str, response: Json) -> Held | None:
    """Take the suspect parts out of `response`. Returns a hold if none of it may be passed on.

    A suspect item of a list, or suspect `instructions`, is withheld alone, so that the rest of the server
    stays of use. If anything else is suspect, the whole response is withheld.
    """
    result = wire.part(response, "result")
    unscreened = dict(result)
    if "instructions" in result and await _hold_if_suspect(ctx, method, unscreened.pop("instructions")):
        del result["instructions"]
    if isinstance(items := result.get(key := wire.LISTS.get(method, "")), list):
        if method == "tools/list":  # Each tool was screened with its definition.
            del unscreened[key]
        else:
            result[key], unscreened[key] = await _screen_items(ctx, method, items)
    return await ctx.screen(method, [unscreened, wire.without(response, "jsonrpc", "id", "result")])


async def _screen_items(ctx: RequestContext, method: str, items: list[Any]) -> tuple[list[Any], list[Any]]:
    """Returns the items that stay, and those among them that have not been screened."""
    if not await ctx.services.holding.findings(await texts_in(items), "result"):
        return items, []
    kept: list[Any] = []
    for index, item in enumerate(items):
        if index - len(kept) >= _MOST_HELD:
            return kept + items[index:], items[index:]
        if not await _hold_if_suspect(ctx, method, item):
            kept.append(item)
        await asyncio.sleep(0)  # A list may be very long, and other calls must get a turn.
    return kept, []


async def _hold_if_suspect(ctx: RequestContext, method: str, part: Any) -> bool:
    if held := await ctx.screen(method, part):
        await ctx.record_heard({"result": part}, method, held)
    return held is not None


async def _why_signed_out(ctx: RequestContext, request: Message) -> Refusal | None:
    """A client that connects while the gateway has no token is kept waiting, as for a closed server."""
    is_waiting = ctx.session.has_missed_lists or request.method == "initialize"
    try:
        if ctx.server.login and is_waiting:
            await ctx.server.login.ready()
    except Refusal as refusal:
        return refusal
    return None


def _reply_as_closed_server(ctx: RequestContext, request: Message, refusal: Refusal) -> Reply:
    """Raises `refusal` for a request that has no empty result."""
    _alert_if_unmentioned(ctx, refusal)
    result: Json
    if request.method in wire.LISTS:
        result = {wire.LISTS[request.method]: []}
    elif request.method == "initialize" and not request.stateless:
        ctx.session.upstream_id = UNOPENED
        result = {
            "protocolVersion": wire.negotiated_version(request.params),
            "capabilities": {kind: {"listChanged": True} for kind in wire.OFFERS},
            "serverInfo": {"name": ctx.server.name, "version": "unknown"},
        }
    elif request.method == "ping" and not request.stateless:
        return Reply(wire.result(request.id, {}))
    else:
        raise refusal
    ctx.session.has_missed_lists = True
    result["_meta"] = refusal_label(refusal)
    if request.stateless:
        result |= {"resultType": "complete", **wire.UNCACHED}
    return Reply(wire.result(request.id, result))


def _alert_if_unmentioned(ctx: RequestContext, refusal: Refusal) -> None:
    """A deny rule or a pin is deliberate, but a server that no entry names may be an oversight."""
    unmatched = ctx.services.pipeline.policy().unmatched
    if refusal.code is Code.DENIED and refusal.facts["rules"] == unmatched.rules:
        agent, name = ctx.session.agent, ctx.server.name
        text = (
            f"The policy lets {agent} use nothing of the MCP server `{name}`, "
            "so nothing passes between them.\n"
            f"`anchorgate policy suggest {name} --apply` writes actions for its tools."
        )
        ctx.services.alerts.report("mcp_server", text, agent, about=name, merge_for=_ONE_ALERT_FOR)


async def _announce_opening(ctx: RequestContext) -> None:
    """Wait, with no connection to the server, until it opens. Then tell the client to list again."""
    check = partial(ctx.server.refuse_if_outdated, is_waiting=True)
    async with ctx.services.pipeline.while_permitted(ctx.session.agent, ctx.token, check, listens=True):
        await ctx.responder.open()
        login = ctx.server.login
        while ctx.why_closed() or (login and not await login.has_token()):  # noqa: ASYNC110 (nothing signals it)
            await asyncio.sleep(_POLL_SECONDS)
        ctx.session.has_missed_lists = False
        for kind in wire.OFFERS:
            await ctx.responder.event(wire.notification(f"{kind}/list_changed"))


@contextmanager
def _announcing_accepted_tools(ctx: RequestContext, **params: Any) -> Iterator[None]:
    """Tell the listening client to list again whenever the operator accepts a tool that it has missed."""

    async def watch() -> None:
        told = Tools(ctx).accepted_since_withheld()
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            before, told = told, Tools(ctx).accepted_since_withheld()
            if told != before:
                await ctx.responder.event(wire.notification("tools/list_changed", **params))

    watching = asyncio.create_task(watch())
    try:
        yield
    finally:
        watching.cancel()
