"""The outbox and Apprise in this process, delivering to a real server on loopback."""

import json
import sqlite3
from contextlib import ExitStack, closing

import pytest

from gateway.log import Redactor
from gateway.state.alerts.notifier import Notifier
from gateway.state.alerts.outbox import Message, Outbox
from gateway.state.alerts.outbox_table import OutboxTable
from gateway.state.database import Database
from tests.rig import eventually

HOSTILE = (
    "<b>x</b> <!channel> <@1> @everyone [go](https://evil.example) *a* _b_ `c`\nhttps://evil.example\u202e"
)


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path / "state.db")) as database:
        yield database


@pytest.fixture
def box(database, upstream, monkeypatch):
    monkeypatch.setattr("gateway.state.alerts.outbox._BACK_OFF", (0.05,))
    monkeypatch.setattr("gateway.state.alerts.outbox._GATHER", (0.1,))
    with ExitStack() as cleanup:

        def start(*paths, language="en"):
            urls = [upstream.url.replace("http", "json") + path for path in paths]
            notifier = Notifier(urls, Redactor(), lambda: "https://gate.example", language)
            return cleanup.enter_context(closing(Outbox(notifier, OutboxTable(database))))

        yield start
        upstream.released.set()


def messages(upstream, path):
    return [json.loads(seen.body)["message"] for seen in upstream.seen if seen.target == path]


def test_a_flood_is_one_message_with_a_count_and_hides_no_other_kind(box, database, upstream):
    with closing(OutboxTable(database)) as table:
        table.add([Message(1, "cards", f"card {n}", f"/c/{n}") for n in range(200)])
    sending = box("/a")
    sending.post("kill switch", "Halted.", "/kill")
    sending.flush()
    eventually(lambda: not table.owed())
    flood, kill = messages(upstream, "/a")
    assert flood.startswith("200 of these. The latest:\ncard 199\nhttps://gate.example/c/199\n\ncard 198")
    assert kill == "Halted.\nhttps://gate.example/kill"


def test_a_destination_that_hangs_or_fails_neither_delays_nor_repeats_another(box, upstream):
    upstream.on("/hangs")(lambda request: request.hang())
    upstream.on("/fails")(lambda request: request.reply(status=500))
    sending = box("/hangs?rto=60", "/fails", "/works")
    sending.post("alert", "Look.")
    eventually(lambda: sending.deliveries()[1].error == "it answered 500" and messages(upstream, "/works"))
    upstream.answers.pop("/fails")
    eventually(lambda: [each.waiting for each in sending.deliveries()] == [1, 0, 0])
    assert (messages(upstream, "/works"), sending.deliveries()[1].error) == (["Look."], None)


def test_a_message_that_is_always_refused_blocks_no_other(box, upstream):
    upstream.on("/a")(lambda request: request.reply(status=400 if b"poison" in request.body else 200))
    sending = box("/a")
    sending.post("one", "poison")
    sending.post("other", "Look.")
    eventually(lambda: "Look." in messages(upstream, "/a"))


def test_a_flush_tries_each_title_once_though_the_destination_rests(box, upstream, monkeypatch):
    monkeypatch.setattr("gateway.state.alerts.outbox._BACK_OFF", (3600,))
    monkeypatch.setattr("gateway.state.alerts.outbox._GATHER", (3600,))
    upstream.on("/a")(lambda request: request.reply(status=400 if b"poison" in request.body else 200))
    sending = box("/a")
    sending.post("one", "poison")
    sending.post("other", "Look.")
    sending.flush()
    assert (messages(upstream, "/a"), [each.text for each in sending.owed()]) == (
        ["poison", "Look."],
        ["poison"],
    )


def test_it_delivers_while_the_database_is_broken(box, upstream, tmp_path):
    sending = box("/a")
    with closing(sqlite3.connect(tmp_path / "state.db", isolation_level=None)) as raw:
        raw.executescript("drop table outbox; drop table alerts")
    sending.post("alert", "Look.", subject="al_1")
    assert eventually(lambda: messages(upstream, "/a")) == ["Look."]


@pytest.mark.parametrize("form", ["text", "html", "markdown"])
def test_hostile_markup_stays_text_in_every_format(upstream, form):
    url = f"{upstream.url.replace('http', 'json')}/a?format={form}"
    with closing(Outbox(Notifier([url], Redactor()))) as outbox:
        outbox.post("alert", HOSTILE)
        outbox.flush()
    [message] = messages(upstream, "/a")
    assert "everyone" in message
    assert [part for part in (*"<>@[]*_`\n\u202e", "://") if part in message] == []


def test_the_text_gives_way_to_the_link_where_messages_are_short():
    notifier = Notifier([], Redactor(), lambda: "https://gate.example")
    assert notifier.body("x" * 100, "/kill", 30) == "xxx…\nhttps://gate.example/kill"


def test_titles_texts_and_counts_are_in_the_chosen_language_and_stay_inert(box, upstream):
    outbox = box("/a", language="ja")
    for number in (1, 2):
        outbox.post("a call waits for your approval", f"bot asks to run: <b> (ap_{number})", "/approvals/1")
    outbox.post("limit reached", "bot has reached the limit of `mail`.")
    eventually(lambda: len(upstream.seen) == 2)
    sent = {note["title"]: note["message"] for note in (json.loads(each.body) for each in upstream.seen)}
    assert sent.pop("Anchorgate: 上限に到達") == "bot が mail の上限に達しました。"
    assert sent["Anchorgate: 承認を待っている呼び出しがあります"].startswith(
        "2 件あります。最新のもの：\nbot が実行を求めています：＜b＞（ap_2）\nhttps://gate.example/approvals/1"
    )
