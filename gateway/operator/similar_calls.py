"""How a call differs from a near-identical earlier one, such as a rejected mail that comes back reworded."""

import json
import re
from typing import Any

from pydantic import BaseModel, Field
from sqlmodel import col, select

from gateway.operator import comparing
from gateway.operator.comparing import Change, can_compare, compare, fields
from gateway.operator.services import Services
from gateway.state.approvals import state_of
from gateway.state.tables import Approval, ApprovalState

_COMPARED = 10  # earlier calls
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
    differences: list[Difference]


def similar_call(
    gateway: Services, approval: Approval, call: dict[str, Any] | None, state: ApprovalState | None = None
) -> Likeness | None:
    """Find the agent's latest earlier call of the same kind that is close enough, and compare the two."""
    if call is None or not can_compare(call):
        return None
    query = select(Approval).where(
        Approval.agent == approval.agent,
        Approval.summary == approval.summary,
        Approval.digest != approval.digest,
        Approval.created_at < approval.created_at,
        *([Approval.state == state] if state else []),
    )
    with gateway.database.reading() as session:
        candidates = session.exec(query.order_by(col(Approval.created_at).desc()).limit(_COMPARED)).all()
    new = _sent_fields(call)
    for earlier in candidates:
        stored = gateway.approvals.stored_call(earlier.id)
        if stored and can_compare(stored.shown) and _are_alike(old := _sent_fields(stored.shown), new):
            changed = (name for name in old | new if old.get(name) != new.get(name))
            differences = [
                _difference(name, old.get(name), new.get(name), closely=count < _COMPARED_CLOSELY)
                for count, name in enumerate(changed)
            ]
            return Likeness(id=earlier.id, state=state_of(earlier), differences=differences)
    return None


def _sent_fields(call: dict[str, Any]) -> _Fields:
    sent = {key: value for key, value in call.items() if key not in _BOOKKEEPING}
    return {each.name: each for each in fields(sent)}


def _are_alike(old: _Fields, new: _Fields) -> bool:
    def words(call: _Fields) -> set[str]:
        texts = (each.value for name, each in call.items() if not name.startswith(_FIXED))
        return {word for text in texts for word in _WORD.findall(text)}

    ours, theirs = words(old), words(new)
    return old != new and len(ours & theirs) >= _ALIKE * len(ours | theirs)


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
