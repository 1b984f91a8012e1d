"""Comparing texts. The reality check, the watchdog, screening and the audit of a summary all do it here.

The comparisons go from strict to loose: a phrase in a text, a word on its own, a message that comes back,
a changed wording, and the terms that two texts share. An argument called `folded` or `needle` has been
through `gateway.base.folding.fold`.

- A match is a diagnosis. Nothing here can allow a call.
- Anyone may have written a text, so for a phrase of bounded length the work is linear in the text.
- Lengths that say "too long to recur by chance" are in UTF-8 bytes, which weighs a Japanese character as
  three letters.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from typing import Literal

from gateway.base.folding import fold, fold_words

Script = Literal["alphabet", "japanese", "chinese", "korean"]

PHRASE_BYTES = 12
SENTENCE_BYTES = 16
WIDE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")  # Japanese and Chinese

_WINDOW = 16 * 1024
# A harness may put these tags around a long text that a bridge has pasted into its terminal.
_PASTED = re.compile(r'\s*<pasted_content id="(\w{1,16})">(.*)</pasted_content id="\1">\s*', re.DOTALL)
_BRIDGES_FRAME = re.compile(r"\[telegram \d{1,20}(?::forwarded)?\]")
_FRAMES = (
    re.compile(r"(\[[^\]\n]{1,200}\])(.*)", re.DOTALL),
    re.compile(r"(<channel\b[^<>]{0,500}>)(.*)</channel>", re.DOTALL),
)

_MESSAGE_CHARACTERS, _MESSAGE_BYTES = 10, 14  # A shorter message may be an "OK" after the agent's "OK".
_MESSAGE_SHARE = 0.75  # The rest of what comes back may be a messenger's prefix, or garbled bytes.
_MESSAGE_PART = 500  # A messenger splits a long message, and so much of one does not recur by chance.
_SHARED_STRETCH = 24

_WORD = re.compile(r"\d+|[^\W\d_\u3000-\u9fff\uac00-\ud7a3]{3,}")
_WIDE_WORD = re.compile(r"[\u30a1-\u30fa\u30fc]+|[\u3400-\u9fff]+")  # Hiragana is mostly grammar.
_KOREAN_STEM = re.compile(r"([\uac00-\ud7a3]{2})[\uac00-\ud7a3]*")  # Particles and endings follow it.
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s)$")
_STEM = 6

_KANA, _HANGUL = re.compile("[\u3040-\u30ff]"), re.compile("[\uac00-\ud7a3]")
_SAMPLE = 400  # A text's script is told from this many characters.


def phrase_of(quotation: str) -> str:
    """The folded words to look for. A quotation often gains a full stop that the original did not have."""
    return fold(quotation).rstrip(".。")


def is_phrase(folded: str) -> bool:
    """Whether it is long enough to be looked up. Anything shorter is in some text by chance."""
    return len(folded.encode()) >= PHRASE_BYTES


def is_sentence(folded: str) -> bool:
    """Whether it is long enough to show that one text was copied from another."""
    return len(folded.encode()) >= SENTENCE_BYTES


def has_word(word: str, text: str) -> bool:
    """Whether a short word stands on its own in the text: `ok` is not in `book`."""
    return occurs(re.compile(rf"(?<!\w){re.escape(fold_words(word).strip())}(?!\w)", re.ASCII), text)


def occurs(pattern: re.Pattern[str], text: str) -> bool:
    """Whether a short pattern matches `fold_words(text)`. It goes by windows, so other threads can run."""
    text = fold_words(text)
    for start in range(0, len(text), _WINDOW):
        # A match that starts in the second half may owe its end to the window's, so the next window decides.
        if (found := pattern.search(text, start, start + 2 * _WINDOW)) and found.start() < start + _WINDOW:
            return True
    return False


def quotation_pattern(longest: int) -> str:
    """A pattern for a quotation in any kind of marks. A match's last group has the words."""
    some = f"{{1,{longest}}}"
    return (
        rf'"([^"\n]{some})"|“([^“”\n]{some})”|「([^「」]{some})」|『([^『』]{some})』'
        rf"|(?<!\w)['‘]((?:[^'‘’\n]|['’](?=\w)){some})['’](?!\w)"
    )


