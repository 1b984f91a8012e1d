"""What the views share."""

from typing import Annotated

from fastapi import Form, Response
from fastapi.responses import RedirectResponse

Text = Annotated[str, Form()]

ROWS = 25  # on one page of a list


def go_to(path: str) -> Response:
    return RedirectResponse(path, 303)
