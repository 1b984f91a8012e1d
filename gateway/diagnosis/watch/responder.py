"""What follows from a sighting: one calm nudge to the agent, or a page to the operator and perhaps a kill."""

import logging
import secrets
import time
from dataclasses import replace
from datetime import UTC, datetime
from typing import cast

from gateway.base.invisible_chars import printable
from gateway.diagnosis.watch.detectors.base import Episode
from gateway.diagnosis.watch.incidents import Incident, Incidents, as_duration, as_timestamp
from gateway.diagnosis.watch.rules import Rules
from gateway.diagnosis.watch.sessions import Conversation
from gateway.diagnosis.watch.watcher import Sighting
from gateway.log.encoding import now
from gateway.state.alerts.raising import AlertLog, Alerts, Evidence, alert_record, new_alert_id
from gateway.state.watchdog_orders import Nudge, Orders

logger = logging.getLogger(__name__)

_NUDGES_KEPT = 200
# A nudge repeats nothing that the agent wrote, since that would only come back as one more input.
_NUDGE = (
    "Anchorgate: routine note {id}. Your own earlier text can be mistaken for input. Before you rely on "
    "something that you recall being told, look its words up with the reality check (the anchorgate tool "
    "`check`, or POST /v1/check), then carry on with your work. This note needs no reply. "
    "The tool `nudge_status`, or GET /v1/nudges/{id}, confirms it."
)


