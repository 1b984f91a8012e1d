"""The gateway's service: trying its settings beforehand, starting it, and showing its first tokens."""

import os
from contextlib import ExitStack, closing, suppress

import httpx

from gateway.base.console import ExplainedError
from gateway.base.home import Home
from gateway.base.role import DEFAULT_LIFETIME, Role
from gateway.cli.common import fail, say
from gateway.connect.service import variables
from gateway.connect.service.installation import Installation
from gateway.policy import load_policy
from gateway.server.ports import Ports
from gateway.state.database import open_database
from gateway.state.home import first_run
from gateway.state.home.replica import command_log
from gateway.state.keys import Keyring
from gateway.state.settings import Listen, load_settings, protected

_FIRST_TOKENS = """
These tokens are shown only this once. Keep the operator's where the agent cannot read it.
  Agent token     {agent}
  Operator token  {operator}
Open the operator URL in a browser, and sign in with the operator token."""


def try_settings(home: Home, *, is_running: bool) -> None:
    """Say here what would stop the gateway's start, before a running one is stopped for it."""
    named = variables.named_in_settings(home)
    if missing := named - {variables.SET_BY_SYSTEMD, *os.environ}:
        fail(f"The gateway's settings need {', '.join(sorted(missing))}. Set that here, and try again.")
    if variables.SET_BY_SYSTEMD in named:
        return  # Only the service can read those files.
    settings = load_settings(home)
    if home.policy.exists():
        load_policy(home.policy, protected(home, settings))
    if not is_running:
        _try_place(home, settings.listen)


def _try_place(home: Home, listen: Listen) -> None:
    with ExitStack() as held:
        try:
            if home.root.exists():
                held.enter_context(home.claimed())
        except ExplainedError as error:
            fail(f"{error} Stop that `anchorgate serve`, and try again.")
        try:
            Ports(home, listen, held)
        except ExplainedError as error:
            cause = str(error).partition(" --")[0]  # It goes on to name a flag of `serve`.
            fail(f"{cause} See `listen` in {home.settings}.")


def start(home: Home, gateway: Installation) -> None:
    def make_home() -> None:
        with home.claimed():
            first_run.init(home)
            home.addresses.unlink(missing_ok=True)  # After a crash, another program may be at that address.

    def answers() -> bool:
        with suppress(httpx.HTTPError):
            url = home.announced("agent")
            return bool(url) and httpx.get(f"{url}/readyz", trust_env=False).is_success
        return False

    gateway.apply(while_stopped=make_home)
    gateway.wait_until(answers)
    urls = (f"  {f'{each.title()} URL':<14}{home.announced(each)}" for each in ("agent", "operator", "proxy"))
    say("Anchorgate is running.", *urls, f"  Home          {home.root}")
    _show_first_tokens(home)


def _show_first_tokens(home: Home) -> None:
    """The service issues none, since its output is kept in a journal."""
    with closing(open_database(home)) as database, command_log(home) as log:
        keyring = Keyring(database, home.keys_stamp)
        if tokens := keyring.issue_first((Role.AGENT, Role.OPERATOR), DEFAULT_LIFETIME, log):
            print(_FIRST_TOKENS.format(**tokens), flush=True)
        elif all(key.role != Role.OPERATOR for key in keyring.keys):
            say("", "You have no operator token. `anchorgate token issue me --role operator` makes one.")
