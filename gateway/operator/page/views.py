"""The page's views and buttons. Each asks the API's own functions, and hands their answer to a template."""

import asyncio
import hashlib
import math
import re
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Form, Query, Request, Response
from fastapi.responses import RedirectResponse

from gateway.base.origin import Origin
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.operator import alerts, approvals, definitions, holds, kill, pins, policy, timeline
from gateway.operator.comparing import Change, can_show, compare
from gateway.operator.content import content_on_card
from gateway.operator.page.call_layout import lay_out
from gateway.operator.page.render import render, render_in_thread
from gateway.operator.services import Caller, Gateway, Operator
from gateway.operator.similar_calls import similar_call
from gateway.operator.verification import TheVerifier
from gateway.policy.schema import CLASSES_THAT_CHANGE
from gateway.state import health
from gateway.state.approvals import state_of
from gateway.state.tables import ApprovalState

router = APIRouter()

Text = Annotated[str, Form()]

_ROWS = 25  # on one page of a list
_TIMELINE_ROWS = 50
_TALLEST_BAR = 46  # in the chart's units
_WORDS = re.compile(r"\s+|[A-Za-z0-9_]+ ?|.")
_LONGEST_COMPARED = 100_000  # characters


def _go_to(path: str) -> Response:
    return RedirectResponse(path, 303)


@router.get("/pulse")
def pulse(request: Request, gateway: Gateway) -> Response:
    """Every view polls this for the counts on its tabs, and for whether agents are stopped."""
    counts = asdict(health.backlog(gateway.database)) | {"pins": len(gateway.pins.standing())}
    failing = any(delivery.error for delivery in gateway.outbox.deliveries())
    return render(request, "pulse.html", counts=counts, failing=failing)


# Approvals


@router.get("/")
@router.get("/approvals")
def list_approvals(
    request: Request, gateway: Gateway, state: Literal["pending", "all"] = "pending", after: str | None = None
) -> Response:
    page = approvals.list_approvals(gateway, None if state == "all" else ApprovalState(state), after, _ROWS)
    return render(request, "approvals.html", page=page, state=state)


@router.get("/approvals/{approval_id}")
def show_approval(request: Request, gateway: Gateway, approval_id: str) -> Response:
    card = approvals.card_of(gateway, approval := gateway.approvals.get(approval_id))
    return render(
        request,
        "approval.html",
        card=card,
        state=card.state,
        call=lay_out(card.call) if card.call and can_show(card.call) else None,
        content=content_on_card(gateway, approval),
        like=similar_call(gateway, approval, card.call),
        entries=[entry for entry in policy.entries_of(gateway.policy.current) if entry.id in card.rules],
    )


@router.get("/approvals/{approval_id}/state")
def approval_state(request: Request, gateway: Gateway, approval_id: str) -> Response:
    approval = gateway.approvals.get(approval_id)
    return render(request, "approval_state.html", card=approval, state=state_of(approval))


@router.get("/approvals/{approval_id}/record")
async def approval_record(
    request: Request, gateway: Gateway, operator: Operator, approval_id: str
) -> Response:
    """The card loads this separately, so that the call is shown without waiting for the index."""
    card = await asyncio.to_thread(lambda: approvals.card_of(gateway, gateway.approvals.get(approval_id)))
    found = await approvals.provenance_of(gateway, card, operator)
    return await render_in_thread(request, "approval_record.html", found=found)


@router.post("/approvals/{approval_id}")
def decide_approval(
    gateway: Gateway,
    operator: Operator,
    approval_id: str,
    choice: Annotated[Literal["approve", "reject"], Form()],
    digest: Text,
    note: Annotated[str, Form(max_length=2000)] = "",
) -> Response:
    answer = approvals.Answer(note=note.strip() or None)
    if choice == "reject":
        approvals.reject(gateway, operator, approval_id, answer)
    else:
        card = approvals.card_of(gateway, gateway.approvals.get(approval_id))
        if digest != card.digest or not can_show(card.call):
            raise Problem(409, "not_shown", "This call was not shown whole, so it cannot be approved here.")
        approvals.approve(gateway, operator, approval_id, answer)
    return _go_to(f"/approvals/{approval_id}")


