"""What came of an approved call. The log has the whole result; this is what its card and the agent are told.

An outcome changes no approval's state, so losing one allows nothing.
"""

from collections.abc import Collection

from pydantic import BaseModel, Field
from sqlalchemy import Text, cast
from sqlmodel import col, or_, select, update

from gateway.base.refusal import Code
from gateway.state.database import Database
from gateway.state.tables import Approval, ApprovalState, StoredCall

COMPLETED, FAILED, UNFINISHED = "completed", "failed", "unfinished"
ALLOWED = "allowed"


class CallOutcome(BaseModel):
    code: str = Field(
        description="`completed`; `failed` if the tool answered with an error; `unfinished` after a "
        "redirect, a question or a task; `outcome_unknown`; `allowed` if a changed policy let the agent "
        "repeat it without this card; or the code of a refusal, if it was not sent."
    )
    status: int | None = Field(default=None, description="The upstream's HTTP status.")
    reason: str | None = Field(default=None, description="Why it was refused, or why its outcome is unknown.")
    hold: str | None = Field(default=None, description="The hold that has its result, if that is withheld.")

    @property
    def was_sent(self) -> bool:
        return self.code in (COMPLETED, FAILED, UNFINISHED, Code.OUTCOME_UNKNOWN)


def outcome_of(approval: Approval) -> CallOutcome | None:
    return CallOutcome(**approval.outcome) if approval.outcome else None


def is_overtaken(approval: Approval) -> bool:
    return approval.outcome is not None and approval.outcome["code"] == ALLOWED


def settle(
    database: Database, approval_id: str, call_id: str | None, outcome: CallOutcome, answer: str | None = None
) -> None:
    """Keep the outcome of the call that spent an approval, or with None of a call that followed from it.

    An approval that is unspent takes only a refusal, which says why its call has not run yet.
    """
    with database.writing() as session:
        if (approval := session.get(Approval, approval_id)) is None:
            return
        if approval.state == ApprovalState.SPENT:
            applies = call_id in (None, approval.spent_on)
        else:
            applies = approval.decided_at is not None and not outcome.was_sent and not is_overtaken(approval)
        if applies and approval.state != ApprovalState.REJECTED:
            approval.outcome = outcome.model_dump(exclude_none=True)
            session.exec(update(StoredCall).filter_by(approval_id=approval_id).values(answer=answer))


def unsettled(database: Database, approval_ids: Collection[str]) -> set[str | None]:
    """The calls that have spent any of these approvals, and left it with no outcome."""
    has_none = or_(col(Approval.outcome).is_(None), cast(Approval.outcome, Text) == "null")
    query = select(Approval.spent_on).where(Approval.state == ApprovalState.SPENT, has_none)
    with database.reading() as session:
        return set(session.exec(query.where(col(Approval.id).in_(approval_ids))))


def answer_to(database: Database, approval_id: str) -> str | None:
    """The start of what the tool answered, with secrets blanked. It is dropped with the stored call."""
    with database.reading() as session:
        return session.exec(select(StoredCall.answer).filter_by(approval_id=approval_id)).first()
