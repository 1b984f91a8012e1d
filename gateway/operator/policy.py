"""The route for the policy in force. It answers from memory, since the files may have changed."""

import json
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from gateway.base.folding import fold
from gateway.base.translation import LANGUAGES, translator_for
from gateway.operator.builtin_rules import BUILT_IN
from gateway.operator.services import Gateway
from gateway.policy import Policy, Verdict

router = APIRouter()


class Entry(BaseModel):
    id: str
    section: str
    file: str
    line: int
    written: dict[str, Any] = Field(description="Its other keys, without the examples.")


class BuiltIn(BaseModel):
    id: str
    verdict: Verdict
    applies: str = Field(description="When it does, in words.")


class InForce(BaseModel):
    hash: str
    unmatched: str
    files: list[str]
    warnings: list[str]
    entries: list[Entry]
    builtin: list[BuiltIn] = Field(description="The rules that no policy can remove.")


Search = Annotated[str, Query(max_length=500, description="Words that a rule must all have.")]

_BUILT_IN = [
    BuiltIn(id=f"builtin:{name}", verdict=verdict, applies=applies)
    for verdict, rules in BUILT_IN.items()
    for name, applies in rules.items()
]


@router.get("/v1/policy")
def in_force(gateway: Gateway, q: Search = "") -> InForce:
    """`GET /v1/config` says whether a later edit has failed to load."""
    policy, words = gateway.policy.current, [*map(fold, q.split())]
    return InForce(
        hash=policy.hash,
        unmatched=policy.unmatched.verdict,
        files=[*map(str, policy.files)],
        warnings=[*map(str, policy.warnings)],
        entries=[entry for entry in entries_of(policy) if _has_words(entry, words)],
        builtin=[rule for rule in _BUILT_IN if _has_words(rule, words)],
    )


def _has_words(rule: Entry | BuiltIn, words: list[str]) -> bool:
    if not words:
        return True
    shown = rule.model_dump(mode="json")
    shown["file"] = Path(shown.get("file", "")).name  # Every rule's folder would match "policy".
    text = fold(json.dumps([*shown.values(), *_translations(rule)], ensure_ascii=False))
    return all(word in text for word in words)


def _translations(rule: Entry | BuiltIn) -> Iterator[str]:
    """The page shows these words in the operator's language, so a search has to find them in it."""
    for translator in map(translator_for, LANGUAGES):
        if isinstance(rule, BuiltIn):
            yield translator.report(rule.applies)
        elif "class" in rule.written:
            yield translator.label(rule.written["class"])


def entries_named(policy: Policy, ids: Collection[str]) -> list[Entry | BuiltIn]:
    """Those that deny come first, since any one of them decides the call."""
    rules: list[Entry | BuiltIn] = [*entries_of(policy), *_BUILT_IN]
    return sorted((rule for rule in rules if rule.id in ids), key=_denies, reverse=True)


def _denies(rule: Entry | BuiltIn) -> bool:
    return rule.verdict is Verdict.DENY if isinstance(rule, BuiltIn) else rule.section == "deny"


def entries_of(policy: Policy) -> Iterator[Entry]:
    for document in reversed(policy.documents):  # the operator's own file first
        for section in ("deny", "exceptions", "overrides", "actions"):
            for index, entry in enumerate((document.data or {}).get(section) or ()):
                yield Entry(
                    id=entry["id"],
                    section=section,
                    file=str(document.file),
                    line=document.line_of((section, index)),
                    written={key: value for key, value in entry.items() if key not in ("id", "examples")},
                )
