"""Turns one command, once its words are known, into steps. It follows wrappers such as `env` and `xargs`."""

import posixpath
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from gateway.policy.globs import is_wild, normal_file
from gateway.policy.shell.gateway_requests import GatewayRequest, gateway_request
from gateway.policy.shell.knowledge import Knowledge, Program, regex
from gateway.policy.shell.options import SETTING, Invocation, read_options, unknown_task, unknowns
from gateway.policy.shell.steps import (
    TOKEN,
    TREE,
    UNKNOWN,
    UNKNOWN_WORDS,
    Glob,
    Listing,
    Reading,
    Step,
    TooMuch,
    is_known,
    joined,
)
from gateway.policy.shell.targets import Targets

_MAX_DEPTH = 32
_TASK_CODE = re.compile(r"[;`\n]|\$[({]|[\w=] *[&|>] ")  # a runner pastes its arguments into a shell line
_FILE_LIKE = re.compile(r"[.~]\S*+|[^/\s]*+/\S*+")
_FORM_FILE = re.compile(r"=\s*+[@<]((?<=<)[^;]*+|[^;,]*+)")
_PORT = re.compile(r"[0-9]{1,5}")
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)

# With one of these, `find` also acts on files that its name test did not match.
_WIDENING = frozenset({"-o", "-or", "!", "-not", ",", "("})
_ACTIONS = frozenset({"-delete", "-exec", "-ok"})


class Context(NamedTuple):
    cwd: str | None
    environment: tuple[str, ...] = ()  # NAME=value
    stdin: str = UNKNOWN
    depth: int = 0
    launcher: Step | None = None  # the command that starts this one with the project's own code


class Result(NamedTuple):
    output: str = UNKNOWN
    sets: tuple[str, ...] = ()  # variables that it gives a new value
    for_gateway: bool = False  # It is a request to the gateway, or only starts one.


