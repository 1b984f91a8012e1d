"""The files that make up a policy, each read once however many others include it.

The descriptions of programs and tools in policies/known apply whichever policies are included.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field

from gateway.base.call import Call
from gateway.base.document import Document, DocumentError, Place, Problem, suggestion
from gateway.policy.decision import built_in_denial
from gateway.policy.fields import in_any_home
from gateway.policy.globs import normal_file
from gateway.policy.match import compile_match
from gateway.policy.packs import SHIPPED, bound
from gateway.policy.rules import Index, Rule
from gateway.policy.schema import Deny, PolicyFile
from gateway.policy.shell.knowledge import Descriptions, Example, Knowledge, Shell
from gateway.policy.shell.tools import read_tool


@dataclass(eq=False)
class Source:
    document: Document
    content: PolicyFile
    includes: set["Source"] = field(default_factory=set)  # All that it includes, directly or not.


def shipped_policies() -> dict[str, Path]:
    return {file.stem: file for file in SHIPPED.glob("*.yaml")}


def read_sources(file: Path, content: bytes | None = None) -> list[Source]:
    """`file` and all that it includes or binds, each after its own includes. So `file` comes last."""
    reader = _Reader()
    reader.read(file.absolute(), (), content)
    if reader.problems:
        raise DocumentError(reader.problems, reader.files)
    return [source for source in reader.sources.values() if source]


class _Reader:
    def __init__(self) -> None:
        self.sources: dict[Path | str, Source | None] = {}  # by the file, or by the binding of a pack
        self.problems: list[Problem] = []
        self.files: list[Path] = []

    def read(self, file: Path, parents: tuple[Path, ...], content: bytes | None = None) -> Source | None:
        # Unlike `resolve`, this leaves a looping link for the read to report.
        real = Path(os.path.realpath(file))
        if real not in self.sources:
            self.files.append(file)
            source = self._parse(file, content)
            if source:
                self._follow(source, (*parents, real))
            self.sources[real] = source
        return self.sources[real]

    def _parse(self, file: Path, content: bytes | None) -> Source | None:
        try:
            document = Document.read(file) if content is None else Document.parse(content, file)
            if document.data is not None:
                return Source(document, document.validate(PolicyFile))
            # An editor that saves in place empties the file for a moment, and its denies with it.
            self.problems.append(document.problem((), "is empty; a policy starts with `version: 1`"))
        except DocumentError as error:
            self.problems += error.problems
        return None

    def _follow(self, source: Source, parents: tuple[Path, ...]) -> None:
        for index, name in enumerate(source.content.include):
            try:
                file = self._locate(name, source.document.file.parent)
                if file.resolve() in parents:
                    raise ValueError(f"`{name}` includes this file in turn, which makes a cycle")
            except (ValueError, OSError, RuntimeError) as error:
                self.problems.append(source.document.problem(("include", index), str(error)))
                continue
            if included := self.read(file, parents):
                source.includes |= {included, *included.includes}
        for upstream, binding in source.content.packs.items():
            document = bound(binding, upstream)
            pack = Source(document, document.validate(PolicyFile))
            source.includes.add(self.sources.setdefault(f"{upstream} {binding}", pack) or pack)

    def _locate(self, name: str, folder: Path) -> Path:
        if "/" not in name and "." not in name:
            shipped = shipped_policies()
            if name not in shipped:
                hint = f"{suggestion(name, shipped)} (a file of your own is written ./{name}.yaml)"
                raise ValueError(f"no shipped policy is named `{name}`; {hint}")
            return shipped[name]
        file = folder / Path(name).expanduser()
        if not file.is_file():
            self.files.append(file)
            raise ValueError(f"there is no file {file}")
        return file


class KnownFile(Descriptions):
    shell: Shell | None = None
    guards: list[Deny] = Field(default_factory=list)


@dataclass(frozen=True)
class ShippedKnowledge:
    documents: list[Document]
    contents: list[KnownFile]
    knowledge: Knowledge

    def extended(self, sources: list[Source]) -> Knowledge:
        """The shipped descriptions together with those that a policy adds."""
        added = [source.content for source in sources if source.content.programs or source.content.tools]
        return Knowledge(self.knowledge.shell, [*added, *self.contents]) if added else self.knowledge


@cache
def shipped_knowledge() -> ShippedKnowledge:
    documents = [Document.read(file) for file in sorted((SHIPPED / "known").glob("*.yaml"))]
    contents = [document.validate(KnownFile) for document in documents]
    [shell] = [content.shell for content in contents if content.shell]
    knowledge = Knowledge(shell, contents)
    files = zip(documents, contents, strict=True)
    if problems := [problem for file in files for problem in failed_examples(*file, knowledge)]:
        raise DocumentError(problems)
    return ShippedKnowledge(documents, contents, knowledge)


@cache
def shipped_guards(agent_home: str | None) -> Index:
    """The built-in rules that are written as data. Those whose ids differ only after a dot count as one."""
    index = Index()
    for guard in (guard for content in shipped_knowledge().contents for guard in content.guards):
        match = compile_match(in_any_home(guard.match, agent_home), (), strict=False, agent_home=agent_home)
        index.add(Rule(guard.id, match, built_in_denial(guard.id.partition(".")[0]), guard.match))
    return index


def failed_examples(document: Document, content: Descriptions, knowledge: Knowledge) -> Iterator[Problem]:
    trials: list[tuple[Place, str, dict[str, Any], Example]] = [
        (("programs", names, "examples", line), "Bash", {"command": line}, example)
        for names, program in content.programs.items()
        for line, example in program.examples.items()
    ]
    trials += [
        (("tools", names, "examples", index), names.split(",")[0].strip(), example.args, example)
        for names, tool in content.tools.items()
        for index, example in enumerate(tool.examples)
    ]
    for place, name, args, example in trials:
        for key, found in _summary(Call(name, args=args, cwd="/w"), knowledge).items():
            expected = getattr(example, key)
            if isinstance(expected, list | tuple):
                expected = sorted(expected)
            if expected not in (None, found):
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
