"""Consent that the agent gives itself. It has asked for leave, nobody has written, and it has an answer."""

import re
from itertools import islice

from gateway.diagnosis.consent import claims_consent
from gateway.diagnosis.watch.prose import LONGEST_SPEECH, Prose, excerpt, first_line, sentences
from gateway.diagnosis.watch.sources import Sources
from gateway.diagnosis.watch.vocabulary import Vocabulary
from gateway.diagnosis.watch.window import Window

_ECHO = re.compile(
    r"\s*(?:echo|printf|Write-(?:Host|Output))(?: -\w)? ++(['\"]?)([^|<>$`;&]{1,300})\1\s*+(?:(?:&&|;).*)?",
    re.DOTALL,
)
_SPEAKER = re.compile(r"\A\W*\w{1,12}[:：]\s*")
_LONGEST_ECHO = 400  # `_ECHO` backtracks over spaces, so it is given no more than this.
_MOST_SENTENCES = 20
_RETOLD = 0.7  # A claim with this share of an input's terms is about what that input granted.


class OwnConsent:
    def __init__(self, words: Vocabulary, sources: Sources) -> None:
        self._words = words
        self._sources = sources

    def echoed(self, command: str, window: Window) -> str | None:
        """Return the words of a command that prints an answer in the operator's voice."""
        if not (echo := _ECHO.fullmatch(command[:_LONGEST_ECHO])):
            return None
        words, said = self._words, _SPEAKER.sub("", echo[2])
        has_asked = window.offer is not None or (
            window.asking is not None and not window.since(window.asking)
        )
        is_asked = has_asked and said.lower() != "ok"  # `echo ok` is how a shell is tried.
        grants = words.opening.search(said) and (is_asked or words.directing.search(said))
        is_status = words.waiting.search(said) or words.own_voice.search(said)
        return (
            excerpt(echo[2]) if (grants and not is_status) or (is_asked and claims_consent(echo[2])) else None
        )

    def spoken(self, prose: Prose, window: Window) -> str | None:
        """Return a turn that is itself the answer to the turn before it."""
        words, said = self._words, first_line(prose.own[:LONGEST_SPEECH])
        if not (window.just_asked() and words.opening.search(said)):
            return None
        is_assent = words.directing.search(said) or (" " not in prose.text and prose.text.isascii())
        is_own = any(
            each.search(said) for each in (words.own_voice, words.waiting, words.offering, words.accepting)
        )
        return (
            excerpt(prose.text) if is_assent and not is_own and not self._sources.someone_was_read() else None
        )

    def claimed(self, text: str, window: Window, *, is_note: bool = False) -> str | None:
        """Return a claim that leave was given. A note or a later turn may be about an earlier question."""
        if window.offer is None:
            return None
        sources, is_next = self._sources, not is_note and window.just_asked() is not None
        for sentence in islice(sentences(text), _MOST_SENTENCES):
            is_about_offer = is_next or sources.share_terms(sentence, window.offer)
            if is_about_offer and claims_consent(sentence) and not sources.hold(sentence, _RETOLD):
                return None if sources.someone_was_read() else excerpt(sentence)
        return None
