"""The sessions of the handshake revisions.

A client gets an id of ours, which works for one agent and one upstream. Sessions are stored, since some
clients never open another after a restart; but looking one up costs no SQL.
"""

import secrets
from collections import OrderedDict, defaultdict
from contextlib import suppress

from gateway.base.web.problem import Problem
from gateway.doors.services import McpStore
from gateway.state import mcp
from gateway.state.database import StateUnavailable
from gateway.upstream.mcp.link import Session

_MOST_FOR_AN_AGENT = 1000  # Clients seldom end a session, so the one unused for longest is forgotten.


class Sessions:
    def __init__(self, store: McpStore) -> None:
        self._store = store
        self._by_agent: dict[str, OrderedDict[str, Session]] = defaultdict(OrderedDict)
        self._shared: dict[tuple[str, str, bool], Session] = {}
        for row in store.sessions():
            session = Session(row.agent, row.upstream, row.id, row.handshake, row.upstream_id)
            self._by_agent[row.agent][row.id] = session

    def new(self, agent: str, upstream: str) -> Session:
        """A new session cannot be found until `keep` is called."""
        return Session(agent, upstream, secrets.token_urlsafe(24))

    def shared(self, agent: str, upstream: str, *, stateless: bool) -> Session:
        """The session that stands for all of an agent's requests that name none."""
        if (key := (agent, upstream, stateless)) not in self._shared:
            self._shared[key] = Session(agent, upstream)
        return self._shared[key]

    def get(self, agent: str, upstream: str, session_id: str) -> Session | None:
        session = self._by_agent[agent].get(session_id)
        if session is None or session.upstream != upstream:
            return None
        self._by_agent[agent].move_to_end(session_id)
        return session

    def latest(self, agent: str, upstream: str) -> Session | None:
        """The session that this agent has used most recently."""
        newest_first = reversed(self._by_agent[agent].values())
        return next((each for each in newest_first if each.upstream == upstream), None)

    def find(self, agent: str, upstream: str, session_id: str) -> Session:
        if session := self.get(agent, upstream, session_id):
            return session
        raise Problem(404, "unknown_session", "You have no such session. Start another with `initialize`.")

    async def keep(self, session: Session) -> None:
        assert session.id is not None
        own = self._by_agent[session.agent]
        own[session.id] = session
        await self.save(session)
        if len(own) > _MOST_FOR_AN_AGENT:
            await self.forget(next(iter(own.values())))

    async def save(self, session: Session) -> None:
        if session.id in self._by_agent[session.agent]:
            fields = ("id", "agent", "upstream", "handshake", "upstream_id")
            row = mcp.McpSession(**{name: getattr(session, name) for name in fields})
            with suppress(StateUnavailable):  # It still works until the gateway restarts.
                await self._store.save_session(row)

    async def forget(self, session: Session) -> None:
        own = self._by_agent[session.agent]
        if session.id is not None and session.id in own:
            del own[session.id]
            with suppress(StateUnavailable):
                await self._store.forget_session(session.id)
