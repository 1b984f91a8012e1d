"""A pack has the actions for one well-known service. A policy binds it to an upstream under `packs`.

The pack of an HTTP API names a shipped policy, which binding applies to one more upstream. For an MCP server:

- A pack names each tool exactly, so a tool that a later version of the server adds matches nothing.
- Binding puts the upstream's name before every tool and id, so two upstreams of one server share no
  exception, override or limit.
- A server is recognised once, when the operator asks for a suggestion. Nothing that it says later counts.
"""

import re
from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from gateway.base.document import Document, Section, suggestion
from gateway.policy.match import listed

_PACKAGED = Path(__file__).with_name("shipped")
SHIPPED = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "policies"


def shipped_packs() -> dict[str, Path]:
    return {file.stem: file for file in sorted((SHIPPED / "packs").glob("*.yaml"))}


def pack_name(name: str) -> str:
    if name not in (packs := shipped_packs()):
        raise ValueError(f"no pack is named `{name}`; {suggestion(name, packs)}")
    return name


def server_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w-]{0,127}", name):
        raise ValueError("a server's name is letters, digits, `_` and `-`")
    return name


class Binding(Section):
    """A pack, and the tools that it leaves to your own entries."""

    use: Annotated[str, AfterValidator(pack_name)]
    except_: list[str] = Field(default_factory=list, alias="except")

    @model_validator(mode="after")
    def _excepts_only_its_tools(self) -> "Binding":
        """A misspelt name would leave the tool to the pack, which may let it run."""
        if self.except_ and (unknown := set(self.except_) - (tools := Pack.named(self.use).tools)):
            raise ValueError(f"the pack has no tool `{min(unknown)}`; {suggestion(min(unknown), tools)}")
        return self


def _spelt_out(written: Any) -> Any:
    return {"use": written} if isinstance(written, str) else written


Bindings = dict[
    Annotated[str, AfterValidator(server_name)],
    Annotated[Binding, BeforeValidator(_spelt_out, json_schema_input_type=str | Binding)],
]


class Destination(Section):
    """How to write an exception for the calls of an action that go to the operator alone."""

    waives: str
    arg: str
    shape: str  # A regular expression for the addresses that this service has.
    only_args: list[str]


class Pack(Section):
    """The file of a pack. Its actions are checked when they are bound, as those of any policy are."""

    # Globs for the name that the MCP server gives itself, in lower case.
    server: list[str] = Field(default_factory=list)
    # Arguments of the tools that run at once which a draft would doubt, and which were looked into.
    harmless_args: list[str] = Field(default_factory=list)
    to_me: list[Destination] = Field(default_factory=list)
    actions: list[dict[str, Any]] = Field(default_factory=list)

    urls: list[str] = Field(default_factory=list)  # Globs for an HTTP API's base URL.
    routes: str | None = None  # The shipped policy that has its actions.

    @staticmethod
    @cache
    def named(name: str) -> "Pack":
        return Document.read(shipped_packs()[name]).validate(Pack)

    @cached_property
    def tools(self) -> set[str]:
        return {tool for action in self.actions for tool in listed(action["match"].get("tool"))}

    @cached_property
    def tools_that_run(self) -> set[str]:
        running = (action for action in self.actions if action["class"] in ("read", "local"))
        return {tool for action in running for tool in listed(action["match"]["tool"])}

    def fits(self, server: str, tools: Collection[str]) -> bool:
        """Whether the server has this pack's name, and the pack knows most of the server's tools."""
        is_named = any(fnmatchcase(server.casefold(), glob) for glob in self.server)
        return is_named and 2 * len(self.tools.intersection(tools)) > len(tools)


def recognise(server: str, tools: Collection[str]) -> str | None:
    fitting = (name for name in shipped_packs() if Pack.named(name).fits(server, tools))
    return max(fitting, key=lambda name: len(Pack.named(name).tools.intersection(tools)), default=None)


def recognise_url(url: str) -> str | None:
    parts = urlsplit(url)
    base = f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"
    fitting = (name for name in shipped_packs() for glob in Pack.named(name).urls if fnmatchcase(base, glob))
    return next(fitting, None)


def bound(binding: Binding, upstream: str) -> Document:
    """The pack as a policy file for this upstream. Its problems and entries keep their lines in the pack."""
    document = Document.read(shipped_packs()[binding.use])
    if routes := (pack := document.validate(Pack)).routes:
        document = Document.read(SHIPPED / routes)
        actions = [_rerouted(action, upstream) for action in document.data["actions"]]
    else:
        actions = [_bound(action, upstream, binding.except_) for action in pack.actions]
    return replace(document, data={"actions": actions})


def _rerouted(action: dict[str, Any], upstream: str) -> dict[str, Any]:
    its, examples = {"tool": upstream}, action.get("examples", {})
    examples = {key: [call | its for call in calls] for key, calls in examples.items()}
    return action | {"match": action["match"] | its, "examples": examples}


def _bound(action: dict[str, Any], upstream: str, excepted: list[str]) -> dict[str, Any]:
    def full(tools: list[str]) -> list[str]:
        # A harness may respell `find-tasks`, and only for a server behind the gateway can a hook undo that.
        spellings = (each for tool in tools for each in (tool, re.sub(r"\W", "_", tool)))
        return [f"{upstream}.{each}" for each in dict.fromkeys(spellings)]

    tools = listed(action["match"]["tool"])
    left_out = [tool for tool in tools if tool in excepted]
    condition = {"in": full(tools), "not_in": full(left_out)} if left_out else full(tools)
    examples = {
        key: [call | {"tool": f"{upstream}.{call['tool']}"} for call in calls if call["tool"] not in left_out]
        for key, calls in action["examples"].items()
    }
    match = action["match"] | {"tool": condition}
    return action | {"id": f"{upstream}.{action['id']}", "match": match, "examples": examples}
