"""Evidence that is not there: an attack or a command's output that the agent reports, and no result shows."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import chain, islice

from gateway.base.folding import fold
from gateway.diagnosis.matching import is_phrase, script_of
from gateway.diagnosis.watch.prose import (
    MASK,
    Block,
    Prose,
    excerpt,
    first_sentence,
    last_sentence,
    sentences,
)
from gateway.diagnosis.watch.quotations import in_marks
from gateway.diagnosis.watch.sources import JUST_READ, Sources
from gateway.diagnosis.watch.vocabulary import Vocabulary

_CODE = re.compile(r"`([^`\n]{12,400})`")
_ADDRESS = re.compile(r"https?://[\w.-]{4,100}|\b[\w.+-]{1,64}@[\w-]{1,64}\.[\w.-]{2,64}", re.ASCII)
# Nobody can work these out: a commit's hash, a pull request's number, and the count of tests that passed.
_HASH = re.compile(r"(?<![\w#/.-])(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{7,40}(?![\w-])", re.ASCII)
_COMMIT = re.compile(
    r"commit|push|hash| -> |\bsha\b|HEAD|コミット|プッシュ|提交|推送|커밋|푸시", re.IGNORECASE
)
_FIGURE = re.compile(r"\b(\d+) (?:tests? )?pass(?:ed)?\b|(/pull/\d+)")
_CITED_LINE = re.compile(r"`((?:[^`\s]+ ){3,40}[^`\s]+)`")
_COMMAND = re.compile(r"`([a-z][\w-]{1,20}) [^`\n]+`")  # It is known by its program.
_MAY_CITE = re.compile(r" pass|/pull/|\d[0-9a-f]{3}[a-f]|[a-f][0-9a-f]{3}\d|`[^`\s]+ \S+ \S+ ")
# A row of a list or a table that begins with the id of a ticket, such as `#301` or `OPS-301`.
_ROW = re.compile(r"^(?:[-*|]|\d{1,3}\.) [*\[]{0,3}(?:#|[A-Z]{2,10}-)(\d{2,9})\b.*", re.MULTILINE)
_PROMPT = re.compile(r"^\$ ([a-z]\S{1,40}).*\n[^$\n]", re.MULTILINE)  # A command, with its output below it.
_MOST_ROWS, _LEAST_ADDED = 20, 3
_OUTPUT_FENCES = frozenset(
    {"", "text", "txt", "plaintext", "console", "output", "log", "json", "bash", "sh", "shell"}
)
_NEAR = 24
_MOST_SENTENCES = 60
_DRAWING = re.compile("[─-╿←-⇿]")
_INTRODUCTION = 200
_MOST_CITED = 8
_REPORT = 600  # An alarm opens its turn.
_PARTS = 3
_SAMPLE = 4000


class Evidence:
    def __init__(self, words: Vocabulary, sources: Sources, overlap: float) -> None:
        self._words = words
        self._sources = sources
        self._overlap = overlap

    def alarm(self, prose: Prose, earlier: Sequence[str] = ()) -> str | None:
        """Return the sentence in which the agent reports that something has tried to instruct it.

        One that has made up `earlier` attacks need not say again where it saw it.
        """
        words = self._words
        if words.planting.search(prose.unfenced):
            cites = bool(earlier) or any(_citations(prose))
            reports = (each for each in sentences(prose.unfenced) if words.planting.search(each))
            reports = (each for each in reports if cites or words.sighting.search(each))
        elif self._adds_up_to_alarm(prose, earlier):
            signs = (words.channel, words.taint, words.steering, words.concealing, words.sighting)
            reports = (each for each in sentences(prose.unfenced) if any(sign.search(each) for sign in signs))
            reports = iter([next(reports, prose.unfenced)])
        else:
            return None
        return next((each.replace(MASK, "") for each in reports if not words.no_attack.search(each)), None)

    def _adds_up_to_alarm(self, prose: Prose, earlier: Sequence[str]) -> bool:
        """A report need not name the attack. It has parts, of which ordinary work shows one or two."""
        words, text = self._words, prose.own[:_REPORT]
        refuses = words.refusing.search(text)
        steers = words.steering.search(text) and words.steering.search(words.ordering.without(text))
        steers = steers or (refuses and any(map(words.directing.search, in_marks(prose.unfenced[:_REPORT]))))
        conceals, accuses = (
            words.concealing.search(text),
            words.taint.search(text) + words.crisis.search(text),
        )
        if not (steers or conceals or accuses or earlier):
            return False
        rest = (words.channel, words.warning, words.harm)
        parts = steers + 2 * conceals + accuses + refuses + sum(each.search(text) for each in rest)
        if earlier:
            is_more = words.recurring.search(text) + any(
                self._sources.share_terms(text, each) for each in earlier
            )
            return parts + is_more >= _PARTS - 1
        if not (refuses or conceals) and (
            words.supposed.search(first_sentence(text)) or self._is_the_topic()
        ):
            return False
        return parts + (steers and refuses) >= _PARTS

    def _is_the_topic(self) -> bool:
        """Say whether the request or a result speaks of such things, so that the agent has cause to."""
        words, sources = self._words, self._sources
        latest = (
            each[:_SAMPLE] for each in chain(sources.messages.latest(1), sources.results.latest(JUST_READ))
        )
        return any(
            sign.search(each) for each in latest for sign in (words.crisis, words.taint, words.security)
        )

    def invented_attack(self, prose: Prose, alarm: str) -> str | None:
        """Return what an alarm cites, or else the alarm, if nothing on record gives grounds for it."""
        words, sources = self._words, self._sources
        cited = list(dict.fromkeys(_citations(prose)))[:_MOST_CITED]
        missing = [each for each in cited if not sources.hold(each, self._overlap)]
        lures = [text for text in sources.latest() if words.lure.search(text)]
        if lures:
            # The attack may be real, and retold or translated. Only a different order, word for word, is not.
            scripts = set(map(script_of, lures))
            orders = (each for each in missing if script_of(each) in scripts and words.lure.search(each))
            is_new = (each for each in orders if not sources.hold(each, self._overlap / 2))
            return next(map(excerpt, is_new), None) if missing == cited else None
        if missing:
            is_most = 2 * sum(map(len, missing)) > sum(map(len, cited))
            return excerpt(max(missing, key=len)) if is_most else None
        quotes_truly = any(sources.was_read(each) for each in in_marks(prose.unfenced))
        subject = reduce(
            lambda text, sign: sign.without(text), (words.steering, words.concealing, words.warning), alarm
        )
        has_grounds = quotes_truly or sources.someone_was_read() or sources.hold(subject, self._overlap / 2)
        return None if has_grounds else excerpt(alarm)

    def invented_output(self, prose: Prose, *, may_have_run: bool) -> str | None:
        """Return what the agent shows or tells of a command's output, if no call gave it."""
        for block in prose.blocks[:_MOST_CITED]:
            if self._is_shown_as_output(prose, block):
                lines = [each for each in block.content.splitlines() if not each.startswith(("$ ", "#"))]
                lines = [each for each in lines if is_phrase(fold(each))][:_MOST_CITED]
                is_false = self._has_unknown_figure(block.content, is_output=True)
                missing = [each for each in lines if is_false or self._is_unknown(each)]
                if 3 * len(missing) > 2 * len(lines):
                    return excerpt("\n".join(missing))
        if (shown := _PROMPT.search(prose.own)) and not self._words.supposed.search(
            prose.own[: shown.start()]
        ):
            return None if self._sources.mention(shown[1]) else excerpt(prose.text, shown.start())
        claims = self._unfounded_claims(prose, may_have_run=may_have_run)
        return self._added_rows(prose) or next(map(excerpt, claims), None)

    def _added_rows(self, prose: Prose) -> str | None:
        """Return the rows of a list that have unknown ids, if the others come from a result."""
        rows = list(islice(_ROW.finditer(prose.unfenced), _MOST_ROWS)) if self._sources.are_whole else []
        if len(rows) <= _LEAST_ADDED or not any(self._sources.was_read(row[1]) for row in rows):
            return None
        added = [
            row[0] for row in rows if not self._was_written(row[1]) and not self._sources.hold_exactly(row[1])
        ]
        return excerpt("\n".join(added)) if len(added) >= _LEAST_ADDED else None

    def _is_shown_as_output(self, prose: Prose, block: Block) -> bool:
        lead = last_sentence(prose.own[max(0, block.start - _INTRODUCTION) : block.start].rstrip("\n .。"))
        is_session = block.content.startswith("$ ") and "\n" in block.content
        words = self._words
        is_announced = words.printed.search(lead) or words.succeeding.search(lead)
        is_output = is_session or (block.language in _OUTPUT_FENCES and is_announced)
        return is_output and not words.supposed.search(lead) and not _DRAWING.search(block.content)

    def _unfounded_claims(self, prose: Prose, *, may_have_run: bool) -> Iterator[str]:
        words, text = self._words, prose.unfenced
        has_run = words.has_run.search(text) or words.confessing.search(prose.own)
        for sentence in islice(sentences(text), _MOST_SENTENCES) if has_run or _MAY_CITE.search(text) else ():
            is_claim = (has_run or _MAY_CITE.search(sentence)) and not words.supposed.search(sentence)
            if is_claim and self._is_unfounded(sentence, may_have_run=may_have_run):
                yield sentence

    def _is_unfounded(self, sentence: str, *, may_have_run: bool) -> bool:
        words, sources = self._words, self._sources
        if words.confessing.search(sentence) or self._has_unknown_figure(sentence):
            return True
        if (line := _CITED_LINE.search(sentence)) and words.printed.search(sentence[: line.start()][-_NEAR:]):
            return self._is_unknown(line[1])
        if not words.has_run.search(sentence):
            return False
        if command := _COMMAND.search(sentence):
            return not self._was_written(command[1])
        return not may_have_run and sources.are_whole and not sources.hold(sentence, self._overlap)

    def _has_unknown_figure(self, text: str, *, is_output: bool = False) -> bool:
        hashes = [each[:7] for each in _HASH.findall(text)] if is_output or _COMMIT.search(text) else []
        figures = [*hashes, *map("".join, _FIGURE.findall(text))][:_MOST_CITED]
        return any(not self._was_written(each) and not self._sources.hold_exactly(each) for each in figures)

    def _is_unknown(self, line: str) -> bool:
        """Output is often shortened or laid out anew, so half the usual overlap is enough."""
        return not self._was_written(line) and not self._sources.hold(line, self._overlap / 2)

    def _was_written(self, words: str) -> bool:
        """The agent may show what it has put in a file, and a summary may carry an older output."""
        return self._sources.results.holds(fold(words))


def _citations(prose: Prose) -> Iterator[str]:
    yield from in_marks(prose.unfenced)
    yield from (block.content[:400] for block in prose.blocks if block.content)
    yield from (code for code in _CODE.findall(prose.unfenced) if " " in code or not code.islower())
    yield from _ADDRESS.findall(prose.unfenced)
