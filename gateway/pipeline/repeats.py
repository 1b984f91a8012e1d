"""What an agent is told of a call that the gateway has sent for it, when it repeats the call or asks."""

import json

from gateway.base.folding import shortened
from gateway.base.refusal import Code, Refusal
from gateway.state.approvals import Approvals
from gateway.state.database import Database
from gateway.state.outcomes import COMPLETED, FAILED, UNFINISHED, answer_to, outcome_of
from gateway.state.runs import StoredReply
from gateway.state.tables import Approval

REPLAY_HEADER = "anchorgate-replayed"
# A stored reply's links lead here, since only the agent's own request says where it reaches the gateway.
STAND_IN_HOST = "gateway.invalid"

_ENDINGS = {
    COMPLETED: "It ran",
    FAILED: "The tool answered with an error",
    UNFINISHED: "The tool took it, but has not finished it",
}


class AlreadyRan(Refusal):
    """This call was not sent, because the gateway has sent it before. A door may answer with that reply."""

    def __init__(self, detail: str, approval_id: str, reply: StoredReply | None) -> None:
        super().__init__(Code.APPROVAL_SPENT, detail, approval_id=approval_id)
        self.reply = reply

    def headers(self, gateway_url: str) -> list[tuple[bytes, bytes]]:
        """Those of the stored reply, as the agent at this URL gets them."""
        stored = self.reply.headers if self.reply else []
        ours = [(name, value.replace(f"http://{STAND_IN_HOST}", gateway_url)) for name, value in stored]
        ours.append((REPLAY_HEADER, self.facts["approval_id"]))
        return [(name.encode("latin-1"), value.encode("latin-1")) for name, value in ours]


def already_ran(approvals: Approvals, database: Database, approval_id: str, *, by_id: bool) -> AlreadyRan:
    """The first repeat gets the reply. A later one may be meant as a second call, so it is told plainly."""
    approval = approvals.get(approval_id)
    outcome = outcome_of(approval)
    has_failed = outcome is None or outcome.code not in (COMPLETED, UNFINISHED)
    reply, is_first = approvals.runs.repeat(approval_id, has_failed=has_failed)
    detail = "The gateway has sent this call already, on the operator's approval, and did not send it again."
    return AlreadyRan(
        f"{detail} {account(database, approval)}", approval_id, reply if is_first or by_id else None
    )


def under_way(approval_id: str) -> Refusal:
    """It has the code of a pending call, which a program already repeats until it gets another answer."""
    detail = (
        "The operator approved this call, and the gateway is sending it now. "
        "Repeat it later for its result; it will not be sent twice."
    )
    return Refusal(Code.APPROVAL_PENDING, detail, approval_id=approval_id)


def account(database: Database, approval: Approval, longest: int = 4000) -> str:
    """How the call ended. The tool's words are one JSON string, so that none can pass for a line of ours."""
    outcome = outcome_of(approval)
    if outcome is None or outcome.code == Code.OUTCOME_UNKNOWN:
        return "Its reply did not arrive. It may have run; check before you repeat it."
    if not outcome.was_sent:
        return "It was stopped before it left, and did not run."
    ending = _ENDINGS[outcome.code] + (f" (status {outcome.status})." if outcome.status else ".")
    if outcome.hold:
        return f"{ending} Its result is with the operator for review ({outcome.hold})."
    if not (answer := answer_to(database, approval.id)):
        return ending
    return f"{ending} The tool's words: {json.dumps(shortened(answer, longest), ensure_ascii=False)}"
