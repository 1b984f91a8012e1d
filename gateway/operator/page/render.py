"""Making a reply from a template, in the operator's language.

Every value that a template prints goes through `_as_text`, so no template can forget to make it harmless.
That includes translations: they are plain strings, into which a template puts values with `format`. Jinja's
`trans` tag and its new-style gettext are not used, because what they return bypasses `_as_text`.
"""

import asyncio
import json
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

from babel.dates import format_skeleton, get_timezone
from babel.numbers import format_decimal
from babel.units import format_unit
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape
from starlette.requests import Request
from starlette.responses import HTMLResponse

from gateway.base.doors import traits
from gateway.base.invisible_chars import spelled_out
from gateway.base.translation import catalogue_in, compiled, language_for, translator_for
from gateway.base.web.problem import Problem
from gateway.operator.comparing import entry_rows, fields

TEMPLATES = Path(__file__).with_name("templates")
PAGE_LOCALES = Path(__file__).with_name("locales")


def render(request: Request, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
    shared = {
        "request": request,
        "operator": getattr(request.state, "operator", None),
        "order": request.state.services.switch.order,
        "agents": sorted(request.state.services.keyring.agents_seen),
    }
    page = environment(language_for(request.headers.get("accept-language", ""))).get_template(template)
    return HTMLResponse(page.render(shared | values), status)


async def render_in_thread(request: Request, template: str, /, **values: Any) -> HTMLResponse:
    """For a coroutine that shows an agent's text, which is too slow to mark on the loop that takes kills."""
    return await asyncio.to_thread(render, request, template, **values)


def render_problem(request: Request, problem: Problem) -> HTMLResponse:
    return render(request, "problem.html", problem.status, problem=problem)


@cache
def environment(language: str) -> Environment:
    translator = translator_for(language)
    jinja = Environment(
        loader=FileSystemLoader(TEMPLATES),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        finalize=_as_text,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    messages = compiled(catalogue_in(PAGE_LOCALES, language))
    jinja.install_gettext_translations(messages, newstyle=False)  # type: ignore[attr-defined]
    jinja.globals |= {"language": language, "rows": fields, "traits": traits, "entry_rows": entry_rows}
    jinja.filters |= {
        "as_code": _as_code,
        "json": partial(json.dumps, ensure_ascii=False, indent=1),
        "label": translator.label,
        "alert_title": translator.alert_title,
        "report": translator.report,
        "day": lambda time, zone: format_skeleton("MMMd", time, get_timezone(zone), locale=language),
        "number": partial(format_decimal, locale=language),
        "unit": partial(format_unit, locale=language),
    }
    return jinja


def _as_text(value: object) -> Markup:
    if isinstance(value, Markup):
        return value
    text = value.isoformat(timespec="milliseconds") if isinstance(value, datetime) else value
    return Markup(spelled_out(str(escape(text)), _mark))


def _as_code(line: str) -> Markup:
    """Also mark a full-width space. To a shell it is a letter, so a `#` after it starts no comment."""
    return _as_text(line).replace("\u3000", Markup(_mark("\u3000")))


def _mark(char: str) -> str:
    """The mark has no quotation marks, so it cannot end an attribute that it stands in."""
    return f"<mark>U+{ord(char):04X}</mark>"
