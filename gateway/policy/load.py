"""Compiles files into a Policy. A policy with any problem does not load, and every problem names its line.

- Actions in different files may share an id. All of them apply, and an exception waives them together.
- An override reaches only what its own file includes.
- Settings come from the top file alone, so that an include cannot move them.
"""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from gateway.base.call import Call
from gateway.base.document import Document, DocumentError, Place, Problem, suggestion
from gateway.policy import schema
from gateway.policy.budget import Budget
from gateway.policy.builtin import BuiltinRules, Protected
from gateway.policy.content import ContentRule, compile_content
from gateway.policy.decision import Decision, Limit, Verdict, allowed, needing_approval
from gateway.policy.fields import checked_pattern, in_any_home, with_resolved_files
from gateway.policy.match import Answer, Match, Mistake, compile_match, needs_value
from gateway.policy.packs import SHIPPED
from gateway.policy.rules import Index, Rule, Waiver
from gateway.policy.shell.knowledge import Knowledge
from gateway.policy.sources import (
    Source,
    failed_examples,
    read_sources,
    shipped_guards,
    shipped_knowledge,
)
from gateway.policy.workspace import Workspace

EntryT = TypeVar("EntryT", bound=schema.Entry, covariant=True)

_FILE_RULES = SHIPPED / "common" / "files.yaml"
_UNMATCHED = {
    "deny": Decision(Verdict.DENY, reason="This is not one of the actions that the agent may take."),
    "approve": Decision(Verdict.APPROVE, reason="This action is not listed, so it needs approval."),
}


@dataclass(frozen=True)
class Policy:
    """A policy once it is loaded: compiled, indexed and never changed."""

    hash: str
    files: tuple[Path, ...]
    documents: tuple[Document, ...]  # The files as they were read, to show the operator.
    warnings: tuple[Problem, ...]
    agent_home: str | None
    packs: Mapping[str, str]  # The pack that is bound to each upstream.
    rules: Index
    unmatched: Decision
    builtin: BuiltinRules
    knowledge: Knowledge
    variables: Mapping[str, str]  # The variables whose value a shell line can count on.
    workspace: Workspace

    @cached_property
    def exceptions(self) -> frozenset[str]:
        """The ids of all exceptions."""
        return frozenset(waiver.id for rule in self.rules.all for waiver in rule.waivers)

    @cached_property
    def budgets(self) -> tuple[Budget, ...]:
        """Actions that share an id and its terms are listed once."""
        distinct = {(rule.id, rule.budget.terms): rule.budget for rule in self.rules.all if rule.budget}
        return tuple(distinct.values())


@dataclass(frozen=True)
class _Placed(Generic[EntryT]):
    """An entry, and where it is written."""

    entry: EntryT
    source: Source
    place: Place


def load_policy(file: Path, protected: Protected | None = None, *, content: bytes | None = None) -> Policy:
    """Read, check and compile a policy, or raise DocumentError with every problem found.

    `content` is tried in the place of what `file` holds.
    """
    return _Loader(read_sources(file, content)).policy(protected or Protected(None, None))


