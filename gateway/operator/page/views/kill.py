"""The kill switch.

Showing it and stopping are coroutines, which need no database and no thread of the pool.
"""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from gateway.operator import kill
from gateway.operator.page.render import render
from gateway.operator.page.views.common import Text, go_to
from gateway.operator.services import Caller, Gateway, Operator

router = APIRouter()


@router.get("/kill")
async def show_kill(request: Request, gateway: Gateway, caller: Caller) -> Response:
    return render(request, "kill.html", status=await kill.kill_status(gateway, caller))


@router.post("/kill")
async def stop(
    gateway: Gateway, caller: Caller, stage: Annotated[int, Form(ge=1, le=3)], agent: Text = ""
) -> Response:
    await kill.kill(gateway, caller, kill.Kill(stage=stage, agent=agent or None))
    return go_to("/kill")


@router.post("/resume")
def resume(gateway: Gateway, operator: Operator, agent: Text = "") -> Response:
    kill.resume(gateway, operator, kill.Resume(agent=agent or None))
    return go_to("/kill")
