"""What a guarded call runs or sends beyond its own text: files on the agent's disk, and fetched content.

Nothing here gives a verdict. Naming a file needlessly costs only a look, so a doubtful one is named.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from gateway.base.call import Call
from gateway.policy.content import Fetch
from gateway.policy.decision import Decision, Verdict
from gateway.policy.judge import needs_approval, reading_of
from gateway.policy.load import Policy, load_policy
from gateway.policy.packs import SHIPPED
from gateway.policy.shell.steps import TREE, Reading, Step, is_known, joined

MOST_FILES = 256

_LONGEST_PATH = 4096
_INTERPRETER = re.compile(r"python[\d.]*|(ba|z|da|k)?sh|source|\.|node|deno|bun|ruby|perl|php")
# A path inside a word: `--file=x`, `body=@x`, `field=<x;type=…` and `file://x`.
_INSIDE_A_WORD = re.compile(r"(?:[^=@<]*+=)?[@<]?(?:fileb?://)?([^;]*+)")
_CODE = re.compile(r"[\n;(]")  # what follows `python -c` stands where a script's name would
_LIVE = re.compile(r"\A/(var/log|proc|sys)/|\.(log|db|sqlite3?|duckdb)\Z")
# Where a runner finds the task that it is given by name.
_TASK_FILES = {
    r"(npm|pnpm|yarn|bun)( .*)?": "package.json",
    r"g?make": "GNUmakefile makefile Makefile",
    r"just": "justfile Justfile .justfile",
    r"task": "Taskfile.yml Taskfile.yaml",
    r"rake": "Rakefile",
    r"composer .*": "composer.json",
    r"deno task": "deno.json deno.jsonc",
    r"mise run": "mise.toml .mise.toml",
    r"(docker|podman) build": "Dockerfile Containerfile",
    r"(docker|podman)[ -]compose .*": "compose.yaml compose.yml docker-compose.yaml docker-compose.yml",
}


@dataclass(frozen=True, slots=True)
class UsedFile:
    path: str  # It may be a pattern, as the call has it.
    tree: bool = False  # If it is a folder, all that is in it is used.
    guessed: bool = False  # It is only a word that could be a file's name.
    rewritten: bool = False  # The call itself writes it.
    live: bool = False  # A log or database that is not sent. It changes too often to bind an approval.


def fetches_for(call: Call, policy: Policy) -> list[Fetch]:
    """The reads that the matching actions name. Raises UnclearReference."""
    rules = [rule for rule in policy.rules.candidates(call) if rule.content and rule.match(call)]
    fetches: list[Fetch] = []
    for rule in sorted(rules, key=lambda rule: rule.id):
        for each in rule.content:
            if (fetch := each.fetch_for(call)) and fetch not in fetches:
                fetches.append(fetch)
    return fetches


def files_used(call: Call, decision: Decision, policy: Policy) -> list[UsedFile]:
    """The files of the steps that need approval, and then of earlier steps, whose output may feed those.

    Of a call that names more than MOST_FILES, one more than that is returned.
    """
    reading = reading_of(call, policy) or Reading()
    steps = reading.steps
    # A step that needs approval only for what it reads, such as `cat .env`, neither runs nor sends it.
    acting = [at for at, step in enumerate(steps) if needs_approval(call, replace(step, reads=[]), policy)]
    end = len(steps) if reading.doubts else max(acting, default=-1)  # a doubt belongs to no one step

    found = [each for at in acting for each in _named(steps[at], whole_folders=True)]
    found += [each for step in steps[:end] for each in _named(step, whole_folders=bool(step.writes))]
    for step in steps if reading.doubts else (steps[at] for at in acting):
        changed = {path.removesuffix(TREE) for path in (*step.writes, *step.removes)}
        found += [UsedFile(path, guessed=True) for path in _guesses(step) if path not in changed]

    written = {policy.workspace.typed_path(path) for step in steps for path in step.writes}
    scripts = {path for step in steps for path in _scripts(step)}
    leaves = any(step.hosts for step in steps) or "outbound" in decision.classes
    unique: dict[str, UsedFile] = {}
    for each in found:
        name = each.path.replace("/./", "/").rstrip("/")
        if name not in unique and len(unique) <= MOST_FILES:
            typed = policy.workspace.typed_path(each.path)
            live = not leaves and each.path not in scripts and bool(_LIVE.search(typed))
            unique[name] = replace(each, rewritten=_is_within(typed, written), live=live)
    return list(unique.values())


def is_credential(path: str, call: Call, policy: Policy) -> bool:
    """Whether reading it is guarded, by this policy or by the shipped list, which it may not include."""
    for each in (policy, _shipped_files()):
        step = each.workspace.typed(Step(call.tool, None, reads=[path]))
        read = Call(call.tool, call.door, call.agent, reads=tuple(step.reads))
        for rule in each.rules.candidates(read):
            is_guarding = "reads" in rule.written and rule.decision.verdict is not Verdict.ALLOW
            if is_guarding and rule.match(read) is not False:
                return True
        if each.builtin.objections_to_step(step):
            return True
    return False


@cache
def _shipped_files() -> Policy:
    return load_policy(SHIPPED / "common" / "files.yaml")


def _named(step: Step, *, whole_folders: bool) -> Iterator[UsedFile]:
    moved = step.removes if step.writes else []
    for path in (*_scripts(step), *step.reads, *moved):
        tree = whole_folders and path.endswith(TREE)
        is_code = bool(_CODE.search(path.removeprefix(step.cwd or "")))
        yield UsedFile(path.removesuffix(TREE) or "/", tree=tree, guessed=is_code)


def _scripts(step: Step) -> list[str]:
    if step.program and "/" in step.program:
        return [joined(step.cwd, step.program.removeprefix("./"))]
    return step.reads[:1] if _INTERPRETER.fullmatch(step.program or "") else []


def _guesses(step: Step) -> Iterator[str]:
    """Few programs' options are described, so any argument may name a file."""
    names = [step.program or ""]  # a runner takes a script's name where a program's would stand
    for before, word in zip(("", *step.argv), step.argv, strict=False):
        inside = _INSIDE_A_WORD.match(word)
        names += [word[2:] if re.match(r"-\w", word) else word, inside[1] if inside else ""]
        if before == "-m" and _INTERPRETER.fullmatch(step.program or ""):
            module = word.replace(".", "/")
            names += [f"{module}.py", f"{module}/__main__.py"]
    for runner, files in _TASK_FILES.items():
        names += files.split() if re.fullmatch(runner, step.name) else []
    for name in dict.fromkeys(names):
        # The shell has not expanded a pattern that was quoted, and an address or a sentence is no file.
        if 0 < len(name) <= _LONGEST_PATH and is_known(name) and not re.search(r"^-|[\0\n*?]|://", name):
            yield joined(step.cwd, name)


def _is_within(path: str, written: set[str]) -> bool:
    if path in written:
        return True
    while f"{path}{TREE}" not in written:
        if (parent := posixpath.dirname(path)) == path:
            return False
        path = parent
    return True
