"""`anchorgate token` and `anchorgate open`: the credentials of agents and operators.

`token` works on the home itself, whether or not the gateway is running.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gateway.base import units
from gateway.base.console import ExplainedError
from gateway.base.home import Home
from gateway.base.role import DEFAULT_LIFETIME, Role
from gateway.cli.common import HomeOption, JsonOption, Table, fail, failing_on, print_result, warn
from gateway.cli.remote import Remote, UrlOption, operator_token

if TYPE_CHECKING:
    from gateway.log import Log
    from gateway.state.database import Database
    from gateway.state.keys import Keyring
    from gateway.state.tables import Key

app = typer.Typer(help="Issue, list and revoke tokens.", no_args_is_help=True)

RecoverOption = Annotated[
    bool, typer.Option("--recover", help="Go on without an operator's token. This is logged and notified.")
]


def _lifetime(text: str) -> timedelta:
    try:
        return timedelta(seconds=units.seconds(text))
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


@app.command()
def issue(
    name: Annotated[str, typer.Argument(help="For an agent's token, this is the agent's identity.")],
    role: Annotated[Role, typer.Option()],
    expires: Annotated[
        timedelta | None,
        typer.Option(
            parser=_lifetime, metavar="DURATION", help="Such as 90d. Default: a year; for `stop`, never."
        ),
    ] = None,
    recover: RecoverOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a new token. It cannot be shown again."""
    from gateway.state.home import first_run
    from gateway.state.home.replica import command_log
    from gateway.state.keys import BadName

    # A stop token may lie unused for years, and must then work.
    if expires is None and role is not Role.STOP:
        expires = DEFAULT_LIFETIME
    place = Home.at(home)
    first_run.init(place)
    with _opened(place) as (database, keyring), command_log(place) as log:
        by = "command"
        if role is Role.OPERATOR and any(key.role == Role.OPERATOR for key in keyring.keys):
            by = _authority(place, database, keyring, log, recover, f"issue the operator token `{name}`")
        with failing_on(BadName, code=2):
            key, token = keyring.issue(name, role, expires, log, by)
    print_result(as_json, {**_described(key), "token": token}, token)


@app.command("list")
def list_tokens(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """List the tokens that have not been revoked."""
    with _opened(Home.at(home)) as (_, keyring):
        keys = keyring.keys
    table = Table(("Id", "Name", "Role", "Expires"), map(_row, keys))
    print_result(as_json, {"items": [_described(key) for key in keys]}, table)


@app.command()
def revoke(
    name: Annotated[str, typer.Argument(help="A token's id, or a name for all of its tokens.")],
    recover: RecoverOption = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Revoke tokens. A running gateway refuses them from its next request on."""
    from gateway.log import LogUnavailable
    from gateway.state.home.replica import command_log

    place = Home.at(home)
    with _opened(place) as (database, keyring):
        keys = [key for key in keyring.keys if name in (key.name, key.id)]
        if not keys:
            fail(f"No token has the name or id `{name}`.")
        by = "command"
        # Otherwise, revoking the last operator token would be a way to issue a new one unasked.
        if any(key.role == Role.OPERATOR for key in keys):
            with command_log(place) as log:
                by = _authority(place, database, keyring, log, recover, f"revoke the operator token `{name}`")
        entries = keyring.revoke(name, by)
        unlogged = "The token is revoked, but that could not be logged: "
        with failing_on(LogUnavailable, prefix=unlogged), command_log(place) as log:
            log.write(*entries)
    lines = (f"Revoked {key.id} ({key.name}, {key.role})" for key in keys)
    print_result(as_json, {"revoked": [key.id for key in keys]}, *lines)


def _row(key: "Key") -> tuple[object, ...]:
    return key.id, key.name, key.role, f"{key.expires_at:%Y-%m-%d %H:%M} UTC" if key.expires_at else "never"


def _described(key: "Key") -> dict[str, Any]:
    return key.model_dump(mode="json", include={"id", "name", "role", "issued_at", "expires_at"})


@contextmanager
def _opened(home: Home) -> Iterator[tuple["Database", "Keyring"]]:
    from gateway.state.database import open_database
    from gateway.state.home.replica import is_replica
    from gateway.state.keys import Keyring

    if not (home.database.exists() or is_replica(home)):
        fail(f"{home.root} is not a gateway's home. `anchorgate init` makes it one.")
    with closing(open_database(home)) as database:
        yield database, Keyring(database, home.keys_stamp)


def _authority(
    home: Home, database: "Database", keyring: "Keyring", log: "Log", recover: bool, act: str
) -> str:
    """Return who allows this change to the operators' tokens. A recovery is logged before it happens."""
    from gateway.state.keys import BadToken

    if recover:
        _report_recovery(home, database, log, f"--recover was used to {act} without an operator's token.")
        return "recovery"
    with suppress(BadToken):
        identity = keyring.identify(operator_token(f"To {act}, use --recover or an operator's token"))
        if identity.role is Role.OPERATOR:
            return identity.name
    fail(f"That is not a valid operator's token. To {act} without one, use --recover.")


def _report_recovery(home: Home, database: "Database", log: "Log", text: str) -> None:
    from gateway.log import Redactor
    from gateway.log.records import TokenRecoveryRecord
    from gateway.state.alerts.notifier import Notifier
    from gateway.state.alerts.outbox import Outbox
    from gateway.state.alerts.raising import Alerts
    from gateway.state.settings import load_settings

    log.write(TokenRecoveryRecord(kind="admin", event="recovery", text=text))
    redactor = Redactor()
    # Going on unannounced would let anyone skip the notice by unsetting a variable.
    with failing_on(
        ExplainedError, prefix="A recovery must be notified, and the notifier cannot be set up:\n"
    ):
        settings = load_settings(home, only=("notify", "language"))
        notifier = Notifier(settings.notify, redactor, language=settings.language)
    with (
        closing(Outbox(notifier)) as outbox,
        closing(Alerts(lambda: database, log, outbox, redactor)) as alerts,
    ):
        alerts.report("token_recovery", text)
        outbox.flush()


def open_page(home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Print a link that signs one browser in to the operator's page."""
    remote = Remote(home, url)
    made = remote.ask("POST", "/v1/sign-in-links")
    link = made["url"] or remote.url + made["path"]
    # No browser is started: the link would be in its arguments, which every process can read.
    print_result(as_json, {"url": link, "expires_in": made["expires_in"]}, link)
    if not as_json:
        warn(f"Open this in a browser. It works once, within {made['expires_in'] // 60} minutes.")
