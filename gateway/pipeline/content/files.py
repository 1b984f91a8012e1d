"""Files on the agent's disk. The hook program or the client is asked what they hold, and we sort the answer.

The answer is the caller's word, as the call itself is. It can lead to a card, and never past one.
"""

import posixpath
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from gateway.base.call import Call
from gateway.pipeline.content.item import ALL_TEXT, Allowance, Content, Extent, Item
from gateway.policy import Policy
from gateway.policy.references import MOST_FILES, UsedFile, is_credential
from gateway.policy.shell.steps import is_known
from gateway.policy.shell.words import RESERVED

CAN_READ_HEADER = "anchorgate-files"  # with which a caller offers to read files

_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----|\APuTTY-User-Key-File")
_LIKE_A_FILE = re.compile(r"[^\s:;]+\.\w{1,8}")
_Path = Annotated[str, Field(max_length=20_000)]


class Report(BaseModel):
    """What the caller found at one path."""

    asked: _Path
    path: _Path
    kind: Literal["file", "folder", "missing", "unreadable", "too_many"]
    real: _Path | None = None
    bytes: int | None = Field(None, ge=0, lt=2**63)
    stamp: str | None = Field(None, max_length=100)
    sha256: str | None = Field(None, pattern=r"^[0-9a-f]{64}$")
    text: str | None = Field(None, max_length=ALL_TEXT)


Reports = Annotated[list[Report], Field(max_length=2 * MOST_FILES)]


class FileReports(BaseModel):
    files: Reports


def question(used: Sequence[UsedFile], call: Call, policy: Policy) -> list[dict[str, Any]]:
    """What to ask the caller. Of a private file it gives the stamp alone."""
    return [
        {"path": each.path, "tree": each.tree, "private": each.live or _is_private(each.path, call, policy)}
        for each in used[:MOST_FILES]
        if is_known(each.path)
    ]


def content_of(used: Sequence[UsedFile], reports: Sequence[Report], call: Call, policy: Policy) -> Content:
    content, allowance = Content(), Allowance()
    answers: dict[str, list[Report]] = {}
    for report in reports:
        answers.setdefault(report.asked, []).append(report)
    # After `cd a; sh x`, x is looked for in both folders, and it is no news that one of them lacks it.
    present = {posixpath.basename(report.path) for report in reports if report.kind != "missing"}
    for file in used[:MOST_FILES]:
        if file.path not in answers and not file.guessed:
            content.items.append(
                Item(source="file", name=RESERVED.sub("…", file.path), extent=Extent.NOT_SEEN)
            )
        for report in answers.get(file.path, ()):
            item = _item(file, report, _extent(file, report, call, policy, allowance))
            if state := _state(item.extent, report):
                content.bound.append([report.path, report.real, state])
            if _is_worth_showing(file, item, present):
                content.items.append(item)
    if len(used) > MOST_FILES:
        content.items.append(Item(source="file", name="…", extent=Extent.TOO_MANY))
    return content


def _is_private(path: str, call: Call, policy: Policy) -> bool:
    return any(is_credential(each, call, policy) for each in (path, *call.resolved.get(path, ())[:1]))


def _extent(file: UsedFile, report: Report, call: Call, policy: Policy, allowance: Allowance) -> Extent:
    match report.kind:
        case "missing":
            return Extent.MISSING
        case "too_many":
            return Extent.TOO_MANY
        case "folder" if not report.sha256:
            return Extent.FOLDER
        case "folder":
            return Extent.LISTING if report.text and allowance.take(report.text) else Extent.DIGEST
    if report.kind == "unreadable" or not report.stamp:
        return Extent.NOT_SEEN
    if file.live:
        return Extent.LIVE
    # A pattern or a link may have led to a credential that the question could not name.
    names = {file.path, report.path, report.real or report.path}
    if any(is_credential(name, call, policy) for name in names) or _PRIVATE_KEY.search(report.text or ""):
        return Extent.CREDENTIAL
    if not report.sha256:
        return Extent.STAMP
    return Extent.WHOLE if report.text is not None and allowance.take(report.text) else Extent.DIGEST


def _state(extent: Extent, report: Report) -> str | None:
    """What the approval is bound to. A missing file needs none, since it adds one when it appears."""
    if extent in (Extent.CREDENTIAL, Extent.STAMP):
        return report.stamp
    return report.sha256 if extent in (Extent.WHOLE, Extent.DIGEST, Extent.LISTING) else None


def _item(file: UsedFile, report: Report, extent: Extent) -> Item:
    return Item(
        source="file",
        name=report.path,
        extent=extent,
        bytes=report.bytes,
        sha256=report.sha256 if extent in (Extent.WHOLE, Extent.DIGEST, Extent.LISTING) else None,
        text=report.text if extent in (Extent.WHOLE, Extent.LISTING) else None,
        real=report.real if report.real != posixpath.normpath(report.path) else None,
        rewritten=file.rewritten,
    )


def _is_worth_showing(file: UsedFile, item: Item, present: set[str]) -> bool:
    """Most words of a command are no file's name, and saying so of each would bury the rest."""
    if item.extent is Extent.MISSING and not file.rewritten:
        name = posixpath.basename(file.path)
        return not file.guessed and name not in present and bool(_LIKE_A_FILE.fullmatch(name))
    return not (file.guessed and item.extent in (Extent.FOLDER, Extent.NOT_SEEN))
