"""From a word as it is typed to the arguments that a program gets: quotes, braces, `~` and variables.

While a word is being put together, a special character that was quoted is kept as a stand-in from a
private plane, so that only the unquoted ones expand.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from tree_sitter import Node

from gateway.policy.globs import is_wild
from gateway.policy.shell.steps import (
    AGENT_TOKEN,
    GATEWAY_URL,
    TOKEN,
    UNKNOWN,
    UNKNOWN_WORDS,
    Glob,
    Listing,
    Reading,
    TooMuch,
)
from gateway.policy.shell.syntax import ZSH_FLAGS, ZSH_SUFFIX, text

_PLANE = 0x10FF00
_SPECIAL = "*?[{},~ \t\n"
_QUOTE = {ord(char): _PLANE + ord(char) for char in _SPECIAL}
_UNQUOTE = {stand_in: char for char, stand_in in _QUOTE.items()}
_NO_BRACES = {ord(char): _PLANE + ord(char) for char in "{},"}
RESERVED = re.compile(
    f"[\0{UNKNOWN}{UNKNOWN_WORDS}{TOKEN}{AGENT_TOKEN}{GATEWAY_URL}{chr(_PLANE)}-{chr(_PLANE + 127)}]"
)

_MAX_WORDS = 256
_MAX_LENGTH = 200_000
_LITERALS = frozenset({"word", "number", "variable_name", "test_operator", "extglob_pattern", "regex"})
_BLANK = re.compile("[ \t\n]")
_PLAIN = re.compile(r"[\w./:=@%+^-]+")
_UNQUOTED = re.compile(r"""(?:\\.|[^\\ \t\n$`'"<>|&;()]|\$(?=/|\Z))*+""", re.DOTALL)
_QUOTED = re.compile(rf"""(?:\\.|[^\\$`"]|\$(?![\w{{(\[@*#?$!-]|\\\n|{ZSH_FLAGS}))*+""", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_QUOTED_ESCAPE = re.compile(r'\\(?:([$`"\\])|\n)')
_C_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\\": "\\", '"': '"'}
_BRACES = re.compile(r"\{([^{},]*+(?:,[^{},]*+)++)\}")
_SEQUENCE = re.compile(r"\{-?\d+\.\.-?\d+(?:\.\.-?\d+)?\}")
_VARIABLE = re.compile(r"\$(?:([A-Za-z_]\w*|[\d@*#?$!-])|\{(\w+|[@*#?$!-])\})", re.ASCII)
# Defaults and trimming. Offsets, indexes, `!` and `@P` are left out, because each can run code.
_CHANGED = re.compile(r"\$\{(\w+)(?::?[-+]|[#%/^,])[\w\s./*:,#%^+=@-]*\}", re.ASCII)
_COUNT = re.compile(r"\$\{#\w+\}")
_STATUS = re.compile(r"\$\{PIPESTATUS\[\d\]\}")
_SUM = re.compile(r"\$\(\(([\w\s$+*/%()-]*)\)\)", re.ASCII)


@dataclass(slots=True)
class Expander:
    reading: Reading
    source: bytes
    look_up: Callable[[str], str]
    output: Callable[[Node], str]  # follows a substitution, and says what it prints
    # The agent's token may be expanded, marked with AGENT_TOKEN. The caller then answers for where it goes.
    passes_token: bool = False

    def variable(self, name: str) -> str:
        if AGENT_TOKEN in (value := self.look_up(name)):
            self.reading.doubt_credential()
        return value

    def words(self, node: Node) -> list[str]:
        if node.type == "word" and _PLAIN.fullmatch(plain := text(node)):
            self.reading.spend(40 + len(plain))
            return [plain]
        marked = self._marked(node)
        found = [each for braced in self._braces(marked) for each in re.split("[ \t\n]+", braced) if each]
        if len(found) > _MAX_WORDS:
            raise TooMuch
        self.reading.spend(40 * len(found))
        # Empty quotes are still a word.
        return [self._finished(word) for word in found] or ([""] if re.search("['\"]", text(node)) else [])

    def value(self, node: Node) -> str:
        """As in an assignment, where nothing is split or matched against files."""
        return self._marked(node).translate(_UNQUOTE).replace(UNKNOWN_WORDS, UNKNOWN)

    def _finished(self, marked: str) -> str:
        if marked[0] == "~" and marked[1:2] not in ("", "/"):  # another user's home, or `~-`
            marked = UNKNOWN + marked[1:]
        word = marked.translate(_UNQUOTE)
        return Glob(word) if is_wild(marked) else word

    def _braces(self, marked: str) -> list[str]:
        if "{" not in marked:
            return [marked]
        done: list[str] = []
        pending = [_SEQUENCE.sub(lambda _: self.reading.any_number(), marked)]
        self.reading.inexact |= pending != [marked]  # A sequence is several words, and is read as one.
        while pending:
            word = pending.pop()
            self.reading.spend(100 + len(word))
            if found := _BRACES.search(word):
                before, after = word[: found.start()], word[found.end() :]
                if len(choices := found[1].split(",")) > _MAX_WORDS:
                    raise TooMuch
                self.reading.spend(len(choices) * len(word) // 10)
                pending += [before + choice + after for choice in reversed(choices)]
            else:
                inside = word.partition("{")[2].rpartition("}")[0]
                # What is left may still be a list or a range, but `@{u}..@{1}` is neither.
                odd = "," in inside or any(".." in part.partition("}")[0] for part in inside.split("{"))
                done.append(self._doubt(word.translate(_UNQUOTE)) if odd else word)
            if len(done) + len(pending) > _MAX_WORDS:
                raise TooMuch
        return done

    def _marked(self, node: Node) -> str:
        kind, typed = node.type, text(node)
        self.reading.spend(100 + 2 * len(typed))
        if kind in ("concatenation", "command_name"):
            parts = node.children
            if any(text(part).endswith("$") for part in parts[:-1]):
                return self._doubt(typed)
            return _bounded("".join(map(self._marked, parts)))
        if kind == "raw_string":
            return typed[1:-1].translate(_QUOTE)
        if kind == "string":
            return _bounded(self._string(node).translate(_QUOTE))
        if kind == "ansi_c_string" and set(_ESCAPE.findall(typed)) <= _C_ESCAPES.keys():
            return _ESCAPE.sub(lambda found: _C_ESCAPES[found[1]], typed[2:-1]).translate(_QUOTE)
        if kind == "brace_expression":
            return typed
        if kind == "process_substitution":
            self.output(node)
            return "/dev/stdin"
        if (kind in _LITERALS or not node.is_named) and _UNQUOTED.fullmatch(typed):
            return _ESCAPE.sub(lambda found: found[1].strip("\n").translate(_QUOTE), typed)
        value = self._expansion(node)
        self.reading.inexact |= _BLANK.search(value) is not None  # Bash splits it there, and zsh does not.
        return value.replace(UNKNOWN, UNKNOWN_WORDS).translate(_NO_BRACES)

    def _string(self, node: Node) -> str:
        source, parts, end = node.text or b"", [], 1
        for child in node.named_children:
            if child.type != "string_content":
                # The parser counts the blanks before an expansion as part of it.
                start = child.end_byte - len((child.text or b"").lstrip()) - node.start_byte
                value = self._expansion(child)
                many = isinstance(value, Listing) or text(child).strip() in ("$@", "${@}")
                parts += [self._quoted(source[end:start]), UNKNOWN_WORDS if many else value]
                end = child.end_byte - node.start_byte
        return "".join([*parts, self._quoted(source[end:-1])])

    def _quoted(self, source: bytes) -> str:
        typed = source.decode(errors="replace")
        return _QUOTED_ESCAPE.sub(r"\1", typed) if _QUOTED.fullmatch(typed) else self._doubt(typed)

    def _expansion(self, node: Node) -> str:
        typed = text(node).lstrip()
        if node.type == "command_substitution" and not typed.startswith("$(("):
            if typed[0] == "`" and re.search(r"[\\`#]", typed[1:-1]):  # bash reads these twice
                self._doubt(typed)
            return self.output(node)
        if found := _VARIABLE.fullmatch(typed):
            if found[1] and (suffix := ZSH_SUFFIX.match(self.source, node.end_byte)):
                self.variable(found[1])
                return UNKNOWN_WORDS if suffix[0] == b"[" else UNKNOWN
            return (self.look_up if self.passes_token else self.variable)(found[1] or found[2])
        if found := _CHANGED.fullmatch(typed):
            self.variable(found[1])
            return UNKNOWN
        if _STATUS.fullmatch(typed):
            return TOKEN
        if _COUNT.fullmatch(typed) or ((found := _SUM.fullmatch(typed)) and self._is_arithmetic(found[1])):
            return self.reading.any_number()
        for child in node.named_children:
            if child.type in ("command_substitution", "string", "concatenation"):
                self._marked(child)
        return self._doubt(typed)

    def _is_arithmetic(self, expression: str) -> bool:
        """Arithmetic evaluates a variable's text, and text such as `a[$(…)]` runs a command."""
        names = re.findall(r"[A-Za-z_]\w*|(?<=\$)\d", expression)
        return "$(" not in expression and all(self.variable(name).isdecimal() for name in names)

    def _doubt(self, typed: str) -> str:
        self.reading.doubt("an expansion that cannot be followed", typed)
        return UNKNOWN_WORDS


def _bounded(marked: str) -> str:
    if len(marked) > _MAX_LENGTH:  # `a=$a$a`, repeated, doubles it each time
        raise TooMuch
    return marked
