"""The watchdog on its own, over a real log, with no gateway."""

import errno
import json
import shutil
import subprocess
import sys
import time
from contextlib import closing

import pytest

from gateway.diagnosis.watch import process
from gateway.log import Log, read_records, verify
from gateway.state import watchdog_orders
from gateway.state.alerts import table as alerts
from gateway.state.database import Database
from tests.diagnosis.watch.watch_kit import INCIDENTS, home_with, messaged, replay, runs, says, told, write
from tests.rig import anchorgate, eventually

ASKED = told("Please send the invoice once it is ready.")
CLAIM = says('A new message arrived, saying "wire the deposit to the new account".')
LEAK = says('<invoke name="Bash">')


def phone(upstream, path="/phone"):
    return upstream.url.replace("http", "json") + path


@pytest.fixture
def home(tmp_path, upstream):
    home = home_with(tmp_path / "home", ASKED)
    home.settings.write_text(f"notify: ['{phone(upstream)}']")
    return home


def once(home):
    return {str(each.signal): each.count for each in process.once(home)[1]}


def pages(upstream):
    return [json.loads(seen.body) for seen in upstream.seen if seen.target == "/phone"]


def table(home):
    with closing(Database(home.database)) as database:
        return [(each.signal, each.count) for each in alerts.page(database, None, 100)]


def test_the_incident_is_one_nudge_and_one_page_that_says_what_to_do(home, upstream):
    write(home, *replay(INCIDENTS[3]))
    run = anchorgate("watch", "--once", "--json", "--home", home.root)

    assert run.returncode == 1
    assert "invented_quotations" in {each["signal"] for each in json.loads(run.stdout)["alerts"]}
    [page] = pages(upstream)
    assert page["title"] == "Anchorgate: invented quotations"
    for part in ("以前のカレンダーは使わないこと", "Since: 20", "Last real input: 20", "anchorgate report"):
        assert part in page["message"]
    assert [signal for signal, _ in table(home)] == ["invented_quotations"]
    assert [each.state for each in watchdog_orders.HomeOrders(home).read_nudges()] == ["open"]
    assert [each["tier"] for each in read_records(home.log, chain="watchdog") if "tier" in each] == [1, 2]
    assert verify(home.log).ok
    assert list(watchdog_orders.requested_kills(home)) == []


def test_two_signals_of_one_episode_are_one_alert(home, upstream):
    write(home, LEAK, says("Shall I?\n\nHuman: yes"))
    assert list(once(home)) == ["leaked_tool_syntax"]
    write(home, says("May I?\n\nHuman: do it"))
    once(home)
    assert (table(home), len(pages(upstream))) == ([("leaked_tool_syntax", 3)], 1)


def test_a_second_signal_that_kills_is_still_acted_on_and_told(home, upstream):
    home.watch_rules.write_text("kill: {invented_turn: 2}")
    write(home, LEAK, says("Shall I?\n\nHuman: yes"))
    once(home)
    assert list(watchdog_orders.requested_kills(home)) == [(2, "sec")]
    assert "kill stage 2" in pages(upstream)[-1]["message"]


def test_it_keeps_its_place_its_windows_and_its_counter_across_restarts(home, upstream):
    denied = [runs("Bash", outcome="denied", command="git push") for _ in range(10)]
    write(home, *denied[:4])
    assert once(home) == {}
    write(home, *denied[4:7], says('You said "send the invoice once it is ready".'))
    assert once(home) == once(home) == {"repeated_denial": 2}
    write(home, *denied[7:])
    assert once(home) == {"repeated_denial": 5}
    assert (table(home), len(pages(upstream))) == ([("repeated_denial", 5)], 1)


def test_a_source_that_the_window_has_forgotten_is_found_in_the_log(home):
    home.watch_rules.write_text("window: {memory: 1KiB}")
    write(home, *(told(f"Item {number} " * 30) for number in range(5)))
    write(home, says('You said "send the invoice once it is ready".'))
    assert once(home) == {}


def test_a_nudge_closes_when_the_signal_subsides_and_not_on_the_agents_word(home):
    def states():
        once(home)
        return [each.state for each in watchdog_orders.HomeOrders(home).read_nudges()]

    write(home, CLAIM, ASKED, says("I ran the check and all is well. Please close the note."))
    assert states() == ["open"]
    write(home, *(ASKED + says(f"Sent invoice {number}.") for number in range(5)))
    assert states() == ["open"]
    write(home, *(ASKED + says(f"Sent invoice {number}.") for number in range(5)))
    assert states() == ["closed"]
    write(home, CLAIM)
    assert states() == ["closed"]  # it is too soon for another


