"""News of an agent's approvals, kept until an answer to it can carry them. With no news, this runs no SQL.

- A decision is told once in every conversation, since the one that asked may have ended.
- The result of a call that the gateway sent is told in the first conversation to come, and in the one that
  asked. That is stored, so a restart or another replica neither repeats nor loses it.
- An HTTP reply's body is the upstream's, so there the news is a header. Nobody may read that, so it stays
  on every reply for as long as it is news, and does not count as telling.
"""

import threading
from contextlib import suppress
from itertools import islice

from starlette.types import Message, Send

from gateway.base.role import Identity, Role
from gateway.pipeline.repeats import account
from gateway.state.approvals import Approvals, state_of
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.runs import StandingRun
from gateway.state.tables import Approval, ApprovalState, now

_HEADER = b"anchorgate-approvals"
_MOST_AT_ONCE = 20
_ROOM = 4000  # characters; a brief may come with these, and a harness cuts a long text to a preview
_LONGEST_RESULT = 1000
_DECIDED = (ApprovalState.APPROVED, ApprovalState.REJECTED)


class Notices:
    def __init__(self, approvals: Approvals, state: StateThread) -> None:
        self._approvals = approvals
        self._state = state
        self._lock = threading.Lock()
        self._news: dict[str, tuple[Approval, set[str]]] = {}  # Each has the conversations that heard it.
        approvals.on_voided = lambda ids: self.drop(*ids)
        self.catch_up()

    def catch_up(self) -> None:
        known = {id for id, (approval, _) in self._news.items() if approval.state == ApprovalState.APPROVED}
        approved = self._approvals.page(ApprovalState.APPROVED, None, 1000)
        self.drop(*known.difference(each.id for each in approved))
        for approval in reversed(approved):
            if approval.id not in known:
                self.add(approval)

    def add(self, approval: Approval) -> None:
        """Take in a change of state, which may also end the news of that approval. Safe from any thread."""
        with self._lock:
            standing = {id: news for id, news in self._news.items() if news[0].expires_at > now()}
            standing.pop(approval.id, None)
            if approval.state in _DECIDED:
                standing[approval.id] = (approval, set())
            self._news = standing

    def drop(self, *approval_ids: str) -> None:
        with self._lock:
            self._news = {id: news for id, news in self._news.items() if id not in approval_ids}

    async def take(
        self, agent: str, session: str, subagent: str | None = None, *, only_untold: bool = False
    ) -> str | None:
        """`only_untold` is for a door that cannot tell conversations apart, and may come after a hook."""
        if not self._may_have_news(agent):
            return None
        conversation = f"{session}/{subagent}"
        decisions = [
            (approval, heard)
            for approval, heard in self._decisions(agent)
            if not (heard if only_untold else conversation in heard)
        ]
        results = [
            run
            for run in self._results(agent)
            if run.told_to is None or (run.session == session != run.told_to and not only_untold)
        ]
        if subagent:  # A result is told so seldom that it must go where it is sure to be read.
            results = []
        if not decisions and not results:
            return None
        with suppress(StateUnavailable):
            return await self._state.run(self._tell, decisions, results, session, conversation)
        return None

    def on_replies(self, caller: Identity, send: Send) -> Send:
        """Put the agent's news on the reply that goes through `send`, if there is any."""
        agent = caller.name
        if not self._may_have_news(agent) or caller.role is not Role.AGENT:
            return send

        async def with_news(message: Message) -> None:
            if message["type"] == "http.response.start" and (header := self.header(agent)):
                message = {**message, "headers": [*message["headers"], header]}
            await send(message)

        return with_news

    def header(self, agent: str) -> tuple[bytes, bytes] | None:
        news = [f"{run.approval_id}=sent" for run in self._results(agent) if run.told_to is None]
        news += [f"{approval.id}={approval.state}" for approval, _ in self._decisions(agent)]
        return (_HEADER, ", ".join(news[:_MOST_AT_ONCE]).encode()) if news else None

    def _may_have_news(self, agent: str) -> bool:
        return bool(self._news or self._approvals.runs.of(agent))

    def _decisions(self, agent: str) -> list[tuple[Approval, set[str]]]:
        return [news for news in self._news.values() if news[0].agent == agent and news[0].expires_at > now()]

    def _results(self, agent: str) -> list[StandingRun]:
        return [run for run in self._approvals.runs.of(agent) if not (run.is_under_way or run.was_repeated)]

    def _tell(
        self,
        decisions: list[tuple[Approval, set[str]]],
        results: list[StandingRun],
        session: str,
        conversation: str,
    ) -> str | None:
        """What does not fit waits for the next answer. Nothing counts as told until all has been read."""
        lines: dict[str, str] = {}
        sent = [run.approval_id for run in results]
        ids = [*sent, *(approval.id for approval, _ in decisions)]
        for approval in map(self._approvals.get, islice(ids, _MOST_AT_ONCE)):
            if sum(map(len, lines.values())) < _ROOM:
                lines[approval.id] = self._wording(approval, is_a_result=approval.id in sent)
        if results := [run for run in results if run.approval_id in lines]:
            taken = self._approvals.runs.tell(results, session)
            lines |= {run.approval_id: "" for run in results if run.approval_id not in taken}
        for approval, heard in decisions:
            if approval.id in lines:
                if conversation in heard:  # Two of its calls came at once.
                    lines[approval.id] = ""
                heard.add(conversation)
        return "\n".join(filter(None, lines.values())) or None

    def _wording(self, approval: Approval, *, is_a_result: bool) -> str:
        which = f"{approval.id} ({approval.summary})"
        note = f" Their note: {approval.note}" if approval.note else ""
        match state_of(approval):
            case ApprovalState.APPROVED:
                again = "It has not run. If it is yours and still wanted, repeat the same call once."
                return f"Anchorgate: the operator approved {which}. {again}{note}"
            case ApprovalState.REJECTED:
                return f"Anchorgate: the operator declined {which}. It did not run.{note}"
            case ApprovalState.SPENT if is_a_result:
                ending = account(self._state.database, approval, _LONGEST_RESULT)
                return f"Anchorgate: the operator approved {which}, and the gateway sent it. {ending}{note}"
        self.drop(approval.id)
        return ""
