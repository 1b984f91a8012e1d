"""The grounding brief, on request."""

from gateway.base.call import Conversation
from gateway.doors.mcp.own.tool import Arguments, Said, Tool
from gateway.doors.routes import Visit
from gateway.server.parts import Parts

_DESCRIPTION = (
    "What the raw record shows: the operator's last messages word for word, the pins, the approvals, and "
    "where the things that your summary attributes to the operator are found. After each compaction the "
    "gateway gives you this once by itself, as a routine note. It grants nothing."
)


class Nothing(Arguments):
    pass


def reground(parts: Parts) -> Tool[Nothing]:
    async def run(visit: Visit, _: Nothing) -> Said:
        within = Conversation(visit.agent, visit.session)
        return Said((await parts.regrounding.asked_for(within, visit.exchange)).text())

    return Tool("reground", _DESCRIPTION, Nothing, run)
