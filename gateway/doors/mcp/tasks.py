"""The call that made each of a server's tasks, since whatever follows a task up is judged as that call.

A task may outlive this process, and be followed up through another replica, so its call is stored.
"""

from contextlib import suppress
from dataclasses import replace

from cachetools import FIFOCache

from gateway.base.call import Call
from gateway.base.refusal import Code, Refusal
from gateway.doors.mcp.sessions import DoorSession
from gateway.doors.services import McpStore
from gateway.log import Redactor
from gateway.state import mcp
from gateway.state.database import StateUnavailable
from gateway.upstream.mcp import wire

_MOST_IN_MEMORY = 1000
_LARGEST_KEPT = 64 * 1024  # Of a larger request we keep no arguments, so a rule that reads them denies it.


class Tasks:
    def __init__(self, store: McpStore, redactor: Redactor) -> None:
        self._store = store
        self._redactor = redactor
        self._recent: FIFOCache[tuple[str, str, str | None], Call] = FIFOCache(_MOST_IN_MEMORY)

    async def remember(self, session: DoorSession, call: Call, size: int, task_id: str) -> None:
        """Remember the call that made a task. `size` is that of its request."""
        call = replace(call, answers={})
        if size > _LARGEST_KEPT:
            call = replace(call, args=None, opaque_body=True)
        digest = _digest(session, task_id)
        self._recent[session.agent, digest, session.id] = call
        kept = call.as_json() | {"args": self._redactor.field("args", call.args)}
        row = mcp.McpTask(agent=session.agent, task=digest, mcp_session=session.id, call=kept)
        with suppress(StateUnavailable):  # It can still be followed up until the gateway restarts.
            await self._store.add_task(row)

    async def made_by(self, session: DoorSession, task_id: object) -> Call | None:
        """Returns None for a task that no call of this agent's has made."""
        if not isinstance(task_id, str):
            return None
        if call := self._recent.get(key := (session.agent, _digest(session, task_id), session.id)):
            return call
        try:
            row = await self._store.find_task(*key)
        except StateUnavailable:
            raise Refusal(Code.STATE_UNAVAILABLE, "The gateway cannot look that task up just now.") from None
        return self._recent.setdefault(key, Call(**row.call)) if row else None


def _digest(session: DoorSession, task_id: str) -> str:
    return wire.digest([session.upstream, task_id])
