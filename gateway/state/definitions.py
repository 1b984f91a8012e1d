"""The definitions that MCP servers have given their tools, and which of them may be served.

- A tool's first definition is accepted as it is listed. Every other one waits for the operator.
- A row's definition never changes, so accepting by id accepts exactly what was shown under that id.
- A tool may have several accepted definitions, since a server may word it differently for each client.
- Accepting is synced to the log before it commits. Rejecting commits first.
- What the agents' path asks on every call is cached in memory.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy
from sqlmodel import Session, col, delete, func, select

from gateway.base.origin import Origin
from gateway.log import Log
from gateway.log.records import DefinitionEvent, DefinitionRecord, without_none
from gateway.state.cache import TableCache
from gateway.state.database import Database
from gateway.state.tables import DefinitionState as State
from gateway.state.tables import McpTool, find, newest_first, now

_LONGEST_NAME = 512  # PostgreSQL indexes no more than 2,700 bytes.
_MOST_WAITING = 5  # For each tool. A server that changes it at every listing only replaces its oldest.
MOST_FOR_A_SERVER = 10_000
_CHARACTERS_FOR_A_SERVER = 64 * 2**20
EVENTS: dict[str, DefinitionEvent] = {
    State.WAITING: "tool_withheld",
    State.ACCEPTED: "tool_accepted",
    State.REJECTED: "tool_rejected",
}


@dataclass(frozen=True, slots=True)
class Listed:
    """One tool in a server's list."""

    name: str
    digest: str
    definition: str  # as JSON
    suspect: str | None = None  # what screening found in it


class Standing(NamedTuple):
    state: State
    is_reviewed: bool  # The operator has decided on it.
    has_text: bool


class Added(NamedTuple):
    waiting: list[McpTool]
    is_full: bool  # Some did not fit, so they can be neither served nor accepted.


_Known = Mapping[str, Mapping[str, Mapping[str, Standing]]]  # by upstream, name and digest


def stored_name(name: str) -> str:
    """A tool's name in ASCII, which every database can hold."""
    return ascii(name[:_LONGEST_NAME])[1:-1][:_LONGEST_NAME]


