"""How a call differs from a near-identical earlier one, such as a rejected mail that comes back reworded."""

import json
import re
from collections.abc import Sequence

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement
from sqlmodel import col, select

from gateway.operator import comparing
from gateway.operator.comparing import Change, can_compare, compare, fields
from gateway.operator.preview import outline_for
from gateway.operator.services import Services
from gateway.state.approval_history import of_the_same_call
from gateway.state.approvals import state_of
from gateway.state.tables import OPEN, Approval, ApprovalState, now

_COMPARED = 20  # earlier calls
_COMPARED_CLOSELY = 10  # fields; matching words one by one can take cubic time
_ALIKE = 0.6  # the share of words that two calls have in common
_AROUND = 40  # characters that are kept at each end of a long unchanged stretch
_WORD = re.compile(r"[A-Za-z0-9]+|.", re.DOTALL)
_BOOKKEEPING = ("door", "session", "subagent", "ref", "opaque_body", "content")
# Every call to one tool has these fields, so counting them would make all short calls alike.
_FIXED = ("agent", "tool", "host", "port", "method", "cwd", "headers")

_Fields = dict[str, comparing.Field]


class Stretch(BaseModel):
    change: Change
    text: str = Field(description="A long one that is the same has its middle left out, as `…`.")


class Difference(BaseModel):
    field: str = Field(description="Its path in the call, such as `args.to[0]`.")
    stretches: list[Stretch]


class Likeness(BaseModel):
    id: str = Field(description="Of the earlier approval.")
    state: ApprovalState
    differences: list[Difference] = Field(description="Empty if the two read the same.")


def similar_call(
    gateway: Services, approval: Approval, state: ApprovalState | None = None
) -> Likeness | None:
    """Find the agent's latest earlier call of the same kind that is close enough, and compare the two."""
    if not (new := _sent_fields(gateway, approval.id)):
        return None
    conditions = [
        col(Approval.created_at) < approval.created_at,
        *([col(Approval.state) == state] if state else []),
    ]
    words = _words(new)
    for earlier in _of_its_kind(gateway, approval, conditions):
        if (old := _sent_fields(gateway, earlier.id)) and _are_alike(_words(old), words):
            changed = (name for name in old | new if old.get(name) != new.get(name))
            differences = [
                _difference(name, old.get(name), new.get(name), closely=count < _COMPARED_CLOSELY)
                for count, name in enumerate(changed)
            ]
            return Likeness(id=earlier.id, state=state_of(earlier), differences=differences)
    return None


def approved_duplicate(gateway: Services, approval: Approval) -> str | None:
    """The id of an approved or spent card whose call differs from this one only in how it is encoded.

    Each try at such a call has a card of its own, so approving them in turn would send it several times.
    """
    if state_of(approval) not in OPEN or not (decoded := outline_for(gateway, approval.id).decoded):
        return None
    is_unused = (col(Approval.state) == ApprovalState.APPROVED) & (col(Approval.expires_at) > now())
    others = _of_its_kind(gateway, approval, [is_unused | (col(Approval.state) == ApprovalState.SPENT)])
    return next((each.id for each in others if outline_for(gateway, each.id).decoded == decoded), None)


def _of_its_kind(
    gateway: Services, approval: Approval, conditions: list[ColumnElement[bool]]
) -> Sequence[Approval]:
    """The agent's latest other calls to the same place."""
    query = select(Approval).where(Approval.agent == approval.agent, Approval.summary == approval.summary)
    query = query.where(~of_the_same_call(approval.digest), *conditions)
    with gateway.database.reading() as session:
        return session.exec(query.order_by(col(Approval.created_at).desc()).limit(_COMPARED)).all()


def _sent_fields(gateway: Services, approval_id: str) -> _Fields:
    """Empty if the call is too large, or is no longer kept."""
    if decoded := outline_for(gateway, approval_id).decoded:
        return {name: comparing.Field(name, value) for name, value in decoded.items()}
    if (stored := gateway.approvals.stored_call(approval_id)) is None:
        return {}
    sent = {key: value for key, value in stored.shown.items() if key not in _BOOKKEEPING}
    return {each.name: each for each in fields(sent)} if can_compare(sent) else {}


def _words(call: _Fields) -> set[str]:
    texts = (each.value for name, each in call.items() if not name.startswith(_FIXED))
    return {word for text in texts for word in _WORD.findall(text)}


def _are_alike(ours: set[str], theirs: set[str]) -> bool:
    return len(ours & theirs) >= _ALIKE * len(ours | theirs)


def _difference(
    name: str, old: comparing.Field | None, new: comparing.Field | None, *, closely: bool
) -> Difference:
    texts = [each.value if each else "" for each in (old, new)]
    if old and new and old.value == new.value:  # 5 became "5"
        texts = [json.dumps(each.value) if each.is_text else each.value for each in (old, new)]
    stretches = []
    for change, words in compare(*map(_WORD.findall, texts), closely=closely):
        text = "".join(words)
        if change == "same" and len(text) > 3 * _AROUND:
            text = f"{text[:_AROUND]}…{text[-_AROUND:]}"
        stretches.append(Stretch(change=change, text=text))
    return Difference(field=name, stretches=stretches)
