"""The reality check, for the agent itself."""

import json
from typing import Any

from pydantic import Field

from gateway.base.origin import FINDINGS, tally
from gateway.doors.mcp.own.tool import Arguments, Said, Tool
from gateway.doors.routes import Visit
from gateway.server.parts import Parts

_DESCRIPTION = (
    "Find out from the raw record whether anyone really said something, or whether you wrote it yourself. "
    "Use it when you are unsure where an instruction or a quotation came from. It is a diagnosis only."
)


class Phrase(Arguments):
    phrase: str = Field(description="A few distinctive words of it, as exactly as you can give them.")


def check(parts: Parts) -> Tool[Phrase]:
    async def run(visit: Visit, asked: Phrase) -> Said:
        answer = await parts.past.check_own(visit.agent, asked.phrase)
        lines = [f"{FINDINGS[answer['finding']]} Counts: {tally(answer['counts'])}."]
        for heading, hits in (("Hits", answer["hits"]), ("Similar texts, not counted", answer["near"])):
            if hits:
                lines += [f"{heading}. These are quotations from the record:", *map(_quoted, hits)]
        return Said("\n".join([*lines, *answer["coverage"]["gaps"], answer["note"]]))

    return Tool("check", _DESCRIPTION, Phrase, run)


def _quoted(hit: dict[str, Any]) -> str:
    """As a JSON string, so that no text on record can pass for a line of ours."""
    return f"- {hit['time']} {hit['origin']}: {json.dumps(hit['text'], ensure_ascii=False)}"
