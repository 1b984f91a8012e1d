"""A call's preview, as lines for the terminal."""

import re
from collections.abc import Iterator

from gateway.cli.remote import Json

_KINDS = {"mail": "Mail", "event": "Calendar event"}
# The text "false" is not the value false, and a space at the end of a line cannot be seen.
_LIKE_A_LITERAL = re.compile(r'true|false|null|[-+.\deE]+|\[]|{}|["\s].*|.*\s')
_SIGNS = {"added": "+ ", "removed": "- ", "same": "  ", "order": ""}


def preview_lines(preview: Json) -> Iterator[str]:
    """The agent's texts stand behind a bar or an indent, so that none can pass for a line of ours."""
    yield from ("", preview["target"])
    for section in preview["sections"]:
        yield from _section_lines(section)
    if preview["hosts"]:
        yield f"While it runs, it may connect to: {', '.join(preview['hosts'])}"
    if preview["claim"]:
        yield from ("What the agent says it does, which nobody has checked:", *_barred(preview["claim"]))
    yield from _row_lines(preview["context"])
    if len(preview["sections"]) > 1:
        yield "Some of this was decoded. `--json` has the exact call."


def _section_lines(section: Json) -> Iterator[str]:
    if section["source"] is not None:
        size = "" if section["bytes"] is None else f", {section['bytes']:,} bytes"
        yield f"{_KINDS.get(section['kind'], 'Content')}: {section['source']}{size}"
    if section["damaged"]:
        yield "This mail is malformed, so a server may read it in another way. Its source is shown."
    yield from _row_lines(section["head"])
    if text := section["text"]:  # A shell takes a carriage return for a letter, so a command keeps its own.
        yield from _barred(text, "\n") if section["kind"] == "command" else _barred(text)
    yield from (f"    | {_SIGNS[line['change']]}{line['text']}" for line in section["diff"])
    yield from _row_lines(section["rest"])
    if section["unseen"]:
        yield "It sends a file that is too long to show, or is not text."


def _row_lines(rows: list[Json]) -> Iterator[str]:
    for row in rows:
        readings = " or ".join(row["means"]) or row["time"]
        if "\n" in row["value"]:
            yield from (f"  {row['name']}:", *_barred(row["value"]))
        elif row["is_text"] and _LIKE_A_LITERAL.fullmatch(row["value"]):
            yield f'  {row["name"]}: "{row["value"]}"'
        else:
            yield f"  {row['name']}: {row['value']}"
        yield from _barred(f"= {readings}") if readings else ()


def _barred(text: str, line_break: str = "\r?\n") -> list[str]:
    return [f"    | {line}" for line in re.split(line_break, re.sub(rf"{line_break}\Z", "", text))]
