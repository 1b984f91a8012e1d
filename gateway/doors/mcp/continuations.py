"""Calls in which the server asks the client for more: what was asked, and which answers say something new.

A stateless server replies `input_required`, and the client sends the call again with its answers. In the
handshake revisions the server sends a request of its own, and the call waits for the response. A call
that has become a task gets its answers by `tasks/update`.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from cachetools import FIFOCache

from gateway.base.call import Call
from gateway.doors.mcp.sessions import DoorSession
from gateway.upstream.mcp import wire
from gateway.upstream.mcp.wire import Json

CONTINUING = ("requestState", "inputResponses")

_ACTIONS = ("accept", "decline", "cancel")
_ABOUT_THE_SESSION = ("ping", "roots/list")
_MOST_QUESTIONS = 100  # that one agent has open


def task_in(response: Json) -> str | None:
    """The id of the task that a server has made of a call."""
    result = wire.part(response, "result")
    task = result if result.get("resultType") == "task" else wire.part(result, "task")
    return task_id if isinstance(task_id := task.get("taskId"), str) else None


def answers_in(params: Json) -> Iterator[Any]:
    for key in wire.spellings(params, "inputResponses"):
        if (answers := params[key]) is not None:
            yield from answers.values() if isinstance(answers, dict) else [answers]


def new_values(answers: Iterable[Any], arguments: Json) -> dict[str, tuple[Any, ...]]:
    """What the answers hold beyond a yes, a no and the call's own arguments, as `Call.answers`."""
    found: dict[str, list[Any]] = {}
    for answer in answers:
        for name, value in _values(answer):
            if name not in arguments or wire.encode(value) != wire.encode(arguments[name]):
                found.setdefault(name, []).append(value)
    return {name: tuple(values) for name, values in found.items()}


def _values(answer: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(answer, dict):
        yield "answer", answer
        return
    is_form = answer.get("action") in _ACTIONS
    for key, value in answer.items():
        if is_form and key == "content" and isinstance(value, dict):
            # A form with one checkbox says no more than accepting or declining does.
            if not (len(value) == 1 and isinstance(next(iter(value.values())), bool)):
                yield from value.items()
        elif not (is_form and key == "action") and value not in (None, [], {}):
            yield key, value


@dataclass(frozen=True, slots=True)
class Question:
    request: Json
    calls: tuple[Call, ...]  # those that it may belong to


class Questions:
    """The requests that a server has put to its clients in the handshake revisions, until each is answered.

    Nothing on the wire says which call a question belongs to: stdio has one channel, and HTTP servers often
    ask on the session's own stream. So a question counts as part of every call under way in its session.
    """

    def __init__(self) -> None:
        self._open: dict[str, FIFOCache[tuple[DoorSession, object], Question]] = defaultdict(
            lambda: FIFOCache(_MOST_QUESTIONS)
        )

    @contextmanager
    def during(self, session: DoorSession, call: Call) -> Iterator[None]:
        """The block in which the server works on `call`.

        The server may go on waiting after the block is cut, and a late yes would then finish a call whose
        grant has ended. So its questions end with it, unless they may belong to another call.
        """
        calls, key = session.calls_under_way, object()
        calls[key] = call
        try:
            yield
        except BaseException:
            if len(calls) == 1:
                for (owner, request_id), question in list(self._open[session.agent].items()):
                    if owner is session and question.calls:
                        self.take(session, request_id)
            raise
        finally:
            del calls[key]

    def asked(self, session: DoorSession, request: Json, task: Call | None) -> None:
        """If the request names a task, `task` is the call that made it."""
        calls = (*([task] if task else ()), *session.calls_under_way.values())
        is_general = request["method"] in _ABOUT_THE_SESSION
        self._open[session.agent][session, request["id"]] = Question(request, () if is_general else calls)

    def awaits(self, session: DoorSession, request_id: object) -> bool:
        return (session, request_id) in self._open[session.agent]

    def take(self, session: DoorSession, request_id: object) -> Question | None:
        return self._open[session.agent].pop((session, request_id), None)