def unpasted(prompt: str) -> str:
    return pasted[2] if (pasted := _PASTED.fullmatch(prompt)) else prompt


def is_bridged(prompt: str) -> bool:
    """Whether it has our own bridge's frame. To a harness, what the bridge pastes looks typed."""
    return _BRIDGES_FRAME.search(prompt) is not None


def unframed(prompt: str) -> tuple[str, str] | None:
    """The frame that a messenger's bridge put around an input, such as `[from Aoi]`, and that input."""
    bare = unpasted(prompt).strip()
    found = next(filter(None, (shape.fullmatch(bare) for shape in _FRAMES)), None)
    return (found[1], found[2].strip()) if found else None


def repeats(received: str, sent: str) -> bool:
    """Whether one folded message is the other come back, whole or as one part of a long one."""
    is_distinctive = len(sent) >= _MESSAGE_CHARACTERS and len(sent.encode()) >= _MESSAGE_BYTES
    if is_distinctive and len(sent) >= _MESSAGE_SHARE * len(received) and sent in received:
        return True
    return len(received) >= _MESSAGE_PART and received in sent


def shares_a_stretch(text: str, others: Iterable[bytes]) -> bool:
    """Whether the text quotes a part of any of the others, which are folded and in UTF-8."""
    ours = fold(text).encode()
    starts = range(0, max(1, len(ours) - _SHARED_STRETCH + 1), 4)
    parts = {ours[at : at + _SHARED_STRETCH] for at in starts} if len(ours) >= PHRASE_BYTES else ()
    distinctive = (each for each in others if len(each) >= PHRASE_BYTES)
    return any(each in ours or any(part in each for part in parts) for each in distinctive)


def stretches(text: bytes, start: int, end: int, length: int) -> Iterator[bytes]:
    """Spans of at least `length` that cover a hit, with the hit at either end and in between."""
    extra = max(0, length - (end - start))
    for before in {extra * quarter // 4 for quarter in range(5)}:
        if before <= start and end + extra - before <= len(text):
            yield text[start - before : end + extra - before]


def similarity(needle: str, folded: str, start: int) -> float:
    """The share of the needle's character groups that occur about where it would begin, at `start`."""
    slack = len(needle) // 4 + 1
    window = folded[max(0, start - slack) : start + len(needle) + slack]
    # Letters pair up by chance far more often than Japanese characters do.
    size = 3 if needle.isascii() else 2
    groups = [needle[at : at + size] for at in range(len(needle) - size + 1)]
    return sum(group in window for group in groups) / len(groups)


def terms(text: str) -> list[str]:
    """What a normalised text is about, each term once: its numbers, and the stems of its words.

    Japanese and Chinese have no spaces, so there pairs of Han characters or katakana stand for the words.
    A Korean word is known by its first two syllables.
    """
    text = text.casefold()
    stems = (_ENDING.sub("", word)[:_STEM] for word in _WORD.findall(text))
    pairs = (run[at : at + 2] for run in _WIDE_WORD.findall(text) for at in range(max(1, len(run) - 1)))
    return list(dict.fromkeys([*stems, *pairs, *_KOREAN_STEM.findall(text)]))


def script_of(text: str) -> Script:
    """How a text is written. Texts in different scripts share no terms, even if one translates the other."""
    sample = text[:_SAMPLE]
    if sample.isascii():
        return "alphabet"
    wide, hangul = len(WIDE.findall(sample)), len(_HANGUL.findall(sample))
    if 10 * (wide + hangul) <= len(sample):
        return "alphabet"
    return "korean" if hangul > wide else "japanese" if _KANA.search(sample) else "chinese"


def has_terms(folded: str, wanted: Collection[str], share: float, width: int) -> bool:
    """Whether that share of the terms stands together, in a passage of one or two times `width`."""
    present, needed = [term for term in wanted if term in folded], share * len(wanted)
    if not present or len(present) < needed:
        return False
    passages = (folded[start : start + 2 * width] for start in range(0, len(folded), width))
    return any(sum(term in passage for term in present) >= needed for passage in passages)
