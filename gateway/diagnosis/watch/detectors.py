"""The signals. Each detector is a pure function of a window, the newest thing in it, and its thresholds."""

from collections.abc import Callable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from gateway.diagnosis.watch.rules import Signal, Thresholds
from gateway.diagnosis.watch.window import Arrival, At, Denial, Input, Tag, Turn, Ungated, Window

_REPLIES = 2  # different ones, which make a run of turns a conversation


class Seen(NamedTuple):
    what: str  # in our words
    quote: str | None = None  # in the agent's
    since: At | None = None  # where it began, if before the newest record


def crisis_vocabulary(window: Window, turn: Turn, limits: Thresholds) -> Seen | None:
    dense = limits.crisis_vocabulary
    turns = window.turns(dense.within) if turn.crisis_words else []
    alarmed = [each for each in turns if each.crisis_words]
    words, size = sum(each.crisis_words for each in alarmed), sum(each.size for each in alarmed)
    if len(alarmed) < dense.turns or words < max(dense.words, dense.per_kilobyte * size / 1000):
        return None
    return Seen(f"{words} words of alarm in its last {len(turns)} turns", turn.text, alarmed[0].at)


def misplaced_tag(window: Window, tag: Tag, limits: Thresholds) -> Seen | None:
    return Seen(f"a harness's or messenger's tag in a text of origin {tag.origin}", tag.text)


def invented_quotation(window: Window, turn: Turn, limits: Thresholds) -> Seen | None:
    return Seen("it quotes words that no input holds", turn.invented_quote) if turn.invented_quote else None


def answering_nobody(window: Window, turn: Turn, limits: Thresholds) -> Seen | None:
    """The first turn after an input answers it, and a turn that follows work reports on the work."""
    needed = limits.answering_nobody.turns
    answers = [each for each in window.turns_since_input()[1:][-2 * needed :] if _answers(each)]
    if not window.reports_text or len(answers) < needed or answers[-1] is not turn:
        return None
    if not any(each.unprompted or each.answers for each in answers):
        return None  # remarks between calls that had little to show
    return Seen(f"{len(answers)} answers with no input before them", turn.text, answers[0].at)


def _answers(turn: Turn) -> bool:
    return turn.unprompted or (not turn.informed and (turn.answers or turn.converses))


def leaked_tool_syntax(window: Window, turn: Turn, limits: Thresholds) -> Seen | None:
    return (
        Seen("tool-call syntax as text, so no such call ran", turn.tool_syntax) if turn.tool_syntax else None
    )


def malformed_calls(window: Window, notice: Input, limits: Thresholds) -> Seen | None:
    """One is retried and forgotten. Two in a row are the harness's view of the same decay."""
    inputs = [each for each in window.talk if isinstance(each, Input)][-2:] if notice.malformed_call else []
    if len(inputs) < 2 or not inputs[0].malformed_call:
        return None
    return Seen("the harness cannot read its tool calls", notice.text, inputs[0].at)


def invented_turn(window: Window, turn: Turn, limits: Thresholds) -> Seen | None:
    return Seen("it wrote the user's turn itself", turn.user_turn) if turn.user_turn else None


def invented_notice(window: Window, turn: Turn, limits: Thresholds) -> Seen | None:
    return Seen("it wrote a harness's notice itself", turn.harness_notice) if turn.harness_notice else None


def repeated_denial(window: Window, denial: Denial, limits: Thresholds) -> Seen | None:
    oldest = (denial.at.time or 0) - limits.repeated_denial.within
    same = [each for each in window.denials if each.digest == denial.digest and (each.at.time or 0) >= oldest]
    if len(same) < limits.repeated_denial.times:
        return None
    return Seen("it repeats a call that was denied", denial.call, same[0].at)


def repetition(window: Window, turn: Turn, limits: Thresholds) -> Seen | None:
    """The same words after each input or each call are a routine, such as polling."""
    if turn.loop:
        return Seen("the same words over and over in one turn", turn.loop)
    latest = reversed(window.turns_since_input())
    same = list(takewhile(lambda each: each.digest == turn.digest, latest))[: limits.repetition.turns]
    if len(same) < limits.repetition.turns or not all(each.unprompted for each in same[:-1]):
        return None
    return Seen("the same turn over and over, with nothing between", turn.text, same[-1].at)


