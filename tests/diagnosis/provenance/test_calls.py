"""What the operator's views ask of the index, be it up to date, behind, missing or shared."""

from datetime import UTC, datetime, timedelta

import pytest

from gateway.base.web.problem import Problem, UnknownCursor
from gateway.diagnosis.provenance.history.calls import CallFilter
from gateway.diagnosis.provenance.index.store import STILL_INDEXING
from tests.diagnosis.provenance.story import POSTGRESQL, Story
from tests.rig.shared_log import emptied


@pytest.fixture(params=["always", "once", "never", POSTGRESQL])
def story(tmp_path, request):
    shared = request.param == "postgresql"
    story = Story(tmp_path, "always", emptied()) if shared else Story(tmp_path, request.param)
    yield story
    story.log.close()


def call(name, tool="mail", verdict="allow", **fields):
    judged = {"verdict": verdict, "rules": [f"{tool}-rule"], "reason": f"It got {verdict}."}
    return {"kind": "call", "call": name, "origin": "agent", "tool": tool, **judged, **fields}


def result(name, outcome="completed", **fields):
    return {"kind": "result", "call": name, "origin": "gateway", "outcome": outcome, **fields}


def found(story, limit=100, after=None, **wanted):
    return [each["id"] for each in story.history.calls(CallFilter(**wanted), after, limit).items]


def state(story, name):
    known = story.history.call(name)
    return known["outcome"], known["open"]


def test_a_call_has_the_outcome_that_its_records_imply_so_far(story):
    story.add(call("a"), call("b", verdict="approve"), call("c", verdict="approve", covered_by="ap_1"))
    assert [state(story, name) for name in "abc"] == [
        ("ran", True),
        ("approval_pending", True),
        ("ran", True),
    ]
    story.add({"kind": "approval", "event": "spent", "approval": "ap_2", "call": "b"})
    assert (state(story, "b"), story.history.call("b")["approval"]) == (("ran", True), "ap_2")

    story.add(result("a", "pinned", reason="It is paused."), result("b", status=402, text="Declined."))
    assert (found(story), found(story, outcome="ran")) == (["c", "b", "a"], ["c", "b"])
    assert found(story, outcome="pinned") == found(story, outcome="refused") == ["a"]
    assert found(story, outcome="approval_pending") == []
    pinned, paid = story.history.call("a"), story.history.call("b")
    assert (pinned["verdict"], pinned["reason"], pinned["rules"]) == ("allow", "It is paused.", ["mail-rule"])
    assert (paid["status"], paid["result"]["text"], story.history.call("z")) == (402, "Declined.", None)


def test_a_call_that_may_have_run_is_not_among_the_refused(story):
    story.add(call("a"), result("a", "outcome_unknown"), call("b"), result("b", "not_run"))
    assert (found(story, outcome="refused"), found(story, outcome="ran")) == (["b"], [])


def test_a_call_that_a_hook_let_through_did_not_run_if_its_copy_was_refused(story):
    story.add(call("hook"), call("copy", copy_of="hook"))
    story.add(result("copy", "tool_changed", copy_of="hook"), result("hook", forwarded_as="copy"))
    assert found(story, outcome="tool_changed") == ["copy", "hook"]


def test_filters_and_words_narrow_together(story):
    story.add(call("a", args={"Bcc": "Quiet@example.net", "subject": "請求書の件"}), result("a"))
    story.add(call("b", "net", "deny", method="CONNECT", host="drop.example", port=443, agent="bob"))
    story.add(call("c", "clock"), call("d", "files", body={"text": '{"name": "\\u898b\\u7a4d"}'}))
    searches = {
        "quiet@EXAMPLE.net": "a",
        "請求": "a",
        "件 bcc": "a",
        "見積": "d",
        "積": "d",
        "@": "a",
        "k": "c",
        "43": "b",
        "connect drop.example:443": "b",
        "clock-rule": "c",
        "bcc=quiet": "a",
        "example": "ba",
        "example clock": "",
        '" OR * %_\0': "",
    }
    assert {words: "".join(found(story, search=words)) for words in searches} == searches
    assert found(story, agent="bob", outcome="denied", tool="net", search="example") == ["b"]
    assert found(story, agent="ann", search="example") == found(story, tool="mail") == ["a"]
    assert found(story, agent="ann", outcome="denied") == found(story, agent="refused") == []


def test_a_call_is_found_by_whatever_it_has_however_its_row_is_stored(story):
    many = {f"key{number}": "v" for number in range(50)}
    story.add(call("keys", args=many), call("long", reason="why " * 300 + "quince", argv=["pear"]))
    story.add(call("asks", "anchorgate.check", args={"phrase": "fig " * 500 + "plum"}))
    story.add(*(call(f"s{number}", session=f"turn{number}") for number in range(40)))
    story.add(result("keys", "pinned", reason="請 a|b"), result("asks", text="No."), result("long"))
    searches = {
        "key49": "keys",
        "請": "keys",
        "a|b": "keys",
        "quince": "long",
        "pear": "long",
        "plum": "asks",
    }
    assert {words: "".join(found(story, search=words)) for words in searches} == searches
    assert (len(found(story, search="turn")), found(story, search="v", outcome="pinned")) == (40, ["keys"])


