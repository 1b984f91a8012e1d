"""`@guard` before a real gateway, and before stand-ins for a broken one."""

import asyncio
import enum
import inspect
import threading
import traceback
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path

import pydantic
import pytest

from gateway.client import (
    ApprovalPending,
    Client,
    ErrorHeld,
    Refused,
    RegroundRequired,
    Rejected,
    Unavailable,
)
from tests.client.client_kit import SUSPECT, as_async, card_of, connect, done, meanwhile, nudge
from tests.rig import eventually

PENDING = {"code": "approval_pending", "detail": "Not yet.", "approval_id": "ap_1"}
PROBLEM = {"content-type": "application/problem+json"}


@pytest.fixture(params=[lambda function: function, as_async], ids=["plain", "async"])
def tool(request):
    """Makes a guarded tool of either kind, whose runs are kept in its `ran`."""

    def make(client, name, returning=lambda: "sent"):
        def body(text="hello"):
            guarded.ran.append(text)
            return returning()

        guarded = client.guard(request.param(body), tool=name)
        guarded.ran = []
        return guarded

    return make


def judged(gateway, agent):
    return [record["args"] for record in gateway.records(agent=agent.name, kind="call")]


def results(gateway, agent):
    return [record["text"] for record in gateway.records(agent=agent.name, kind="result", origin="tool")]


def fail(text):
    raise OSError(text)


def test_it_keeps_what_frameworks_build_a_schema_from(agent):
    async def look_up(name: str, *, limit: int = 5) -> list[str]:
        """Finds a contact."""

    guarded = connect(agent).guard(look_up)

    assert (guarded.__name__, guarded.__doc__) == ("look_up", "Finds a contact.")
    assert inspect.signature(guarded) == inspect.signature(look_up)
    assert inspect.iscoroutinefunction(guarded)


def test_every_argument_is_judged_by_name(gateway, agent):
    @connect(agent, session="s1").guard
    def look_up(first, /, second, *rest, limit=5, **more):
        return {"got": [first, second, *rest, limit, more]}

    assert look_up(1, 2, 3, bcc="x") == {"got": [1, 2, 3, 5, {"bcc": "x"}]}
    with pytest.raises(Refused, match="`first` holds two values"):
        look_up(1, 2, first="hidden")

    (call,) = gateway.records(agent=agent.name, kind="call")
    assert call["args"] == {"first": 1, "second": 2, "rest": [3], "limit": 5, "bcc": "x"}
    assert (call["tool"], call["session"], call["cwd"]) == ("look_up", "s1", str(Path.cwd()))
    assert results(gateway, agent) == ['{"got": [1, 2, 3, 5, {"bcc": "x"}]}']


def test_typed_values_are_shown_whole_and_reach_the_tool_as_they_are(gateway, agent):
    class Mail(pydantic.BaseModel, extra="allow"):
        to: str
        bcc: str = pydantic.Field(exclude=True)

    @dataclass
    class Slot:
        day: date

    size = enum.Enum("Size", {"LARGE": "L"}).LARGE
    values = (Mail(to="a", bcc="b", cc="c"), Slot(date(2030, 1, 2)), size, Decimal("0.10"), Path("a/b"))
    look_up = connect(agent).guard(lambda values: values, tool="look_up")

    assert look_up(values) == values
    assert judged(gateway, agent) == [
        {"values": [{"to": "a", "bcc": "b", "cc": "c"}, {"day": "2030-01-02"}, "L", "0.10", "a/b"]}
    ]


def test_what_json_cannot_carry_does_not_run(gateway, agent, tool):
    look_up, loop = tool(connect(agent), "look_up"), []
    loop.append(loop)

    for value in (
        b"x",
        {"a"},
        float("nan"),
        {1: "a"},
        "\udc80",
        [threading.Lock()],
        iter("ab"),
        loop,
        10**5000,
    ):
        with pytest.raises(Refused, match="`text` holds") as refused:
            done(look_up(value))
        assert refused.value.code == "bad_argument"
    assert look_up.ran == judged(gateway, agent) == []


def test_methods_and_a_frameworks_context_are_left_out(gateway, agent):
    client, context = connect(agent), threading.Lock()

    class Book:
        @client.guard(ignore=["ctx"])
        def look_up(self, ctx, name):
            return ctx is context

        def take_note(self, text):
            return self

    @client.guard
    def take_note(cls):
        """Outside a class, that is a name like any other."""

    book = Book()
    assert book.look_up(context, "Aoi") is True
    assert client.guard(book.take_note)("milk") is book
    take_note("3B")
    assert judged(gateway, agent) == [{"name": "Aoi"}, {"text": "milk"}, {"cls": "3B"}]


