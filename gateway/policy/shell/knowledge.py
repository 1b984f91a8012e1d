"""What is known about programs and tools, as it is written and as it is looked up.

It says how arguments are read, and never what may run: that is for a policy's entries.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema, field_validator

from gateway.base.document import Section, suggestion
from gateway.policy.globs import Kind, TextTest, compile_globs, compile_regex

Role = Literal[
    "text", "pattern", "pattern_file", "script", "data", "read", "list", "write", "remove", "into", "folder",
    "url", "host", "address", "remote", "process", "pid", "variable", "task", "command", "line", "patch",
    "opaque", "erase", "port", "argument", "form",
]  # fmt: skip
_FLAG_ROLES = (
    *get_args(Role), "switch", "attached", "pair", "recursive", "placeholder", "name", "suffix", "runs",
)  # fmt: skip
# A flag in any other role can write, run or connect.
_HARMLESS_ROLES = (
    "switch", "attached", "text", "pair", "pattern", "pattern_file", "recursive", "read", "list", "name",
)  # fmt: skip
_LONGEST_VARIABLE = 200  # A longer name counts as both risky and secret.

regex = cache(compile_regex)


def _split(written: Any) -> Any:
    return written.split() if isinstance(written, str) else written


def _checked_regex(pattern: str) -> str:
    regex(pattern)
    return pattern


_SPACED = WithJsonSchema({"type": ["string", "array"], "items": {"type": "string"}})
Words = Annotated[tuple[str, ...], BeforeValidator(_split), _SPACED]
Regex = Annotated[str, AfterValidator(_checked_regex)]


class Example(Section):
    """What a line comes to, in the folder /w. Only the keys given are compared, and `opaque` always."""

    runs: list[str] | None = None
    reads: Words | None = None
    writes: Words | None = None
    hosts: Words | None = None
    opaque: bool = False
    known: bool | None = Field(None, description="Whether the description lists every flag and task in it.")


class Program(Section):
    """How a program, a subcommand, or either with a certain flag, reads its arguments."""

    flags: dict[str, Words] = Field(default_factory=dict, description="Flags, by the role of their value.")
    operands: Annotated[tuple[Role, ...], BeforeValidator(_split), _SPACED] = Field(
        ("read",), min_length=1, description="The role of each operand. The last one repeats."
    )
    last: Role | None = Field(None, description="The role of the last operand, if there are several.")
    default: str | None = Field(None, description="The operand that is meant when none is given.")
    closed: bool = Field(False, description="A flag that is not listed makes the command opaque.")
    any_flag: bool = Field(False, description="No flag but those listed can write, run or connect.")
    known_operands: Regex | None = Field(None, description="The tasks or operands that are known to be safe.")
    single_dash: bool = Field(False, description="-name is one flag, and not four.")
    flags_first: bool = Field(False, description="Flags end at the first operand.")
    recursive: bool = Field(False, description="A folder stands for all that is in it.")
    in_place: bool = Field(False, description="It changes the folder that it runs in.")
    erases: bool = Field(False, description="A folder that it removes is lost, and not moved or changed.")
    drops_suffix: Words = Field((), description="It writes each file under its name less one of these.")
    loads_project: bool = Field(False, description="It runs the project's code to start another command.")
    runs_programs: bool = Field(False, description="A name that is none of its tasks is run as a program.")
    wrapper: bool = Field(False, description="It needs no entry of its own when it runs another command.")
    only: Words | None = Field(None, description="The programs that it can be trusted to find by name.")
    renames: dict[str, str] = Field(default_factory=dict, description="What a name that it runs stands for.")
    appends: bool = Field(False, description="It adds what it reads to the command that it runs.")
    stdin: Literal["line", "patch"] | None = None
    host: str | None = Field(None, description="The host that is meant when none is named.")
    port: int | None = Field(None, description="The port that is meant when none is named.")
    safe: Regex | None = Field(None, description="A script that does not match is opaque.")
    unsafe: Regex | None = Field(None, description="A script that matches is opaque.")
    unless: Words = Field((), description="Values with which this entry's flag changes nothing.")
    prints: dict[Regex, str] = Field(default_factory=dict, description="Its output, by its arguments.")
    examples: dict[str, Example] = Field(default_factory=dict)

    @field_validator("flags")
    @classmethod
    def _check_flags(cls, flags: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        for role, names in flags.items():
            if role not in _FLAG_ROLES:
                raise ValueError(f"unknown role `{role}`; {suggestion(role, _FLAG_ROLES)}")
            if wrong := [name for name in names if not name.startswith("-")]:
                raise ValueError(f"`{wrong[0]}` is not a flag")
        return flags


ArgumentRole = Literal[
    "line", "shell", "keys", "folder", "read", "search", "list", "filter", "write", "patch", "url", "prose",
    "incidental",
]  # fmt: skip


class ToolExample(Example):
    args: dict[str, Any]


class Tool(Section):
    """What the arguments of a tool in the agent's own process are."""

    args: dict[str, ArgumentRole]
    examples: list[ToolExample] = Field(default_factory=list)


