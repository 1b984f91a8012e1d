"""Finding an agent's incidents among the alerts, which each database does with its own JSON operators."""

from contextlib import closing
from datetime import timedelta

import pytest

from gateway.base.units import timestamp
from gateway.state.alerts import table
from gateway.state.database import open_database
from gateway.state.tables import now
from tests.rig import postgres
from tests.rig.home import make_home


@pytest.mark.parametrize("is_shared", [False, pytest.param(True, marks=postgres.needs_postgres)])
def test_an_incident_is_found_until_it_lapses_or_is_ended(tmp_path, is_shared):
    settings = f'database: "{postgres.cluster().fresh()}"' if is_shared else ""
    began, minute = now(), timedelta(minutes=1)
    with closing(open_database(make_home(tmp_path, settings, "version: 1"))) as database:

        def open_after(moment):
            return [alert.id for alert in table.incidents_open_after(database, "sec", moment)]

        table.add(database, table.raised("al_other", "budget_reached", "It is spent.", "sec"))
        alert = table.raised("al_1", "invented_turn", "It wrote a turn.", "sec")
        alert.evidence = {"open_until": timestamp(began + 30 * minute)}
        table.add(database, alert)
        assert (open_after(began + 29 * minute), open_after(began + 31 * minute)) == (["al_1"], [])
        table.end_incident(database, "al_1")
        assert (open_after(began), open_after(began + 29 * minute)) == (["al_1"], [])
