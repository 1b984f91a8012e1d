"""The shape of a preview, which the API publishes."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from gateway.operator.comparing import Change


class Row(BaseModel):
    name: str
    value: str
    is_text: bool = Field(True, description='It tells the text "5" from the number 5.')
    means: list[str] = Field([], description="Its readings. There are two if the call does not say which.")
    time: datetime | None = Field(None, description="The moment that the value names.")


class Line(BaseModel):
    change: Change | Literal["order"]
    text: str


class Section(BaseModel):
    kind: Literal["plain", "mail", "event", "command", "edit", "file"] = "plain"
    source: str | None = Field(None, description="What it was decoded from. Null for the call's own fields.")
    head: list[Row] = Field([], description="The fields that matter most for its kind.")
    text: str | None = None
    diff: list[Line] = []
    rest: list[Row] = []
    bytes: int | None = Field(None, description="A file's size.")
    sha256: str | None = Field(None, description="A file's digest.")
    unseen: bool = Field(False, description="It sends a file whose content is not text, or is too long.")
    damaged: bool = Field(False, description="It is a malformed mail, so `text` is its source.")


class Preview(BaseModel):
    target: str
    sections: list[Section] = Field(description="The call's own fields, and then what was decoded from them.")
    context: list[Row] = Field(description="The door, the session, the headers and the like.")
    hosts: list[str] = Field(description="Those to which the approved command may open tunnels.")
    claim: str | None = Field(description="The agent's own account of a command, which nobody has checked.")

    def rows(self) -> list[Row]:
        """The fields of all sections, with the most telling first. A section's text counts as one."""
        texts = [Row(name="text", value=each.text) for each in self.sections if each.text]
        return [
            *(row for each in self.sections for row in each.head),
            *texts,
            *(row for each in self.sections for row in each.rest),
        ]

    def decoded(self) -> list[dict[str, str]]:
        """The recipients, texts and the like that the call's own fields do not show."""
        inner = self.sections[1:]
        heads = [{row.name: row.value} for each in inner for row in each.head]
        return heads + [{"text": each.text} for each in inner if each.text and each.kind == "mail"]