class Commands:
    def __init__(
        self,
        reading: Reading,
        knowledge: Knowledge,
        follow: Callable[[str, Context], object],
        listener: Collection[str],
    ) -> None:
        self._reading, self._knowledge, self._follow = reading, knowledge, follow
        self._listener = listener
        self.targets = Targets(reading, knowledge)

    def check_setting(self, name: str, value: str = UNKNOWN) -> None:
        harmless = self._knowledge.shell.harmless_settings
        if not _NAME.fullmatch(name):  # `a[$(…)]` is a name too, and runs a command
            self._reading.doubt("a variable whose name is computed", name)
        elif self._knowledge.is_risky(name) and not regex(harmless)(f"{name}={value}"):
            self._reading.doubt(f"setting {name}", value)

    def run(self, words: list[str], context: Context) -> Result:
        if context.depth > _MAX_DEPTH:
            raise TooMuch
        self._reading.spend(500 + sum(20 + len(word) for word in (*words, context.cwd or "")))
        typed, *arguments = words
        if not is_known(typed) or isinstance(typed, Glob):
            self._reading.doubt("a program whose name is computed", " ".join(words))
            return Result()
        program = self._program(typed)
        if (folder := posixpath.dirname(typed).removeprefix("./")) in self._knowledge.shell.project_folders:
            context = context._replace(launcher=Step(typed, context.cwd, f"{folder}/"))
        if "/" in program and not self._knowledge.knows(program):
            # It needs an entry of its own. It may also be what its name says, and that can only restrict.
            step = Step(program, context.cwd, program, tuple(arguments), stdin=context.stdin)
            self.targets.file(self._reading.add(step), step.lists, program)
            step.unknowns = self._restricted_as(posixpath.basename(program), arguments, context).unknowns
            return Result()
        is_exact_curl = program == "curl" and not (context.launcher or self._reading.inexact)
        if is_exact_curl and (request := gateway_request(arguments, self._listener)):
            return self._request(request, arguments, context)
        return self._run(program, arguments, context)

    def _request(self, request: GatewayRequest, arguments: list[str], context: Context) -> Result:
        step = Step("curl", context.cwd, "curl", for_gateway=True, environment=context.environment)
        self._reading.add(step)
        for url in request.urls:
            self.targets.url(step, url)
        for paths, words in ((step.reads, request.reads), (step.writes, request.writes)):
            for word in words:
                self.targets.file(step, paths, word)
        self._set_argv(step, read_options("curl", arguments, self._knowledge))  # so that a deny still applies
        return Result(for_gateway=True)

    def _restricted_as(self, program: str, arguments: list[str], context: Context) -> Step:
        first = len(self._reading.steps)
        self._run(program, arguments, context)
        self._reading.steps[first].needs_entry = False
        return self._reading.steps[first]

    def _program(self, typed: str) -> str:
        folder, _, name = typed.rpartition("/")
        shell = self._knowledge.shell
        in_project = folder.removeprefix("./") in shell.project_folders and name in shell.project_programs
        return name if in_project or folder in shell.system_folders else typed

    def _run(self, program: str, arguments: list[str], context: Context) -> Result:
        found = read_options(program, arguments, self._knowledge)
        entry, first = found.entry, len(self._reading.steps)
        step = Step(found.name, context.cwd, program, environment=context.environment, stdin=context.stdin)
        step.launcher, step.unknowns = context.launcher, list(unknowns(found, self._knowledge))
        self._reading.add(step)
        for name, word in found.doubts:
            self._reading.doubt(name, word)
        for folder in found.words("folder"):
            if not is_known(folder) or isinstance(folder, Glob):
                self._reading.doubt(f"{step.name} in a folder that is not known", folder)
            step.cwd = joined(step.cwd, folder)
            self._reading.spend(len(step.cwd))
        inner = Context(step.cwd, context.environment, context.stdin, context.depth + 1, context.launcher)
        if entry.loads_project:
            inner = inner._replace(launcher=Step(step.name, None, program, (*found.path[1:], *found.modes)))
        for role, word, owner in found.values:
            self._apply_role(step, role, word, owner, found, inner)
        if entry.stdin and not found.operands:
            self._apply_role(step, entry.stdin, context.stdin, entry, found, inner)
        self._note_losses(step, found)
        if entry.in_place and step.cwd:
            step.writes.append(step.cwd)
        if entry.host and not step.hosts:
            step.hosts.append((entry.host, entry.port))
        if ports := [word for role, word, _ in found.values if _is_port(role, word, entry)]:
            step.hosts = [(host, int(ports[0])) for host, _ in step.hosts]
        if "pid" in entry.operands:  # after the signal, a negative number is no flag
            has_signal = len(found.own) > 1 and found.own[0].startswith("-")
            step.processes += found.own[1:] if has_signal else found.own
        sets = found.words("variable")
        wrapped = [self._wrapped(command, step, found, inner) for command in found.commands]
        sets += [name for result in wrapped for name in result.sets]
        step.needs_entry = not (entry.wrapper and len(self._reading.steps) > first + 1)
        if entry.runs_programs and unknown_task(found, self._knowledge):
            self._run_installed(step, found, inner)
        _narrow_to_name(self._reading.steps[first:], found)
        self._set_argv(step, found)
        for_gateway = entry.wrapper and [result.for_gateway for result in wrapped] == [True]
        return Result(self._output(step, found, context.stdin), tuple(sets), for_gateway)

    def _run_installed(self, step: Step, found: Invocation, context: Context) -> None:
        """A runner that has no task of this name runs the program, so the rules for that program apply."""
        name = found.path[-1]
        if name in self._knowledge.shell.project_programs:
            step.needs_entry = False
            self.run([name, *found.own], context)
        elif context.depth > _MAX_DEPTH:
            raise TooMuch
        else:
            self._restricted_as(posixpath.basename(name), found.own, context)

    def _note_losses(self, step: Step, found: Invocation) -> None:
        """Note the files that it writes under names of its own making, and the folders that it erases."""
        for suffix in found.words("suffix"):
            if "*" in suffix:
                self._reading.doubt(f"{step.name} with a backup under another name", suffix)
            for path in list(step.writes):
                self.targets.file(step, step.writes, path + suffix)
        for ending in found.entry.drops_suffix:
            step.writes += [path[: -len(ending)] for path in step.writes if path.lower().endswith(ending)]
        if found.entry.erases:
            step.erases += [path for path in step.removes if path.endswith(TREE)]
        if step.erases:
            removals = sum(1 + len(each.removes) for each in self._reading.steps)
            self._reading.spend(20 * len(step.erases) * removals)
            step.erases += _moved_into(step.erases, self._reading.steps[:-1])

    def _set_argv(self, step: Step, found: Invocation) -> None:
        """Subcommands lead `argv`, and then the flag that changes the command, so entries can name both."""
        subcommands, rest = found.path[1:], (*found.own, *found.shared)
        step.argv = (*subcommands, *rest)
        for index, flag in enumerate(found.modes):
            each = self._reading.add(replace(step)) if index else step
            each.name = f"{found.name} {flag}"
            each.argv = (*subcommands, *(() if rest[:1] == (flag,) else (flag,)), *rest)

    def _apply_role(
        self, step: Step, role: str, word: str, owner: Program, found: Invocation, inner: Context
    ) -> None:
        targets, tree = self.targets, found.recursive
        if role in ("read", "pattern_file") or (role == "text" and _may_add_files(word, owner)):
            targets.file(step, step.reads, word, tree=tree and role == "read")
        elif role == "erase":
            targets.file(step, step.removes, word, tree=True)
            targets.file(step, step.erases, word, tree=True)
        elif role == "opaque" or (role in ("argument", "task") and _may_be_code(word)):
            self._reading.doubt(f"{step.name} with an argument that cannot be followed", word)
        elif role == "argument" or (role == "task" and SETTING.fullmatch(word)):
            self._pass_on(step, word)
        elif role == "list":
            targets.file(step, step.lists, word)
        elif role in ("write", "remove"):
            tree = tree and (role == "remove" or role in found.entry.operands)
            targets.file(step, step.writes if role == "write" else step.removes, word, tree=tree)
        elif role == "into" and "remote" in found.entry.operands and ":" in word.partition("/")[0]:
            if not targets.remote(step, word):
                targets.url(step, word)
        elif role == "into":
            self._reading.spend(len(found.values))
            targets.into(step, word, found.words("read", "remove"), tree=tree)
        elif role == "data" and ("@" in word or word.startswith(UNKNOWN)):
            targets.file(step, step.reads, word.split("@", 1)[-1])
        elif role == "form":
            for path in _form_files(word):
                targets.file(step, step.reads, path)
        elif role == "url":
            targets.url(step, word, found.entry.port)
        elif role in ("host", "address"):
            step.addresses.append(word)
            if role == "host" and not word.isdecimal() and not step.hosts:
                targets.url(step, word, found.entry.port)
        elif role == "remote" and not targets.remote(step, word):
            targets.file(step, step.reads if tree else step.lists, word, tree=tree)
        elif role == "process":
            step.processes.append(word)
        elif role == "variable":
            self.check_setting(word)
        elif role in ("script", "line") and self._holds_file_name(word, inner):
            self._reading.doubt(f"{step.name} with a file's name in its code", word)
        elif role == "script" and not _is_safe(word, owner):
            self._reading.doubt(f"{step.name} with a script or setting that may do more", word)
        elif role == "patch":
            targets.patch(step, word)
        elif role == "line":
            # Other shells lack braces and `$'…'`, and so make other words of them.
            self._reading.inexact |= step.program not in ("bash", "zsh")
            self._follow(word, inner._replace(stdin=UNKNOWN))

    def _holds_file_name(self, code: str, context: Context) -> bool:
        """A variable that loops over a pattern stands for names, and a name can be any text."""
        self._reading.spend(sum(10 + (len(code) + len(each)) // 10 for each in context.environment))
        values = (setting.partition("=")[2] for setting in context.environment)
        return any(is_wild(value) and value in code for value in values)

    def _pass_on(self, step: Step, word: str) -> None:
        """Nobody knows what a task does with its arguments, so it may write any file that they name."""
        if setting := SETTING.fullmatch(word):
            self.check_setting(*setting.groups())
        value = word.partition("=")[2] or word
        if "://" not in value and _FILE_LIKE.fullmatch(value):
            self.targets.file(step, step.writes, value)

    def _wrapped(self, command: list[str], step: Step, found: Invocation, context: Context) -> Result:
        entry = found.entry
        while command and (setting := SETTING.fullmatch(command[0])):
            self._reading.spend(100 + len(command) + len(context.environment))
            self.check_setting(*setting.groups())
            context = context._replace(environment=(*context.environment, command[0]))
            command = command[1:]
        if not command:
            return Result()
        name = next((new for old, new in entry.renames.items() if fnmatchcase(command[0], old)), command[0])
        if entry.only is not None and name not in entry.only:
            self._reading.doubt(f"{step.name} {name}")
        command = [name, *command[1:]]
        if entry.appends:
            mark = next(iter(found.words("placeholder")), None)
            self._reading.inexact |= mark is not None  # It may also occur in a variable's unknown value.
            command = self._filled(command, mark, _items(context.stdin))
            context = context._replace(stdin=UNKNOWN)
        elif "command" not in entry.operands:
            command = self._filled(command, "{}", _items(_files(step.lists + step.removes)))
        return self.run(command, context)

    def _filled(self, command: list[str], mark: str | None, items: list[str]) -> list[str]:
        """`command` with the items in place of `mark`, or after its last word."""
        self._reading.spend(sum(20 + len(item) for item in items) * (1 + command.count(mark or "")))
        if not mark:
            return [*command, *items]
        filled: list[str] = []
        for word in command:
            if word == mark:
                filled += [item if is_known(item) else item.replace(UNKNOWN_WORDS, UNKNOWN) for item in items]
            else:  # Inside a longer word, a file's name may be read as code.
                filled.append(word.replace(mark, UNKNOWN) if mark in word else word)
        return filled

    def _output(self, step: Step, found: Invocation, stdin: str) -> str:
        if not found.entry.prints or found.doubts or found.commands or "" in found.own:
            return UNKNOWN
        typed = " ".join(found.own)
        output = next((out for when, out in found.entry.prints.items() if regex(when)(typed)), UNKNOWN)
        if output == "$files":
            return _files([*step.reads, *step.lists] or [step.cwd or "."])
        if output == "$arguments":
            return UNKNOWN if any(isinstance(word, Glob) for word in found.own) else typed
        if output == "$processes":  # their numbers are not known, but a guard can go by their name
            return UNKNOWN + typed
        if output == "$some":
            return stdin if isinstance(stdin, Listing) and not step.reads else UNKNOWN
        stands_for = {"$stdin": stdin, "$cwd": step.cwd or UNKNOWN, "$token": TOKEN, "$unknown": UNKNOWN}
        self._reading.inexact |= output not in (UNKNOWN, "$stdin", "$token", "$unknown")
        return self._reading.any_number() if output == "0" else stands_for.get(output, output)


def _is_port(role: str, word: str, entry: Program) -> bool:
    """A program with no usual port takes one after the host, as `nc` does."""
    return (role == "port" or (role == "host" and entry.port is None)) and _PORT.fullmatch(word) is not None


def _form_files(field: str) -> list[str]:
    """curl reads the files in `a=@one,two`, `a=<one` and `a=text;headers=@one`.

    Quotes and escapes can hide where a name ends, so with those the files are not known.
    """
    if not is_known(field):
        return [UNKNOWN]
    if not _FORM_FILE.search(field):
        return []
    if '"' in field:
        return [UNKNOWN]
    content = field.partition("=")[2]
    further = content.split(",")[1:] if content.startswith("@") else []
    return [each.partition(";")[0].strip() for each in (*_FORM_FILE.findall(field), *further)]


def _may_add_files(word: str, owner: Program) -> bool:
    """Whether a flag's value can become several words, the rest of which are then files."""
    return isinstance(word, Glob) and owner.operands[-1] == "read"


def _may_be_code(word: str) -> bool:
    return not is_known(word) or _TASK_CODE.search(word) is not None


def _is_safe(script: str, owner: Program) -> bool:
    if not is_known(script) or (owner.unsafe and regex(owner.unsafe)(script)):
        return False
    return regex(owner.safe)(script) if owner.safe else owner.unsafe is not None


def _files(folders: list[str]) -> str:
    if any(re.search(r"\s", folder) for folder in folders):
        return UNKNOWN
    return Listing(" ".join(f"{folder.removesuffix('/**').rstrip('/')}/**" for folder in folders))


def _items(text: str) -> list[str]:
    return [Glob(each) for each in text.split()] if isinstance(text, Listing) else [UNKNOWN_WORDS + text]


def _moved_into(folders: Sequence[str], earlier: Iterable[Step]) -> list[str]:
    """What the earlier steps moved into these folders, and is lost with them."""
    starts = tuple(normal_file(folder).removesuffix("**") for folder in folders)
    movers = (step for step in earlier if step.removes and not step.erases)
    filling = (step for step in movers if any(normal_file(path).startswith(starts) for path in step.writes))
    return [source for step in filling for source in step.removes]


def _narrow_to_name(steps: Sequence[Step], found: Invocation) -> None:
    """`find src -name X -delete` erases what is named X, and not all of src. The first step is the search."""
    name = next(iter(found.words("name")), None)
    if name is None or name not in found.own or "/" in name or not is_known(name):
        return
    if _WIDENING.intersection(found.own) or _ACTIONS.intersection(found.own[: found.own.index(name)]):
        return
    searched = {path.removesuffix(TREE).rstrip("/") + TREE for path in (*steps[0].lists, *steps[0].removes)}
    for step in steps:
        step.erases = [f"{path}/{name}" if path in searched else path for path in step.erases]
