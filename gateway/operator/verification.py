"""The routes for verifying the log. They run `log verify` in a process of its own, at a low priority."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from gateway.base.home import Home
from gateway.operator.services import Gateway, Services, provided
from gateway.state.alerts import table
from gateway.state.tables import Alert, now

router = APIRouter(prefix="/v1/verification")


class Verification(BaseModel):
    state: Literal["not_checked", "running", "intact", "damaged", "failed"] = "not_checked"
    at: datetime | None = None
    report: dict[str, Any] | None = Field(default=None, description="What `log verify --json` printed.")
    alert: Alert | None = Field(default=None, description="A report of damage that no check has overruled.")


class Verifier:
    """Runs one check at a time, and remembers the latest."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self.latest = Verification()
        self.began_at = now()
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        if self.latest.state != "running":
            self.began_at = now()
            self.latest = Verification(state="running", at=self.began_at)
            self._task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        try:
            report = await _verify(self._services.home)
        except (OSError, ValueError):
            self.latest = Verification(state="failed", at=now())
            return
        self.latest = Verification(state="intact" if report["ok"] else "damaged", at=now(), report=report)
        if not report["ok"]:
            self._services.alerts.report(
                "log_damaged", "The log does not verify. `anchorgate log verify` says where."
            )


async def _verify(home: Home) -> dict[str, Any]:
    command = ["-P", "-m", "gateway", "log", "verify", "--json", "--home", str(home.root)]
    process = await asyncio.create_subprocess_exec(sys.executable, *command, stdout=asyncio.subprocess.PIPE)
    try:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, 10)
        report: dict[str, Any] = json.loads((await process.communicate())[0])
        return report
    finally:
        if process.returncode is None:
            process.kill()


TheVerifier = Annotated[Verifier, provided("app.state.verifier")]


@router.get("")
def latest(gateway: Gateway, verifier: TheVerifier) -> Verification:
    """The last check since the gateway started, and what the watchdog has found.

    The watchdog also notices a log that was rewritten and signed again, which passes a check. So its alert
    stands until it has been acknowledged, and a later check has passed.
    """
    check, alert = verifier.latest, table.latest(gateway.database, "log_damaged")
    if alert is None:
        return check
    has_passed_since = check.state == "intact" and verifier.began_at > alert.last_seen_at
    if has_passed_since and alert.state != "open":
        return check
    if check.state == "running":
        return check.model_copy(update={"alert": alert})
    at = check.at if check.state == "damaged" else alert.last_seen_at
    return Verification(state="damaged", at=at, report=check.report, alert=alert)


@router.post("", status_code=202)
async def start(verifier: TheVerifier) -> Verification:
    verifier.start()
    return verifier.latest
