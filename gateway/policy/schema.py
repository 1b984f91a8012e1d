"""What people write: the keys of a policy file, and a call as an example or `policy explain` gives it.

What is inside a `match` is checked where it is compiled.
"""

import json
import re
from dataclasses import fields, replace
from typing import Annotated, Any, Literal, get_args
from urllib.parse import parse_qs, unquote

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from gateway.base.call import ENCODED_SLASH, Call
from gateway.base.document import Section, suggestion
from gateway.base.doors import DOORS
from gateway.policy.budget import BudgetTerms
from gateway.policy.content import Content
from gateway.policy.fields import BY_NAME, FIELDS
from gateway.policy.match import COMPARISONS, OPERATORS
from gateway.policy.packs import Bindings
from gateway.policy.shell.knowledge import Descriptions

ClassName = Literal["read", "local", "outbound", "billing", "config", "irreversible", "opaque"]
CLASSES_THAT_RUN = ("read", "local")
CLASSES_THAT_CHANGE = tuple(name for name in get_args(ClassName) if name != "read")

CALL_KEYS = tuple(field.name for field in fields(Call) if field.name != "answers")
# pydantic takes a configuration for a list of dataclasses, but not for a single one.
_CALLS = TypeAdapter(list[Call], config=ConfigDict(coerce_numbers_to_str=True))
_PERIODS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
_RATE = rf"^([1-9][0-9]*) */ *({'|'.join(_PERIODS)})$"


def count_and_seconds(rate: str) -> tuple[int, int]:
    found = re.fullmatch(_RATE, rate)
    if found is None:
        raise ValueError(f"expected a rate such as 30/hour (per {', '.join(_PERIODS)}), not `{rate}`")
    return int(found[1]), _PERIODS[found[2]]


def _rate(text: str) -> str:
    count_and_seconds(text)
    return text


