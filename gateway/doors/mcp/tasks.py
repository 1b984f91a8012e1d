"""The call that made each of a server's tasks, since whatever follows a task up is judged as that call.

A task may outlive this process, and be followed up through another replica, so its call is stored.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace

from gateway.base.call import Call
from gateway.base.refusal import Code, Refusal
from gateway.log import Redactor
from gateway.state import mcp
from gateway.state.database import StateThread, StateUnavailable
from gateway.upstream.mcp.link import Session

_MOST_IN_MEMORY = 1000
_LARGEST_KEPT = 64 * 1024  # bytes of a request; a rule that reads the arguments of a larger one denies it


class Tasks:
    def __init__(self, state: StateThread, redactor: Redactor) -> None:
        self._state = state
        self._redactor = redactor
        self._recent: dict[tuple[str, str, str | None], Call] = {}

    async def note(self, session: Session, call: Call, size: int, task_id: str) -> None:
        """Remember the call that made a task. `size` is that of its request."""
        call = replace(call, answers={})
        if size > _LARGEST_KEPT:
            call = replace(call, args=None, opaque_body=True)
        digest = _digest(session, task_id)
        self._remember((session.agent, digest, session.id), call)
        kept = call.as_json() | {"args": self._redactor.field("args", call.args)}
        row = mcp.McpTask(agent=session.agent, task=digest, mcp_session=session.id, call=kept)
        with suppress(StateUnavailable):  # it can still be followed up until the gateway restarts
            await self._state.run(mcp.add_task, self._state.database, row)

    async def made_by(self, session: Session, task_id: object) -> Call | None:
        """None for a task that no call of this agent's has made."""
        if not isinstance(task_id, str):
            return None
        if call := self._recent.get(key := (session.agent, _digest(session, task_id), session.id)):
            return call
        try:
            row = await self._state.run(mcp.find_task, self._state.database, *key)
        except StateUnavailable:
            raise Refusal(Code.STATE_UNAVAILABLE, "The gateway cannot look that task up just now.") from None
        return self._remember(key, Call(**row.call)) if row else None

    def _remember(self, key: tuple[str, str, str | None], call: Call) -> Call:
        self._recent[key] = call
        if len(self._recent) > _MOST_IN_MEMORY:
            del self._recent[next(iter(self._recent))]
        return call


def _digest(session: Session, task_id: str) -> str:
    return hashlib.sha256(json.dumps([session.upstream, task_id]).encode()).hexdigest()
