"""The route for the policy in force. It answers from memory, since the files may have changed."""

from collections.abc import Iterator
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from gateway.operator.services import Gateway
from gateway.policy import Policy

router = APIRouter()


class Entry(BaseModel):
    id: str
    section: str
    file: str
    line: int
    written: dict[str, Any] = Field(description="Its other keys, without the examples.")


class InForce(BaseModel):
    hash: str
    unmatched: str
    files: list[str]
    warnings: list[str]
    entries: list[Entry]


@router.get("/v1/policy")
def in_force(gateway: Gateway) -> InForce:
    policy = gateway.policy.current
    return InForce(
        hash=policy.hash,
        unmatched=policy.unmatched.verdict,
        files=[*map(str, policy.files)],
        warnings=[*map(str, policy.warnings)],
        entries=list(entries_of(policy)),
    )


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