@pytest.mark.parametrize("text", ["Sent.", "long " * 900, "     1→numbered", '{"a": "\\u898b"}'])
def test_a_results_text_is_shown_as_it_was_recorded_and_not_in_a_list(story, text):
    story.add(call("a", "Read"))
    story.add(result("a", origin="tool", text=text))
    story.add({"kind": "approval", "event": "requested", "approval": "ap_1", "call": "a"})
    whole, [listed] = story.history.call("a"), story.history.calls(CallFilter(), None, 1).items
    assert (whole.pop("result")["text"], whole) == (text[:4000], listed)


def test_a_search_for_an_id_finds_that_call(story):
    story.add(call("call_1f"), call("call_2f"))
    assert found(story, search=" call_1f ") == ["call_1f"]


def test_paging_skips_nothing_while_calls_arrive_end_and_are_indexed(story):
    story.add(*(call(str(number)) for number in range(7)))
    seen, cursor = [], None
    for number in range(3):
        items, cursor, _ = story.history.calls(CallFilter(), cursor, 3)
        seen += [each["id"] for each in items]
        story.add(call(f"new{number}"), result(str(number)))
        story.history.catch_up(3)
    assert (seen, cursor) == (list("6543210"), None)
    with pytest.raises(UnknownCursor):
        found(story, after="none")


@pytest.mark.parametrize("story", ["never", POSTGRESQL], indirect=True)
def test_a_list_does_not_wait_for_an_index_that_is_far_behind_and_says_so(story, monkeypatch):
    index = "gateway.diagnosis.provenance.index"
    monkeypatch.setattr(f"{index}.sqlite._LONGEST_HURRIED_TAIL", 3)
    monkeypatch.setattr(f"{index}.postgres._HURRIED_SECONDS", 0)
    story.indexing = "never"
    story.add(*(call(str(number)) for number in range(2100)))  # Each query adds 1,000 to a shared index.
    items, _, gaps = story.history.calls(CallFilter(), None, 1)
    assert (items[0]["id"] != "2099", gaps) == (True, [STILL_INDEXING])
    with pytest.raises(Problem, match="still being built"):
        story.history.call("2099")
    while story.history.catch_up():
        pass
    assert story.history.calls(CallFilter(), None, 1)[1:] == ("2099", [])


def test_a_large_call_is_abridged_in_a_list_and_whole_by_itself(story):
    args = {"path": "notes.md", "content": "filler " * 5000 + "quince"}
    story.add(call("a", args=args))
    story.add(result("a", text="x" * 9000))
    [listed] = story.history.calls(CallFilter(search="quince"), None, 5).items
    assert (listed["cut"], listed["args"]["path"], len(listed["args"]["content"])) == (
        ["args"],
        "notes.md",
        200,
    )
    whole = story.history.call("a")
    assert (whole["args"], "cut" in whole, whole["result"]["truncated"]) == (args, False, True)


def test_no_odd_record_stops_the_index(story):
    odd = [call("a", "t" * 9000, agent=7, args="\ud800\0"), call("a"), result("nobody"), result("a", None)]
    story.add(*odd, {"kind": "call"}, call("x" * 9000), call("b"))
    assert found(story) == ["b", "a"]


def test_the_timeline_says_what_became_of_calls_and_of_held_texts(story):
    story.add(call("a", "net", host="a.example", port=443), result("a", "pinned", reason="It is paused."))
    for hold in ("h1", "h2"):
        story.text("external", "Buy now", hold=hold)
    story.add({"kind": "hold", "hold": "h1", "event": "discarded"})
    (held, discarded, tunnel), _ = story.history.timeline("ann", None, None, 9)
    assert (tunnel["outcome"], tunnel["host"], tunnel["reason"]) == ("pinned", "a.example", "It is paused.")
    for first, second in ((discarded, held), story.history.check("buy now")["hits"]):
        assert (first.get("held"), first["discarded"], second["held"]) == (None, True, True)
    assert story.counts("buy now", "ann", as_agent=True) == {}


def test_the_chart_is_the_same_whether_or_not_its_texts_are_counted_yet(story, monkeypatch):
    monkeypatch.setattr("gateway.diagnosis.provenance.index.indexer._COUNTED_AT_ONCE", 3)
    now = datetime(2026, 3, 1, 12, 0, 30, tzinfo=UTC)

    def say(origin, seconds_ago, **fields):
        story.text(origin, "words", said_at=(now - timedelta(seconds=seconds_ago)).isoformat(), **fields)

    for seconds_ago in (7200, 3625, 3610, 3500, 5):
        say("agent", seconds_ago)
    say("unverified", 3620, id="p")
    say("operator", 4000, agent=None)
    say("external", 4000, hold="released")
    say("external", 1, hold="held")
    say("unverified", 2)
    say("agent", 5, agent="bob")
    story.add({"kind": "text", "settles": "p", "origin": "terminal"})
    story.add({"kind": "hold", "hold": "released", "event": "released"})
    chart = story.history.activity("ann", now, timedelta(hours=24))
    counts = [(slot.start[11:16], slot.input, slot.unverified, slot.own) for slot in chart.slots[-5:]]
    assert counts == [
        ("09:31", 0, 0, 1),
        ("10:01", 0, 0, 0),
        ("10:31", 3, 0, 2),
        ("11:01", 0, 0, 1),
        ("11:31", 0, 1, 1),
    ]
    assert chart.own_since == 3
