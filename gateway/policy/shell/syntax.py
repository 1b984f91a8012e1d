"""Parsing a line, and checking that the tree is one that bash would agree with.

tree-sitter-bash is made for editors: it passes over characters that bash keeps, and sometimes joins two
lines into one command. So every byte between two tokens is checked, and what is wrong is not guessed at.

The parser is C code that holds the interpreter's lock, and its time grows with the square of some inputs.
So a longer line is first parsed through callbacks, which count the work and can stop it.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from gateway.policy.shell.steps import UNKNOWN, Reading, TooMuch

_MAX_NODES = 10_000
_MAX_REPAIRS = 30
_SHORT = 400  # bytes, of which no arrangement takes the parser more than a few milliseconds
_CHUNK = 256
_ROUND_WORK = 6_000  # the parser reports after each round of a hundred operations
_RECOVERY_WORK = 8 * _ROUND_WORK
_BLANK = re.compile(rb"(?:[ \t\n]|\\\n)*+")
_ONE_COMMAND = frozenset(
    {"command", "declaration_command", "unset_command", "file_redirect", "redirected_statement"}
    | {"variable_assignments", "herestring_redirect"}
)
_ONE_WORD = frozenset({"concatenation", "variable_assignment", "simple_expansion"})
_AFTER_KEYWORD = ("negated_command", "compound_statement")
# These are read from their text, by `words` and `read_heredoc`.
_TEXTS = frozenset({"string", "heredoc_body", "expansion", "arithmetic_expansion"})
_HEREDOC_ENDS = ("heredoc_body", "heredoc_end")

# Bash reads these as plain text. To zsh, `$=a` and `$~a` expand `a`, and `$a:h` and `$a[1]` are parts of it.
ZSH_FLAGS = r"[=~^]{1,9}[\w@*]"
ZSH_SUFFIX = re.compile(rb":[aAcefFghlpPqQrsStuwWx&]|\[")

_BASH = Language(tree_sitter_bash.language())  # A parser holds state, so each parse makes its own.
_DELIMITER = re.compile(r"""(['"]?)([\w.-]+)\1|\\([\w.-]+)""")
_ACTIVE = re.compile(
    r"""\\(?P<escaped>[$`\\])
      | \$\((?P<line>(?:[^()'"`\\\#\n]|'[^'\n]*+'|"[^"$`\\\n]*+")*+)\)
      | `(?P<quoted_line>[^`\\\n]*+)`
      | \$(?P<name>[A-Za-z_]\w*) | \$\{(?P<braced_name>\w+)\}
      | (?P<other>`|\$[({\[]|\\\n|\$"""
    + f"{ZSH_FLAGS})",
    re.VERBOSE,
)


def _tree(source: bytes, reading: Reading) -> Node:
    if len(source) > _SHORT:
        _measure(source, reading)
    root = Parser(_BASH).parse(source).root_node
    reading.spend(len(source) * (200 if root.has_error and len(source) <= _SHORT else 1))
    if root.descendant_count > _MAX_NODES:
        raise TooMuch
    reading.spend(root.descendant_count * 30)
    return root


def _measure(source: bytes, reading: Reading) -> None:
    """Parse `source` at the reading's expense. An exception must not be raised into the parser."""

    def read(offset: int, _: object) -> bytes:
        return source[offset : offset + _CHUNK] if reading.affords(_CHUNK) else b""

    def must_stop(_: int, has_error: bool) -> bool:
        return not reading.affords(_RECOVERY_WORK if has_error else _ROUND_WORK)

    with suppress(ValueError):  # It was stopped.
        Parser(_BASH).parse(read, progress_callback=must_stop)
    reading.spend(0)


def parse(line: str, reading: Reading) -> tuple[Node, bytes, bool]:
    """The tree, the text that its offsets refer to, and whether it can be trusted."""
    source = line.encode(errors="replace")
    for _ in range(_MAX_REPAIRS):
        root = _tree(source, reading)
        if root.has_error:
            return root, source, False
        faults = list(_faults(root, source))
        if not faults or None in faults:
            outside = source[: root.start_byte] + source[root.end_byte :]
            return root, source, not faults and _BLANK.fullmatch(outside) is not None
        at = min(fault for fault in faults if fault is not None)
        source = source[:at] + b" ;" + source[at:]
    raise TooMuch


def text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _faults(root: Node, source: bytes) -> Iterator[int | None]:
    """The offset of each line end that the parser missed, and None for each fault that has no repair."""
    pending = [root]
    while pending:
        node = pending.pop()
        kind, children = node.type, node.children
        if kind in _TEXTS:
            pending += [child for child in children if child.child_count and kind == "string"]
            continue
        end = last_token = node.start_byte
        for index, child in enumerate(children):
            start, child_kind = child.start_byte, child.type
            if child.child_count:
                pending.append(child)
            if child_kind in _HEREDOC_ENDS:
                end = node.end_byte
                break
            gap = source[end:start]
            if gap not in (b"", b" "):
                if not _BLANK.fullmatch(gap):
                    yield None
                gap = gap.replace(b"\\\n", b"")
                if not gap:  # a continuation alone joins what stands on either side of it
                    yield None
            if gap and kind in _ONE_WORD:
                yield None
            if not gap and index == 1 and kind in _AFTER_KEYWORD:  # `!ls` and `{ls` are words
                yield None
            if index and kind in _ONE_COMMAND and (b"\n" in gap or source[start : start + 1] == b"\n"):
                yield last_token
            end = child.end_byte
            if child_kind != "comment":
                last_token = end
            elif (start and source[start - 1] not in b" \t\n;") or b"\n" in source[start:end]:
                yield None
        if children and not _BLANK.fullmatch(source[end : node.end_byte]):
            yield None


def read_heredoc(
    node: Node, source: bytes, variable: Callable[[str], str], follow: Callable[[str], object]
) -> str | None:
    """The text that the command gets, or None if bash may read it another way.

    It is read from the line's own text, because the parser overlooks substitutions in a here-document.
    """
    header = [child for child in node.children if child.type not in _HEREDOC_ENDS]
    start = next((child for child in header if child.type == "heredoc_start"), None)
    delimiter = start and _DELIMITER.fullmatch(text(start))
    if not delimiter or b"\n" in source[node.start_byte : header[-1].end_byte].replace(b"\\\n", b""):
        return None
    name = delimiter[2] or delimiter[3]
    rest, *lines = source[header[-1].end_byte : node.end_byte].decode(errors="replace").split("\n")
    if header[0].type == "<<-":
        lines = [line.lstrip("\t") for line in lines]
    # Inside a substitution, some versions of bash end it at a line that only starts with the delimiter.
    ends_early = any(line.startswith(name) for line in lines[:-1])
    ends_here = lines[-1:] == [name] and source[node.end_byte : node.end_byte + 1] in (b"", b"\n")
    if rest.strip(" \t") or ends_early or not ends_here:
        return None
    body = "".join(f"{line}\n" for line in lines[:-1])
    if delimiter[0] != name:
        return body

    understood = True

    def expand(found: re.Match[str]) -> str:
        nonlocal understood
        part = found[found.lastgroup or 0]
        if found.lastgroup == "escaped":
            return part
        if found.lastgroup in ("name", "braced_name"):
            value, after = variable(part), body[found.end() : found.end() + 2].encode(errors="replace")
            return UNKNOWN if found.lastgroup == "name" and ZSH_SUFFIX.match(after) else value
        if found.lastgroup == "other":
            understood = False
        else:
            follow(part)
        return UNKNOWN

    body = _ACTIVE.sub(expand, body)
    return body if understood else None
