"""What is known of the log's integrity."""

from fastapi import APIRouter, Request, Response

from gateway.operator.page.render import render
from gateway.operator.page.views.common import go_to
from gateway.operator.services import Gateway
from gateway.operator.verification import TheVerifier, latest

router = APIRouter()


@router.get("/log")
def show_log(request: Request, gateway: Gateway, verifier: TheVerifier) -> Response:
    return render(request, "log.html", check=latest(gateway, verifier))


@router.post("/log")
async def verify_log(verifier: TheVerifier) -> Response:
    verifier.start()
    return go_to("/log")
