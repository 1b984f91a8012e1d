"""`anchorgate watch`: the watchdog on its own, for good or for one pass."""

from typing import TYPE_CHECKING, Annotated

import typer

from gateway.base.home import Home
from gateway.cli.common import HomeOption, JsonOption, fail, print_json
from gateway.cli.failures import explained
from gateway.cli.scan import print_alert

if TYPE_CHECKING:
    from gateway.diagnosis.watch.incidents import Incident


def watch(
    once: Annotated[bool, typer.Option("--once", help="Read what is new, tell, and end. For cron.")] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Watch the log, nudge the agent and tell the operator. With --once, exit 1 while an alert stands."""
    from gateway.base.console import log_to_console
    from gateway.diagnosis.watch import process
    from gateway.state.home.first_run import refuse_newer

    place = Home.at(home)
    if not place.root.is_dir():
        fail(f"There is no home at {place.root}. `anchorgate init` makes one.")
    log_to_console()

    def show(incident: "Incident") -> None:
        if as_json:
            print_json({"id": incident.id, **incident.as_json()})

    with explained():
        refuse_newer(place)
        try:
            if not once:
                return process.alone(place, show)
            records, incidents = process.once(place)
        except process.AlreadyWatched as error:
            fail(error)
    alerts = [{"id": each.id, **each.as_json()} for each in incidents]
    if as_json:
        print_json({"records": records, "alerts": alerts})
    else:
        for alert in alerts:  # with none it is silent, so cron sends no mail
            print_alert(alert, alert.get("agent", "gateway"))
    raise typer.Exit(1 if any(alert["tier"] == 2 for alert in alerts) else 0)
