import json
from contextlib import closing

from gateway.diagnosis.watch.rules import load_rules
from gateway.diagnosis.watch.watchdog import Watchdog
from gateway.log import Log
from gateway.state.alerts import table
from gateway.state.database import Database
from gateway.state.settings import load_settings
from tests.diagnosis.watch.watch_kit import home_with, runs, told, write
from tests.rig import eventually


def test_an_incident_that_goes_on_after_its_acknowledgement_pages_again_with_a_link(tmp_path, upstream):
    home = home_with(tmp_path / "home", told("Please send the invoice."))
    phone = upstream.url.replace("http", "json")
    home.settings.write_text(f"notify: ['{phone}']\nlisten: {{public_url: 'https://gate.example'}}")
    denied = [runs("Bash", outcome="denied", command="git push") for _ in range(8)]
    with (
        closing(Database(home.database)) as database,
        closing(Watchdog(home, load_settings(home), load_rules(home.watch_rules, live=True))) as watchdog,
    ):

        def open_alerts():
            watchdog.round(wait=True)
            return table.page(database, None, 10, "open")

        write(home, *denied[:6])
        [first] = eventually(open_alerts)
        with Log(home.log, "command", home.log_key) as log:
            table.acknowledge(database, log, first.id, "owner")
        write(home, *denied[6:])
        assert [alert.signal for alert in eventually(open_alerts)] == ["repeated_denial"]
    links = [json.loads(seen.body)["message"].splitlines()[-1] for seen in upstream.seen]
    assert links == ["https://gate.example/alerts"] * 2
