"""A client's roots tell a server which folders to work in, and some let them replace the operator's choice.

So the roots that such a server gets are the operator's, whatever the client says. Passing on those that lie
within the operator's would not be safe: the agent could turn one into a link after we had looked at it.
"""

from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from gateway.upstream.mcp import wire
from gateway.upstream.mcp.message import Message
from gateway.upstream.mcp.wire import Json


def with_roots(folders: Sequence[str], message: Message) -> Message:
    """The message, with `folders` in place of every list of roots that it answers with."""
    if not any(_spellings(answer, "roots") for answer in _answers(message.value)):
        return message
    value = message.editable()
    for answer in _answers(value):
        for key in _spellings(answer, "roots"):
            answer[key] = [{"uri": PurePosixPath(folder).as_uri()} for folder in folders]
    return Message.of(value, message.headers)


def _answers(message: Json) -> Iterator[Json]:
    yield wire.part(message, "result")
    params = wire.part(message, "params")
    for key in _spellings(params, "inputResponses"):
        yield from map(wire.part, wire.part(params, key).values())


def _spellings(value: Json, key: str) -> list[str]:
    """Some servers ignore the case of keys."""
    return [name for name in value if name.casefold() == key.casefold()]
