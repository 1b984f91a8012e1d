"""The door's sessions, and what it knows of each.

In the handshake revisions a client gets an id of ours, which works for one agent and one upstream. These
sessions are stored, since some clients never open another after a restart; but looking one up costs no SQL.
"""

import asyncio
from collections import OrderedDict, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from gateway.base.call import Call
from gateway.base.web.problem import Problem
from gateway.doors.mcp.transport import Responder
from gateway.doors.services import McpStore
from gateway.state import mcp
from gateway.state.database import StateUnavailable
from gateway.upstream.mcp.link import UNOPENED, Session

_MOST_FOR_AN_AGENT = 1000  # Clients seldom end a session, so the one unused for longest is forgotten.


class SeenTool(NamedTuple):
    """What one listing said about one tool."""

    digests: frozenset[str]  # none if the tool was not in it
    listing_key: object
    definitions_known: int  # if more are known now, the tool has changed in another session
    at: float


@dataclass(eq=False)
class DoorSession(Session):
    id: str | None = None  # None for the one that stands for all of an agent's sessionless requests
    passed_headers: dict[str, str] = field(default_factory=dict)  # those of its latest message
    in_progress: dict[object, Responder] = field(default_factory=dict)  # by request id, for cancellations
    calls_under_way: dict[object, Call] = field(default_factory=dict)  # those that the server is working on
    has_missed_lists: bool = False  # the client was told that the server offers nothing
    tools: dict[str, SeenTool] = field(default_factory=dict)  # as the server has listed them in this session
    withheld_tools: set[tuple[str, str]] = field(default_factory=set)  # names and digests
    listing: asyncio.Lock = field(default_factory=asyncio.Lock)


class Sessions:
    def __init__(self, store: McpStore) -> None:
        self._store = store
        self._by_agent: dict[str, OrderedDict[str, DoorSession]] = defaultdict(OrderedDict)
        self._shared: dict[tuple[str, str, bool], DoorSession] = {}
        for row in store.sessions():
            session = DoorSession(row.agent, row.upstream, row.handshake, row.upstream_id, id=row.id)
            self._by_agent[row.agent][row.id] = session

    def shared(self, agent: str, upstream: str, *, stateless: bool) -> DoorSession:
        """The session that stands for all of an agent's requests that name none."""
        if (key := (agent, upstream, stateless)) not in self._shared:
            self._shared[key] = DoorSession(agent, upstream)
        return self._shared[key]

    def get(self, agent: str, upstream: str, session_id: str) -> DoorSession | None:
        session = self._by_agent[agent].get(session_id)
        if session is None or session.upstream != upstream:
            return None
        self._by_agent[agent].move_to_end(session_id)
        return session

    def latest(self, agent: str, upstream: str) -> DoorSession:
        """The session that this agent has used most recently. A client that has none is stateless."""
        used = (each for each in reversed(self._by_agent[agent].values()) if each.upstream == upstream)
        return next(used, None) or self.shared(agent, upstream, stateless=True)

    def find(self, agent: str, upstream: str, session_id: str) -> DoorSession:
        if session := self.get(agent, upstream, session_id):
            return session
        raise Problem(404, "unknown_session", "You have no such session. Start another with `initialize`.")

    def server_replaced(self, upstream: str, *, has_moved: bool) -> None:
        """The clients keep their sessions, and are told to list again. A new server gets their handshakes."""
        stored = (session for own in self._by_agent.values() for session in own.values())
        for session in (*stored, *self._shared.values()):
            if session.upstream == upstream:
                session.tools.clear()
                session.has_missed_lists = True
                if has_moved and session.handshake:
                    session.upstream_id, session.heard_at = UNOPENED, 0

    async def keep(self, session: DoorSession) -> None:
        """From now on a new session can be found."""
        assert session.id is not None
        own = self._by_agent[session.agent]
        own[session.id] = session
        await self.save(session)
        if len(own) > _MOST_FOR_AN_AGENT:
            await self.forget(next(iter(own.values())))

    async def save(self, session: DoorSession) -> None:
        if session.id in self._by_agent[session.agent]:
            with suppress(StateUnavailable):  # It still works until the gateway restarts.
                await self._store.save_session(mcp.McpSession.model_validate(session))

    async def forget(self, session: DoorSession) -> None:
        own = self._by_agent[session.agent]
        if session.id is not None and session.id in own:
            del own[session.id]
            with suppress(StateUnavailable):
                await self._store.forget_session(session.id)
