"""Calls that people write down, for `policy explain` and for a rule's examples."""

import json
import re
from typing import Any
from urllib.parse import parse_qs, unquote

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gateway.base.call import Call
from gateway.base.document import suggestion
from gateway.policy.fields import DOORS


class _Written(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    tool: str = Field(min_length=1)
    door: str | None = None
    agent: str | None = None
    session: str | None = None
    method: str | None = None
    path: str | None = None
    query: Any = None
    headers: dict[str, str] = Field(default_factory=dict)
    host: str | None = None
    port: int | None = None
    args: Any = None
    opaque_body: bool = False
    cwd: str | None = None
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    program: str | None = None
    argv: tuple[str, ...] = ()
    resolved: dict[str, tuple[str, ...]] = Field(default_factory=dict)


CALL_KEYS = tuple(_Written.model_fields)


def parse_call(line: str) -> Call:
    try:
        return read_call(json.loads(line, object_pairs_hook=_without_duplicates))
    except json.JSONDecodeError as error:
        raise ValueError(f"not valid JSON at column {error.colno}: {error.msg}") from None
    except RecursionError:
        raise ValueError("nested too deeply") from None


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    unique = dict(pairs)
    if len(unique) < len(pairs):
        raise ValueError("an object has the same key twice")
    return unique


def read_call(data: Any) -> Call:
    """The call that a door would build from `data`. Unknown keys are ignored; a bad one is a ValueError."""
    if not isinstance(data, dict):
        raise ValueError('a call is an object, such as {"tool": "mail"}')
    try:
        written = _Written.model_validate({key: value for key, value in data.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        cause = "is missing" if first["type"] == "missing" else f"is wrong: {first['msg'].lower()}"
        raise ValueError(f"`{first['loc'][0]}` {cause}") from None

    door = written.door or ("http" if written.path else "api")
    if door not in DOORS:
        raise ValueError(f"unknown door `{door}`; {suggestion(door, DOORS)}")
    path, _, path_query = (written.path or "").partition("?")
    query = _query(path_query)
    for name, values in _query(written.query or "").items():
        query[name] = query.get(name, ()) + values
    method = written.method if door == "mcp" else written.method and written.method.upper()
    normalised: dict[str, Any] = {"door": door, "method": method, "path": _path(path), "query": query}
    normalised["headers"] = {name.lower(): value for name, value in written.headers.items()}
    return Call(**dict(written) | normalised)


def _path(path: str) -> str | None:
    # An encoded slash stays encoded, so that `decide` refuses it as the door would.
    decoded = path if "%2f" in path.lower() else unquote(path)
    return re.sub("/+", "/", f"/{decoded}") if path else None


def _query(written: Any) -> dict[str, tuple[str, ...]]:
    if isinstance(written, str):
        written = parse_qs(written.removeprefix("?"), keep_blank_values=True)
    if not isinstance(written, dict):
        raise ValueError("`query` is an object or a query string")
    return {
        name: tuple(map(_parameter, value if isinstance(value, list) else [value]))
        for name, value in written.items()
    }


def _parameter(value: Any) -> str:
    if isinstance(value, dict | list):
        raise ValueError("a value in `query` is text or a list of texts")
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
