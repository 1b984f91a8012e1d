"""The kill switch.

Showing it and stopping are coroutines, which need no database and no thread of the pool. A press is
answered with the view itself, since a redirect would cost a slow network another round trip.
"""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from gateway.operator import kill
from gateway.operator.page.render import render
from gateway.operator.page.views.common import Text
from gateway.operator.services import Caller, Gateway

router = APIRouter()


@router.get("/kill")
async def show_kill(request: Request, gateway: Gateway, caller: Caller) -> Response:
    return render(request, "kill.html", status=await kill.kill_status(gateway, caller))


@router.post("/kill")
async def stop(
    request: Request,
    gateway: Gateway,
    caller: Caller,
    stage: Annotated[int, Form(ge=1, le=3)],
    agent: Text = "",
) -> Response:
    await kill.kill(gateway, caller, kill.Kill(stage=stage, agent=agent or None))
    return await show_kill(request, gateway, caller)


@router.post("/resume")
def resume(
    request: Request, gateway: Gateway, caller: Caller, epoch: Annotated[int, Form(ge=0)], agent: Text = ""
) -> Response:
    kill.resume(gateway, caller.name, kill.Resume(agent=agent or None, epoch=epoch))
    return render(request, "kill.html", status=kill.status_of(gateway, None, caller.role))
