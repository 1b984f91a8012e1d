"""The gateway's own tools. To add one, write a function that returns a `Tool`, and list it here."""

from typing import Any

from gateway.doors.mcp.own.approvals import RunStored, approval_status, run_approved
from gateway.doors.mcp.own.check import check
from gateway.doors.mcp.own.compact import compact
from gateway.doors.mcp.own.nudges import nudge_status
from gateway.doors.mcp.own.reground import reground
from gateway.doors.mcp.own.suspect import report_suspect
from gateway.doors.mcp.own.tool import Tool
from gateway.server.parts import Parts


def own_tools(parts: Parts, run_stored: RunStored) -> list[Tool[Any]]:
    approvals = [approval_status(parts), run_approved(parts, run_stored)]
    return [
        check(parts),
        *approvals,
        report_suspect(parts),
        nudge_status(parts),
        reground(parts),
        compact(parts),
    ]
