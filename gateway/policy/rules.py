"""A policy once it is loaded: compiled, indexed and never changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from gateway.base.call import Call
from gateway.base.document import Document, Problem
from gateway.policy.builtin import BuiltinRules
from gateway.policy.content import ContentRule
from gateway.policy.decision import Decision
from gateway.policy.fields import has_only
from gateway.policy.index import Index
from gateway.policy.match import Answer, Match
from gateway.policy.shell.knowledge import Knowledge
from gateway.policy.workspace import Workspace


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
    fields: frozenset[str]  # those that its match names
    waivers: tuple[Waiver, ...] = ()
    content: tuple[ContentRule, ...] = ()
    only_known: bool = False  # it permits a command only as far as the program's description goes

    @property
    def names_program(self) -> bool:
        return "program" in self.fields or "command" in self.fields

    @property
    def names_files(self) -> bool:
        return "reads" in self.fields or "writes" in self.fields


@dataclass(frozen=True)
class Policy:
    hash: str
    files: tuple[Path, ...]
    documents: tuple[Document, ...]  # those files as they were read, to show the operator
    warnings: tuple[Problem, ...]
    agent_home: str | None
    workspace: tuple[str, ...]
    rules: Index[Rule]
    unmatched: Decision
    guard: BuiltinRules
    knowledge: Knowledge
    variables: Mapping[str, str]  # those whose value a shell line can count on
    places: Workspace

    @cached_property
    def exceptions(self) -> frozenset[str]:
        """Their ids."""
        return frozenset(waiver.id for rule in self.rules.all for waiver in rule.waivers)