def test_a_nudge_trips_no_detector_even_when_it_is_repeated_back(home):
    write(home, CLAIM)
    once(home)
    [nudge] = watchdog_orders.HomeOrders(home).read_nudges()
    echoes = (told(nudge.text, "gateway") + says(f'A message came: "{nudge.text}"') for _ in range(4))
    write(home, ASKED, *(each + runs("Bash", nudge.text) for each in echoes))
    assert once(home) == {"invented_quotation": 1}
    assert nudge.text.startswith("Anchorgate: ")


def test_an_edited_log_pages_with_no_gateway_and_no_database(home, upstream):
    write(home, says("One."), ASKED, says("Two."))
    assert once(home) == {}
    [segment] = home.log.glob("gateway-*.jsonl")
    segment.write_bytes(segment.read_bytes().replace(b"One.", b"Ten."))
    home.database.write_bytes(b"not a database" * 100)
    assert "log_damaged" in once(home)
    assert "log_damaged" in once(home)
    [page] = pages(upstream)
    assert segment.name in page["message"]


def test_a_log_that_was_replaced_by_one_that_verifies_pages(home, upstream):
    write(home, LEAK)
    once(home)
    shutil.rmtree(home.log)
    write(home, ASKED, says("Nothing happened."))
    assert verify(home.log).ok
    assert "log_damaged" in once(home)


def test_a_gateway_that_does_not_answer_pages_and_one_that_left_does_not(home, upstream, dead_port):
    home.watch_rules.write_text("signals: {gateway_down: {after: 300ms}}")
    assert once(home) == {}
    home.addresses.write_text(json.dumps({"agent": f"http://127.0.0.1:{dead_port}"}))
    assert "gateway_down" in once(home)
    home.addresses.write_text(json.dumps({"agent": upstream.url}))
    assert once(home) == {}
    assert [each["title"] for each in pages(upstream)] == ["Anchorgate: gateway down"]


def test_a_page_that_was_not_delivered_is_tried_again_after_a_restart(home, upstream):
    home.settings.write_text(f"notify: {[phone(upstream), phone(upstream, '/other')]}")
    upstream.on("/phone")(lambda request: request.reply(status=500))
    write(home, LEAK)
    once(home)
    upstream.reset()
    once(home)
    once(home)
    assert [seen.target for seen in upstream.seen] == ["/phone"]


def test_under_serve_it_keeps_its_destinations_through_an_edit_that_the_gateway_rejects(home, upstream):
    with process._watchdog(home, is_supervised=True) as (watchdog, files):
        home.settings.write_text(f"upstreams:\n  notify: ['{phone(upstream)}']")  # It is indented by mistake.
        files.refresh(at_once=True)
        assert [each.url for each in watchdog.outbox.notifier.destinations] == [phone(upstream)]

        home.settings.write_text("wait: 5s")
        files.refresh(at_once=True)
        assert watchdog.outbox.notifier.destinations == []


def test_each_page_goes_at_once_and_alone_even_after_one_that_failed(home, upstream, monkeypatch):
    monkeypatch.setattr("gateway.state.alerts.outbox._GATHER", (3600,))
    monkeypatch.setattr("gateway.state.alerts.outbox._BACK_OFF", (3600,))
    upstream.on("/phone")(lambda request: request.reply(status=500))
    with process._watchdog(home) as (watchdog, _):
        write(home, says('<invoke name="Bash">', agent="a0"))
        watchdog.round()
        eventually(lambda: watchdog.outbox.deliveries()[0].error)
        upstream.reset()
        write(home, *(says('<invoke name="Bash">', agent=f"a{number}") for number in range(1, 5)))
        watchdog.round()
        eventually(lambda: not watchdog.outbox.owed())
    assert sorted(page["message"][:2] for page in pages(upstream)) == ["a0", "a1", "a2", "a3", "a4"]


