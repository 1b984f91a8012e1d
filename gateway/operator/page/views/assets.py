"""Scripts, styles and icons, served from memory.

Reading a file takes a thread of the pool, where it would wait behind every view that waits for the database,
and without its script the page has no Stop button.
"""

import hashlib
from pathlib import Path

from fastapi import APIRouter, Request, Response

from gateway.base.web.problem import Problem

router = APIRouter()

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {file.name: file.read_bytes() for file in Path(__file__).parents[1].joinpath("static").iterdir()}
_TAGS = {name: f'"{hashlib.sha256(content).hexdigest()}"' for name, content in _FILES.items()}


@router.api_route("/static/{name}", methods=["GET", "HEAD"])
async def asset(request: Request, name: str) -> Response:
    if name not in _FILES:
        raise Problem(404, "not_found", "Not Found")
    headers = {"etag": _TAGS[name]}
    if request.headers.get("if-none-match") == _TAGS[name]:
        return Response(status_code=304, headers=headers)
    return Response(_FILES[name], media_type=_TYPES.get(Path(name).suffix, "text/plain"), headers=headers)
