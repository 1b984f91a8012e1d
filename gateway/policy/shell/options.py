"""Sorting a command's words into subcommands, flags and operands, by what is known of its program.

Programs have too many flags that write, run or connect for a list of those to be complete. So a description
lists the flags that are known to be safe, and gives a role to those that name a file or a host. Any other
flag is noted as unknown. An entry with `only_known`, such as a shipped one, permits no command that has one.

For an entry that permits it all the same, an unknown flag is taken to have no value. That guess is never made
where it could hide something: before a subcommand or a wrapped command, or in a program that is `closed`.
"""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from gateway.policy.shell.knowledge import Form, Knowledge, Program, merged, regex
from gateway.policy.shell.steps import TOKEN, UNKNOWN, UNKNOWN_WORDS, Glob, is_known

_WITHOUT_VALUE = ("switch", "recursive", "opaque")
_ATTACHED = ("attached", "suffix")
_REST = ("command", "line")
_LONG_FLAG = re.compile(r"--[a-z][\w-]*+(?:=|\Z)")

_URL = re.compile(r"(?:[\w-]++=)?[A-Za-z][\w+]*+://")
_HELP_FLAGS = ("--help", "--version")
_SHORT_HELP_FLAGS = ("-h", "-v", "-V", "-version")  # Beside other words, these may mean something else.
SETTING = re.compile(r"([A-Za-z_]\w*+)=(.*)", re.DOTALL)
# In these roles a word is data, or is read as a host already. In any other, a URL may be fetched.
_MAY_BE_URL = ("text", "pattern", "script", "data", "url", "host", "remote", "line", "pair", "patch", "name")


@dataclass(slots=True)
class Invocation:
    path: list[str]  # the program and its subcommands
    entry: Program
    own: list[str] = field(default_factory=list)  # the words after the last subcommand
    shared: list[str] = field(default_factory=list)  # the flags before it
    modes: dict[str, Program] = field(default_factory=dict)
    values: list[tuple[str, str, Program]] = field(default_factory=list)  # role, word, and whose it is
    flags: list[tuple[str, str, str, Program]] = field(default_factory=list)  # the same, after its flag
    changed_roles: dict[str, str] = field(default_factory=dict)  # flags whose role a mode changes
    operands: list[str] = field(default_factory=list)
    commands: list[list[str]] = field(default_factory=list)
    recursive: bool = False
    doubts: list[tuple[str, str]] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)  # the words with a flag that the description lacks

    @property
    def name(self) -> str:
        return " ".join(self.path)

    def words(self, *roles: str) -> list[str]:
        return [word for role, word, _ in self.values if role in roles]

    def doubt(self, what: str, word: str) -> None:
        self.doubts.append((f"{self.name} {what}", word))


def read_options(program: str, words: list[str], knowledge: Knowledge) -> Invocation:
    form = knowledge.form([program])
    found, rest = Invocation([program], form.entry), deque(words)
    unlisted: list[str] = []
    in_flags = True
    while rest:
        word = rest.popleft()
        if in_flags and word == "--" and word not in form.modes:
            in_flags = form.has_subcommands
        elif in_flags and word.startswith("-") and word != "-":
            in_flags = word != "--"
            found.own.append(word)
            if names := _flag(word, rest, form, found):
                unlisted += names
                found.unlisted.append(word)
            continue
        elif form.has_subcommands and not found.operands:
            if unlisted or not is_known(word):
                found.doubt("with a flag or subcommand that is not known", word)
            found.path.append(word)
            found.shared += found.own
            form, unlisted, in_flags = knowledge.form(found.path), [], True
            found.own, found.entry = [], form.entry
            continue
        elif _role(found.entry.operands, len(found.operands)) == "command":
            found.commands.append([word, *rest])
            found.own += [word, *rest]
            break
        else:
            may_be_flag = _could_be_flag(word) if in_flags else _is_disguised(word, form, unlisted)
            if may_be_flag and form.risky_flags:
                found.doubt("with an argument that could be a flag", word)
            elif may_be_flag:
                found.unlisted.append(word)
            if UNKNOWN_WORDS in word and len(found.entry.operands) > 1:
                found.doubt("with arguments that cannot be counted", word)
            found.operands.append(word)
            in_flags = in_flags and not (found.entry.flags_first or "command" in found.entry.operands)
        found.own.append(word)
    if unlisted and (found.entry.closed or ((found.operands or found.commands) and _wraps(found.entry))):
        found.doubt("with a flag that is not known", unlisted[0])
    by_position = found.entry.last or len(found.entry.operands) > 1 or _wraps(found.entry)
    if any(word and not word.strip(TOKEN) for word in found.shared + (found.own if by_position else [])):
        found.doubt("with arguments that cannot be counted", "")
    for flag, role, word, owner in found.flags:
        found.values.append((found.changed_roles.get(flag, role), word, owner))
    _place_operands(found)
    return found


