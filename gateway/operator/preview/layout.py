"""Laying a call out as what it is: a command, an edit, a mail or an event.

A layout takes the fields that it knows, and whatever it leaves is listed, so no field can go unseen.
"""

import re
from collections.abc import Sequence
from typing import Any

from gateway.base.doors import traits
from gateway.operator.comparing import compare
from gateway.operator.preview.decoding import Decoder, NotShowable
from gateway.operator.preview.meanings import Value, explain
from gateway.operator.preview.model import Line, Preview, Row, Section

_EDITS = (("old_string", "new_string"), ("oldText", "newText"), ("old_str", "new_str"))
_PATCH = "*** Begin Patch\n"
_NOT_CONTEXT = ("agent", "tool", "method", "path", "args", "query", "params", "body", "hosts")

# Each pattern is for one key of a field's path. The head has the fields in this order.
_TO, _SUBJECT = "to(recipients|addresses|emails?)?|recipients?(emails?)?", "subject"
_COPIES = ("cc(recipients|addresses|emails?)?", "bcc(recipients|addresses|emails?)?")
_ENVELOPE = tuple(map(re.compile, (_TO, *_COPIES, "from|sender", "replyto", _SUBJECT)))
_START, _END = "start(s?at|time|date(time)?)?", "end(s?at|time|date(time)?)?|duration"
_TITLE, _GUESTS = "summary|title|subject|topic", "attendees|guests|invitees|sendupdates"
_AGENDA = tuple(map(re.compile, (_TITLE, _START, _END, "recurrence", "location", _GUESTS)))
_BODY = ("body", "text", "content", "message")


def preview_of(call: dict[str, Any], body: bytes = b"", rules: Sequence[str] = ()) -> Preview | None:
    """`body` is the exact body of an HTTP call. None if the call cannot be shown whole."""
    try:
        return _preview(call, body, rules, Decoder())
    except NotShowable:
        return None


def _preview(call: dict[str, Any], body: bytes, rules: Sequence[str], decoder: Decoder) -> Preview:
    own, claim, args = Section(), None, call.get("args", {})
    if isinstance(args, dict):
        # These take their texts before any decoding, since a shell and a file get them as they are.
        own = _edit(args := dict(args), decoder) or _command(args, decoder) or own
        # A harness keeps its own tool's description, but one for an MCP server is sent like any argument.
        if own.kind == "command" and traits(call.get("door")).from_harness and "method" not in call:
            claim = _take(args, decoder, "description")
        values = list(decoder.values(args)) if args else []
    else:
        values = list(decoder.values(args, "args"))
    for key in ("query", "params"):
        values += decoder.values(call[key], key) if key in call else ()
    if described := call.get("body"):
        # The forward proxy keeps no bytes, so there the description's text is all that there is.
        if not (content := body or described.get("text", "").encode()):
            raise NotShowable
        values += decoder.body(described.get("type") or "application/octet-stream", content)
    explain(values, [call["tool"].partition(".")[0], *rules])
    _arrange(own, values)
    context = [
        each.row
        for key, value in call.items()
        if key not in _NOT_CONTEXT and value != {}
        for each in decoder.values(value, key)
    ]
    return Preview(
        target=decoder.take(_heading(call)),
        sections=[own, *decoder.sections],
        context=context,
        hosts=call.get("hosts", []),
        claim=claim,
    )


def _heading(call: dict[str, Any]) -> str:
    """An upstream's name says where its calls go. A call through the forward proxy needs its host shown."""
    place = call.get("path", "")
    if traits(call.get("door")).any_host:
        place = f"{call['host']}:{call['port']}{place}"
    return " ".join(filter(None, (call["tool"], call.get("method"), place)))


def _arrange(section: Section, values: list[Value]) -> None:
    """Put the fields that matter most first, wherever in the call they stand."""
    keys = {key for each in values for key in each.keys}

    def has(*patterns: str) -> bool:
        return all(any(map(re.compile(pattern).fullmatch, keys)) for pattern in patterns)

    order: Sequence[re.Pattern[str]] = ()
    if section.kind == "plain" and has(_START, _TITLE, f"{_END}|{_GUESTS}"):
        section.kind, order = "event", _AGENDA
    elif section.kind == "plain" and has("|".join((_TO, *_COPIES)), _SUBJECT):
        section.kind, order = "mail", _ENVELOPE
        bodies = (each for each in values if each.row.is_text and each.row.name.lower() in _BODY)
        if (found := next(bodies, None)) and not found.row.means:
            section.text, values = found.row.value, [each for each in values if each is not found]
    ranks = {key: rank for rank, pattern in enumerate(order) for key in keys if pattern.fullmatch(key)}
    ranked = [(next((ranks[key] for key in each.keys if key in ranks), None), each.row) for each in values]
    section.head += [row for place in range(len(order)) for rank, row in ranked if rank == place]
    section.rest = [row for rank, row in ranked if rank is None]
    section.unseen = _has_unseen_files([*section.head, *section.rest])


def _has_unseen_files(rows: list[Row]) -> bool:
    """A file in a form is described by its hash, and by its text only if it has one."""
    names = {each.name for each in rows}
    files = (name.removesuffix(".sha256") for name in names if name.endswith(".sha256"))
    return any(f"{file}.bytes" in names and f"{file}.text" not in names for file in files)


def _command(args: dict[str, Any], decoder: Decoder) -> Section | None:
    text = _take(args, decoder, "command", "cmd")
    return Section(kind="command", text=text) if text else None


def _edit(args: dict[str, Any], decoder: Decoder) -> Section | None:
    pair = next((pair for pair in _EDITS if all(isinstance(args.get(key), str) for key in pair)), None)
    patch = next((key for key, each in args.items() if isinstance(each, str) and each.startswith(_PATCH)), "")
    if pair:
        runs = compare(*_lines(*(decoder.take(args.pop(key)) for key in pair)))
        diff = [Line(change=change, text=line) for change, lines in runs for line in lines]
    elif patch:
        diff = [_patch_line(line) for line in _lines(decoder.take(args.pop(patch)))[0]]
    elif "file_path" in args and (content := _take(args, decoder, "content")):
        diff = [Line(change="added", text=line) for line in _lines(content)[0]]
    else:
        return None
    named = {key: args.pop(key) for key in ("file_path", "path") if key in args}
    return Section(kind="edit", head=[each.row for each in decoder.values(named) if named], diff=diff)


def _lines(*texts: str) -> list[list[str]]:
    """Each text's lines. They keep their CR unless all have one, so a change of line endings is seen."""
    is_crlf = all(text.count("\n") == text.count("\r\n") for text in texts)
    return [text.split("\r\n" if is_crlf else "\n") for text in texts]


def _patch_line(line: str) -> Line:
    if line.startswith(("+", "-")):
        return Line(change="added" if line[0] == "+" else "removed", text=line[1:])
    # Without its space, a line of the file could pass for one of the patch's orders, and the reverse.
    return Line(change="same", text=line[1:]) if line.startswith(" ") else Line(change="order", text=line)


def _take(args: dict[str, Any], decoder: Decoder, *keys: str) -> str | None:
    key = next((key for key in keys if args.get(key) and isinstance(args[key], str)), None)
    return decoder.take(args.pop(key)) if key else None
