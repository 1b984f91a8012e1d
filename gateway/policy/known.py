"""Loads what the gateway knows about programs and tools. It holds whichever policies are included."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from gateway.call import Call
from gateway.policy.document import Document, DocumentError, Place, Problem, Section
from gateway.policy.fields import in_any_home
from gateway.policy.globs import normal_file
from gateway.policy.index import Index
from gateway.policy.match import Match, compile_match
from gateway.policy.model import Deny
from gateway.policy.shell.knowledge import Example, Knowledge, Program, Shell, Tool
from gateway.policy.shell.tools import read_tool
from gateway.policy.sources import SHIPPED


class KnownFile(Section):
    shell: Shell | None = None
    programs: dict[str, Program] = Field(default_factory=dict)
    tools: dict[str, Tool] = Field(default_factory=dict)
    guards: list[Deny] = Field(default_factory=list)


@dataclass(frozen=True)
class Known:
    files: tuple[tuple[Document, KnownFile], ...]

    @property
    def paths(self) -> list[Path]:
        return [document.file for document, _ in self.files]

    def guards(self, home: str | None) -> Index[tuple[str, Match]]:
        index: Index[tuple[str, Match]] = Index()
        for guard in (guard for _, content in self.files for guard in content.guards):
            match = compile_match(in_any_home(guard.match, home), (), strict=False, agent_home=home)
            index.add((guard.id, match), guard.match)
        return index

    def knowledge(self, programs: list[dict[str, Program]], tools: list[dict[str, Tool]]) -> Knowledge:
        """Ours, and an operator's additions."""
        contents = [content for _, content in self.files]
        [shell] = [content.shell for content in contents if content.shell]
        programs = [*programs, *(content.programs for content in contents)]
        return Knowledge(shell, programs, [*tools, *(content.tools for content in contents)])


@cache
def shipped_knowledge() -> Known:
    documents = [Document.read(file) for file in sorted((SHIPPED / "known").glob("*.yaml"))]
    known = Known(tuple((document, document.validate(KnownFile)) for document in documents))
    knowledge = known.knowledge([], [])
    problems = [
        problem
        for document, content in known.files
        for problem in failed_examples(document, content.programs, content.tools, knowledge)
    ]
    if problems:
        raise DocumentError(problems)
    return known


def failed_examples(
    document: Document, programs: Mapping[str, Program], tools: Mapping[str, Tool], knowledge: Knowledge
) -> Iterator[Problem]:
    trials: list[tuple[Place, str, dict[str, Any], Example]] = [
        (("programs", names, "examples", line), "Bash", {"command": line}, example)
        for names, program in programs.items()
        for line, example in program.examples.items()
    ]
    trials += [
        (("tools", names, "examples", index), names.split(",")[0].strip(), example.args, example)
        for names, tool in tools.items()
        for index, example in enumerate(tool.examples)
    ]
    for place, name, args, example in trials:
        for key, found in _summary(Call(name, args=args, cwd="/w"), knowledge).items():
            expected = getattr(example, key)
            if expected is not None and found != (
                expected if isinstance(expected, bool) else sorted(expected)
            ):
                yield document.problem(place, f"`{key}` comes to {found}")


def _summary(call: Call, knowledge: Knowledge) -> dict[str, Any]:
    reading = read_tool(call, knowledge, {"HOME": "~"})
    assert reading is not None

    def short(paths: Iterator[str]) -> list[str]:
        return sorted({normal_file(path).removeprefix("/w/") for path in paths})

    return {
        "runs": sorted({step.name for step in reading.steps if step.program and step.needs_entry}),
        "reads": short(path for step in reading.steps for path in step.reads),
        "writes": short(path for step in reading.steps for path in (*step.writes, *step.removes)),
        "hosts": sorted({host for step in reading.steps for host, _ in step.hosts}),
        "opaque": bool(reading.doubts),
        "known": not any(step.unknowns for step in reading.steps),
    }
