"""What a tool in the agent's own process does, by the roles of its arguments."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import islice
from typing import Any

from gateway.base.call import Call
from gateway.policy.fields import strings
from gateway.policy.shell.commands import Context
from gateway.policy.shell.knowledge import Knowledge
from gateway.policy.shell.steps import Reading, Step, TooMuch, affordable, joined
from gateway.policy.shell.targets import spellings, steps_back
from gateway.policy.shell.walk import Lines
from gateway.policy.shell.words import RESERVED

_SCHEME = r"(?<![A-Za-z])[A-Za-z]++://"
_URLS = re.compile(rf"{_SCHEME}(?:(?!{_SCHEME})\S)*+")
_NEEDED = ("line", "write", "patch")
_MAX_QUOTED = 50_000
_UNLIKELY_NUMBER = "99999"  # No port or IP address has it.


def read_tool(
    call: Call, knowledge: Knowledge, variables: Mapping[str, str], listener: Collection[str] = ()
) -> Reading | None:
    """The steps of `call`, or None if it is to be judged just as it is. The tool's own step comes first.

    `listener` has the URLs of the agent listener.
    It raises TooMuch if the files and words that the call itself declares are too many to judge.
    """
    if call.cwd or call.reads or call.writes or call.argv:
        declared = Step(call.tool, call.cwd, call.program, call.argv, True, [*call.reads], [*call.writes])
        if not affordable([declared], {}):
            raise TooMuch
    if not call.via.in_process:
        return None
    args = call.args if isinstance(call.args, dict) else {}
    roles = knowledge.tools.get(call.tool)
    if roles is None:
        named = (name for name in knowledge.shell.url_arguments if name in args)
        roles = {name: "url" for name in named if any("://" in text for text in strings(args[name]))}
        if not roles:
            return None
    given = [(role, args[name]) for name, role in roles.items() if args.get(name) not in (None, "", [])]
    reading, expected = Reading(), set[str](roles.values())
    try:
        _Tool(call, Lines(reading, knowledge, variables, listener)).read(given, expected)
        if reading.has_number and any(step.hosts for step in reading.steps):
            # A second reading, with another number, shows whether a host or a port depends on one.
            other = Reading(number=_UNLIKELY_NUMBER, work=reading.work)
            _Tool(call, Lines(other, knowledge, variables, listener)).read(given, expected)
            if _hosts_and_doubts(other) != _hosts_and_doubts(reading):
                reading.doubt("an address with a computed number in it")
    except (TooMuch, RecursionError):
        reading.cut_short = True
    if (count := affordable(reading.steps, call.resolved)) < len(reading.steps) or reading.cut_short:
        # What was read is still judged as far as the bound allows, so that an attempt on us is reported.
        reading.cut_short, reading.steps = True, reading.steps[:count]
        start = " ".join(text[:_MAX_QUOTED] for text in islice(strings(args), 10))
        reading.doubts.append(("a call that is too long to follow", start))
    return reading


def _hosts_and_doubts(reading: Reading) -> set[object]:
    return {*(host for step in reading.steps for host in step.hosts), *(name for name, _ in reading.doubts)}


class _Tool:
    def __init__(self, call: Call, lines: Lines) -> None:
        self.reading, self._lines, self._targets = lines.reading, lines, lines.commands.targets
        self._described = bool(call.writes or call.program)
        self._step = self.reading.add(Step(call.tool, call.cwd, call.program, call.argv))
        self._step.reads += [joined(call.cwd, path) for path in call.reads]
        self._step.writes += [joined(call.cwd, path) for path in call.writes]
        self._step.hosts += [(call.host, call.port)] if call.host else []

    def read(self, given: Sequence[tuple[str, Any]], expected: set[str]) -> None:
        step, values = self._step, self._texts_by_role(given)
        if "line" in expected and not step.program:
            step.needs_entry = False
        if any(role in expected and role not in values for role in _NEEDED) and not self._described:
            self.reading.doubt(f"{step.name} with arguments that cannot be read")
        for folder in values.get("folder", ()):
            step.cwd = joined(step.cwd, folder)
            self.reading.spend(len(step.cwd))
            if steps_back(folder):
                self.reading.doubt(f"{step.name} in a folder that may be one of two", folder)
        self._files(values, expected)
        for url in values.get("url", ()):
            self._targets.url(step, url.strip())
        for prose in values.get("prose", ()):
            self.reading.spend(4 * len(prose))
            for url in _URLS.findall(prose):
                self._targets.url(step, url.rstrip(".,;:!?)"))
        if "line" in values:
            is_argv = any(role == "line" and isinstance(value, list) for role, value in given)
            self._run(values["line"], values.get("shell"), is_argv)
        for keys in values.get("keys", ()):
            # Nobody knows what program they reach. Read as a line, they can still be denied.
            self.reading.doubt("keys typed into a running program")
            self._lines.follow(keys, Context(step.cwd))

    def _texts_by_role(self, given: Sequence[tuple[str, Any]]) -> dict[str, list[str]]:
        values: dict[str, list[str]] = {}
        for role, value in given:
            if role == "incidental":
                continue
            texts = value if isinstance(value, list) else [value]
            self.reading.spend(100 * len(texts))
            self.reading.spend(sum(len(text) for text in texts if isinstance(text, str)) // 4)
            if all(map(_is_text, texts)):
                values.setdefault(role, []).extend(texts)
            else:
                name = f"{self._step.name} with arguments that cannot be read"
                self.reading.doubt(name, " ".join(strings(value)))
                is_path = role in ("read", "write") and isinstance(value, str)
                if is_path and _is_text(bare := value.replace("\0", "")):  # A harness may drop a NUL.
                    values.setdefault(role, []).append(bare)
        return values

    def _files(self, values: dict[str, list[str]], expected: set[str]) -> None:
        step, file = self._step, self._targets.file
        for role, paths in (("read", step.reads), ("write", step.writes)):
            for path in values.get(role, ()):
                for spelling in self._spellings(path):
                    file(step, paths, spelling)
        for role, paths in (("search", step.reads), ("list", step.lists)):
            typed = values.get(role, ["."] if role in expected else [])
            for folder in (each for path in typed for each in self._spellings(path)):
                file(step, paths, folder, tree=role == "search")
                for pattern in values.get("filter", ()):
                    file(step, paths, joined(folder, pattern.removeprefix("**/")))
        for patch in values.get("patch", ()):
            self._targets.patch(step, patch)

    def _spellings(self, path: str) -> list[str]:
        # Normalising a run of combining marks takes time with the square of its length.
        self.reading.spend(len(path) ** 2 // 20 + 20 * len(self._step.cwd or ""))
        decoded = self._step.name in self._lines.knowledge.shell.tools_that_decode_paths
        return spellings(path, self._step.cwd, decoded=decoded)

    def _run(self, texts: list[str], shell: list[str] | None, is_argv: bool) -> None:
        context = Context(self._step.cwd)
        if is_argv or shell:
            self._lines.commands.run(texts if is_argv else [*(shell or ()), "-c", *texts], context)
        else:
            for line in texts:
                self._lines.follow(line, context)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not RESERVED.search(value)