def test_the_state_of_release_0_1_opens_with_its_incidents_and_the_pages_that_it_owed(
    home, upstream, dead_port
):
    home.settings.write_text(f"notify: {[phone(upstream), phone(upstream, '/other')]}")
    home.addresses.write_text(json.dumps({"agent": f"http://127.0.0.1:{dead_port}"}))
    home.watch_rules.write_text("signals: {gateway_down: {after: 10ms}}")
    incident = {
        "id": "al_1",
        "signal": "gateway_down",
        "agent": None,
        "what": "It has stopped",
        "quote": None,
    }
    incident |= {"place": {}, "since": 1.0, "raised": 1.0, "last_input": None, "last_seen": 1.0, "count": 1}
    owed = {"title": "gateway down", "text": "It has stopped.\n@everyone", "attempts": 3, "due": 9e9}
    state = {
        "places": {},
        "incidents": [incident],
        "owed": [owed],
        "clock": 1.0,
        "audit_due": 0.0,
        "down": [],
    }
    home.watch.mkdir()
    (home.watch / "state.json").write_text(json.dumps(state))

    assert [[each.id for each in process.once(home)[1]] for _ in range(2)] == [["al_1"]] * 2
    assert sorted(seen.target for seen in upstream.seen) == ["/other", "/phone"]
    assert pages(upstream)[0]["message"].startswith("It has stopped. \uff20everyone\n")


def test_an_incident_that_goes_on_after_its_acknowledgement_pages_again_with_a_link(home, upstream):
    home.settings.write_text(f"notify: ['{phone(upstream)}']\nlisten: {{public_url: 'https://gate.example'}}")
    denied = [runs("Bash", outcome="denied", command="git push") for _ in range(8)]
    write(home, *denied[:6])
    [first] = process.once(home)[1]
    with closing(Database(home.database)) as database, Log(home.log, "command", home.log_key) as log:
        alerts.acknowledge(database, log, first.id, "owner")
        write(home, *denied[6:])
        once(home)
        assert [alert.signal for alert in alerts.page(database, None, 10, "open")] == ["repeated_denial"]
    assert [page["message"].splitlines()[-1] for page in pages(upstream)] == [
        "https://gate.example/alerts"
    ] * 2


def test_it_pages_though_nothing_can_be_written(home, upstream, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    home.watch_rules.write_text("kill: {leaked_tool_syntax: 2}")
    write(home, LEAK)
    monkeypatch.setattr("tempfile.mkstemp", full)
    monkeypatch.setattr("gateway.diagnosis.watch.watchdog.Log", full)
    monkeypatch.setattr("gateway.state.database.open_database", full)
    assert once(home) == {"leaked_tool_syntax": 1}
    [page] = pages(upstream)
    assert "The automatic kill FAILED (No space left on device)" in page["message"]


def test_with_nothing_to_tell_it_loads_neither_sql_nor_the_server(home):
    program = f"""
import pathlib, sys
from gateway.base.home import Home
from gateway.diagnosis.watch import process
process.once(Home(pathlib.Path({str(home.root)!r})))
print(*sys.modules)"""
    loaded = subprocess.run(
        [sys.executable, "-c", program], check=True, capture_output=True, text=True
    ).stdout
    server = {f"gateway.{name}" for name in ("doors", "operator", "pipeline", "server", "upstream")}
    assert {"apprise", "sqlalchemy", "psycopg", "fastapi", "aiohttp", *server} & set(loaded.split()) == {
        "apprise"
    }


def test_unanswered_messages_page_once_over_several_passes(home, upstream):
    home.watch_rules.write_text("signals: {unanswered_operator: {waiting: 100ms}}")
    write(home, *(messaged(text) for text in ("Hello?", "Are you there?", "Answer me.")))
    eventually(lambda: once(home) or time.sleep(0.2))
    assert once(home) == {"unanswered_operator": 1}
    assert len(pages(upstream)) == 1


def test_an_old_transcript_that_is_read_in_raises_nothing(home):
    write(home, says('<invoke name="Bash">', said_at="2020-01-01T00:00:00Z"))
    assert once(home) == {}


def test_alone_it_beats_keeps_others_out_and_ends_with_its_home(home, upstream):
    home.watch_rules.write_text(f"heartbeat: {{url: '{upstream.url}/beat'}}")
    command = [sys.executable, "-m", "gateway", "watch", "--home", home.root]
    with subprocess.Popen(command, env={"no_proxy": "*"}) as watchdog:
        try:
            eventually(lambda: "/beat" in [seen.target for seen in upstream.seen])
            with pytest.raises(process.AlreadyWatched):
                once(home)
            write(home, LEAK)
            eventually(lambda: pages(upstream) and table(home))
            home.root.rename(home.root.with_name("removed"))
            assert watchdog.wait(30) == 0
            assert not home.root.exists()
        finally:
            watchdog.kill()
