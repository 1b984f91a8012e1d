"""A call that waits for approval, laid out for reading: as a mail, a command or a diff.

A shape takes the arguments that it knows, and whatever it leaves is listed, so no field can go unseen.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Literal, NamedTuple

from gateway.base.doors import traits
from gateway.operator.comparing import Change, Field, compare, fields

_PREVIEW = 160
_ENVELOPE = ("from", "to", "cc", "bcc", "reply_to", "subject")
_EDITS = (("old_string", "new_string"), ("oldText", "newText"), ("old_str", "new_str"))
_PATCH = "*** Begin Patch\n"
_IN_THE_HEADING = ("agent", "tool", "method", "path")

Shape = Literal["mail", "command", "edit", "plain"]


class Line(NamedTuple):
    change: Change | Literal["order"]
    text: str


@dataclass
class Layout:
    target: str
    shape: Shape = "plain"
    head: list[Field] = field(default_factory=list)
    text: str | None = None
    diff: list[Line] = field(default_factory=list)
    rest: list[Field] = field(default_factory=list)
    context: list[Field] = field(default_factory=list)
    hosts: list[str] = field(default_factory=list)  # to which the approved command may open tunnels
    claim: str | None = None  # the agent's own account of the call

    @property
    def has_unseen_files(self) -> bool:
        """An upload's file is described by its hash, and by its text only if it has one."""
        names = {each.name for each in self.rest}
        files = (name.removesuffix(".sha256") for name in names if name.endswith(".sha256"))
        return any(f"{file}.filename" in names and f"{file}.text" not in names for file in files)


def lay_out(call: dict[str, Any]) -> Layout:
    layout = Layout(_heading(call))
    if isinstance(args := call.get("args", {}), dict):
        args = dict(args)
        shaped = _mail(layout, args) or _edit(layout, args) or _command(layout, args)
        layout.shape = shaped or "plain"
        if traits(call.get("door")).from_harness and layout.shape == "command":
            layout.claim = _take(args, "description")
        layout.rest = list(fields(args)) if args else []
    else:
        layout.rest = list(fields(args, "args"))
    for key, value in call.items():
        if key in ("query", "body", "params"):
            layout.rest += fields(value, key)
        elif key == "hosts":
            layout.hosts = value
        elif key not in ("args", *_IN_THE_HEADING) and value != {}:
            layout.context += fields(value, key)
    return layout


def preview(call: dict[str, Any] | None) -> str:
    """Just enough of a call to tell the rows of a list apart. Nothing is decided from a list."""
    args = (call or {}).get("args")
    line = "  ·  ".join(each.value[:_PREVIEW] for each in islice(fields(args), 3)) if args else ""
    return line if len(line) < _PREVIEW else f"{line[:_PREVIEW]}…"


def entry_rows(written: Any, name: str = "") -> Iterator[Field]:
    """Lay out an entry of the policy, with each plain list on one row."""
    if isinstance(written, dict) and written:
        for key, inner in written.items():
            yield from entry_rows(inner, f"{name}.{key}" if name else key)
    else:
        yield Field(name, ", ".join(each.value for each in fields(written)))


def _heading(call: dict[str, Any]) -> str:
    """An upstream's name says where its calls go. A call through the forward proxy needs its host shown."""
    place = call.get("path", "")
    if traits(call.get("door")).any_host:
        place = f"{call['host']}:{call['port']}{place}"
    return " ".join(filter(None, (call["tool"], call.get("method"), place)))


def _mail(layout: Layout, args: dict[str, Any]) -> Shape | None:
    if not {"to", "subject"} <= {key.lower() for key in args}:
        return None
    for wanted in _ENVELOPE:
        for key in [key for key in args if key.lower() == wanted]:
            layout.head += fields(args.pop(key), key)
    layout.text = _take(args, "body", "text", "content", "message")
    return "mail"


def _command(layout: Layout, args: dict[str, Any]) -> Shape | None:
    layout.text = _take(args, "command", "cmd")
    return "command" if layout.text else None


def _edit(layout: Layout, args: dict[str, Any]) -> Shape | None:
    pair = next((pair for pair in _EDITS if all(isinstance(args.get(key), str) for key in pair)), None)
    patch = next((key for key, value in args.items() if str(value).startswith(_PATCH)), None)
    if pair:
        layout.diff = [
            Line(change, line)
            for change, lines in compare(*(args.pop(key).split("\n") for key in pair))
            for line in lines
        ]
    elif patch:
        layout.diff = [_patch_line(line) for line in args.pop(patch).split("\n")]
    elif "file_path" in args and (content := _take(args, "content")):
        layout.diff = [Line("added", line) for line in content.split("\n")]
    else:
        return None
    layout.head = [
        each for key in ("file_path", "path") if key in args for each in fields(args.pop(key), key)
    ]
    return "edit"


def _patch_line(line: str) -> Line:
    if line.startswith(("+", "-")):
        return Line("added" if line[0] == "+" else "removed", line[1:])
    # Without its space, a line of the file could pass for one of the patch's orders, and the reverse.
    return Line("same", line[1:]) if line.startswith(" ") else Line("order", line)


def _take(args: dict[str, Any], *keys: str) -> str | None:
    key = next((key for key in keys if args.get(key) and isinstance(args[key], str)), None)
    return args.pop(key) if key else None
