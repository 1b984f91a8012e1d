"""An entry of `sandboxes` in `gateway.yaml`: what an agent gets under `anchorgate run`, beyond the usual."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field

from gateway.base.document import Section


def _full(path: Path) -> Path:
    if not (path.is_absolute() or path.parts[:1] == ("~",)):
        raise ValueError("expected a path that starts with / or ~/")
    return path


def _variable(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z_]\w*\*?", text, re.ASCII):
        raise ValueError("expected a variable's name, or the start of one and then `*`")
    if text.startswith("ANCHORGATE_"):
        raise ValueError("the gateway's own variables never enter a sandbox")
    return text


FullPath = Annotated[Path, AfterValidator(_full)]


class Sandbox(Section):
    read: list[FullPath] = Field(default_factory=list)
    write: list[FullPath] = Field(default_factory=list)
    variables: list[Annotated[str, AfterValidator(_variable)]] = Field(default_factory=list)
    ports: list[Annotated[int, Field(ge=1024, le=65535)]] = Field(default_factory=list)
    snapshot: list[FullPath] = Field(default_factory=list)