# Held texts


@router.get("/holds")
def list_holds(
    request: Request, gateway: Gateway, state: Literal["held", "all"] = "held", after: str | None = None
) -> Response:
    return render(request, "holds.html", page=holds.list_holds(gateway, state, after, _ROWS), state=state)


@router.get("/holds/{hold_id}")
def show_hold(request: Request, gateway: Gateway, hold_id: str) -> Response:
    return render(request, "hold.html", hold=holds.show_hold(gateway, hold_id))


@router.get("/holds/{hold_id}/state")
def hold_state(request: Request, gateway: Gateway, hold_id: str) -> Response:
    return render(request, "hold_state.html", hold=holds.show_hold(gateway, hold_id))


@router.post("/holds/{hold_id}")
def decide_hold(
    gateway: Gateway,
    operator: Operator,
    hold_id: str,
    choice: Annotated[Literal["release", "discard"], Form()],
) -> Response:
    hold = (holds.release if choice == "release" else holds.discard)(gateway, operator, hold_id)
    return _go_to(f"/holds/{hold.id}")


# Alerts


@router.get("/alerts")
def list_alerts(
    request: Request, gateway: Gateway, state: Literal["open", "all"] = "open", after: str | None = None
) -> Response:
    page = alerts.list_alerts(gateway, None if state == "all" else state, after, _ROWS)
    return render(request, "alerts.html", page=page, state=state, deliveries=gateway.outbox.deliveries())


@router.post("/alerts/{alert_id}/acknowledge")
def acknowledge(gateway: Gateway, operator: Operator, alert_id: str) -> Response:
    alerts.acknowledge(gateway, operator, alert_id)
    return Response(status_code=204, headers={"hx-trigger": "done"})


# The timeline


@router.get("/timeline")
async def show_timeline(
    request: Request,
    gateway: Gateway,
    operator: Operator,
    agent: str = "",
    origin: Origin | Literal[""] = "",
    hours: Annotated[int, Query(ge=1, le=timeline.MOST_HOURS)] = 24,
    after: str | None = None,
) -> Response:
    agent = agent or min(gateway.keyring.agents_seen, default="")
    activity = await timeline.activity(gateway, operator, agent, hours)
    most = max(max(slot.own, slot.input + slot.unverified) for slot in activity.slots)

    def height(count: int) -> float:
        """Scale by the square root, so that one real message shows beside a thousand of the agent's."""
        return round(max(3, _TALLEST_BAR * math.sqrt(count / most)), 1) if count else 0

    return await render_in_thread(
        request,
        "timeline.html",
        agent=agent,
        origin=origin,
        origins=[each for each in Origin if each not in (Origin.ECHO, Origin.GATEWAY)],
        hours=hours,
        activity=activity,
        height=height,
        page=await timeline.timeline(gateway, operator, agent, origin or None, after, _TIMELINE_ROWS),
    )


@router.get("/timeline/check")
async def check(request: Request, gateway: Gateway, operator: Operator, phrase: str, agent: str) -> Response:
    found = await timeline.check(gateway, operator, timeline.Question(phrase=phrase, agent=agent or None))
    return await render_in_thread(request, "check.html", found=found)


# Pins


@router.get("/pins")
async def list_pins(request: Request, gateway: Gateway) -> Response:
    return render(request, "pins.html", page=await pins.list_pins(gateway), changes=[*CLASSES_THAT_CHANGE])


@router.get("/pins/tools")
def known_tools(request: Request, gateway: Gateway) -> Response:
    """The list of pins loads this separately, because it must not wait for the database itself."""
    return render(request, "pin_tools.html", tools=pins.known_tools(gateway))