def _id(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", text):
        raise ValueError("an id is letters, digits, `-`, `_` and `.`")
    return text


def _sentence(text: str) -> str:
    if not text.strip():
        raise ValueError("is empty; say why this entry exists")
    return " ".join(text.split())


def _class(name: Any) -> Any:
    if isinstance(name, str) and name not in get_args(ClassName):
        raise ValueError(f"unknown class `{name}`; {suggestion(name, get_args(ClassName))}")
    return name


def _unmatched(verdict: Any) -> Any:
    if verdict == "allow":
        raise ValueError("cannot be `allow`: every tool that nobody thought of would run; use `approve`")
    return verdict


def _version(text: str) -> str:
    if text != "1":
        raise ValueError(f"this release reads version 1, not `{text}`")
    return text


def _folder(path: str) -> str:
    if not path.startswith("/") or "*" in path:
        raise ValueError("expected a full path, such as /home/agent")
    return path.rstrip("/") or "/"


# An editor's YAML parser makes numbers and booleans of what we read as text.
Text = Annotated[str, WithJsonSchema({"type": ["string", "number", "boolean"]})]
Id = Annotated[Text, AfterValidator(_id)]
Because = Annotated[Text, AfterValidator(_sentence)]
Rate = Annotated[str, AfterValidator(_rate), WithJsonSchema({"type": "string", "pattern": _RATE})]
Class = Annotated[ClassName, BeforeValidator(_class)]


class Examples(Section):
    """Calls that the entry must and must not match. They are tried at every load."""

    match: list[dict[str, Any]] = Field(default_factory=list)
    no_match: list[dict[str, Any]] = Field(default_factory=list)


class Entry(Section):
    id: Id
    match: dict[str, Any]
    examples: Examples = Field(default_factory=Examples)


class Action(Entry):
    """Says what a call is. Classes `read` and `local` run; the others need approval."""

    class_: Class = Field(alias="class")
    limit: Rate | None = None
    budget: BudgetTerms | None = None
    remote: bool = Field(False, description="It runs in the agent's process, but uses the network.")
    content: list[Content] = Field(
        default_factory=list, description="What its approval also shows and covers."
    )
    only_known: bool = Field(False, description="It permits only the flags and tasks that `programs` lists.")
    because: Because | None = None


class Waiver(Entry):
    """A standing approval for one named outbound action to a fixed destination."""

    waives: Id
    only_args: list[Text] | None = Field(None, description="Any other argument or parameter voids it.")
    limit: Rate | None = None
    because: Because


class Deny(Entry):
    """Never runs, not even with approval. The agent is shown `because`."""

    because: Because | None = None


class Override(Section):
    """Changes or drops an included action."""

    id: Id
    class_: Class | None = Field(None, alias="class")
    limit: Rate | None = None
    budget: BudgetTerms | None = None
    drop: bool = False
    because: Because | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> "Override":
        if self.drop == bool(self.class_ or self.limit or self.budget):
            raise ValueError("give either `drop: true`, or a new `class`, `limit` or `budget`")
        return self


class PolicyFile(Descriptions):
    """An Anchorgate policy."""

    version: Annotated[str, AfterValidator(_version), WithJsonSchema({"enum": [1, "1"]})] = "1"
    include: list[Text] = Field(default_factory=list, description="Shipped policies by name, or paths.")
    packs: Bindings = Field(default_factory=dict, description="The shipped pack for each MCP server.")
    agent_home: Annotated[str, AfterValidator(_folder)] | None = Field(None, description="What ~ means.")
    workspace: list[str] = Field(default_factory=list, description="The folders that the agent works in.")
    unmatched: Annotated[Literal["deny", "approve"], BeforeValidator(_unmatched)] = "deny"
    actions: list[Action] = Field(default_factory=list)
    exceptions: list[Waiver] = Field(default_factory=list)
    deny: list[Deny] = Field(default_factory=list)
    overrides: list[Override] = Field(default_factory=list)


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
    given = {key: data[key] for key in CALL_KEYS if data.get(key) is not None}
    try:
        [call] = _CALLS.validate_python([{"door": "", **given, "query": {}}])
    except ValidationError as error:
        first = error.errors()[0]
        cause = "is missing" if first["type"] == "missing" else f"is wrong: {first['msg'].lower()}"
        raise ValueError(f"`{first['loc'][1]}` {cause}") from None
    if not call.tool:
        raise ValueError("`tool` is empty")
    door = call.door or ("http" if call.path else "api")
    if door not in DOORS:
        raise ValueError(f"unknown door `{door}`; {suggestion(door, DOORS)}")
    path, _, path_query = (call.path or "").partition("?")
    query = _query(path_query)
    for name, values in _query(given.get("query") or "").items():
        query[name] = query.get(name, ()) + values
    method = call.method if DOORS[door].speaks_mcp else call.method and call.method.upper()
    headers = {name.lower(): value for name, value in call.headers.items()}
    return replace(call, door=door, method=method, path=_path(path), query=query, headers=headers)


def _path(path: str) -> str | None:
    # An encoded slash stays encoded, as it does at the door.
    decoded = ENCODED_SLASH.join(map(unquote, re.split("(?i)%2f", path)))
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


def json_schema() -> dict[str, Any]:
    """The schema that editors check a policy file against. Loading checks more than it can."""
    schema = PolicyFile.model_json_schema()
    definitions = schema["$defs"]
    definitions |= _match_definitions()
    for entry in ("Action", "Waiver", "Deny"):
        definitions[entry]["properties"]["match"] = _ref("Match")
    definitions["Content"]["properties"]["when"] = _ref("Match")
    for calls in definitions["Examples"]["properties"].values():
        calls["items"] = _object({key: {} for key in CALL_KEYS}) | {"required": ["tool"]}
    for setting in schema["properties"].values():
        if setting.get("type") in ("array", "object"):
            setting["type"] = [setting["type"], "null"]  # every entry may be commented out
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema}


def _match_definitions() -> dict[str, Any]:
    scalar = {"type": ["string", "number", "boolean"]}
    operands = {
        "in": _ref("Texts"),
        "not_in": _ref("Texts"),
        "equals": scalar,
        "regex": scalar,
        **{name: {"type": ["number", "string"]} for name in COMPARISONS},
        "not": _ref("Value"),
        "present": {"type": ["boolean", "string"]},
    }
    nested = _ref("Arguments") | {"propertyNames": {"not": {"enum": list(OPERATORS)}}}
    conditions = {name: _ref("Arguments" if name in BY_NAME else "Value") for name in FIELDS}
    return {
        "Match": _object(conditions),
        "Arguments": _object({}) | {"additionalProperties": {"anyOf": [_ref("Value"), nested]}},
        "Value": {"anyOf": [_ref("Texts"), _object({name: operands[name] for name in OPERATORS})]},
        "Texts": {"anyOf": [scalar, {"type": "array", "items": scalar, "minItems": 1}]},
    }


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "additionalProperties": False, "minProperties": 1}


def _ref(name: str) -> dict[str, Any]:
    return {"$ref": f"#/$defs/{name}"}
