"""One piece of content, as a card keeps it."""

import json
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, Field

from gateway.log.encoding import sha256

LONGEST_TEXT = 64 * 1024  # in characters, of one file or one part of a mail
ALL_TEXT = 256 * 1024  # of one card's files, or of one reply
_LINE, _ROW = 10, 100


class Extent(StrEnum):
    """How much of it the card shows, and whether the approval is bound to it."""

    WHOLE = "whole"
    PARTLY = "partly"  # some of it is too long to show
    DIGEST = "digest"  # too long, or not text
    LISTING = "listing"  # a folder, with the names of its files
    CREDENTIAL = "credential"  # bound by its stamp, since even a digest would let a guess be tested
    STAMP = "stamp"  # it could not be read, so it is bound by its size and its time of change
    MISSING = "missing"  # bound to stay so
    # The approval is bound to none of the following.
    NOT_SEEN = "not_seen"
    LIVE = "live"
    FOLDER = "folder"
    TOO_MANY = "too_many"


class Part(BaseModel):
    """Of a mail: a body or an attachment."""

    name: str
    bytes: int
    sha256: str
    text: str | None = None


class Item(BaseModel):
    source: Literal["file", "upstream"]
    name: str = Field(description="A file's path, or the read that fetched it.")
    extent: Extent
    bytes: int | None = None
    sha256: str | None = None
    text: str | None = None
    fields: Any = Field(None, description="A reply's JSON, without its empty values.")
    headers: dict[str, Any] | None = Field(None, description="A mail's, with its recipients first.")
    parts: list[Part] = Field(default_factory=list)
    real: str | None = Field(None, description="Where a link leads.")
    rewritten: bool = Field(False, description="The call itself writes this file, after it was looked at.")


@dataclass
class Content:
    """All that one look has found."""

    items: list[Item] = field(default_factory=list)
    bound: list[Any] = field(default_factory=list)  # JSON that changes whenever the content does

    @property
    def digest(self) -> str:
        """It is empty if nothing is bound, and an approval is then bound to its call alone."""
        return sha256(json.dumps(self.bound, sort_keys=True).encode()) if self.bound else ""

    def as_json(self) -> list[dict[str, Any]]:
        return [item.model_dump(mode="json", exclude_defaults=True) for item in self.items]


@dataclass
class Allowance:
    """How much text a card can still take."""

    _left: int = ALL_TEXT
    ran_out: bool = False

    def take(self, text: str, *, is_a_row: bool = False) -> bool:
        """A line and a row of the card cost more to draw than their letters do."""
        cost = len(text) + _LINE * text.count("\n") + _ROW * is_a_row
        if len(text) > LONGEST_TEXT or cost > self._left:
            self.ran_out = True
            return False
        self._left -= cost
        return True
