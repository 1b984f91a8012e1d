"""The watchdog's finding on a card, so that the operator has it before them when they decide.

It is only shown. Whether there is one or not, the card can be decided in the same ways.
"""

from datetime import datetime

from pydantic import BaseModel, Field

from gateway.operator.services import Services
from gateway.state.alerts import table
from gateway.state.tables import Alert, Approval, now


class CardIncident(BaseModel):
    id: str = Field(description="Its alert, or at tier 1 its nudge.")
    tier: int
    signal: str
    invented: str | None = Field(description="The line that the agent made up, if the incident has one.")
    since: datetime
    began_later: bool = Field(description="Whether it began only after the card was raised.")


def incident_on_card(gateway: Services, approval: Approval) -> CardIncident | None:
    """The gravest incident of the card's agent that was open while the card waited for its decision."""
    raised, waited_until = approval.created_at, min(approval.decided_at or now(), approval.expires_at)
    alerts = table.incidents_open_after(gateway.database, approval.agent, raised)
    found = [_of_alert(alert, raised) for alert in alerts]
    # No time of closing is kept for a nudge, so it is shown only while it is open.
    found += (
        CardIncident(
            id=nudge.id,
            tier=1,
            signal=nudge.signal,
            invented=nudge.invented,
            since=(issued := datetime.fromisoformat(nudge.issued_at)),
            began_later=issued > raised,
        )
        for nudge in gateway.nudges.all
        if (nudge.agent, nudge.state) == (approval.agent, "open")
    )
    return max(
        (each for each in found if each.since <= waited_until),
        key=lambda each: (each.tier, bool(each.invented), not each.began_later, each.since),
        default=None,
    )


def _of_alert(alert: Alert, raised: datetime) -> CardIncident:
    """The watchdog reads the log a moment late, so the time of the record counts, not that of the alert."""
    evidence = alert.evidence or {}
    since = datetime.fromisoformat(evidence["since"]) if evidence.get("since") else alert.created_at
    return CardIncident(
        id=alert.id,
        tier=2,
        signal=alert.signal,
        invented=evidence.get("invented"),
        since=since,
        began_later=since > raised,
    )
