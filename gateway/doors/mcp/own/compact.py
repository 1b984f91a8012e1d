"""The agent chooses the moment of its own compaction."""

from typing import Any

from pydantic import ConfigDict

from gateway.diagnosis.compaction.timing import CompactRequest
from gateway.doors.mcp.own.tool import Arguments, Said, Tool
from gateway.doors.routes import Visit
from gateway.server.parts import Parts


class Unchecked(Arguments):
    """It shows the request's schema but takes anything, since a malformed request is answered "continue"."""

    model_config = ConfigDict(extra="allow")

    @classmethod
    def model_json_schema(cls, *args: Any, **options: Any) -> dict[str, Any]:
        return CompactRequest.model_json_schema(*args, **options)


def compact(parts: Parts) -> Tool[Unchecked]:
    async def run(visit: Visit, asked: Unchecked) -> Said:
        return Said(
            (await parts.timing.rule(visit.agent, visit.session, asked.model_extra)).as_json()["text"]
        )

    return Tool("compact", parts.timing.description, Unchecked, run, read_only=False)
