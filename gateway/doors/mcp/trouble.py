"""Telling the operator that a server has failed.

An alert goes to the notifier, and so to another machine. It holds our own words alone. What the server wrote,
which may be anything that it knows, goes to the log and the console.
"""

import logging

from gateway.log import Log
from gateway.state.alerts.raising import Alerts

logger = logging.getLogger(__name__)

_SHOWN = 2000  # characters


def report(alerts: Alerts, log: Log, upstream: str, what: str, output: str) -> None:
    if not output:
        return alerts.report("mcp_server", what, about=what)
    # It is redacted before it is cut, since half a secret would not be recognised.
    text = log.redactor.text(output)[-_SHOWN:]
    logger.warning("%s %r", what, text)
    facts = {"upstream": upstream, "reason": what, "text": text}
    log.post({"kind": "admin", "origin": "tool", "event": "mcp_server_output", **facts})
    advice = "The details are on the gateway's console, and in the log as `mcp_server_output`."
    return alerts.report("mcp_server", f"{what}\n{advice}", about=what)
