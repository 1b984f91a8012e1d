"""Narrowing a search with pg_trgm."""

import re

from gateway.diagnosis.provenance.history.postgres.dialect import Respelled
from gateway.diagnosis.provenance.history.postgres.tables import grams
from gateway.diagnosis.provenance.history.search import Matching, Scope, Search, occurs

_LONGEST_PIECE = 16  # more trigrams would cost more than the false candidates that they rule out


class SharedSearch(Search):
    EARLIEST = "(array_agg(t.id ORDER BY t.time, t.id))[1], min(t.time)"

    def __init__(self, db: Respelled, scope: Scope) -> None:
        super().__init__(db, scope)
        self._postgres = db
        self._wholes: dict[tuple[Scope, str, re.Pattern[str]], list[int]] = {}

    def _narrowed(self, scan: Matching, part: str, needle: str, whole: re.Pattern[str] | None) -> Matching:
        if part == "temp":
            return scan
        if len(spelled := grams(needle)) >= 3:
            scan = scan._replace(
                where=f"t.grams LIKE :grams AND {scan.where}", values=scan.values | {"grams": _like(spelled)}
            )
        if whole is None:
            return scan
        if (key := (self.scope, needle, whole)) not in self._wholes:  # only Python can run the pattern
            texts = (
                f"SELECT t.id, d.text FROM {scan.tables} JOIN main.details d USING (id) WHERE {scan.where}"
            )
            rows = self._postgres.stream(texts, scan.values)
            self._wholes[key] = [number for number, text in rows if occurs(whole, text)]
        return scan._replace(where="t.id = ANY(:wholes)", values={"wholes": self._wholes[key]})


def _like(spelled: str) -> str:
    """A long phrase is known by its two ends."""
    if len(spelled) > 2 * _LONGEST_PIECE:
        return f"%{spelled[:_LONGEST_PIECE]}%{spelled[-_LONGEST_PIECE:]}%"
    return f"%{spelled}%"
