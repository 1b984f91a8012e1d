"""`anchorgate alerts` and `anchorgate notify`: see what went wrong, and prove that the news reaches you."""

import os
from operator import itemgetter
from typing import Annotated

import typer

from gateway.base.folding import single_spaced
from gateway.base.home import Home
from gateway.cli.common import HomeOption, IdsArgument, JsonOption, Table, fail, failing_on, print_result, say
from gateway.cli.remote import Json, Remote, RemoteCommands, UrlOption, segment, table_of

app = RemoteCommands(help="See alerts, and acknowledge them.")
notify_app = typer.Typer(
    no_args_is_help=True, help="Add and test notifications, and see whether they arrive."
)

_COLUMNS = ("Id", "State", "Signal", "Count", "Last seen", "Text")


def _row(alert: Json) -> tuple[object, ...]:
    """The text is that of the latest repeat, and has no age that would have gone stale."""
    latest = alert["evidence"] or {"seen": alert["text"]}
    seen = f"{latest['seen']}: “{latest['quote']}”" if latest.get("quote") else latest["seen"]
    if since := latest.get("since"):
        seen = f"{alert['agent'] or 'Gateway'}: {seen}. Since {since}. {latest['advice']}"
    return *itemgetter("id", "state", "signal", "count", "last_seen_at")(alert), single_spaced(seen)


@app.listing(table_of(_COLUMNS, _row, "Next: `anchorgate alerts acknowledge ID`."))
def list_alerts(
    remote: Remote, state: Annotated[str, typer.Option(help="open, acknowledged or all.")] = "open"
) -> Json:
    """List alerts, newest first."""
    return remote.all_pages("/v1/alerts", state=None if state == "all" else state)


@app.asking(lambda answer: [f"Acknowledged {', '.join(alert['id'] for alert in answer['items'])}."])
def acknowledge(remote: Remote, alert_ids: IdsArgument) -> Json:
    """Mark alerts as seen. One that recurs afterwards is a new alert."""
    return {"items": [remote.ask("POST", f"/v1/alerts/{segment(each)}/acknowledge") for each in alert_ids]}


@notify_app.command()
def add(
    url: Annotated[
        str, typer.Option(prompt="Apprise URL", hide_input=True, help="Without it, you are asked.")
    ],
    home: HomeOption = None,
) -> None:
    """Add a destination to gateway.yaml, once a test message has been sent to it."""
    from gateway.base.document import Document
    from gateway.base.document_edit import add_entry
    from gateway.base.loose_json import mapping
    from gateway.connect.plan import Plan
    from gateway.state.alerts.notifier import Destination, Undelivered

    place, plan, url = Home.at(home), Plan(), url.strip()
    change = plan.file(place.settings, place.root)
    if change.before is None:
        fail(f"There is no {place.settings}. Run `anchorgate init` first.")
    with failing_on(Undelivered, prefix="Nothing was changed, since the test message was not sent: "):
        Destination(1, url).deliver("Test", "Waiting calls and alerts will come here.")
    if url not in (mapping(Document.read(place.settings).data).get("notify") or ()):
        change.after = add_entry(change.before, "notify", url)
    plan.apply()
    say("A test message was sent, and gateway.yaml has that destination.")


@notify_app.command()
def test(home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Send a message to each destination: from the running gateway if you have its token, else from here."""
    place = Home.at(home)
    if url or (place.addresses.exists() and os.environ.get("ANCHORGATE_TOKEN")):
        sender, trials = "the gateway", Remote(home, url).ask("POST", "/v1/notifications/test")["items"]
    else:
        sender, trials = "this command", _test_from_here(place)
    rows = ((each["number"], each["service"], each["error"] or f"sent by {sender}") for each in trials)
    _report(trials, Table(("Entry", "Service", "Result"), rows), as_json)


@notify_app.command()
def status(home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Show what waits for each destination. Exit 1 if one is failing."""
    found = Remote(home, url).all_pages("/v1/notifications")["items"]
    columns = ("Entry", "Service", "Waiting", "Last delivered", "Failing")
    _report(found, Table(columns, map(_delivery_row, found)), as_json)


def _delivery_row(each: Json) -> tuple[object, ...]:
    failing = f"since {each['failing_since']}: {each['error']}" if each["error"] else "no"
    return each["number"], each["service"], each["waiting"], each["delivered_at"], failing


def _test_from_here(home: Home) -> list[dict[str, object]]:
    from gateway.log import Redactor
    from gateway.state.alerts.notifier import Notifier, page_url_of
    from gateway.state.settings import load_settings

    given = load_settings(home, only=("notify", "language", "listen"))
    return Notifier(given.notify, Redactor(), lambda: page_url_of(home, given.listen), given.language).test()


def _report(destinations: list[Json], table: Table, as_json: bool) -> None:
    if not destinations:
        print_result(as_json, {"items": []})
        fail(
            "Nobody is notified: `anchorgate notify add` puts an Apprise URL under `notify` in gateway.yaml."
        )
    print_result(as_json, {"items": destinations}, table, failed=any(each["error"] for each in destinations))
