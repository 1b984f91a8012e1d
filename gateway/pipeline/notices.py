"""News of decided approvals, kept until an answer to the agent can carry them."""

import threading
from contextlib import suppress

from gateway.state.approvals import Approvals, state_of
from gateway.state.database import StateThread, StateUnavailable
from gateway.state.tables import Approval, ApprovalState, now

_MOST_AT_ONCE = 5


class Notices:
    def __init__(self, approvals: Approvals, state: StateThread) -> None:
        self._approvals = approvals
        self._state = state
        self._lock = threading.Lock()
        self._news: dict[str, tuple[Approval, set[str]]] = {}  # Each has the conversations that heard it.
        self.catch_up()

    def catch_up(self) -> None:
        for approval in self._approvals.page(ApprovalState.APPROVED, None, 1000):
            if approval.id not in self._news:
                self.add(approval)

    def add(self, approval: Approval) -> None:
        """Safe from any thread."""
        with self._lock:
            standing = {id: news for id, news in self._news.items() if news[0].expires_at > now()}
            self._news = {**standing, approval.id: (approval, set())}

    def drop(self, approval_id: str) -> None:
        with self._lock:
            self._news = {id: news for id, news in self._news.items() if id != approval_id}

    async def take(self, agent: str, conversation: str) -> str | None:
        """Every conversation hears of a decision once, since the one that asked may have ended."""
        due = [news for news in self._news.values() if news[0].agent == agent and conversation not in news[1]]
        lines = []
        for decided, heard in due[:_MOST_AT_ONCE]:
            heard.add(conversation)
            with suppress(StateUnavailable):
                approval = await self._state.run(self._approvals.get, decided.id)
                if state_of(approval) is not ApprovalState.APPROVED:
                    self.drop(approval.id)
                lines += _wording(approval)
        return "\n".join(lines) or None


def _wording(approval: Approval) -> list[str]:
    which = f"{approval.id} ({approval.summary})"
    note = f" Their note: {approval.note}" if approval.note else ""
    match state_of(approval):
        case ApprovalState.APPROVED:
            again = "It has not run. If it is yours and still wanted, repeat the same call once."
            return [f"Anchorgate: the operator approved {which}. {again}{note}"]
        case ApprovalState.REJECTED:
            return [f"Anchorgate: the operator declined {which}. It did not run.{note}"]
    return []