def test_what_cannot_be_guarded_is_refused_before_its_work_begins(agent):
    client, begun = connect(agent), []

    def lines():
        yield begun.append("lines")

    async def later():
        begun.append("later")

    for mistake in (
        lambda: client.guard(lines),
        lambda: client.guard(dict),
        lambda: client.guard(later, ignore=["ctx"]),
        client.guard(lambda: lines(), tool="look_up"),
        client.guard(lambda: map(begun.append, "ab"), tool="look_up"),
        client.guard(lambda: later(), tool="look_up"),
    ):
        with pytest.raises(TypeError):
            mistake()
    assert begun == []


def test_a_denied_call_raises_with_the_reason(agent, tool):
    wipe = tool(connect(agent), "wipe")
    with pytest.raises(Refused) as refused:
        done(wipe())
    assert (refused.value.code, wipe.ran) == ("denied", [])
    assert str(refused.value) == agent.post("/v1/calls", json={"tool": "wipe"}).json()["detail"]


def test_it_waits_for_the_approval_and_runs_what_was_approved(gateway, agent, tool):
    post, recipients = tool(connect(agent, wait=60), "post"), ["aoi"]

    call = meanwhile(lambda: post(recipients))
    approval_id = card_of(gateway, agent)
    recipients.append("everyone")
    gateway.approve(approval_id)

    assert call.result() == "sent"
    assert post.ran == [["aoi"]]
    assert len(judged(gateway, agent)) <= 2  # waiting adds nothing to the log


def test_a_rejection_carries_the_operators_note(gateway, agent, tool):
    post = tool(connect(agent, wait=60), "post")

    call = meanwhile(post)
    gateway.operator.post(
        f"/v1/approvals/{card_of(gateway, agent)}/reject", json={"note": "Not before Monday."}
    )

    with pytest.raises(Rejected, match="Not before Monday") as rejected:
        call.result()
    assert (rejected.value.note, post.ran) == ("Not before Monday.", [])


def test_after_the_deadline_a_later_repeat_uses_the_approval_once(gateway, agent, tool):
    post = tool(connect(agent, wait=0.15), "post")
    with pytest.raises(ApprovalPending) as pending:
        done(post())

    gateway.approve(pending.value.approval_id)
    assert done(post()) == "sent"
    with pytest.raises(ApprovalPending):
        done(post())
    assert post.ran == ["hello"]


def test_a_cancelled_wait_spends_nothing(gateway, agent):
    ran = []
    post = connect(agent, wait=60).guard(as_async(lambda: ran.append(1)), tool="post")

    async def give_up():
        waiting = asyncio.create_task(post())
        approval_id = await asyncio.to_thread(card_of, gateway, agent)
        waiting.cancel()
        await asyncio.wait([waiting])
        assert waiting.cancelled() and asyncio.all_tasks() == {asyncio.current_task()}
        return approval_id

    approval_id = gateway.approve(asyncio.run(give_up()))
    assert (agent.get(f"/v1/approvals/{approval_id}").json()["state"], ran) == ("approved", [])


def test_waiting_is_slow_and_outlasts_a_gateway_that_fails(upstream, tool):
    upstream.on("/v1/calls")(lambda request: request.reply(PENDING, 428, PROBLEM))
    upstream.on("/v1/approvals/ap_1")(lambda request: request.reply(b"Bad Gateway", 502))

    with pytest.raises(ApprovalPending):
        done(tool(Client(upstream.url, "t", wait=0.3), "post")())
    assert len(upstream.seen) <= 4


def test_an_exception_is_the_result_and_is_raised_as_it_was(gateway, agent, tool):
    with pytest.raises(OSError, match="The disk is full"):
        done(tool(connect(agent), "look_up", lambda: fail("The disk is full"))())
    assert results(gateway, agent) == ["OSError: The disk is full"]


def test_a_plain_tool_needs_no_event_loop_and_may_run_inside_one(gateway, agent):
    client = connect(agent)
    first_of = client.guard(lambda names: next(iter(names)), tool="look_up")
    with_own_loop = client.guard(lambda: asyncio.run(asyncio.sleep(0, "slept")), tool="look_up")

    async def in_a_loop():
        return first_of(["Aoi"])

    assert (asyncio.run(in_a_loop()), with_own_loop()) == ("Aoi", "slept")
    with pytest.raises(StopIteration):
        first_of([])
    assert results(gateway, agent) == ["Aoi", "slept", "StopIteration: "]


def test_a_held_result_or_error_is_replaced_by_its_stub(agent, tool):
    stub = done(tool(connect(agent), "look_up", lambda: [{"body": SUSPECT}])())
    with pytest.raises(ErrorHeld) as held:
        done(tool(connect(agent), "look_up", lambda: fail(SUSPECT))())

    assert stub.startswith("Anchorgate: The call ran.") and str(held.value).startswith(
        "Anchorgate: The call ran."
    )
    # An error tracker also reports the variables of each frame.
    ours = held.value.__traceback__.tb_next
    told = traceback.TracebackException(held.type, held.value, ours, capture_locals=True)
    assert SUSPECT not in stub + "".join(told.format())
    assert held.value.__context__ is None


