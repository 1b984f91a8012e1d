"""The shape of a rubric's YAML file. It is apart from `rubric` because it loads pydantic."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints, ValidationInfo

from gateway.base.document import Section, suggestion

_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$")]


class _Question(Section):
    ask: _Words
    quote_from: Literal["recent", "history"] = "recent"


def _answerable(wanted: dict[str, bool], info: ValidationInfo) -> dict[str, bool]:
    questions = info.data.get("questions", wanted)  # if they are faulty, that is reported already
    for name in wanted:
        if name not in questions:
            raise ValueError(f"no question is named `{name}`; {suggestion(name, questions)}")
    if not any(wanted.values()):
        raise ValueError("needs at least one yes, or it would compact without evidence")
    return wanted


class RubricFile(Section):
    questions: dict[_Name, _Question] = Field(min_length=1)
    compact_when: list[Annotated[dict[str, bool], AfterValidator(_answerable)]] = Field(min_length=1)
    summary: _Words
