"""Finds the few rules that could match a call, so that a long policy costs no more than a short one.

A rule is filed under its tools and under one anchor: the literal start of its path, its host or its
program. The index may offer a rule that does not match. It never withholds one that does.
"""

from collections.abc import Mapping
from itertools import product, takewhile
from typing import Any, Generic, TypeVar

from gateway.base.call import Call
from gateway.policy.globs import loose_path, plain_host
from gateway.policy.match import listed, needs_value

RuleT = TypeVar("RuleT")

_ANY = ""
_MAX_DEPTH = 6
_NEEDED = ("writes", "reads")


class Index(Generic[RuleT]):
    def __init__(self) -> None:
        self.all: list[RuleT] = []
        self._shelves: dict[str, dict[str, list[RuleT]]] = {}

    def add(self, rule: RuleT, match: Mapping[str, Any]) -> None:
        self.all.append(rule)
        tools = {_tool_key(glob) for glob in _globs(match.get("tool"))}
        for tool, anchor in product(tools, _rule_anchors(match)):
            self._shelves.setdefault(tool, {}).setdefault(anchor, []).append(rule)

    def candidates(self, call: Call) -> set[RuleT]:
        found: set[RuleT] = set()
        anchors = _call_anchors(call)
        for tool in (call.tool, call.tool.partition(".")[0] + ".", _ANY):
            if shelf := self._shelves.get(tool):
                for anchor in anchors:
                    if anchor in shelf:
                        found.update(shelf[anchor])
        return found


def _globs(written: Any) -> list[str]:
    """Globs that between them cover everything a value can match."""
    return listed(written) or ["*"]


def _tool_key(glob: str) -> str:
    if "*" not in glob:
        return glob
    upstream, dot, _ = glob.partition("*")[0].partition(".")
    return upstream + dot if dot else _ANY


def _rule_anchors(match: Mapping[str, Any]) -> set[str]:
    choices = (
        {_ANY if "*" in host else f"host {plain_host(host)}" for host in _globs(match.get("host"))},
        {_ANY if "*" in name else f"program {name}" for name in _globs(match.get("program"))},
        {_program_anchor(command) for command in _globs(match.get("command"))},
        {_path_anchor(path) for path in _globs(match.get("path"))},
    )
    # Failing those, a field that the call must at least have.
    needed = [name for name in _NEEDED if needs_value(match.get(name))]
    return next((anchors for anchors in choices if _ANY not in anchors), {needed[0] if needed else _ANY})


def _program_anchor(command: str) -> str:
    program = command.partition(" ")[0]
    return _ANY if "*" in program else f"program {program}"


def _path_anchor(glob: str) -> str:
    start = "/".join(takewhile(lambda segment: "*" not in segment, glob.split("/")))
    return "/".join(loose_path(start).split("/")[: _MAX_DEPTH + 1]).rstrip("/")


def _call_anchors(call: Call) -> list[str]:
    anchors = [_ANY]
    if call.path:
        for segment in loose_path(call.path).split("/", _MAX_DEPTH + 1)[1 : _MAX_DEPTH + 1]:
            anchors.append(f"{anchors[-1]}/{segment}")
    if call.host:
        anchors.append(f"host {plain_host(call.host)}")
    if call.program:
        anchors.append(f"program {call.program}")
        if " " in call.program:
            anchors.append(_program_anchor(call.program))
    return anchors + [name for name in _NEEDED if getattr(call, name)]
