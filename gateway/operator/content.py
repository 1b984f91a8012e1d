"""The content on a card: what the call runs or sends, and how that differs from the call's last card."""

from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field

from gateway.operator.comparing import Change, compare, fields
from gateway.operator.services import Services
from gateway.pipeline.content.item import Extent, Item
from gateway.state.approval_history import changed_from, changed_to
from gateway.state.approvals import state_of
from gateway.state.tables import Approval, ApprovalState

_COMPARED_CLOSELY = 3  # items; matching lines one by one can take cubic time

NOTES = {
    Extent.PARTLY: "Some of it is too long to show. The approval is bound to all of it.",
    Extent.DIGEST: "It is too long to show, or is not text. The approval is bound to its digest.",
    Extent.LISTING: "It is a folder, shown by its files' names. The approval is bound to their content.",
    Extent.CREDENTIAL: "It may hold a credential, so it is not shown. Any write to it makes a new card.",
    Extent.STAMP: "It is too large to read, or may not be read. Any write to it makes a new card.",
    Extent.MISSING: "There is no such file now. If one appears before the call, that makes a new card.",
    Extent.NOT_SEEN: "Its content was not seen, so it can change after you approve.",
    Extent.LIVE: "It is a log or a database, which changes by itself. The approval is not bound to it.",
    Extent.FOLDER: "It is a folder. The files in it were not seen, so they can change after you approve.",
    Extent.TOO_MANY: "These are too many files to look at, so they can change after you approve.",
}


class ShownItem(Item):
    note: str | None = Field(description="What `extent` means, unless it is `whole`.")


class Line(BaseModel):
    change: Change
    text: str


class Changed(BaseModel):
    id: str = Field(description="The approval of the same call that showed other content.")
    state: ApprovalState
    lines: list[Line] = Field(
        description="Those that differ. Empty if that approval's call is no longer kept."
    )


class CardContent(BaseModel):
    items: list[ShownItem]
    changed_from: Changed | None
    replaced_by: str | None = Field(description="The approval that was made when this content changed.")


def content_on_card(gateway: Services, approval: Approval) -> CardContent | None:
    items, earlier = _items(gateway, approval) or [], changed_from(gateway.database, approval)
    changed = None
    if earlier:
        before = _items(gateway, earlier)
        lines = [] if before is None else list(_differences(before, items))
        changed = Changed(id=earlier.id, state=state_of(earlier), lines=lines)
    if not items and not changed:
        return None
    return CardContent(items=items, changed_from=changed, replaced_by=replacement(gateway, approval))


def replacement(gateway: Services, approval: Approval) -> str | None:
    """The id of the approval that took this one's place when the content changed."""
    later = changed_to(gateway.database, approval) if approval.state == ApprovalState.VOID else None
    return later.id if later else None


def _items(gateway: Services, approval: Approval) -> list[ShownItem] | None:
    if (stored := gateway.approvals.stored_call(approval.id)) is None:
        return None
    kept: list[dict[str, Any]] = stored.shown.get("content", [])
    return [ShownItem(**each, note=NOTES.get(each["extent"])) for each in kept]


def _differences(before: list[ShownItem], after: list[ShownItem]) -> Iterator[Line]:
    """For each item that differs, yield its name and then its added and removed lines."""
    old, new = ({item.name: item for item in items} for items in (before, after))
    for count, name in enumerate(name for name in old | new if _differ(old.get(name), new.get(name))):
        yield Line(change="same", text=name)
        was, now = (list(_lines(side.get(name))) for side in (old, new))
        for change, run in compare(was, now, closely=count < _COMPARED_CLOSELY):
            yield from (Line(change=change, text=line) for line in run if change != "same")


def _differ(old: Item | None, new: Item | None) -> bool:
    """Go by the digest, since a reply's size varies with ignored fields. A credential has no digest."""
    return not (old and new and old.sha256 == new.sha256 and (old.sha256 or old == new))


def _lines(item: Item | None) -> Iterator[str]:
    if item is None:
        return
    for rows in filter(None, (item.headers, item.fields)):
        yield from (line for row in fields(rows) for line in f"{row.name}: {row.value}".split("\n"))
    yield from item.text.split("\n") if item.text else ()
    for part in item.parts:
        yield from (f"{part.name} {part.sha256}" if part.text is None else part.text).split("\n")
    if item.sha256 and item.extent is not Extent.WHOLE:
        yield f"SHA-256 {item.sha256}"
