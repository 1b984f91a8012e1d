"""The MCP door's copy of a call is spared the limits, since the hook has counted it."""

import time

from gateway.base.call import Call
from gateway.pipeline.grants import TICKET_SECONDS
from gateway.pipeline.open_calls import OpenCall, OpenCalls


def test_announcements_cannot_be_saved_up_to_get_past_a_limit(monkeypatch):
    unfinished, copy = OpenCalls(), Call("bank.note", "mcp", "ada", "s")
    for call_id in ("early", "late"):
        unfinished.add(OpenCall(call_id, Call("bank.note", "hook", "ada", "s"), call_id, "digest"))
    assert unfinished.match_copy(copy, "first", "digest") == "late"

    later = time.monotonic() + TICKET_SECONDS
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert unfinished.match_copy(copy, "second", "digest") is None
    assert unfinished.find("ada", ref="early").forwarded_as == "second"
    assert not unfinished.awaits_copy(copy)
