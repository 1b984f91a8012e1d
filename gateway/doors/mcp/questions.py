"""The requests that a server has put to its clients in the handshake revisions, until each is answered.

Nothing on the wire says which call a question belongs to: stdio has one channel, and HTTP servers often ask
on the session's own stream. So a question counts as part of every call that is under way in its session.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from gateway.call import Call
from gateway.mcp.link import Session
from gateway.mcp.wire import Json

_MOST_FOR_AN_AGENT = 100
_ABOUT_THE_SESSION = ("ping", "roots/list")


@dataclass(frozen=True, slots=True)
class Question:
    request: Json
    calls: tuple[Call, ...]  # those that it may belong to


class Questions:
    def __init__(self) -> None:
        self._under_way: dict[Session, dict[object, Call]] = {}
        self._open: dict[str, dict[tuple[Session, object], Question]] = defaultdict(dict)

    @contextmanager
    def during(self, session: Session, call: Call) -> Iterator[None]:
        """The block in which the server works on `call`.

        The server may go on waiting after the block is cut, and a late yes would then finish a call whose
        grant has ended. So its questions end with it, unless they may belong to another call.
        """
        calls, key = self._under_way.setdefault(session, {}), object()
        calls[key] = call
        try:
            yield
        except BaseException:
            if len(calls) == 1:
                self._forget(session)
            raise
        finally:
            del calls[key]
            if not calls:
                del self._under_way[session]

    def asked(self, session: Session, request: Json, task: Call | None) -> None:
        """`task` made the task that the request names, if it names one."""
        calls = (*([task] if task else ()), *self._under_way.get(session, {}).values())
        own = self._open[session.agent]
        own[session, request["id"]] = Question(
            request, () if request["method"] in _ABOUT_THE_SESSION else calls
        )
        if len(own) > _MOST_FOR_AN_AGENT:
            del own[next(iter(own))]

    def take(self, session: Session, request_id: object) -> Question | None:
        return self._open[session.agent].pop((session, request_id), None)

    def _forget(self, session: Session) -> None:
        own = self._open[session.agent]
        for key in [key for key, question in own.items() if key[0] is session and question.calls]:
            del own[key]