class _Loader:
    def __init__(self, sources: list[Source]) -> None:
        self.sources, self.top = sources, sources[-1]
        self.agent_home = self.top.content.agent_home
        self.problems: list[Problem] = []
        self.warnings: list[Problem] = []

    def policy(self, protected: Protected) -> Policy:
        known = shipped_knowledge()
        knowledge = known.extended(self.sources)
        for source in self.sources:
            self._check_ids(source)
            self._check_settings(source)
            self.problems += failed_examples(source.document, source.content, knowledge)
        workspace, rules = tuple(self._workspace()), self._rules()
        files = tuple(dict.fromkeys(source.document.file for source in self.sources))
        if self.problems:
            problems = sorted(set(self.problems), key=lambda each: (each.file, each.line, each.cause))
            raise DocumentError(problems, files)
        documents = [*(source.document for source in self.sources), *known.documents]
        digests = b"".join(hashlib.sha256(document.content).digest() for document in documents)
        guarded = [document.file for document in documents]
        builtin = BuiltinRules(protected, guarded, self.agent_home, shipped_guards(self.agent_home))
        return Policy(
            hash=hashlib.sha256(digests).hexdigest(),
            files=files,
            documents=tuple(source.document for source in self.sources),
            warnings=tuple(self.warnings),
            agent_home=self.agent_home,
            packs={name: its.use for each in self.sources for name, its in each.content.packs.items()},
            rules=rules,
            unmatched=_UNMATCHED[self.top.content.unmatched],
            builtin=builtin,
            knowledge=knowledge,
            variables=knowledge.shell.variables | {"ANCHORGATE_HOME": builtin.home},
            workspace=Workspace(workspace, knowledge.shell, self.agent_home),
        )

    def _rules(self) -> Index:
        rules, actions = Index(), self._actions()
        waivers = self._waivers(actions)
        for action in actions:
            with self._noting_mistakes(action.source):
                rule = self._rule(action, _decision(action.entry))
                rule = replace(rule, only_known=action.entry.only_known, content=tuple(self._content(action)))
                if terms := action.entry.budget:
                    rule = replace(rule, budget=Budget.of(rule.id, rule.written, terms))
                if rule.id in waivers:
                    exact = self._compile(action, strict=True)
                    rule = replace(rule, waivers=tuple(_bind(each, rule, exact) for each in waivers[rule.id]))
                rules.add(rule)
        for source in self.sources:
            for index, deny in enumerate(source.content.deny):
                with self._noting_mistakes(source):
                    rules.add(self._rule(_Placed(deny, source, ("deny", index)), _denial(deny)))
        return rules

    def _rule(self, placed: _Placed[schema.Entry], decision: Decision) -> Rule:
        match = self._compile(placed, strict=decision.verdict is Verdict.ALLOW)
        self._try_examples(placed, match)
        return Rule(placed.entry.id, match, decision, placed.entry.match)

    def _content(self, placed: _Placed[schema.Action]) -> Iterator[ContentRule]:
        for index, entry in enumerate(placed.entry.content):
            with self._noting_mistakes(placed.source):
                yield compile_content(entry, (*placed.place, "content", index), self.agent_home)

    def _actions(self) -> list[_Placed[schema.Action]]:
        """Every action, with overrides applied from the innermost file outwards."""
        actions: list[_Placed[schema.Action]] = []
        overridden_in: dict[str, Source] = {}
        for source in self.sources:
            included = {action.id for each in source.includes for action in each.content.actions}
            for index, override in enumerate(source.content.overrides):
                place, rival = ("overrides", index, "id"), overridden_in.get(override.id)
                if override.id not in included:
                    hint = suggestion(override.id, included)
                    self._refuse(source, place, f"no included action has the id `{override.id}`; {hint}")
                elif rival and rival not in source.includes:
                    self._refuse(source, place, f"is already overridden in {rival.document.file}")
                overridden_in[override.id] = source
                actions = list(_overridden(actions, override, source))
            for index, action in enumerate(source.content.actions):
                actions.append(_Placed(action, source, ("actions", index)))
        return actions

    def _waivers(self, actions: list[_Placed[schema.Action]]) -> dict[str, list[Waiver]]:
        classes: dict[str, set[str]] = {}
        for action in actions:
            classes.setdefault(action.entry.id, set()).add(action.entry.class_)
        waivers: dict[str, list[Waiver]] = {}
        for source in self.sources:
            for index, entry in enumerate(source.content.exceptions):
                place = ("exceptions", index, "waives")
                if entry.waives not in classes:
                    hint = suggestion(entry.waives, classes)
                    self._refuse(source, place, f"no action has the id `{entry.waives}`; {hint}")
                elif others := classes[entry.waives] - {"outbound"}:
                    cause = f"only an outbound action can be waived, and `{entry.waives}` is {min(others)}"
                    self._refuse(source, place, cause)
                with self._noting_mistakes(source):
                    waiver = self._waiver(_Placed(entry, source, ("exceptions", index)))
                    waivers.setdefault(entry.waives, []).append(waiver)
        return waivers

    def _waiver(self, placed: _Placed[schema.Waiver]) -> Waiver:
        entry, source, place = placed.entry, placed.source, placed.place
        match = self._compile(placed, strict=True)
        if not match.names_values:
            cause = "fixes no destination; name the recipient, host or path that needs no approval"
            self._refuse(source, (*place, "match"), cause)
        only_args = None if entry.only_args is None else frozenset(entry.only_args)
        if only_args is None and "args" in entry.match:
            cause = "without `only_args`, another argument such as bcc can add a destination"
            self.warnings.append(source.document.problem(place, cause))
        for field in ("args", "query"):
            for name, value in entry.match.get(field, {}).items():
                if needs_value(value) and only_args is not None and name.partition("[")[0] not in only_args:
                    self._refuse(source, (*place, "only_args"), f"lacks `{name}`, which the match requires")
        reason = f"Allowed by the standing approval {entry.id}."
        decision = Decision(Verdict.ALLOW, ("outbound",), (entry.id,), reason, _limits(entry))
        waiver = Waiver(entry.id, match, only_args, "args" in entry.match, decision)
        self._try_examples(placed, waiver.applies)
        return waiver

    def _compile(self, placed: _Placed[schema.Entry], *, strict: bool) -> Match:
        written = placed.entry.match
        if placed.source.document.file.is_relative_to(SHIPPED):
            written = in_any_home(written, self.agent_home, self.top.content.workspace)
        return compile_match(written, (*placed.place, "match"), strict=strict, agent_home=self.agent_home)

    @contextmanager
    def _noting_mistakes(self, source: Source) -> Iterator[None]:
        """A mistake in a match ends the work on its entry, and the loading goes on with the next."""
        try:
            yield
        except* Mistake as group:
            for mistake in group.exceptions:
                assert isinstance(mistake, Mistake)
                self._refuse(source, mistake.place, mistake.cause)

    def _try_examples(self, placed: _Placed[schema.Entry], matches: Callable[[Call], Answer]) -> None:
        examples = placed.entry.examples
        for key, calls in (("match", examples.match), ("no_match", examples.no_match)):
            for index, written in enumerate(calls):
                place = (*placed.place, "examples", key, index)
                try:
                    if unknown := [name for name in written if name not in schema.CALL_KEYS]:
                        hint = suggestion(unknown[0], schema.CALL_KEYS)
                        raise ValueError(f"unknown field `{unknown[0]}`; {hint}")
                    answer = matches(with_resolved_files(schema.read_call(written), self.agent_home))
                    if answer is not (key == "match"):
                        outcome = {True: "matches", False: "does not match", None: "cannot evaluate"}[answer]
                        raise ValueError(f"`{placed.entry.id}` {outcome} this example")
                except ValueError as error:
                    self._refuse(placed.source, place, str(error))

    def _check_ids(self, source: Source) -> None:
        first: dict[str, int] = {}
        for section in ("actions", "exceptions", "deny"):
            for index, entry in enumerate(getattr(source.content, section)):
                place = (section, index, "id")
                if entry.id in first:
                    self._refuse(source, place, f"`{entry.id}` is already used on line {first[entry.id]}")
                first.setdefault(entry.id, source.document.line_of(place))

    def _check_settings(self, source: Source) -> None:
        for key in ("agent_home", "workspace", "unmatched"):
            differs = getattr(source.content, key) != getattr(self.top.content, key)
            if differs and key in source.content.model_fields_set:
                self.warnings.append(source.document.problem((key,), "has no effect in an included file"))

    def _workspace(self) -> Iterator[str]:
        if not self.top.content.workspace and any(each.document.file == _FILE_RULES for each in self.sources):
            cause = "no `workspace` is set, so every change to a file outside the temp folders needs approval"
            self.warnings.append(self.top.document.problem(("include",), cause))
        for index, folder in enumerate(self.top.content.workspace):
            try:
                yield checked_pattern("cwd", folder, self.agent_home)
            except ValueError as error:
                self._refuse(self.top, ("workspace", index), str(error))

    def _refuse(self, source: Source, place: Place, cause: str) -> None:
        self.problems.append(source.document.problem(place, cause))


