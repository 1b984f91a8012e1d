"""`anchorgate notify`: prove that messages reach you, and see whether they do."""

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

import typer

from gateway.base.home import Home
from gateway.cli.common import HomeOption, JsonOption, fail, print_json, print_table
from gateway.cli.remote import Remote, UrlOption

app = typer.Typer(no_args_is_help=True, help="Test notifications, and see whether they are delivered.")


@app.command()
def test(home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Send a message to each destination: from the running gateway if you have its token, else from here."""
    place = Home.at(home)
    if url or (place.addresses.exists() and os.environ.get("ANCHORGATE_TOKEN")):
        sender, trials = "the gateway", Remote(home, url).ask("POST", "/v1/notifications/test")["items"]
    else:
        sender, trials = "this command", _test_from_here(place)
    rows = ((each["number"], each["service"], each["error"] or f"sent by {sender}") for each in trials)
    _report(trials, ("Entry", "Service", "Result"), rows, as_json)


@app.command()
def status(home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Show what waits for each destination. Exit 1 if one is failing."""
    found = list(Remote(home, url).every("/v1/notifications"))
    rows = (
        (
            each["number"],
            each["service"],
            each["waiting"],
            each["delivered_at"] or "",
            f"since {each['failing_since']}: {each['error']}" if each["error"] else "no",
        )
        for each in found
    )
    _report(found, ("Entry", "Service", "Waiting", "Last delivered", "Failing"), rows, as_json)


def _test_from_here(home: Home) -> list[dict[str, object]]:
    from gateway.base.document import DocumentError
    from gateway.log import Redactor
    from gateway.state.alerts.notifier import BadNotifyUrl, Notifier, page_url_of
    from gateway.state.settings import load_settings

    try:
        urls, listen = load_settings(home, only="notify").notify, load_settings(home, only="listen").listen
        with closing(Notifier(urls, Redactor(), page_url_of(home, listen))) as notifier:
            return notifier.test()
    except (DocumentError, BadNotifyUrl) as error:
        fail(error)


def _report(
    items: list[dict[str, Any]], columns: Sequence[str], rows: Iterable[Sequence[object]], as_json: bool
) -> None:
    if as_json:
        print_json({"items": items})
    elif items:
        print_table(columns, rows)
    if not items:
        fail("Nobody is notified: add an Apprise URL under `notify` in gateway.yaml.")
    if any(each["error"] for each in items):
        raise typer.Exit(1)
