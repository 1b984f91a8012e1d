"""What a door may use of the running gateway.

Nothing here can decide an approval, accept a tool, lift a pin, issue a key or resume a stopped agent. Where
a store has such a power, doors get a view of it that does not.
"""

from collections.abc import Callable
from dataclasses import dataclass

from gateway.base.role import Identity
from gateway.diagnosis.compaction.regrounding import Regrounding
from gateway.diagnosis.compaction.timing import CompactTool
from gateway.diagnosis.conversations.recorder import Conversations
from gateway.diagnosis.provenance.history.async_history import AsyncHistory
from gateway.diagnosis.provenance.ingest import Feeds
from gateway.diagnosis.screening.holding import Holding
from gateway.diagnosis.screening.releases import Releases
from gateway.diagnosis.screening.texts import Texts
from gateway.log import Log, Record
from gateway.pipeline import Pipeline
from gateway.pipeline.notices import Notices
from gateway.pipeline.own_approvals import OwnApprovals
from gateway.state import mcp
from gateway.state.alerts.raising import Alerts
from gateway.state.database import StateThread
from gateway.state.definitions import Added, Definitions, Listed
from gateway.state.settings import Settings
from gateway.state.watchdog_orders import Nudges
from gateway.upstream.oauth.login import Logins


class McpStore:
    """What the MCP door keeps through a restart. Its coroutines raise StateUnavailable."""

    def __init__(self, state: StateThread, definitions: Definitions) -> None:
        self._state = state
        self._definitions = definitions
        self.tool_names = definitions.names
        self.definitions_of = definitions.of
        self.is_accepted = definitions.is_accepted
        self.is_news = definitions.is_news

    async def add_definitions(self, upstream: str, tools: list[Listed]) -> Added:
        return await self._state.run(self._definitions.add, upstream, tools)

    def sessions(self) -> list[mcp.McpSession]:
        return mcp.sessions(self._state.database)

    async def save_session(self, row: mcp.McpSession) -> None:
        await self._state.run(mcp.save_session, self._state.database, row)

    async def forget_session(self, session_id: str) -> None:
        await self._state.run(mcp.forget_session, self._state.database, session_id)

    async def add_task(self, row: mcp.McpTask) -> None:
        await self._state.run(mcp.add_task, self._state.database, row)

    async def find_task(self, agent: str, task: str, session_id: str | None) -> mcp.McpTask | None:
        return await self._state.run(mcp.find_task, self._state.database, agent, task, session_id)


@dataclass(frozen=True, kw_only=True)
class Services:
    current_settings: Callable[[], Settings]
    log: Log
    alerts: Alerts
    identify: Callable[[str], Identity]  # checks a token, and raises Problem for a bad one

    # The path of a call.
    pipeline: Pipeline
    approvals: OwnApprovals
    mcp: McpStore
    logins: Logins

    # Recording and screening texts.
    texts: Texts
    holding: Holding
    conversations: Conversations
    feeds: Callable[[Callable[[Record], object]], Feeds]  # takes a callback for each ingested record

    # What an answer to the agent may carry.
    notices: Notices
    nudges: Nudges
    releases: Releases
    regrounding: Regrounding
    timing: CompactTool
    history: AsyncHistory

    @property
    def settings(self) -> Settings:
        """The settings in force, which a reload replaces."""
        return self.current_settings()
