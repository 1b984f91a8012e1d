"""Reading a call's `result` record as the outcome of the approval that the call ran on."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from gateway.base.folding import encodable, shortened
from gateway.log import Redactor
from gateway.state import outcomes
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.outcomes import COMPLETED, FAILED, UNFINISHED, CallOutcome
from gateway.state.runs import Runs

_LONGEST_ANSWER = 4000  # characters
_LONGEST_READ = 16 * 1024  # An error is short. This also leaves room for a secret that lies across the cut.
_MOST_RECOVERED = 500

_Result = Mapping[str, Any]


@dataclass
class Outcomes:
    _state: StateThread
    _redactor: Redactor

    async def settle(self, result: _Result, *, is_own: bool = True, asks: bool = False) -> None:
        """`is_own` is False for a call that only follows from the one that spent the approval.

        The call is over whatever happens here, so a failing database costs only the line on its card.
        """
        with suppress(StateUnavailable):
            await self._state.run(self._settle, result, result["call"] if is_own else None, asks)

    def recover(self, records: Iterable[_Result], runs: Runs) -> None:
        """After a restart: settle the approvals, and end the runs, whose results only the log has."""
        results = (each for each in records if each["kind"] == "result" and "forwarded_as" not in each)
        named = [each for each in results if isinstance(each.get("approval"), str)]
        latest = named[-_MOST_RECOVERED:]
        with suppress(StateUnavailable):
            lacking = outcomes.unsettled(self._state.database, {each["approval"] for each in latest})
            for result in latest:
                with suppress(KeyError, TypeError, ValueError):  # A record may have any fields.
                    if (spender := result.get("copy_of", result["call"])) in lacking:
                        self._settle(result, spender, asks=False)
            runs.end_those_of({str(each.get("call")) for each in latest})

    def _settle(self, result: _Result, call_id: str | None, asks: bool) -> None:
        text = "" if "hold" in result else result.get("text", "")[:_LONGEST_READ]
        outcome = CallOutcome(
            code=_code(result, text, asks),
            **{field: result.get(field) for field in ("status", "reason", "hold")},
        )
        answer = shortened(encodable(self._redactor.text(text)).replace("\0", ""), _LONGEST_ANSWER)
        outcomes.settle(self._state.database, result["approval"], call_id, outcome, answer or None)


def _code(result: _Result, text: str, asks: bool) -> str:
    if result["outcome"] != "completed":
        return str(result["outcome"])
    status = result.get("status", 0)
    if result.get("failed") or status >= 400 or (status and _says_it_failed(text)):
        return FAILED
    return UNFINISHED if asks or status >= 300 else COMPLETED


def _says_it_failed(text: str) -> bool:
    """Slack, GraphQL and JSON-RPC answer an error with the status 200."""
    with suppress(ValueError, RecursionError):
        match json.loads(text):
            case {"ok": False} | {"success": False} | {"errors": [_, *_]} | {"jsonrpc": _, "error": dict()}:
                return True
    return False