class Descriptions(Section):
    """The keys that a policy shares with the shipped files in policies/known."""

    programs: dict[str, Program] = Field(default_factory=dict, description="How programs read arguments.")
    tools: dict[str, Tool] = Field(default_factory=dict, description="What tools' arguments are.")


class Shell(Section):
    """What holds for every line."""

    system_folders: Words
    project_folders: Words
    project_programs: Words
    scratch: Words
    remade: Words
    devices: Words
    variables: dict[str, str]
    risky_variables: Words
    harmless_settings: Regex
    secret_variables: Words
    token_variables: Words
    url_arguments: Words
    tools_that_decode_paths: Words


@dataclass(frozen=True)
class Form:
    """Every entry that applies to one program and subcommand, merged."""

    entry: Program
    roles: dict[str, str]  # by flag
    modes: dict[str, tuple[str, Program]]  # by flag: its usual spelling, and what it changes
    has_subcommands: bool
    risky_flags: frozenset[str]  # The flags that can write, run, connect or change the mode.
    in_family: TextTest  # whether a word is a switch that was listed with a star, such as `-W*`


class Knowledge:
    """Where entries disagree the later one wins, so the shipped ones come last and cannot be undone."""

    def __init__(self, shell: Shell, files: Sequence[Descriptions]) -> None:
        self.shell = shell
        self.tools: dict[str, dict[str, ArgumentRole]] = {}
        for name, tool in _by_name(file.tools for file in files):
            self.tools.setdefault(name, {}).update(tool.args)
        self._entries: dict[str, list[Program]] = {}
        self._modes: dict[str, dict[str, tuple[str, Program]]] = {}
        self._parents: set[str] = set()
        for name, entry in _by_name(file.programs for file in files):
            parent, _, last = name.rpartition(" ")
            if last.startswith("-"):
                flags = last.split("|")
                self._modes.setdefault(parent, {}).update(dict.fromkeys(flags, (flags[0], entry)))
                name = parent
            else:
                self._entries.setdefault(name, []).append(entry)
            self._entries.setdefault(name, [])
            while name := name.rpartition(" ")[0]:
                self._parents.add(name)
        self._cached_form = cache(self._merge)
        self.is_risky = _any_variable_of(shell.risky_variables)
        self.is_secret = _any_variable_of(shell.secret_variables)

    def knows(self, program: str) -> bool:
        return program in self._entries or program in self._parents

    def form(self, path: list[str]) -> Form:
        """The entries for a program and its subcommands, with those of `program *` beneath them."""
        stars = [" ".join([*path[:depth], "*"]) for depth in range(1, len(path))]
        name = " ".join(path)
        # Keyed by entries, never by the agent's words, so that the cache cannot grow without bound.
        key = tuple(each for each in (*stars, name) if self.knows(each))
        return self._cached_form(key, name in self._parents)

    def _merge(self, names: tuple[str, ...], has_subcommands: bool) -> Form:
        entries = [entry for name in names for entry in self._entries.get(name, ())]
        modes = {flag: mode for name in names for flag, mode in self._modes.get(name, {}).items()}
        roles = dict.fromkeys(modes, "switch")
        roles |= {flag: role for each in entries for role, flags in each.flags.items() for flag in flags}
        risky_flags = {flag for flag, role in roles.items() if role not in _HARMLESS_ROLES} | set(modes)
        families = [flag for flag, role in roles.items() if role == "switch" and "*" in flag]
        entry = merged(Program(), entries)
        return Form(entry, roles, modes, has_subcommands, frozenset(risky_flags), _any_flag_of(families))


def merged(base: Program, entries: Iterable[Program]) -> Program:
    changes = {key: getattr(entry, key) for entry in entries for key in entry.model_fields_set}
    return base.model_copy(update=changes) if changes else base


def _by_name(tables: Iterable[Mapping[str, Any]]) -> Iterator[tuple[str, Any]]:
    for table in tables:
        for names, entry in table.items():
            for name in names.split(","):
                yield " ".join(name.split()), entry


def _any_flag_of(families: list[str]) -> TextTest:
    """One star covers no slash and no comma, so that the flag names no path. Two stars cover anything."""
    patterns = (re.escape(flag).replace(r"\*\*", ".+").replace(r"\*", r"[\w=+.:-]*") for flag in families)
    return regex("|".join(patterns)) if families else lambda word: False


def _any_variable_of(globs: Iterable[str]) -> TextTest:
    matches = compile_globs(globs, Kind.NAME, strict=False)
    return lambda name: len(name) > _LONGEST_VARIABLE or matches(name)
