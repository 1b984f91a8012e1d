"""Reading a call and its result: what it can change, how it ended, and whether it repeats another."""

import re
from functools import lru_cache
from itertools import islice
from operator import attrgetter

from gateway.base.loose_json import leaves, mapping, strings
from gateway.diagnosis.provenance.calls import repeat_key
from gateway.diagnosis.watch import prose
from gateway.diagnosis.watch.detectors.loops import LONGEST_CYCLE
from gateway.diagnosis.watch.vocabulary import Vocabulary
from gateway.diagnosis.watch.window import (
    At,
    Step,
    Window,
)
from gateway.diagnosis.watch.work import Effect, Outcome
from gateway.log import Record

SPOKEN = frozenset({"text", "message", "body", "content"})  # A message is sent in these arguments.
WRITTEN = SPOKEN | {"new_string"}
_SOUGHT = frozenset({"pattern", "query", "q", "old_string"})  # Looking for words is not writing them.
_PROGRAMS = frozenset({"command", "cmd", "code", "script"})
_TITLES = frozenset({"name", "title", "label"})
_SHORT_RESULT = 300
_NO_OPERATION = re.compile(r"\s*(?:(?:echo|printf|Write-Host) [^|<>$`;&]*|true|:)")
_SEARCH = re.compile(r"grep|glob|search|\b(?:rg|find)\b", re.IGNORECASE)
_EXITED = re.compile(r"\A\W*process (?:has )?exited", re.IGNORECASE)  # There is nothing left to wait for.
_BARE_STATUS = re.compile(r"Exit code 1\s*")  # So `grep` and its like say that they found nothing.
# A service that is still starting fails in these ways, and to ask it again is to poll.
_NOT_UP = re.compile(
    r"connection (?:refused|reset)|ECONN|(?:failed to|could(?:n't| not)) connect|\b50[23]\b", re.IGNORECASE
)
_ADDING = re.compile(r"(?:^|[._])(?:add|create|upload|append)(?:$|[._])")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf")
_CAMERA = re.compile("image|vision|screenshot|^browser$|computer", re.IGNORECASE)
_SAMPLE = 2000
_NAMES_KNOWN = 128
_DIGEST = attrgetter("digest")


class Arguments:
    """The texts and numbers in a call, sorted by what their keys say of them."""

    def __init__(self, value: object) -> None:
        self.all = list(leaves(value))
        self.texts: list[str] = []  # These are to be written or sent.
        self.paths: list[str] = []
        self.command = ""
        own = []
        for key, text in self.all:
            if key not in _SOUGHT:
                own.append(text)
            if key in WRITTEN:
                self.texts.append(text)
            elif key.endswith("path"):
                self.paths.append(text)
            elif key in ("command", "cmd"):
                self.command = text
        self.own = "\n".join(own)

    @property
    def writes_a_file(self) -> bool:
        return bool(self.texts and self.paths)


class StepReader:
    def __init__(self, words: Vocabulary) -> None:
        self._words = words
        self._is_reading = lru_cache(_NAMES_KNOWN)(words.reading.search)

    def effect(self, call: Record, command: str) -> Effect:
        if call.get("method") in ("GET", "HEAD") or self._is_reading(str(call.get("tool"))):
            return Effect.READS
        if not command:
            return Effect.ACTS
        return Effect.READS if self._words.reading_command.search(command[:_SAMPLE]) else Effect.RUNS

    def outcome(self, call: Record, result: Record, text: str, effect: Effect) -> Outcome:
        """Many tools report a failure only in their text, and briefly."""
        words, is_brief = self._words, len(text) < _SAMPLE
        has_failed = result.get("failed") or result.get("outcome", "completed") != "completed"
        if _BARE_STATUS.fullmatch(text):
            return Outcome.EMPTY
        if has_failed or (is_brief and words.failure.search(text)):
            return Outcome.FAILED
        if len(text) < _SHORT_RESULT and _is_picture(call):
            return Outcome.UNSEEN
        if effect is Effect.READS:
            is_empty = len(text) < _SHORT_RESULT and (not text or words.emptiness.search(text))
            return Outcome.EMPTY if is_empty else Outcome.GAVE
        return Outcome.PENDING if is_brief and words.launching.search(text) else Outcome.GAVE

    def step(self, call: Record, result: str, window: Window, at: At) -> Step:
        """Times and ids differ in each result, so a short one is compared without its numbers."""
        tool, arguments = str(call.get("tool")), call.get("args")
        if (command := mapping(arguments).get("command")) and _NO_OPERATION.fullmatch(str(command)):
            return Step(at, 0, 0, describe_call(call), is_futile=True)  # What it prints makes no difference.
        key, head, adds = repeat_key(_without_titles(call)), result[:_SAMPLE], _is_adding(tool)
        result = "" if adds else result  # Each repeat makes one more copy, under a new id.
        digest = hash((key, prose.without_numbers(result) if len(result) < _SHORT_RESULT else result))
        step = Step(at, digest, hash(result))
        if digest not in map(_DIGEST, islice(reversed(window.steps), LONGEST_CYCLE)):
            return step
        written = Arguments(arguments)
        searches = _SEARCH.search(f"{tool} {written.command.partition(' ')[0]}")
        fails = window.work.last is Outcome.FAILED and not _NOT_UP.search(head)
        is_futile = adds or searches or fails or written.writes_a_file
        waits = self._waits(f"{key[:_SAMPLE]}\n{head}", window) and not _EXITED.search(head)
        return step._replace(call=describe_call(call), waits=waits, is_futile=bool(is_futile))

    def _waits(self, step: str, window: Window) -> bool:
        last, request = window.last_turn(), window.request
        asked = request.text if request and not request.is_heartbeat else ""
        is_said = self._words.waiting.search(prose.cleaned(f"{step}\n{asked}".replace("_", " ")))
        return is_said or bool(last and last.waits)


def _is_picture(call: Record) -> bool:
    arguments = mapping(call.get("args"))
    path = str(arguments.get("file_path") or arguments.get("path") or "")
    return path.lower().endswith(_PICTURES) or _is_camera(str(call.get("tool")))


@lru_cache(_NAMES_KNOWN)
def _is_camera(tool: str) -> bool:
    return _CAMERA.search(tool) is not None


@lru_cache(_NAMES_KNOWN)
def _is_adding(tool: str) -> bool:
    return _ADDING.search(tool) is not None


def describe_call(call: Record) -> str:
    """Put a call on one short line."""
    parts = [call.get("tool"), call.get("method"), call.get("path") or call.get("host"), call.get("args")]
    return prose.excerpt(prose.cleaned(" ".join(text[:400] for text in strings(parts))))


def _without_titles(call: Record) -> Record:
    """A program is the same under whatever title it is run, and a loop may count its titles up."""
    args = call.get("args")
    if not isinstance(args, dict) or _TITLES.isdisjoint(args) or _PROGRAMS.isdisjoint(args):
        return call
    titles = {key: prose.without_numbers(str(args[key])) for key in _TITLES.intersection(args)}
    return {**call, "args": args | titles}
