"""Ending a server's list whose pages go round in a circle."""

import hashlib

from gateway.alerts import Alerts
from gateway.mcp.link import Session
from gateway.mcp.message import Message
from gateway.mcp.wire import Json

_MOST_PAGES = 1000  # that are remembered of one list


class Lists:
    def __init__(self, alerts: Alerts) -> None:
        self._alerts = alerts
        self._leads_to: dict[tuple[str, str, str | None], dict[str, str]] = {}

    def end_if_circular(self, session: Session, request: Message, result: Json) -> None:
        if self._goes_round(session, request, result):
            del result["nextCursor"]
            text = f"The MCP server `{session.upstream}` repeats a cursor, so its {request.method} was ended."
            self._alerts.report("mcp_server", text, about=f"{session.upstream} cursor")

    def _goes_round(self, session: Session, request: Message, result: Json) -> bool:
        asked, following = request.params.get("cursor"), result.get("nextCursor")
        leads_to = self._leads_to.setdefault((session.agent, session.upstream, request.method), {})
        if asked is None or len(leads_to) >= _MOST_PAGES:
            leads_to.clear()
        if not isinstance(asked, str) or not isinstance(following, str):
            return False
        page, cursor = _digest(asked), _digest(following)
        leads_to.pop(page, None)
        ahead = cursor
        while ahead in leads_to:  # this ends, since a step that would close a circle is never stored
            ahead = leads_to[ahead]
        if ahead != page:
            leads_to[page] = cursor
        return ahead == page


def _digest(cursor: str) -> str:
    return hashlib.sha256(cursor.encode(errors="replace")).hexdigest()
