"""Telling the operator that calls which they approved have not run, and no longer can."""

from itertools import groupby
from operator import attrgetter

from gateway.state.alerts.raising import Alerts
from gateway.state.tables import Approval

_MOST_NAMED = 20
_AGENT = attrgetter("agent")


def report_lapses(alerts: Alerts, lapsed: list[Approval]) -> None:
    """Raise one alert for each agent, which names its calls."""
    for agent, group in groupby(sorted(lapsed, key=_AGENT), _AGENT):
        approvals = list(group)
        lines = [f"Calls that you approved did not run, since {agent} did not repeat them in time."]
        lines += (f"{each.summary} ({each.id})" for each in approvals[:_MOST_NAMED])
        if more := len(approvals[_MOST_NAMED:]):
            lines.append(f"There are {more} more.")
        link = f"/approvals/{approvals[0].id}" if len(approvals) == 1 else "/?state=all"
        alerts.report("approval_lapsed", "\n".join(lines), agent, about=approvals[0].id, link=link)
