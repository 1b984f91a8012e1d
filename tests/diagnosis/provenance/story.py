from datetime import UTC, datetime

import pytest

from gateway.base.home import Home
from gateway.diagnosis.provenance.history import History
from gateway.log import Log, read_records
from tests.rig.postgres import needs_postgres

POSTGRESQL = pytest.param("postgresql", marks=needs_postgres)


class Story:
    """A real log, with its index kept up to date, left behind, or never made."""

    def __init__(self, folder, indexing, database=None):
        self.home = Home(folder)
        if database:
            self.home.settings.write_text(f"database: {database}")
        self.history = History(self.home)
        self.log = Log(self.home.log, "gateway", self.home.log_key)
        self.indexing, self.calls = indexing, 0

    def add(self, *entries):
        self.log.write(*({"agent": "ann", "session": "s", **entry} for entry in entries))
        if self.indexing != "never":
            self.history.catch_up()
            self.indexing = "never" if self.indexing == "once" else self.indexing

    def text(self, origin, text, **fields):
        role = "output" if origin == "agent" else "prompt"
        self.add({"kind": "text", "origin": origin, "role": role, "text": text, **fields})

    def call(self, tool, args, returns="ok", **fields):
        self.calls += 1
        fields["call"] = f"call_{self.calls}"
        self.add(
            {"kind": "call", "origin": "agent", "tool": tool, "args": args, **fields},
            {"kind": "result", "origin": "tool", "text": returns, **fields},
        )
        return [each for each in read_records(self.home.log) if each["kind"] == "call"][-1]

    def approval_context(self, call=None):
        """What an approval's card would say of this call, or of one made now."""
        asked_at = datetime.fromisoformat(call["ts"]) if call else datetime.now(UTC)
        return self.history.approval_context("ap_1", call or {"agent": "ann"}, asked_at, lambda *_: None)

    def counts(self, phrase, *arguments, **options):
        counts = self.history.check(phrase, *arguments, **options)["counts"]
        return {origin: count for origin, count in counts.items() if count}
