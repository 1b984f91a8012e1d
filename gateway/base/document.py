"""YAML files that people write, read so that every complaint names a file, a line and a cause.

Every scalar is read as text, and the schema says where a number or a yes/no is meant. So `no`, `4711`
and `1.10` mean what they look like wherever text is wanted.
"""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from gateway.base.console import ExplainedError

Place = tuple[str | int, ...]
ModelT = TypeVar("ModelT", bound=BaseModel)

_MAX_VALUES = 500_000  # aliases can make a small file expand without bound
_EXPECTED = {
    "string_type": "text",
    "list_type": "a list, such as [a, b]",
    "tuple_type": "a list, such as [a, b]",
    "dict_type": "`key: value` pairs",
    "model_type": "`key: value` pairs",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
}


@dataclass(frozen=True)
class Problem:
    file: Path
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.cause}"


class DocumentError(ExplainedError):
    """A file cannot be used. It carries every problem that was found, not only the first."""

    def __init__(self, problems: Iterable[Problem], files: Iterable[Path] = ()) -> None:
        self.problems = tuple(problems)
        # A change to any of these may mend it, also to one that has no problem of its own.
        self.files = tuple(dict.fromkeys([*files, *(problem.file for problem in self.problems)]))
        super().__init__("\n".join(map(str, self.problems)))


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a complaint about `word`: the likeliest thing that was meant, or else all of them."""
    choices = {choice.lower(): choice for choice in sorted(known)}
    if close := difflib.get_close_matches(word.lower(), choices):
        best = max(
            sorted(close), key=lambda choice: difflib.SequenceMatcher(a=choice, b=word.lower()).ratio()
        )
        return f"did you mean `{choices[best]}`?"
    return f"expected one of: {', '.join(choices.values())}" if choices else "there is none to choose from"


class Section(BaseModel):
    """A part of a file with fixed keys. An unknown key is an error: ignoring it could drop a rule."""

    # Each process reads only a few kinds of file, so a validator is built when it is first used.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        fields = {info.alias or name: info for name, info in cls.model_fields.items()}
        if unknown := [key for key in data if key not in fields]:
            errors = [_unknown_key(key, fields) for key in unknown]
            raise ValidationError.from_exception_data(cls.__name__, errors)
        # A list or table whose entries are all commented out is left as `key:`, and means "none".
        return {k: v for k, v in data.items() if v is not None or fields[k].default_factory is None}


def _unknown_key(key: str, known: Iterable[str]) -> InitErrorDetails:
    error = PydanticCustomError("unknown_key", "unknown key; {hint}", {"hint": suggestion(key, known)})
    return InitErrorDetails(type=error, loc=(key,), input=key)


@dataclass
class Document:
    """A file's content as dicts, lists, text and None, with the line of every value."""

    file: Path
    data: Any = None
    content: bytes = b""
    _lines: dict[Place, int] = field(default_factory=dict)

    @classmethod
    def read(cls, file: Path) -> "Document":
        try:
            content = file.read_bytes()
        except OSError as error:
            raise DocumentError([Problem(file, 1, f"cannot be read: {error.strerror}")]) from error
        return cls.parse(content, file)

    @classmethod
    def parse(cls, content: bytes, file: Path) -> "Document":
        document = cls(file, content=content)
        try:
            root = yaml.compose(content, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader))
            document.data = None if root is None else document._build(root, ())
        except yaml.MarkedYAMLError as error:
            raise DocumentError([_syntax_problem(error, content, file)]) from error
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            cause = f"this is not plain UTF-8 text ({error.reason}); save the file as UTF-8"
            raise DocumentError([Problem(file, line, cause)]) from error
        except RecursionError as error:
            raise DocumentError([Problem(file, 1, "nested too deeply, or an alias holds itself")]) from error
        return document

    def validate(self, model: type[ModelT], context: Any = None, *, is_secret: bool = False) -> ModelT:
        """With `is_secret`, text that stands in the place of a list or a table is not quoted."""
        try:
            return model.model_validate({} if self.data is None else self.data, context=context)
        except ValidationError as error:
            problems = (self.problem(found["loc"], _cause(found, is_secret)) for found in error.errors())
            raise DocumentError(sorted(problems, key=lambda problem: problem.line)) from None

    def line_of(self, place: Sequence[str | int]) -> int:
        return self._lines.get(self._nearest(place), 1)

    def problem(self, place: Sequence[str | int], cause: str) -> Problem:
        """A complaint about the value at `place`, or about its nearest parent that the file has."""
        found = self._nearest(place)
        name = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in found).lstrip(".")
        return Problem(self.file, self.line_of(found), f"{name}: {cause}" if name else cause)

    def _nearest(self, place: Sequence[str | int]) -> Place:
        found: Place = ()
        for step in place:
            if (*found, step) in self._lines:
                found = (*found, step)
        return found

    def _build(self, node: yaml.Node, place: Place) -> Any:
        self._lines.setdefault(place, node.start_mark.line + 1)
        if len(self._lines) > _MAX_VALUES:
            raise self._refuse(node, f"more than {_MAX_VALUES:,} values once aliases are expanded")
        if not node.tag.startswith("tag:yaml.org,2002:"):
            raise self._refuse(node, f"YAML reads `{node.tag}` as a tag; put the value in quotes")
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._build_pairs(node, place)
        return None if node.tag.endswith(":null") else node.value

    def _build_pairs(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        pairs: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise self._refuse(key, "a key must be text; put a value that starts with { or [ in quotes")
            if key.tag.endswith(":merge"):
                raise self._refuse(key, "`<<` merges are not supported; write the keys out")
            here = (*place, key.value)
            if key.value in pairs:
                first = self._lines[here]
                raise self._refuse(key, f"duplicate key `{key.value}`, first given on line {first}")
            self._lines[here] = key.start_mark.line + 1
            pairs[key.value] = self._build(value, here)
        return pairs

    def _refuse(self, node: yaml.Node, cause: str) -> DocumentError:
        return DocumentError([Problem(self.file, node.start_mark.line + 1, cause)])


def _cause(error: ErrorDetails, is_secret: bool) -> str:
    kind, given = error["type"], error["input"]
    if kind == "missing":
        return f"`{error['loc'][-1]}` is missing"
    if kind in _EXPECTED:
        if given is None:
            return f"has no value; expected {_EXPECTED[kind]} (`~` and `null` need quotes to be text)"
        is_quoted = isinstance(given, str) and not (is_secret and kind.endswith("_type"))
        return f"expected {_EXPECTED[kind]}" + (f", not `{given}`" if is_quoted else "")
    cause = error["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return f"{cause}, not `{given}`" if kind == "literal_error" and isinstance(given, str) else cause


def _syntax_problem(error: yaml.MarkedYAMLError, content: bytes, file: Path) -> Problem:
    marks = [mark.line for mark in (error.context_mark, error.problem_mark) if mark] or [0]
    # A line whose colon is not recognised runs on as text, and YAML only stumbles on the next one.
    first = max(marks[0] - 1, 0) if "mapping values" in str(error.problem) else marks[0]
    near = b"\n".join(content.splitlines()[first : marks[-1] + 1]).decode(errors="replace")
    cause = f"not valid YAML: {error.problem}"
    if marks[0] != marks[-1]:
        cause += f" ({error.context} that starts on line {marks[0] + 1})"
    if "\t" in near:
        cause += "; indent with spaces, not tabs"
    elif "\u3000" in near or "：" in near or "\u00a0" in near:
        cause += "; a full-width or no-break character stands where a plain space or colon is needed"
    elif "```" in near:
        cause += "; remove the ``` lines around the text"
    elif "cannot start any token" in str(error.problem):
        cause += "; put a value that starts with @, % or ` in quotes"
    elif "alias" in f"{error.context} {error.problem}" or "${" in near:
        cause += "; put a value that starts with * or holds ${…} in quotes"
    return Problem(file, marks[-1] + 1, cause)
