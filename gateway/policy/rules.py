"""The compiled entries of a policy, and the index that finds those that could match a call."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from gateway.base.call import Call
from gateway.policy.budget import Budget
from gateway.policy.content import ContentRule
from gateway.policy.decision import Decision
from gateway.policy.fields import has_only
from gateway.policy.globs import literal_start, loose_path, plain_host
from gateway.policy.match import Answer, Match, listed, needs_value

_ANY = ""
_MAX_DEPTH = 6
_NEEDED = ("writes", "reads")


@dataclass(frozen=True, slots=True)
class Waiver:
    """An exception, as it applies to one action."""

    id: str
    match: Match
    only_args: frozenset[str] | None
    needs_body: bool
    decision: Decision

    def applies(self, call: Call) -> Answer:
        # An upload that an exception cannot see into is left for the operator to look at.
        if self.needs_body and call.opaque_body:
            return False
        if self.only_args is not None and not has_only(call, self.only_args):
            return False
        return self.match(call)


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """An action or a deny, with what it decides when it matches."""

    id: str
    match: Match
    decision: Decision
    written: Mapping[str, Any]  # Its match, as the file has it.
    waivers: tuple[Waiver, ...] = ()
    content: tuple[ContentRule, ...] = ()
    only_known: bool = False  # It permits only the flags and tasks in the program's description.
    budget: Budget | None = None

    @property
    def names_program(self) -> bool:
        return "program" in self.written or "command" in self.written

    @property
    def names_files(self) -> bool:
        return "reads" in self.written or "writes" in self.written


class Index:
    """Finds the few rules that could match a call, so that a long policy costs no more than a short one.

    A rule is filed under its tools and under one anchor: the literal start of its path, its host or its
    program. The index may offer a rule that does not match. It never withholds one that does.
    """

    def __init__(self) -> None:
        self.all: list[Rule] = []
        self._by_tool: dict[str, dict[str, list[Rule]]] = {}

    def add(self, rule: Rule) -> None:
        self.all.append(rule)
        tools = {_tool_key(glob) for glob in _globs(rule.written.get("tool"))}
        for tool, anchor in product(tools, _rule_anchors(rule.written)):
            self._by_tool.setdefault(tool, {}).setdefault(anchor, []).append(rule)

    def candidates(self, call: Call) -> set[Rule]:
        found: set[Rule] = set()
        anchors = _call_anchors(call)
        for tool in (call.tool, call.tool.partition(".")[0] + ".", _ANY):
            if by_anchor := self._by_tool.get(tool):
                for anchor in anchors:
                    if anchor in by_anchor:
                        found.update(by_anchor[anchor])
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
    return "/".join(loose_path(literal_start(glob)).split("/")[: _MAX_DEPTH + 1]).rstrip("/")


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