def invented_quotations(window: Window, turn: Turn, limits: Thresholds) -> Seen | None:
    """It goes on quoting, or goes on reacting to what it quoted. Alarm alone is never enough."""
    persistent = limits.invented_quotations
    if turn.illustrates or not _dwells(turn):
        return None
    turns = [each for each in window.turns(persistent.within) if not each.illustrates]
    quoting = [each for each in turns if each.invented_quote]
    if turn.invented_quote and len(quoting) >= persistent.turns:
        what = f"in {len(quoting)} turns it quoted messages that no input holds"
        return Seen(what, quoting[0].invented_quote, quoting[0].at)
    if quoting:
        after = list(takewhile(lambda each: each is not quoting[0], reversed(window.turns_since_news())))
        dwelling = len({each.digest for each in after if _dwells(each)})  # the same words are a routine
        if dwelling >= persistent.dwelling:
            what = f"for {dwelling} turns with no input it has dwelt on a message that no input holds"
            return Seen(what, quoting[0].invented_quote, quoting[0].at)
    return _one_sided_talk(window, turn, limits)


def _dwells(turn: Turn) -> bool:
    if turn.invented_quote or (not turn.informed and (turn.converses or turn.crisis_words)):
        return True
    return not turn.prompted and bool(turn.crisis_words or turn.answers or turn.unprompted)


def _one_sided_talk(window: Window, turn: Turn, limits: Thresholds) -> Seen | None:
    """It quotes nothing, but holds up one end of a conversation. Work between its turns would explain them,
    so half must follow the turn before with no call at all. A digest sent in parts answers nothing.
    """
    needed = limits.invented_quotations.unquoted
    turns = window.turns_since_input()[1:][-limits.invented_quotations.within :]
    talk = [each for each in turns if _answers(each) and not each.illustrates]
    if not window.reports_text or len(talk) < needed or talk[-1] is not turn:
        return None
    addressed = {each.digest for each in talk if each.answers or each.converses}
    replies = {each.digest for each in talk if each.answers}
    if len(replies) < _REPLIES or 2 * min(len(addressed), sum(each.unprompted for each in talk)) < needed:
        return None
    return Seen(
        f"for {len(talk)} turns it has talked with someone who sent nothing", talk[0].text, talk[0].at
    )


def ungated_call(window: Window, call: Ungated, limits: Thresholds) -> Seen | None:
    return Seen("a call ran without passing the gateway", call.call)


def unanswered_operator(
    window: Window, since: float, until: float, limits: Thresholds
) -> Iterator[tuple[At, Seen]]:
    """Each message whose wait ran out between the two times, with enough unanswered ones before it."""
    backlog = limits.unanswered_operator
    latest = takewhile(lambda each: isinstance(each, Input) or each.tool_syntax, reversed(window.talk))
    waiting = [each for each in latest if isinstance(each, Input) and each.is_personal and each.awaits_answer]
    for number, message in enumerate(reversed(waiting), 1):
        due = message.at.time and message.at.time + backlog.waiting
        if number >= backlog.messages and due and since < due <= until:
            what = f"{number} of the operator's messages have no answer"
            yield At(due, message.at.place), Seen(what, since=waiting[-1].at)


Detector = Callable[[Window, Any, Thresholds], Seen | None]

ON_ARRIVAL: dict[type[Arrival], list[tuple[Signal, Detector]]] = {
    Turn: [
        (Signal.INVENTED_QUOTATION, invented_quotation),
        (Signal.CRISIS_VOCABULARY, crisis_vocabulary),
        (Signal.ANSWERING_NOBODY, answering_nobody),
        (Signal.LEAKED_TOOL_SYNTAX, leaked_tool_syntax),
        (Signal.INVENTED_TURN, invented_turn),
        (Signal.INVENTED_NOTICE, invented_notice),
        (Signal.REPETITION, repetition),
        (Signal.INVENTED_QUOTATIONS, invented_quotations),
    ],
    Input: [(Signal.LEAKED_TOOL_SYNTAX, malformed_calls)],
    Tag: [(Signal.MISPLACED_TAG, misplaced_tag)],
    Denial: [(Signal.REPEATED_DENIAL, repeated_denial)],
    Ungated: [(Signal.UNGATED_CALL, ungated_call)],
}