def _wraps(entry: Program) -> bool:
    return any(role in _REST for role in entry.operands)


def _role(roles: tuple[str, ...], index: int) -> str:
    return roles[min(index, len(roles) - 1)]


def _could_be_flag(word: str) -> bool:
    return UNKNOWN_WORDS in word or (word != "-" and word.lstrip(TOKEN).startswith((UNKNOWN, "-")))


def _is_disguised(word: str, form: Form, unlisted: list[str]) -> bool:
    """A flag that is not listed may have taken the `--` as its value, so that flags go on after it."""
    return bool(unlisted) and word.partition("=")[0] in form.risky_flags


def _flag(word: str, rest: deque[str], form: Form, found: Invocation) -> list[str]:
    """Read one word of flags, and return those that are not listed."""
    name, equals, value = word.partition("=")
    if form.entry.single_dash and name.startswith("--") and name[1:] in form.roles:
        name = name[1:]
    if UNKNOWN_WORDS in word and form.risky_flags:
        found.doubt("with an argument that could be a flag", word)
    shortened = name.startswith("--") and any(flag.startswith(name) for flag in form.risky_flags)
    may_be_of_family = name not in form.roles and not shortened and is_known(name)
    if may_be_of_family and form.in_family(word.replace(TOKEN, "0")):
        return []
    if name.startswith("--") or form.entry.single_dash or (len(name) > 2 and name in form.roles):
        if name in form.roles:
            _take(name, value if equals else None, rest, form, found)
            return []
        if shortened or (form.risky_flags and not is_known(name)):
            found.doubt("with a flag that may be short for another", word)
        if value and "argument" in form.entry.operands:
            found.values.append(("argument", value, form.entry))
        elif value and "read" in form.entry.operands and is_known(value):
            found.values.append(("read", value, form.entry))
        return [name]

    unlisted = []
    for index, letter in enumerate(word[1:], start=2):
        role = form.roles.get(flag := f"-{letter}")
        if role is None:
            if form.risky_flags and not is_known(letter):
                found.doubt("with an argument that could be a flag", word)
            if not (letter.isdecimal() and "-NUM" in form.roles):
                unlisted.append(flag)
        elif role in _WITHOUT_VALUE:
            _take(flag, None, rest, form, found)
        else:
            _take(flag, word[index:].removeprefix("=") or None, rest, form, found)
            break
    if unlisted and "argument" in form.entry.operands:  # The task may read `-oFILE` as a flag with a value.
        found.values.append(("argument", word[2:], form.entry))
    return unlisted


