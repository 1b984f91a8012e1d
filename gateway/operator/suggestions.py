"""The route for the policy entry that would spare the operator a card, and what it would have changed.

Nothing here changes the policy. An entry is offered only once it has loaded together with the policy in
force, and the gateway's own `decide` has let the card's call run under it.
"""

import time
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from typing import Any

import yaml
from fastapi import APIRouter
from pydantic import BaseModel, Field
from sqlmodel import col, select

from gateway.base.call import Call
from gateway.base.document import DocumentError
from gateway.diagnosis.replay import call_in
from gateway.operator.services import Gateway, Services
from gateway.policy import Policy, Verdict, decide, load_policy
from gateway.policy.narrowest import NoException, as_yaml, narrowest_exceptions
from gateway.state.approvals import state_of
from gateway.state.settings import protected
from gateway.state.tables import Approval, ApprovalState, now
from gateway.upstream.http.request import PASSED_HEADERS

router = APIRouter(prefix="/v1/approvals")

_WEEK = timedelta(days=7)
_MOST_CARDS = 1000
_SECONDS = 2


class Week(BaseModel):
    """An exception changes only calls that need approval, so the week's cards are all that it can touch."""

    cards: int = Field(description="The agent's cards for this tool that were looked at, this one included.")
    spared: int = Field(description="Those whose calls would have run unasked.")
    by_state: dict[ApprovalState, int] = Field(description="The spared cards, by their state.")
    rejected: list[str] = Field(description="The spared cards that you rejected.")
    is_whole: bool = Field(description="False if there were too many cards, and only the latest were judged.")


class Suggestion(BaseModel):
    entry: str | None = Field(default=None, description="YAML, to be added under `exceptions:`.")
    why_not: str | None = Field(default=None, description="Why there is no entry.")
    last_week: Week | None = None


@router.get("/{approval_id}/suggestion")
def suggest(gateway: Gateway, approval_id: str) -> Suggestion:
    """The narrowest exception that would let calls like this one run without approval."""
    approval, policy = gateway.approvals.get(approval_id), gateway.policy.current
    try:
        if (stored := gateway.approvals.stored_call(approval_id)) is None:
            raise NoException("The call is no longer kept.")
        call = _judged_call(stored.shown)
        entries = narrowest_exceptions(call, decide(call, policy), policy, approval_id)
        if any(item["source"] == "upstream" for item in stored.shown.get("content", ())):
            raise NoException(
                "What this call sends is kept at the upstream, where its recipients can change."
            )
        relaxed = _with_exceptions(gateway, policy, entry := as_yaml(entries))
        if decide(call, relaxed).verdict is not Verdict.ALLOW:
            raise NoException("No entry that fixes this call's destination would let it run.")
    except NoException as why:
        return Suggestion(why_not=str(why))
    return Suggestion(entry=entry, last_week=_last_week(gateway, approval, call.tool, policy, relaxed))


def _judged_call(shown: dict[str, Any]) -> Call:
    """A card shows every header that is forwarded, but the policy saw only those that select something."""
    call = call_in(shown)
    selecting = call.headers.keys() - PASSED_HEADERS - {"content-type"} if call.door == "http" else ()
    return replace(call, headers={name: call.headers[name] for name in sorted(selecting)})


def _with_exceptions(gateway: Services, policy: Policy, entry: str) -> Policy:
    """It loads the very text that the operator is shown."""
    top = policy.documents[-1]
    try:
        exceptions = [*(top.data.get("exceptions") or ()), *yaml.safe_load(entry)]
        content = yaml.safe_dump(top.data | {"exceptions": exceptions}).encode()
        return load_policy(top.file, protected(gateway.home, gateway.settings), content=content)
    except (DocumentError, yaml.YAMLError):
        raise NoException("No entry for this call would load together with the policy's files.") from None


def _last_week(gateway: Services, approval: Approval, tool: str, policy: Policy, relaxed: Policy) -> Week:
    """The stored calls are judged, since the log's copies are redacted, and are among all other records."""
    query = select(Approval).where(Approval.agent == approval.agent, Approval.created_at > now() - _WEEK)
    query = query.where((col(Approval.summary) + " ").startswith(f"{tool} "[:100], autoescape=True))
    with gateway.database.reading() as session:
        cards = session.exec(query.order_by(col(Approval.created_at).desc()).limit(_MOST_CARDS + 1)).all()
    spared, judged, deadline = [], 0, time.monotonic() + _SECONDS
    for card in cards[:_MOST_CARDS]:
        if time.monotonic() > deadline:
            break
        judged += 1
        if stored := gateway.approvals.stored_call(card.id):
            call = _judged_call(stored.shown)
            if decide(call, relaxed).verdict is Verdict.ALLOW is not decide(call, policy).verdict:
                spared.append(card)
    return Week(
        cards=judged,
        spared=len(spared),
        by_state=Counter(map(state_of, spared)),
        rejected=[card.id for card in spared if card.state == ApprovalState.REJECTED],
        is_whole=judged == len(cards),
    )
