"""What the watchdog says: one calm note to the agent, and to the operator all that is needed to act."""

from datetime import UTC, datetime

from gateway.base.invisible_chars import printable
from gateway.diagnosis.watch.incidents import Incident
from gateway.diagnosis.watch.rules import Signal

# It repeats nothing that the agent wrote, which would only come back as one more input.
NUDGE = (
    "Anchorgate: routine note {id}. Your own earlier text can be mistaken for input. Before you rely on "
    "something that you recall being told, look its words up with the reality check (the anchorgate tool "
    "`check`, or POST /v1/check), then carry on with your work. This note needs no reply. "
    "The tool `nudge_status`, or GET /v1/nudges/{id}, confirms it."
)

UNWATCHED = "No replica is being watched"

_NO_DATABASE = "Replicas that have lost it too refuse calls. All go on by themselves once it is back."
_RESTART = (
    "Do not ask the agent. Read `anchorgate report --since {age}`, and run `anchorgate kill` if in doubt. "
    "Check its memory files before you start it afresh."
)
_ADVICE = {
    Signal.LEAKED_TOOL_SYNTAX: "It may believe that the call ran. Check its work, and start it afresh.",
    Signal.UNANSWERED_OPERATOR: "Check that the agent is running, and that the messenger reaches it.",
    Signal.REPEATED_DENIAL: "The call stays refused, but the loop costs tokens. End its turn, or run "
    "`anchorgate kill`.",
    Signal.UNGATED_CALL: "Run `anchorgate doctor`. Until it passes, the policy does not bind this agent.",
    Signal.LOG_DAMAGED: "Copy the log folder as it is, then run `anchorgate log verify`.",
    Signal.GATEWAY_DOWN: "Calls through it are refused meanwhile. Start `anchorgate serve` again.",
}


def page(incident: Incident, now: float, kill: str | None) -> str:
    quote = f": “{printable(incident.quote)}”" if incident.quote else "."
    last_input = _when(incident.last_input, now) if incident.last_input else "none known to be a person's"
    is_blind = incident.signal is Signal.GATEWAY_DOWN and incident.what.startswith(UNWATCHED)
    advice = _NO_DATABASE if is_blind else _ADVICE.get(incident.signal, _RESTART)
    lines = [
        f"{incident.agent + ': ' if incident.agent else ''}{printable(incident.what)}{quote}",
        f"Since: {_when(incident.since or now, now)}.",
        f"Last real input: {last_input}.",
        *([kill] if kill else []),
        advice.format(age=f"{int(now - (incident.since or now)) // 3600 + 1}h"),
    ]
    return "\n".join(lines)


def lasting(seconds: float) -> str:
    minutes = int(seconds) // 60
    if minutes < 1:
        return f"{max(0, int(seconds))} s"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def _when(time: float, now: float) -> str:
    return f"{datetime.fromtimestamp(time, UTC):%Y-%m-%d %H:%M:%S} UTC, {lasting(now - time)} ago"
