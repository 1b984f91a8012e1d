"""What follows from a sighting: a nudge, or a page and perhaps a kill."""

import logging
import secrets
import time
from collections import Counter
from dataclasses import replace
from datetime import datetime

from gateway.diagnosis.watch import wording
from gateway.diagnosis.watch.incidents import Incident, Incidents
from gateway.diagnosis.watch.pager import Pager
from gateway.diagnosis.watch.rules import Rules, Signal
from gateway.diagnosis.watch.watcher import Conversation, Sighting
from gateway.log.encoding import now
from gateway.state.watchdog_orders import Nudge, Orders

logger = logging.getLogger(__name__)

_NUDGES_KEPT = 200
# Faces of one fault, with one remedy. A call that went around the gateway is another fault.
_CONFUSION = frozenset(
    {
        Signal.INVENTED_QUOTATIONS,
        Signal.INVENTED_TURN,
        Signal.INVENTED_NOTICE,
        Signal.LEAKED_TOOL_SYNTAX,
        Signal.REPETITION,
    }
)
# These add nothing to an alert of confusion, but their own alerts are too mild to stand for one.
_SYMPTOMS = frozenset({Signal.REPEATED_DENIAL, Signal.UNANSWERED_OPERATOR})


class Responder:
    def __init__(self, orders: Orders, rules: Rules, incidents: Incidents, pager: Pager) -> None:
        self.raised: list[Incident] = []  # since the caller last cleared it
        self._orders = orders
        self._rules = rules
        self._incidents = incidents
        self._pager = pager
        self._written = orders.read_nudges()
        self._nudges = list(self._written)
        self._repeats: Counter[str] = Counter()

    def respond(self, sighting: Sighting) -> None:
        age = time.time() - (sighting.at.time or time.time())
        if age > self._rules.incident.ignore_after:
            return
        incident = self._incidents.add(sighting)
        is_current = age <= self._rules.incident.quiet_for  # of the past, the operator is only told
        if incident.count == 1 and (earlier := self._episode_of(incident)):
            incident.id = earlier.id
            self._repeats[incident.id] += 1
            return
        if incident.count == 1:
            self.raised.append(incident)
        if incident.signal.tier == 1:
            if is_current and incident.agent:
                self._nudge(incident.agent, incident, sighting.conversation)
        elif incident.count > 1:
            self._repeats[incident.id] += 1
        else:
            kill = self._kill(incident) if is_current else None
            self._pager.page(incident, wording.page(incident, time.time(), kill))

    def settle(self) -> None:
        """Stores what a round has changed. A nudge closes with the last of its agent's tier 1 signals."""
        while self._repeats:
            self._pager.count(*self._repeats.popitem())
        while self._pager.recurred:
            self._page_anew(self._pager.recurred.pop())
        uneasy = {agent for agent, signal in self._incidents.open if signal.tier == 1}
        self._close([each for each in self._nudges if each.agent not in uneasy])
        if self._nudges != self._written:
            self._orders.write_nudges(self._nudges)
            self._written = list(self._nudges)

    def _episode_of(self, new: Incident) -> Incident | None:
        """The incident whose alert also tells of this one. A kill is always told by an alert of its own."""
        if new.signal not in _CONFUSION | _SYMPTOMS or new.signal in self._rules.kill:
            return None
        for each in self._incidents.open.values():
            is_lasting = (new.raised or 0) - (each.last_seen or 0) <= self._rules.incident.quiet_for
            if each is not new and each.agent == new.agent and each.signal in _CONFUSION and is_lasting:
                return each
        return None

    def _page_anew(self, alert: str) -> None:
        """The incident goes on under a new alert. It orders no second kill."""
        # A fault of ours, which names no agent, is no news if it merely lasts.
        if episode := [each for each in self._incidents.open.values() if each.id == alert and each.agent]:
            name = f"al_{secrets.token_hex(8)}"
            for incident in episode:
                incident.id = name
            latest = max(episode, key=lambda each: each.last_seen or 0)
            self._pager.page(latest, wording.page(latest, time.time(), None))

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
        nudge = Nudge(name, agent, *conversation, incident.signal, now(), wording.NUDGE.format(id=name))
        self._nudges = [*self._nudges, nudge][-_NUDGES_KEPT:]
        logger.info("%s is nudged (%s): %s.", agent, name, incident.what)
        self._pager.record(name, incident, nudge.text)

    def _kill(self, incident: Incident) -> str | None:
        if (stage := self._rules.kill.get(incident.signal)) is None:
            return None
        try:
            self._orders.request_kill(incident.id, stage, incident.agent)
        except OSError as error:
            return f"The automatic kill FAILED ({error.strerror}). Run `anchorgate kill` yourself."
        return f"The gateway is asked to put {incident.agent or 'all agents'} at kill stage {stage}."


def _issued(nudge: Nudge) -> float:
    return datetime.fromisoformat(nudge.issued_at).timestamp()
