"""Calls in which the server asks the client for more: what was asked, and which answers say something new.

A stateless server replies `input_required`, and the client sends the call again with its answers. In the
handshake revisions the server sends a request of its own, and the call waits for the response. A call
that has become a task gets its answers by `tasks/update`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from gateway.mcp import wire
from gateway.mcp.wire import Json
from gateway.pipeline.grants import Round

CONTINUING = ("requestState", "inputResponses")

_ACTIONS = ("accept", "decline", "cancel")


def asked_in(response: Json, call: Callable[[], str]) -> Round | None:
    result = wire.part(response, "result")
    if result.get("resultType") != "input_required":
        return None
    return Round(call(), result.get("requestState"), frozenset(wire.part(result, "inputRequests")))


def task_in(response: Json) -> str | None:
    """The id of the task that a server has made of a call."""
    result = wire.part(response, "result")
    task = result if result.get("resultType") == "task" else wire.part(result, "task")
    return task_id if isinstance(task_id := task.get("taskId"), str) else None


def answered_in(params: Json, call: str) -> Round:
    return Round(call, params.get("requestState"), frozenset(wire.part(params, "inputResponses")))


def answers_in(params: Json) -> Iterator[Any]:
    """In every spelling of the key, since some servers ignore letter case."""
    for key, answers in params.items():
        if key.casefold() == "inputresponses" and answers is not None:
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
