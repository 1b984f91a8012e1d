"""A rubric: the questions by which a model tells whether this is a good moment to compact.

The model only answers. Whether the answers mean "compact" is worked out here, and anything unclear means
"continue": waiting costs some tokens, while a summary at the wrong moment loses work.

The checker of YAML files loads pydantic, so it is imported only for a user's own rubric.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from gateway.base.folding import fold

_PRESETS = Path(__file__).with_name("rubrics")
_SHORTEST_QUOTE = 8  # bytes, once folded; anything shorter occurs by chance

# Models dress a line up with bullets, numbers and bold type.
_ANSWER = re.compile(r"^[ \t>*`#\d.)-]*+(\w+)[*`]*[ \t]*[:：][ \t*`]*(yes|no)\b(.*)$", re.I | re.M)
_QUOTED = re.compile(r'[^"“「]*+["“「](.*)["”」]')
_BETWEEN_QUOTES = re.compile(r'["”」](?:[,;]? +(?:and +)?|、?(?=「))["“「]')


class RubricError(ValueError):
    """The rubric cannot be used. The message names the file, the line and the cause."""


class Question(NamedTuple):
    ask: str
    recent: bool  # whether its evidence must be newer than the last summary


class Quote(NamedTuple):
    text: str
    recent: bool


class Judgement(NamedTuple):
    """`compact` holds only once the caller has found every one of `quotes`."""

    compact: bool
    reason: str
    quotes: tuple[Quote, ...] = ()


@dataclass(frozen=True)
class Rubric:
    questions: Mapping[str, Question]
    compact_when: tuple[Mapping[str, bool], ...]  # any one of these sets of answers
    summary: str  # what a summary should hold

    @property
    def text(self) -> str:
        """The questions and the rule, for a model that decides by itself, as in a tool's description."""
        rule = "; or when ".join(map(_spelled, self.compact_when))
        return f"{self._listed}\nCompact only when {rule}. Each yes needs words that you could quote for it."

    @property
    def probe(self) -> str:
        """What `judge` reads the answer to. It leaves the rule out, so that no answer is bent to fit it."""
        return (
            "This is a routine question from the program that runs you. Call no tool, and do no work now.\n"
            f"{self._listed}\n"
            'Answer each on one line, as `name: no` or as `name: yes "quotation"`. A quotation is a few '
            "consecutive words that show it, copied exactly from your own work or a tool's result above."
        )

    @property
    def _listed(self) -> str:
        return "\n".join(f"- {name}: {question.ask}" for name, question in self.questions.items())

    def judge(self, reply: str) -> Judgement:
        answers: dict[str, bool] = {}
        quotes: list[Quote] = []
        for written, word, rest in _ANSWER.findall(reply):
            name, yes = written.lower(), word.lower() == "yes"
            if name not in self.questions:
                continue
            if answers.setdefault(name, yes) != yes:
                return Judgement(False, f"malformed answer: {name} is both yes and no")
            if yes:
                if not (quoted := _quotations(rest)):
                    return Judgement(False, f"malformed answer: {name} is yes without a usable quotation")
                quotes += [Quote(each, self.questions[name].recent) for each in quoted]
        if missing := [name for name in self.questions if name not in answers]:
            return Judgement(False, f"malformed answer: nothing on {', '.join(missing)}")
        fires = any(wanted.items() <= answers.items() for wanted in self.compact_when)
        return Judgement(fires, _spelled(answers), tuple(quotes))


def load_rubric(source: str | Path = "agent") -> Rubric:
    """A preset by its name, or a file. Raises RubricError."""
    presets = {file.stem: file for file in sorted(_PRESETS.glob("*.yaml"))}
    if isinstance(source, str) and source in presets:
        import yaml

        written = yaml.safe_load(presets[source].read_bytes())
    elif (file := Path(source)).suffix or file.exists():
        written = _checked(file)
    else:
        raise RubricError(f"There is no rubric `{source}`. Give {', '.join(presets)} or a YAML file's path.")
    questions = {
        name: Question(each["ask"], each.get("quote_from") != "history")
        for name, each in written["questions"].items()
    }
    return Rubric(questions, tuple(written["compact_when"]), written["summary"])


def _checked(file: Path) -> dict[str, Any]:
    from gateway.base.document import Document, DocumentError
    from gateway.client.rubric_file import RubricFile

    try:
        return Document.read(file).validate(RubricFile).model_dump()
    except DocumentError as error:
        raise RubricError(str(error)) from None


def _spelled(answers: Mapping[str, bool]) -> str:
    return ", ".join(f"{name} is {'yes' if yes else 'no'}" for name, yes in answers.items())


def _quotations(text: str) -> list[str]:
    """None at all, if one of them is too short to prove anything."""
    found = _QUOTED.match(text.replace('\\"', '"'))
    quotes = [each.strip(" .。…") for each in _BETWEEN_QUOTES.split(found[1])] if found else []
    return quotes if all(len(fold(each).encode()) >= _SHORTEST_QUOTE for each in quotes) else []
