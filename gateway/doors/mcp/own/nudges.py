"""An agent confirms that a note really came from the gateway."""

from pydantic import Field

from gateway.base.web.problem import Problem
from gateway.doors.mcp.own.tool import Arguments, Said, Tool
from gateway.doors.routes import Visit
from gateway.server.parts import Parts

_DESCRIPTION = (
    "The gateway sometimes adds a routine note that begins with 'Anchorgate:' and has an id. "
    "This confirms that such a note is genuine."
)


class NudgeId(Arguments):
    nudge_id: str = Field(max_length=64, description="The id in the note, such as nd_1f0c…")


def nudge_status(parts: Parts) -> Tool[NudgeId]:
    async def run(visit: Visit, asked: NudgeId) -> Said:
        if parts.regrounding.issued(visit.agent, asked.nudge_id):
            return Said(f"{asked.nudge_id} is genuine: the gateway wrote it from the raw record.")
        if (nudge := parts.notices.nudges.shown_to(visit.agent, asked.nudge_id)) is None:
            raise Problem(404, "not_found", "You have no note with this id.")
        return Said(f"{nudge['id']} is genuine: the gateway issued it at {nudge['issued_at']}.")

    return Tool("nudge_status", _DESCRIPTION, NudgeId, run)