def test_a_report_is_tried_again_and_the_tool_is_not(upstream, tool):
    answers = [lambda request: request.connection.shutdown(2), lambda request: request.reply({"held": False})]
    upstream.on("/v1/calls")(lambda request: request.reply({"id": "call_1"}))
    upstream.on("/v1/calls/call_1/result")(lambda request: answers.pop(0)(request))
    post = tool(Client(upstream.url, "t"), "post")

    assert (done(post()), post.ran, answers) == ("sent", ["hello"], [])


def test_a_result_or_error_that_the_gateway_will_not_take_is_withheld(upstream, tool, caplog):
    unknown = {"code": "not_found", "detail": "No such call."}
    upstream.on("/v1/calls")(lambda request: request.reply({"id": "call_1"}))
    upstream.on("/v1/calls/call_1/result")(lambda request: request.reply(unknown, 404, PROBLEM))
    client = Client(upstream.url, "t")

    assert done(tool(client, "look_up", lambda: SUSPECT)()).startswith("Anchorgate: The call ran, but")
    with pytest.raises(ErrorHeld, match="The call ran, but"):
        done(tool(client, "look_up", lambda: fail(SUSPECT))())
    assert len(upstream.seen) == 4
    assert "call_1 is withheld" in caplog.text


def test_a_result_is_withheld_when_the_gateway_stays_away(upstream):
    upstream.on("/v1/calls")(lambda request: request.reply({"id": "call_1"}))
    upstream.on("/v1/calls/call_1/result")(lambda request: request.hang())
    client = Client(upstream.url, "t")

    @client.guard
    def look_up():
        client._flows.link.timeout = 0.05  # only now, so that a slow machine still gets its verdict
        return SUSPECT

    assert look_up().startswith("Anchorgate: The call ran, but")


def test_a_kill_ends_a_wait_and_stops_the_next_call(gateway, agent):
    ran, client = [], connect(agent, wait=60)
    call = meanwhile(client.guard(lambda: ran.append("post"), tool="post"))
    card_of(gateway, agent)

    gateway.kill(3, agent=agent.name)
    for attempt in (call.result, client.guard(lambda: ran.append("look_up"), tool="look_up")):
        with pytest.raises(Refused) as refused:
            attempt()
        assert (refused.value.code, ran) == ("stopped", [])


@pytest.mark.parametrize(
    "answer",
    [
        lambda request: request.hang(),
        lambda request: request.connection.shutdown(2),
        lambda request: request.reply(b"<html>Sign in to the Wi-Fi</html>"),
        lambda request: request.reply({"ok": True, "id": "7"}),
        lambda request: request.reply(["call_1"]),
        lambda request: request.reply({"id": "call_1"}, 202),
        lambda request: request.reply({"id": "call_1"}, 307, {"location": "/elsewhere"}),
        lambda request: request.reply({**PENDING, "approval_id": "../x"}, 428, PROBLEM),
        lambda request: request.reply({"code": "log_unavailable", "detail": "No."}, 503, PROBLEM),
    ],
)
def test_without_a_plain_yes_the_tool_does_not_run(upstream, tool, answer):
    upstream.on("/v1/calls")(answer)
    post = tool(Client(upstream.url, "t", timeout=0.2), "post")

    with pytest.raises(Unavailable):
        done(post())
    assert post.ran == []
    assert [seen.target for seen in eventually(lambda: upstream.seen)] == ["/v1/calls"]


def test_a_nudge_is_kept_for_the_session_that_got_it(gateway, agent):
    client = connect(agent, session="s1")
    look_up = client.guard(lambda: "found", tool="look_up")
    nudge(gateway, agent, "A note.")

    assert look_up() == "found"
    with client.in_session("s2"):
        assert client.take_nudge() is None
    assert [client.take_nudge(), client.take_nudge()] == ["A note.", None]


def test_after_a_compaction_the_brief_reaches_the_caller_and_nothing_is_repeated(gateway, agent, tool):
    client = connect(agent, session="s1", wait=60)
    look_up = tool(client, "look_up")
    client.record_summary("We were sorting the mail.")

    with pytest.raises(RegroundRequired) as refused:
        done(look_up())
    assert str(refused.value).startswith("Anchorgate") and str(refused.value) == refused.value.detail
    assert (look_up.ran, len(judged(gateway, agent))) == ([], 1)
    assert done(look_up()) == "sent"


def test_a_result_that_is_too_large_to_report_is_withheld(gateway, agent):
    """It comes last, since every later reading of the log would go through this result."""
    look_up = connect(agent).guard(lambda: "\1" * 2**22 + SUSPECT, tool="look_up")

    assert "too large to check" in look_up()
    assert gateway.records(agent=agent.name, kind="result", outcome="completed")