def _take(flag: str, value: str | None, rest: deque[str], form: Form, found: Invocation) -> None:
    role = form.roles[flag]
    if role == "command":
        found.commands.append(_until_end(rest))
        found.own += found.commands[-1]
    elif role == "runs":  # Each program splits this text in its own way, so our reading can only restrict.
        line = " ".join([value or "", *rest])
        found.doubt(flag, line)
        found.flags.append((flag, "line", line, form.entry))
    elif role == "opaque" or (role in _ATTACHED and value and ("/" in value or not is_known(value))):
        found.doubt(flag, " ".join([value or "", *rest]))
    elif role in _ATTACHED and value:
        found.flags.append((flag, role, value, form.entry))
    elif role == "recursive":
        found.recursive = True
    elif role not in (*_WITHOUT_VALUE, *_ATTACHED):
        wanted = (2 if role == "pair" else 1) - (0 if value is None else 1)
        for _ in range(min(len(rest), wanted)):
            found.own.append(value := rest.popleft())
            is_risky = not form.entry.closed and value.partition("=")[0] in form.risky_flags
            if is_risky or UNKNOWN_WORDS in value:
                found.doubt("with an argument that could be a flag", value)
            elif role == "text" and _LONG_FLAG.match(value) and value not in form.roles:
                found.unlisted.append(value)  # The flag before it may have needed no value.
        found.flags.append((flag, role, value or "", form.entry))
    if flag in form.modes:
        usual, mode = form.modes[flag]
        if (value or "").upper() not in mode.unless:
            found.modes[usual] = mode
            found.entry = merged(found.entry, [mode])
            found.changed_roles |= {name: role for role, names in mode.flags.items() for name in names}


def _until_end(rest: deque[str]) -> list[str]:
    command: list[str] = []
    while rest and (word := rest.popleft()) != ";" and not (word == "+" and command[-1:] == ["{}"]):
        command.append(word)
    return command


def _place_operands(found: Invocation) -> None:
    entry, operands = found.entry, found.operands
    roles, given = entry.operands, {role for role, _, _ in found.values}
    if roles[0] in ("pattern", "script") and len(roles) > 1:
        if roles[0] in given or "pattern_file" in given:
            roles = roles[1:]
        elif operands[:1] == [""] and roles[0] == "script":  # BSD's `sed -i '' SCRIPT`
            operands = operands[1:]
    if roles == ("line",) and operands:  # `eval` and its like join their operands with spaces.
        operands = [" ".join(operands)]
    if entry.default and len(operands) < len(roles):
        operands = [*operands, entry.default]
    for index, word in enumerate(operands):
        if roles[-1] == "task" and word.startswith("-"):  # It follows `--`, and the rest is for the task.
            roles = ("argument",)
        role = _role(roles, index)
        if entry.last and 0 < index == len(operands) - 1 and entry.last not in given:
            role = entry.last
        elif isinstance(word, Glob) and index < len(roles) - 1:
            found.values.append((roles[-1], word, entry))  # its second match is the next operand
        found.values.append((role, word, entry))
    found.recursive = found.recursive or entry.recursive


def unknowns(found: Invocation, knowledge: Knowledge) -> Iterator[tuple[str, str]]:
    """What the description does not list as safe: a short name and the word, for the first of each kind."""
    entry = found.entry
    word = next((word for word in found.unlisted if word not in _HELP_FLAGS), None)
    if word and not entry.any_flag and not (found.own == [word] and word in _SHORT_HELP_FLAGS):
        flag = word.partition("=")[0] if word.startswith("--") or entry.single_dash else word[:2]
        yield f"{found.name} with {flag if is_known(flag) else 'a flag'}, which is not known", word
    if name := unknown_task(found, knowledge) or _unknown_operand(found):
        yield f"{found.name} with a task or argument that is not known", name
    urls = (word for role, word, _ in found.values if role not in _MAY_BE_URL and _URL.match(word))
    if url := next(urls, None):
        yield f"{found.name} with a URL", url
    if entry.loads_project and not found.commands:  # Some then open a shell, and read commands from a pipe.
        yield f"{found.name} with no command", ""


def unknown_task(found: Invocation, knowledge: Knowledge) -> str | None:
    """The name in a subcommand's place, as in `npm run NAME`, if it is not that of a known task."""
    known = found.entry.known_operands
    if not known or found.entry.operands != ("argument",) or len(found.path) < 2:
        return None
    return None if knowledge.knows(found.name) or regex(known)(found.path[-1]) else found.path[-1]


def _unknown_operand(found: Invocation) -> str | None:
    if found.entry.known_operands is None:
        return None
    if "task" in found.entry.operands or "argument" in found.entry.operands:
        words = [word for word in found.words("task") if not SETTING.match(word)]
    else:
        words = [*found.operands, *found.words("attached", "task")]
    return next((word for word in words if not regex(found.entry.known_operands)(word)), None)
