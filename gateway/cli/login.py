"""`anchorgate login`: sign the gateway in to an upstream. It works whether or not the gateway is running."""

from contextlib import closing

from gateway.base.home import Home
from gateway.cli.common import HomeOption, UpstreamArgument, fail, say, warn


def login(name: UpstreamArgument, home: HomeOption = None) -> None:
    """Sign in to an upstream that has `oauth`. The browser may be on another machine."""
    from yarl import URL

    from gateway.log.records import LoginRecord
    from gateway.state.database import open_database
    from gateway.state.home.replica import command_log
    from gateway.state.logins import LoginStore
    from gateway.state.settings import load_upstream
    from gateway.upstream.oauth.sign_in import SignIn

    place = Home.at(home)
    if (upstream := load_upstream(place, name)) is None:
        fail(f"{place.settings} has no upstream named `{name}`.")
    if upstream.oauth is None:
        fail(f"`{name}` has no `oauth` in {place.settings}. For an MCP server, add `oauth: true`.")
    with closing(open_database(place)) as database:  # This comes first, so that no login is in vain.
        row = SignIn(name, upstream, _show, warn).run()
        server = str(URL(row.token_url).host)
        with command_log(place) as log:
            at = row.obtained_at.isoformat()
            log.write(LoginRecord(kind="admin", event="login", upstream=name, server=server, obtained_at=at))
        LoginStore(database, place.logins_stamp).sign_in(row)
    say(f"Signed in to `{name}`. Its next call uses this login.")
    if row.expires_at and not (row.refresh_token or upstream.oauth.acts_for_itself):
        warn(
            f"{server} gave no refresh token, so this login ends at {row.expires_at.astimezone():%F %R %Z}. "
            "It may want the scope `offline_access`, or `access_type=offline` in `authorize_url`."
        )


def _show(link: str) -> None:
    warn("Open this link in a browser, on any machine, and sign in:")
    say(link)
    warn("If the browser ends on a page that does not load, paste that page's address here.")
