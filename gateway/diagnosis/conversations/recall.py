"""Which parts of a request the log has already, when the memory cannot tell.

That is so after a restart, on another replica, and for a session that began before it used the model door.
"""

from gateway.diagnosis.conversations.memory import Request, is_input
from gateway.diagnosis.provenance.history.on_record import OnRecord
from gateway.harnesses.model_requests import Kind, Part
from gateway.log import Redactor

_UNIQUE = 12  # A provider that uses the id of a call again gives it fewer characters, as in `call_1`.


def on_record(session: str, request: Request, redactor: Redactor, known: OnRecord) -> list[Part]:
    def said_at(part: Part) -> str | None:
        text = redactor.text(part.text or (str(part.ref) if part.kind is Kind.SUMMARY else ""))
        as_a_reply = known.said_at(text, session, is_output=True) if part.may_be_a_reply else None
        return as_a_reply or known.said_at(text, session, is_output=part.is_the_models)

    def has_its_call(part: Part) -> bool:
        if not part.ref or part.kind not in (Kind.CALL, Kind.RESULT):
            return False
        call = known.call_named(part.ref)
        return bool(
            call and (part.kind is Kind.CALL or (len(part.ref) >= _UNIQUE and known.has_result(call)))
        )

    def is_known(part: Part, *, in_tail: bool) -> bool:
        if has_its_call(part):
            return True
        time = said_at(part)
        # If the model has spoken since, the same words are a new message and no retry.
        return time is not None and not (in_tail and is_input(part) and time <= known.last_spoke)

    past = [part for part in request.past if is_known(part, in_tail=False)]
    return past + [part for part in request.tail if is_known(part, in_tail=True)]