def _overridden(
    actions: list[_Placed[schema.Action]], override: schema.Override, source: Source
) -> Iterator[_Placed[schema.Action]]:
    changes = {key: value for key, value in override if key in ("class_", "limit", "budget") and value}
    for placed in actions:
        if placed.entry.id != override.id or placed.source not in source.includes:
            yield placed
        elif not override.drop:
            # Its examples were written for its old class, which may have matched more or less strictly.
            entry = placed.entry.model_copy(update=changes | {"examples": schema.Examples()})
            yield replace(placed, entry=entry)


def _decision(action: schema.Action) -> Decision:
    verdict = allowed if action.class_ in schema.CLASSES_THAT_RUN else needing_approval
    return replace(verdict(action.class_, action.id), limits=_limits(action), remote=action.remote)


def _denial(deny: schema.Deny) -> Decision:
    reason = f"This action is never permitted. {deny.because or ''}".rstrip()
    return Decision(Verdict.DENY, (), (deny.id,), reason)


def _bind(waiver: Waiver, rule: Rule, exact: Match) -> Waiver:
    """Waiving permits, so the action's own conditions must then hold strictly too."""
    decision = replace(
        waiver.decision,
        rules=tuple(sorted({waiver.id, rule.id})),
        limits=tuple(sorted({*waiver.decision.limits, *rule.decision.limits})),
        remote=rule.decision.remote,
    )
    match = replace(waiver.match, conditions=waiver.match.conditions + exact.conditions)
    return replace(waiver, match=match, decision=decision)


def _limits(entry: schema.Action | schema.Waiver) -> tuple[Limit, ...]:
    return (Limit(entry.id, *schema.count_and_seconds(entry.limit)),) if entry.limit else ()
