"""What is said when a login does not work.

The agent hears only that its call did not run. The operator's alert says why, and names the command that
mends it. An alert leaves this machine, so it has none of a server's words.
"""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from gateway.base.console import ExplainedError
from gateway.base.refusal import Code, Refusal
from gateway.state.database import StateUnavailable
from gateway.state.settings import OAuth
from gateway.upstream.http.scrub import Scrubber

logger = logging.getLogger(__name__)

_LONGEST_QUOTE = 500
_ONE_ALERT_FOR = 24 * 3600


class Unauthorized(Refusal):
    """The upstream wants credentials that we do not have. `challenge` is its WWW-Authenticate header."""

    def __init__(self, detail: str, challenge: str = "") -> None:
        super().__init__(Code.UPSTREAM_UNREACHABLE, detail)
        self.challenge = challenge


class Lapsed(Exception):
    """Only the operator can mend it. The message is for them."""


def refusal_for(failure: Exception) -> Refusal:
    """What the agent is told when there is no token."""
    if isinstance(failure, Lapsed):
        return Unauthorized(
            "The gateway is not signed in to this service, and the operator has been told. "
            "The call did not run; carry on with other work."
        )
    code = Code.STATE_UNAVAILABLE if isinstance(failure, StateUnavailable) else Code.UPSTREAM_UNREACHABLE
    return Refusal(code, "The gateway cannot renew its login to this service just now. The call did not run.")


class Alerter(Protocol):
    def report(self, signal: str, text: str, *, about: str, merge_for: float = ...) -> None: ...


@dataclass(frozen=True)
class Printer:
    """A command prints what the gateway would raise as an alert."""

    warn: Callable[[str], None]

    def report(self, signal: str, text: str, *, about: str, merge_for: float = 0) -> None:
        self.warn(text.replace("\n", " "))


@dataclass
class Failures:
    """Raises the alerts for one upstream. A `serial` tells one login's lapse from that of the next."""

    name: str
    alerts: Alerter
    secrets: Iterable[str]
    _last_challenge: str = ""

    def report(self, failure: Exception, oauth: OAuth, serial: str | None) -> None:
        if isinstance(failure, Lapsed):
            self._report_lapse(failure, oauth, serial)
            return
        text = f"Calls to `{self.name}` are refused, because its token cannot be refreshed just now."
        # The text of an error that we did not foresee may quote a token.
        why = failure if isinstance(failure, ExplainedError) else type(failure).__name__
        self.alerts.report("login_failing", f"{text}\n{why}", about=self.name)

    def _report_lapse(self, lapse: Lapsed, oauth: OAuth, serial: str | None) -> None:
        name = self.name
        if oauth.acts_for_itself:
            mend = f"Check its client's settings, and try them with `anchorgate login {name}`."
        elif oauth.token_url and not oauth.authorize_url:
            mend = f"Give it a new `refresh_token`, or add `authorize_url` and run `anchorgate login {name}`."
        else:
            mend = f"Run `anchorgate login {name}`."
        self.alerts.report(
            "login_lapsed", f"{lapse}\n{mend}", about=f"{name} {serial}", merge_for=_ONE_ALERT_FOR
        )

    def report_missing_scope(self, challenge: str) -> None:
        if challenge != self._last_challenge:
            self._last_challenge = challenge
            said = Scrubber(self.secrets).whole(challenge.encode(errors="replace")).decode(errors="replace")
            logger.warning("The upstream `%s` answered: %r", self.name, said[:_LONGEST_QUOTE])
        text = (
            f"A call to `{self.name}` needed a scope that its login lacks. The gateway's console names it.\n"
            f"To grant it, add it to `scopes` and run `anchorgate login {self.name}`."
        )
        self.alerts.report("login_lacks_scope", text, about=self.name, merge_for=_ONE_ALERT_FOR)
