"""From a template to a reply, in the operator's language.

Every value that a template prints goes through `_as_text`, so no template can forget to make it harmless.
"""

import asyncio
import re
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse

from gateway.base.invisible_chars import spelled_out
from gateway.operator.page.calls import terms
from gateway.operator.page.wording import Wording

FOLDER = Path(__file__).parent
ROWS = 25  # on one page of a list

_LANGUAGE = re.compile(r"(?:^|,)\s*(en|ja)\b", re.IGNORECASE)


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    asked = _LANGUAGE.search(request.headers.get("accept-language", ""))
    shared = {
        "request": request,
        "operator": getattr(request.state, "operator", None),
        "order": request.state.parts.switch.order,
        "agents": sorted(request.state.parts.keyring.agents_seen),
    }
    page = _environment(asked[1].lower() if asked else "en").get_template(template)
    return HTMLResponse(page.render(shared | values), status)


async def render_apart(request: Request, template: str, /, **values: Any) -> HTMLResponse:
    """For a coroutine that shows an agent's text, which is too slow to mark on the loop that takes kills."""
    return await asyncio.to_thread(render, request, template, **values)


def see(path: str) -> RedirectResponse:
    return RedirectResponse(path, 303)


@cache
def _environment(language: str) -> Environment:
    wording = Wording({} if language == "en" else yaml.safe_load((FOLDER / "ja.yaml").read_bytes()))
    environment = Environment(
        loader=FileSystemLoader(FOLDER / "templates"),
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals |= {
        "_": wording.translate,
        "retell": wording.retell,
        "language": language,
        "terms": terms,
    }
    environment.filters["as_code"] = _as_code
    return environment


def _as_text(value: object) -> Markup:
    if isinstance(value, Markup):
        return value
    text = value.isoformat(timespec="milliseconds") if isinstance(value, datetime) else value
    return Markup(spelled_out(str(escape(text)), _mark))


def _as_code(line: str) -> Markup:
    """A full-width space is everyday in a mail, but to a shell it is a letter: `#` after it is no comment."""
    return _as_text(line).replace("\u3000", Markup(_mark("\u3000")))


def _mark(char: str) -> str:
    """It has no quotation marks, so it cannot end an attribute either."""
    return f"<mark>U+{ord(char):04X}</mark>"