@router.post("/pins")
def add_pin(
    gateway: Gateway,
    operator: Operator,
    what: Annotated[Literal["outbound", "billing", "changes"], Form()],
    agent: Text = "",
    tool: Text = "",
    until: Text = "",
) -> Response:
    """`until` is a time, a number of hours such as `8h`, or empty."""
    classes = [*CLASSES_THAT_CHANGE] if what == "changes" else [what]
    given = {"agent": agent, "tool": tool.strip(), "lasts" if until.endswith("h") else "until": until}
    filled_in = {name: value for name, value in given.items() if value}
    pins.add_pin(gateway, operator, strict_json.validated(pins.NewPin, {"classes": classes, **filled_in}))
    return _go_to("/pins")


@router.post("/pins/{pin_id}/remove")
def remove_pin(gateway: Gateway, operator: Operator, pin_id: str) -> Response:
    pins.remove_pin(gateway, operator, pin_id)
    return _go_to("/pins")


# The policy, the definitions of MCP tools, and the log


@router.get("/policy")
def show_policy(request: Request, gateway: Gateway) -> Response:
    return render(request, "policy.html", policy=policy.in_force(gateway))


@router.get("/tools")
def list_definitions(
    request: Request, gateway: Gateway, state: Literal["waiting", "all"] = "waiting", after: str | None = None
) -> Response:
    page = definitions.list_definitions(gateway, state, after, _ROWS)
    changes = {card.id: _changes(card) for card in page.items}
    return render(request, "definitions.html", page=page, state=state, changes=changes)


def _changes(card: definitions.DefinitionCard) -> list[tuple[Change, str]]:
    """The whole of the old and the new definition, in runs that are the same, removed or added."""
    new = card.definition or ""
    old = card.previous or new
    if len(old) + len(new) > _LONGEST_COMPARED:
        return [("same", new)] if old == new else [("removed", old), ("added", new)]
    return [(change, "".join(run)) for change, run in compare(_WORDS.findall(old), _WORDS.findall(new))]


@router.post("/tools")
def decide_definitions(
    gateway: Gateway,
    operator: Operator,
    ids: Annotated[list[str], Form(max_length=_ROWS)],
    choice: Annotated[Literal["accept", "reject"], Form()],
) -> Response:
    decide = definitions.accept_definitions if choice == "accept" else definitions.reject_definitions
    decide(gateway, operator, definitions.Choice(ids=ids))
    return _go_to("/tools")


@router.get("/log")
async def show_log(request: Request, verifier: TheVerifier) -> Response:
    return render(request, "log.html", check=verifier.latest)


@router.post("/log")
async def verify_log(verifier: TheVerifier) -> Response:
    verifier.start()
    return _go_to("/log")


# The kill switch. Showing it and stopping are coroutines, which need no database and no thread of the pool.


@router.get("/kill")
async def show_kill(request: Request, gateway: Gateway, caller: Caller) -> Response:
    return render(request, "kill.html", status=await kill.kill_status(gateway, caller))


@router.post("/kill")
async def stop(
    gateway: Gateway, caller: Caller, stage: Annotated[int, Form(ge=1, le=3)], agent: Text = ""
) -> Response:
    await kill.kill(gateway, caller, kill.Kill(stage=stage, agent=agent or None))
    return _go_to("/kill")


@router.post("/resume")
def resume(gateway: Gateway, operator: Operator, agent: Text = "") -> Response:
    kill.resume(gateway, operator, kill.Resume(agent=agent or None))
    return _go_to("/kill")


# Scripts, styles and icons are served from memory. Reading a file takes a thread of the pool, where it would
# wait behind every view that waits for the database, and without its script the page has no Stop button.

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {file.name: file.read_bytes() for file in Path(__file__).with_name("static").iterdir()}
_TAGS = {name: f'"{hashlib.sha256(content).hexdigest()}"' for name, content in _FILES.items()}


@router.api_route("/static/{name}", methods=["GET", "HEAD"])
async def asset(request: Request, name: str) -> Response:
    if name not in _FILES:
        raise Problem(404, "not_found", "Not Found")
    headers = {"etag": _TAGS[name]}
    if request.headers.get("if-none-match") == _TAGS[name]:
        return Response(status_code=304, headers=headers)
    return Response(_FILES[name], media_type=_TYPES.get(Path(name).suffix, "text/plain"), headers=headers)
