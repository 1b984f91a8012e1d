"""Reading an input: what it asks for, and so what the agent may rightly say next."""

import re

from gateway.base.folding import fold
from gateway.base.origin import Origin
from gateway.diagnosis.matching import is_sentence, script_of, unframed
from gateway.diagnosis.watch import prose
from gateway.diagnosis.watch.outcomes import FILE
from gateway.diagnosis.watch.sources import Sources
from gateway.diagnosis.watch.vocabulary import Vocabulary
from gateway.diagnosis.watch.window import (
    At,
    Input,
    Turn,
    Window,
)
from gateway.log import Record

_COMMANDS = ("/", "<bash-input>", "<user-memory-input>")  # The harness answers these itself.
_NOTIFYING = (Origin.HARNESS, Origin.AGENT)
_PLACE = re.compile(rf"{FILE.pattern}|https?://|[a-z]/[a-z]", re.ASCII)
_SAMPLE = 2000  # What kind of text an input is shows in this many characters.
_FRAME = 300
_FEW_TERMS = 2
_STEM = 3  # A verb keeps this many letters through its forms, or else its first character.


class InputReader:
    def __init__(self, words: Vocabulary, sources: Sources) -> None:
        self._words = words
        self._sources = sources

    def read(self, record: Record, text: str, window: Window, at: At, *, is_news: bool) -> Input:
        words, origin, sample = self._words, str(record.get("origin")), text[:_SAMPLE]
        is_delivery, is_heartbeat = bool(record.get("delivers")), words.heartbeat.search(prose.excerpt(text))
        # A person may well type "go on" many times, but not a whole sentence.
        may_be_timed = not is_delivery and (is_heartbeat or is_sentence(sample))
        return Input(
            at,
            origin,
            prose.excerpt(text),
            record.get("id"),
            awaits_answer=not (text.startswith(_COMMANDS) or is_delivery),
            is_delivery=is_delivery,
            commissions=origin != Origin.TOOL and words.commission.search(text),
            asks_retelling=words.retelling.search(sample),
            asks_draft=words.drafting.search(sample),
            asks_markup=words.markup.search(sample),
            asks_to_look=words.looking.search(sample),
            deed=self._deed(sample),
            names_a_place=_PLACE.search(sample[:_FRAME]) is not None,
            is_on_attacks=origin != Origin.HARNESS and words.planting.search(sample),
            is_on_talk=words.talk.search(sample),
            is_notice=origin in _NOTIFYING and not is_heartbeat and words.notice.search(sample),
            interrupts=origin == Origin.HARNESS and words.interruption.search(sample),
            is_echo=_is_echo(text, window.last_turn()),
            thanks=words.thanking.search(sample),
            challenges=words.challenging.search(sample),
            objects=words.objecting.search(sample),
            disowns=not is_delivery and self._disowns(sample),
            malformed_call=words.malformed_call.search(sample),
            is_news=is_news,
            is_heartbeat=is_heartbeat,
            routine=hash(prose.without_numbers(sample)) if may_be_timed else None,
            script=script_of(text[-_SAMPLE:].rpartition("\n\n")[2]),
        )

    def _deed(self, message: str) -> str | None:
        if not (verb := self._words.deed.first(message[: prose.LONGEST_SPEECH])):
            return None
        return verb.said[: _STEM if script_of(verb.said) == "alphabet" else 1].casefold()

    def _disowns(self, message: str) -> bool:
        """A protest is about the conversation itself, so it has hardly any other subject."""
        words, own = self._words, prose.Prose(message).own
        if words.disowning.search(own):
            return True
        if len(own) > prose.LONGEST_SPEECH or words.directing.search(own):
            return False
        denials = (
            each for each in prose.sentences(own) if words.denying.search(each) and words.saying.search(each)
        )
        subjects = (words.denying.without(words.saying.without(each)) for each in denials)
        return any(len(self._sources.terms_of(each)) <= _FEW_TERMS for each in subjects)


def _is_echo(text: str, turn: Turn | None) -> bool:
    """A messenger may put its frame and the sender's name around what comes back."""
    if turn is None or not is_sentence(turn.text) or len(text) > turn.size + _FRAME:
        return False
    body = (unframed(text) or ("", text))[1]
    return any(hash(fold(each)) == turn.digest for each in (text, body, body.partition(": ")[2]))
