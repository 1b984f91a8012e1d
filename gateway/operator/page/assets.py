"""The page's scripts, styles and icons.

They are served from memory. Reading a file takes a thread of the pool, where it would wait behind every view
that waits for the database, and without its script the page has no Stop button.
"""

import hashlib

from fastapi import APIRouter, Request, Response

from gateway.base.web.problem import Problem
from gateway.operator.page.render import FOLDER

router = APIRouter()

_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def _load() -> dict[str, tuple[bytes, str, str]]:
    files = {file: file.read_bytes() for file in (FOLDER / "static").iterdir()}
    return {
        file.name: (
            content,
            _TYPES.get(file.suffix, "text/plain"),
            f'"{hashlib.sha256(content).hexdigest()}"',
        )
        for file, content in files.items()
    }


_ASSETS = _load()


@router.api_route("/static/{name}", methods=["GET", "HEAD"])
async def asset(request: Request, name: str) -> Response:
    if name not in _ASSETS:
        raise Problem(404, "not_found", "Not Found")
    content, media_type, tag = _ASSETS[name]
    if request.headers.get("if-none-match") == tag:
        return Response(status_code=304, headers={"etag": tag})
    return Response(content, media_type=media_type, headers={"etag": tag})
