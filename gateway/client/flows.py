"""The agent's side of the protocol. Each exchange is written once, and waits in the way of its `Mode`.

- Only `approval_pending` is ever waited for, and a call is repeated only once that approval is decided.
- Waiting reads the approval's state. That adds nothing to the log, and giving up spends no approval.
- The model gets no result that the gateway has not recorded and screened.
"""

import json
import logging
import re
import time
from collections.abc import Awaitable, Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import httpx

from gateway.client.errors import (
    ApprovalPending,
    GatewayError,
    Unavailable,
    answer_in,
    field,
    garbled,
    id_in,
    refusal_in,
    stub_in,
)
from gateway.client.files import describe_files
from gateway.client.link import Link, Mode

logger = logging.getLogger("gateway.client")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 1.0
_LARGEST_RESULT = 15 * 2**20  # bytes of JSON, which fit the default `limits.body`
_RECORDED_START = 2**20  # characters of a larger one
_LONGEST_NOTES = 100_000  # characters, for a program that never takes them
_CALL_ID = re.compile(r"call_\w+", re.ASCII)
_TOO_LARGE = "Anchorgate: The call ran, but its result is too large to check, and is left out. Ask for less."
_UNREPORTED = (
    "Anchorgate: The call ran, but its result could not be recorded, and is left out. "
    "Repeat it later only if it changes nothing."
)


@dataclass
class Flows:
    """Either kind of client can guard either kind of function, through a copy that has the other `mode`."""

    link: Link
    mode: Mode
    session: ContextVar[str | None]
    wait: float
    nudges: dict[str | None, str]  # by session

    async def ask(self, method: str, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        return answer_in(await self.link.send(self.link.request(method, path, body), self.mode))

    async def record(self, kind: Literal["output", "prompt", "summary"], text: str) -> str:
        """Returns the text, or its stub if it is held."""
        body = {"kind": kind, "text": text, "session": self.session.get()}
        answer = await self.ask("POST", "/v1/events", body)
        self._keep_nudge(answer)
        return stub_in(answer) or text

    async def check(self, phrase: str) -> dict[str, Any]:
        answer = await self.ask("POST", "/v1/check", {"phrase": phrase})
        field(answer, "finding", str)
        return answer

    async def brief(self) -> dict[str, Any]:
        return await self.ask("POST", "/v1/reground", {"session": self.session.get()})

    async def permit(self, tool: str, args: dict[str, Any]) -> str:
        """Returns the call's id if the tool may run now."""
        body = {"tool": tool, "args": args, "session": self.session.get(), "cwd": _cwd()}
        answer = answer_in(await self.until_decided(partial(self._ask_to_run, body)))
        if not _CALL_ID.fullmatch(call_id := field(answer, "id", str)):
            raise garbled()
        self._keep_nudge(answer)
        return call_id

    async def report(self, call_id: str, text: str) -> str | None:
        """Returns a stub if the result is withheld. It never raises: a framework would run the tool again.

        A call takes one result and outlives a restart of the gateway, so trying again is safe and useful.
        """
        fits = len(json.dumps(text, ensure_ascii=False).encode(errors="replace")) <= _LARGEST_RESULT
        body = {"text": text if fits else text[:_RECORDED_START]}
        pauses = _pauses(time.monotonic() + self.link.timeout)
        while True:
            try:
                stub = stub_in(await self.ask("POST", f"/v1/calls/{call_id}/result", body))
                return stub if stub or fits else _TOO_LARGE
            except GatewayError as error:
                if not (isinstance(error, Unavailable) and (pause := next(pauses, None))):
                    logger.warning(
                        "The result of %s is withheld: its report failed (%s).", call_id, error.code
                    )
                    return _UNREPORTED
            await self.mode.sleep(pause)

    async def _ask_to_run(self, body: dict[str, Any]) -> httpx.Response:
        """Only our side can read the files that the call uses. The gateway asks again after each wait."""
        request = self.link.request("POST", "/v1/calls", body)
        request.headers["anchorgate-files"] = "1"
        response = await self.link.send(request, self.mode)
        while (refusal := refusal_in(response)) and refusal.code == "content_required":
            files = await self.mode.call(partial(describe_files, field(refusal.facts, "files", list)))
            request = self.link.request("POST", "/v1/calls", {**body, "files": files})
            response = await self.link.send(request, self.mode)
        return response

    async def until_decided(self, send: Callable[[], Awaitable[httpx.Response]]) -> httpx.Response:
        """The first answer that is not `approval_pending`, or that one when the wait is over."""
        pauses = _pauses(time.monotonic() + self.wait)
        while True:
            response = await send()
            if not isinstance(pending := refusal_in(response), ApprovalPending):
                return response
            approval_id = id_in(pending.facts, "approval_id")
            for pause in pauses:
                await self.mode.sleep(pause)
                if await self._is_decided(approval_id):
                    break
            else:
                return response

    async def _is_decided(self, approval_id: str) -> bool:
        try:
            approval = await self.ask("GET", f"/v1/approvals/{approval_id}")
            return field(approval, "state", str) != "pending"
        except Unavailable:  # an approval outlives a restart
            return False
        except GatewayError:  # such as a revoked token, which the repeat will be told too
            return True

    def _keep_nudge(self, answer: dict[str, Any]) -> None:
        match answer.get("nudge"):
            case {"text": str(text)}:
                self._keep(text)
        if isinstance(notice := answer.get("notice"), str):
            self._keep(notice)

    def _keep(self, note: str) -> None:
        earlier = self.nudges.get(session := self.session.get())
        self.nudges[session] = f"{earlier}\n{note}"[-_LONGEST_NOTES:] if earlier else note


def _pauses(deadline: float) -> Iterator[float]:
    pause = _FIRST_PAUSE
    while (left := deadline - time.monotonic()) > 0:
        yield min(pause, left)
        pause = min(pause * 1.5, _LONGEST_PAUSE)


def _cwd() -> str | None:
    """The policy resolves relative paths against this folder."""
    try:
        return str(Path.cwd())
    except OSError:
        return None