class Definitions:
    def __init__(self, database: Database, log: Log) -> None:
        self._database = database
        self._log = log
        self._cache = TableCache(database, "mcp_tools", _known)

    def names(self, upstream: str) -> Collection[str]:
        """The stored names of every tool that this server has ever listed."""
        return self._cache.value.get(upstream, {}).keys()

    def of(self, upstream: str, name: str) -> Mapping[str, Standing]:
        """Every definition of one tool, by its digest."""
        return self._cache.value.get(upstream, {}).get(stored_name(name), {})

    def is_accepted(self, upstream: str, name: str, digest: str) -> bool:
        standing = self.of(upstream, name).get(digest)
        return standing is not None and standing.state == State.ACCEPTED

    def is_news(self, upstream: str, tool: Listed) -> bool:
        """Whether `add` would change anything for it."""
        standing = self.of(upstream, tool.name).get(tool.digest)
        if standing is None or not standing.has_text:
            return True
        return bool(tool.suspect) and standing.state == State.ACCEPTED and not standing.is_reviewed

    def add(self, upstream: str, tools: Collection[Listed]) -> Added:
        """Store what a server has listed, and return the definitions that wait from now on."""
        waiting: list[McpTool] = []
        first: list[McpTool] = []
        is_full = False
        with self._cache.changing() as session:
            its_own = McpTool.upstream == upstream
            stored = select(McpTool.name, McpTool.digest, McpTool.id).where(its_own)
            ids = {(name, digest): row_id for name, digest, row_id in session.exec(stored)}
            known = {name for name, _ in ids}
            used = select(func.count(), func.coalesce(func.sum(McpTool.size), 0)).where(its_own)
            count, characters = session.exec(used).one()
            for tool in tools:
                name, size = stored_name(tool.name), len(tool.definition)
                if (row_id := ids.get((name, tool.digest))) and (row := session.get(McpTool, row_id)):
                    row.definition, row.size = row.definition or tool.definition, size
                    if tool.suspect and row.state == State.ACCEPTED and not row.decided_by:
                        row.state, row.suspect = State.WAITING, tool.suspect
                        waiting.append(row)
                elif count >= MOST_FOR_A_SERVER or characters + size > _CHARACTERS_FOR_A_SERVER:
                    is_full = True
                else:
                    waits = name in known or bool(tool.suspect)
                    if waits:
                        _make_room(session, upstream, name)
                    state = State.WAITING if waits else State.ACCEPTED
                    row = McpTool(upstream=upstream, name=name, digest=tool.digest, state=state)
                    row.definition, row.size, row.suspect = tool.definition, size, tool.suspect
                    session.add(row)
                    ids[name, tool.digest] = row.id
                    (waiting if waits else first).append(row)
                    count, characters = count + 1, characters + size
            if first:
                self._log.write(*(_entry(row) for row in first))
        for row in waiting:
            self._log.post(_entry(row, text=row.definition))
        return Added(waiting, is_full)

    def decide(self, ids: Collection[str], state: State, by: str) -> list[McpTool]:
        """Accept or reject all of these, or none. A decision may be repeated, or replaced by the other."""
        with self._cache.changing() as session:
            rows = [find(session, McpTool, each) for each in dict.fromkeys(ids)]
            changed = [row for row in rows if row.state != state or not row.decided_by]
            for row in changed:
                row.state, row.decided_at, row.decided_by = state, now(), by
            entries = [_entry(row, by=by) for row in changed]
            if entries and state is State.ACCEPTED:
                self._log.write(*entries)
        if entries and state is not State.ACCEPTED:
            self._log.post(*entries)
        return rows

    def get(self, definition_id: str) -> McpTool:
        with self._database.reading() as session:
            return find(session, McpTool, definition_id)

    def previous(self, row: McpTool) -> McpTool | None:
        """The accepted definition to compare `row` with: the newest that was listed before it."""
        earlier = select(McpTool).where(
            McpTool.upstream == row.upstream,
            McpTool.name == row.name,
            McpTool.digest != row.digest,
            McpTool.state == State.ACCEPTED,
            McpTool.created_at <= row.created_at,
        )
        with self._database.reading() as session:
            return session.exec(
                earlier.order_by(col(McpTool.created_at).desc(), col(McpTool.size).desc())
            ).first()

    def page(self, state: State | None, after: str | None, limit: int) -> list[McpTool]:
        with self._database.reading() as session:
            query = newest_first(session, McpTool, after).limit(limit)
            return list(session.exec(query.where(McpTool.state == state) if state else query))


def _make_room(session: Session, upstream: str, name: str) -> None:
    waiting = select(McpTool.id).where(
        McpTool.upstream == upstream, McpTool.name == name, McpTool.state == State.WAITING
    )
    oldest = session.exec(waiting.order_by(col(McpTool.created_at).desc()).offset(_MOST_WAITING - 1)).all()
    session.exec(delete(McpTool).where(col(McpTool.id).in_(oldest)))


def _known(session: Session) -> _Known:
    session.flush()  # A plain query would not see the changes of its own transaction.
    known: defaultdict[str, dict[str, dict[str, Standing]]] = defaultdict(dict)
    keys = (col(McpTool.upstream), col(McpTool.name), col(McpTool.digest))
    facts = (col(McpTool.state), col(McpTool.decided_by), col(McpTool.size))
    for upstream, name, digest, state, by, size in session.connection().execute(
        sqlalchemy.select(*keys, *facts)
    ):
        known[upstream].setdefault(name, {})[digest] = Standing(State(state), bool(by), size > 0)
    return dict(known)


def _entry(row: McpTool, *, by: str | None = None, text: str | None = None) -> DefinitionRecord:
    """The record of the state that the row has just entered."""
    record = DefinitionRecord(
        kind="admin",
        event=EVENTS[row.state],
        upstream=row.upstream,
        tool=row.name,
        digest=row.digest,
        definition=row.id,
        origin=Origin.OPERATOR if by else Origin.GATEWAY,
        by=by,
        text=text,
    )
    return without_none(record)
