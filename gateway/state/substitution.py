"""`${NAME}` and `${file:PATH}` in a setting: a value from the environment, or a credential from a file.

No error quotes such a value.
"""

import codecs
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, ValidationInfo

from gateway.base.credentials import credentials_in
from gateway.base.document import Document, DocumentError, ModelT

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_VARIABLE = re.compile(rf"\$\{{({_NAME})\}}")
_REFERENCE = re.compile(rf"{_VARIABLE.pattern}|\$\{{file:((?:[^${{}}]|\$\{{{_NAME}\}})+)\}}")
_BARE_VARIABLE = re.compile(r"(?:^|\s)\$([A-Z_][A-Z0-9_]*)$")
_LARGEST_FILE = 16 * 1024


@dataclass
class Substitutions:
    """Validates a document, and collects the credentials and files that its settings refer to."""

    folder: Path  # A relative path starts here.
    secrets: set[str] = field(default_factory=set)
    files: list[Path] = field(default_factory=list)

    def validate(self, document: Document, model: type[ModelT]) -> ModelT:
        """Its DocumentError also lists the files that are referred to, since writing one may mend it."""
        try:
            return document.validate(model, self, is_secret=True)
        except DocumentError as error:
            raise DocumentError(error.problems, self.files) from None

    def expand(self, text: str, field_name: str | None) -> str:
        def value(found: re.Match[str]) -> str:
            if name := found[1]:
                given = _variable(name)
                self.secrets |= credentials_in(name, given, in_header=field_name == "headers")
            else:
                given = self._file(_VARIABLE.sub(lambda inner: _variable(inner[1]), found[2].strip()))
                self.secrets |= {given, *credentials_in("secret", given)}
            return given

        if "${" in _REFERENCE.sub("", text):
            raise ValueError("what follows `${` is not a variable's name or `file:PATH`, and a closing brace")
        if field_name != "command" and (bare := _BARE_VARIABLE.search(text)):
            raise ValueError(f"if `${bare[1]}` is a variable, write it as ${{{bare[1]}}}")
        return _REFERENCE.sub(value, text)

    def _file(self, path: str) -> str:
        file = self.folder / os.path.expanduser(path)  # noqa: PTH111 (Path's raises for an unknown user)
        self.files.append(file)
        return _read_credential(file)


def variables_in(data: object) -> set[str]:
    """The variables that a document's values refer to."""
    if isinstance(data, dict | list):
        return set().union(*map(variables_in, data.values() if isinstance(data, dict) else data))
    return set(_VARIABLE.findall(data)) if isinstance(data, str) else set()


def _variable(name: str) -> str:
    # A value read from a file with $(…) or an env file often ends in a stray line break.
    if not (given := os.environ.get(name, "").strip()):
        raise ValueError(f"the environment variable {name} is not set, or was not when the gateway started")
    return given


def _read_credential(file: Path) -> str:
    try:
        if file.exists() and not file.is_file():  # Opening a pipe would wait for its writer.
            raise ValueError(f"{file} is not a regular file")
        with file.open("rb") as opened:
            content = opened.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise ValueError(f"{file} cannot be read: {error.strerror}") from None
    if len(content) > _LARGEST_FILE:
        raise ValueError(f"{file} is larger than {_LARGEST_FILE // 1024} KiB, so it is not a credential")
    is_utf16 = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # PowerShell's `>` writes it.
    text = content.decode("utf-16" if is_utf16 else "utf-8-sig", errors="replace")
    if "\ufffd" in text or "\0" in text:
        raise ValueError(f"{file} is not text; save it as UTF-8")
    if not text.strip():
        raise ValueError(f"{file} is empty")
    return text.strip().replace("\r\n", "\n")


def _expand(text: str, info: ValidationInfo) -> str:
    substitutions: Substitutions = info.context or Substitutions(Path())
    return substitutions.expand(text, info.field_name)


Expanded = Annotated[str, AfterValidator(_expand)]