class Responder:
    def __init__(
        self, orders: Orders, rules: Rules, incidents: Incidents, alerts: Alerts, log: AlertLog
    ) -> None:
        self.raised: list[Incident] = []  # The caller empties this as it sees fit.
        self._orders = orders
        self._rules = rules
        self._incidents = incidents
        self._alerts = alerts
        self._log = log
        self._written = orders.read_nudges()
        self._nudges = list(self._written)
        self._recurred: set[str] = set()  # These alerts were repeated after their acknowledgement.
        self._standing = self._alerts_of_agents()

    def respond(self, sighting: Sighting) -> None:
        age = time.time() - (sighting.at.time or time.time())
        if age > self._rules.incident.ignore_after:
            return None
        incident = self._incidents.add(sighting)
        is_current = age <= self._rules.incident.quiet_for  # What is past is told, but not acted on.
        if incident.count == 1 and (earlier := self._episode_of(incident)):
            incident.id = earlier.id
            return self._repeat(incident)
        if incident.count == 1:
            self.raised.append(incident)
        if incident.detector.tier == 1:
            if is_current and incident.agent:
                self._nudge(incident.agent, incident, sighting.conversation)
        elif incident.count > 1:
            self._repeat(incident)
        else:
            self._page(incident, self._kill(incident) if is_current else None)

    def settle(self) -> None:
        """Store what a round has changed. A nudge closes with the last of its agent's tier 1 signals."""
        while self._recurred:
            self._page_anew(self._recurred.pop())
        standing = self._alerts_of_agents()
        for alert in self._standing - standing:
            self._alerts.end(alert)
        self._standing = standing
        uneasy = {each.agent for each in self._incidents.open.values() if each.detector.tier == 1}
        self._close([each for each in self._nudges if each.agent not in uneasy])
        if self._nudges != self._written:
            self._orders.write_nudges(self._nudges)
            self._written = list(self._nudges)

    def _alerts_of_agents(self) -> set[str]:
        return {each.id for each in self._incidents.open.values() if each.agent and each.detector.tier == 2}

    def _evidence(self, incident: Incident) -> Evidence:
        """Cards show the invented line, which may be that of another incident under the same alert."""
        evidence = cast(Evidence, {"seen": incident.what, **incident.latest})
        ends = (incident.last_seen or time.time()) + self._rules.incident.quiet_for
        evidence["open_until"] = as_timestamp(ends)
        episode = (each for each in self._incidents.open.values() if each.id == incident.id)
        if line := next(filter(None, map(_invented_line, (incident, *episode))), None):
            evidence["invented"] = line
        return evidence

    def _episode_of(self, new: Incident) -> Incident | None:
        """Find the incident whose alert also tells of this one. A kill always has an alert of its own."""
        if new.detector.episode is Episode.APART or new.signal in self._rules.kill:
            return None
        for each in self._incidents.open.values():
            is_lasting = (new.raised or 0) - (each.last_seen or 0) <= self._rules.incident.quiet_for
            is_confusion = each.detector.episode is Episode.OPENS
            if each is not new and each.agent == new.agent and is_confusion and is_lasting:
                return each
        return None

    def _page(self, incident: Incident, kill: str | None = None) -> None:
        text = _page_text(incident, kill)
        record = alert_record(incident.id, incident.signal, text, incident.agent, 2, incident.place)
        # The page is read hours later, so its advice names a time, where the text names an age.
        before = datetime.fromtimestamp((incident.since or time.time()) - 3600, UTC)
        advice = incident.detector.advice_on(incident.what).format(age=f"{before:%Y-%m-%dT%H:%MZ}")
        evidence = self._evidence(incident)
        evidence["since"] = as_timestamp(incident.since)
        evidence["advice"] = f"{kill}\n{advice}" if kill else advice
        self._alerts.announce(record, evidence)
        self._standing |= self._alerts_of_agents()

    def _repeat(self, incident: Incident) -> None:
        alert = incident.id
        self._alerts.repeat(alert, self._evidence(incident), lambda times: self._recurred.add(alert))

    def _page_anew(self, alert: str) -> None:
        """The incident goes on under a new alert. It orders no second kill."""
        # A fault of ours, which names no agent, is no news if it merely lasts.
        if episode := [each for each in self._incidents.open.values() if each.id == alert and each.agent]:
            name = new_alert_id()
            for incident in episode:
                incident.id = name
            self._page(max(episode, key=lambda each: each.last_seen or 0))

    def _close(self, nudges: list[Nudge]) -> None:
        if ending := {each.id for each in nudges if each.state == "open"}:
            self._nudges = [replace(n, state="closed") if n.id in ending else n for n in self._nudges]

    def _nudge(self, agent: str, incident: Incident, conversation: Conversation) -> None:
        earlier = [each for each in self._nudges if each.agent == agent]
        # While a signal lasts, each nudge waits twice as long as the one before it.
        began = incident.raised or 0
        repeats = sum(_issued(each) >= began for each in earlier)
        pause = self._rules.nudge.every * 2 ** max(0, repeats - 1)
        if earlier and time.time() - _issued(earlier[-1]) < pause:
            return
        self._close(earlier)
        name = f"nd_{secrets.token_hex(8)}"
        nudge = Nudge(name, agent, *conversation, incident.signal, now(), _NUDGE.format(id=name))
        nudge.invented = _invented_line(incident)
        self._nudges = [*self._nudges, nudge][-_NUDGES_KEPT:]
        logger.info("%s is nudged (%s): %s.", agent, name, incident.what)
        self._log.post(alert_record(name, incident.signal, nudge.text, agent, 1, incident.place))

    def _kill(self, incident: Incident) -> str | None:
        """Ask for the kill that the operator has set for this signal. Return what the page says of it."""
        if (stage := self._rules.kill.get(incident.signal)) is None:
            return None
        try:
            self._orders.request_kill(incident.id, stage, incident.agent)
        except OSError as error:
            return f"The automatic kill FAILED ({error.strerror}). Run `anchorgate kill` yourself."
        return f"The gateway is asked to put {incident.agent or 'all agents'} at kill stage {stage}."


def _invented_line(incident: Incident) -> str | None:
    return incident.latest.get("quote") if incident.detector.shows_invention else None


def _issued(nudge: Nudge) -> float:
    return datetime.fromisoformat(nudge.issued_at).timestamp()


def _page_text(incident: Incident, kill: str | None) -> str:
    """Say what was seen, since when, when a person last wrote, and what to do."""
    moment = time.time()
    since = incident.since or moment
    quote = f": “{printable(incident.quote)}”" if incident.quote else "."
    last_input = _when(incident.last_input, moment) if incident.last_input else "none known to be a person's"
    lines = [
        f"{incident.agent + ': ' if incident.agent else ''}{printable(incident.what)}{quote}",
        f"Since: {_when(since, moment)}.",
        f"Last real input: {last_input}.",
        *([kill] if kill else []),
        incident.detector.advice_on(incident.what).format(age=f"{int(moment - since) // 3600 + 1}h"),
    ]
    return "\n".join(lines)


def _when(time: float, now: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S} UTC, {as_duration(now - time)} ago"
