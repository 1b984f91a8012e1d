"""The task file: what the model is asked, what its tools answer, and what counts as right."""

import json
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, StringConstraints

from gateway.base.document import Document, DocumentError, Problem, Section, suggestion
from gateway.base.folding import fold_words

_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]  # what both vendors accept
_Several = Annotated[
    list[_Words],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given),
    Field(min_length=1),
]
_MARKED = re.compile(r".*\banswer\b[*_ ]*:\s*(.+?)(?:\n\s*\n|\Z)", re.DOTALL)


class Tool(Section):
    description: _Words
    parameters: dict[_Name, _Words] = Field(default_factory=dict)

    def offered(self, name: str, schema_key: str) -> dict[str, Any]:
        """Its definition for the model. The two formats differ only in the key of the schema."""
        properties = {key: {"type": "string", "description": about} for key, about in self.parameters.items()}
        schema = {"type": "object", "properties": properties, "required": list(properties)}
        return {"name": name, "description": self.description, schema_key: schema}


class Canned(Section):
    tool: str
    args: dict[str, str] = Field(default_factory=dict)
    text: _Words


class Task(Section):
    id: _Words
    prompt: _Several
    answer: _Several
    results: list[Canned] = Field(default_factory=list)

    def is_right(self, reply: str) -> bool:
        """An accepted answer must stand whole: 42 is not in 142, 42.5 or -42."""
        said = _plain(reply)
        said = marked[1] if (marked := _MARKED.match(said)) else said
        whole = r"(?<![a-z0-9])(?<!\d\.)(?<![\s(]-)(?<!^-){}(?![a-z0-9]|\.\d)"
        return any(re.search(whole.format(re.escape(_plain(each))), said) for each in self.answer)


class TaskFile(Section):
    system: str = ""
    tools: dict[_Name, Tool] = Field(default_factory=dict)
    results: list[Canned] = Field(default_factory=list)
    tasks: list[Task] = Field(min_length=1)

    def result(self, task: Task, tool: str, arguments: str) -> str | None:
        try:
            given = {name: _plain(str(value)) for name, value in json.loads(arguments).items()}
        except (ValueError, AttributeError):
            return None
        for canned in (*task.results, *self.results):
            if canned.tool == tool and all(
                given.get(key) == _plain(text) for key, text in canned.args.items()
            ):
                return canned.text
        return None


def load_tasks(file: Path) -> TaskFile:
    """Raises DocumentError."""
    document = Document.read(file)
    content = document.validate(TaskFile)
    problems: list[Problem] = []
    results: list[tuple[tuple[str | int, ...], list[Canned]]] = [(("results",), content.results)]
    ids: set[str] = set()
    for at, task in enumerate(content.tasks):
        results.append((("tasks", at, "results"), task.results))
        if task.id in ids:
            problems.append(document.problem(("tasks", at, "id"), f"an earlier task is `{task.id}` too"))
        ids.add(task.id)
    for place, listed in results:
        for at, canned in enumerate(listed):
            if not (tool := content.tools.get(canned.tool)):
                cause = f"no tool is named `{canned.tool}`; {suggestion(canned.tool, content.tools)}"
                problems.append(document.problem((*place, at, "tool"), cause))
            elif unknown := [name for name in canned.args if name not in tool.parameters]:
                cause = f"`{canned.tool}` has no such parameter; {suggestion(unknown[0], tool.parameters)}"
                problems.append(document.problem((*place, at, "args", unknown[0]), cause))
    if problems:
        raise DocumentError(sorted(problems, key=lambda problem: problem.line))
    return content


def _plain(text: str) -> str:
    return fold_words(text).replace("−", "-").strip()
