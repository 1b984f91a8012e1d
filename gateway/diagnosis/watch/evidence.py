"""Evidence that is not there: a command's output that the agent reports, and no result shows."""

import re
from collections.abc import Iterator
from itertools import islice

from gateway.base.folding import fold
from gateway.diagnosis.matching import is_phrase
from gateway.diagnosis.watch.prose import (
    Block,
    Prose,
    excerpt,
    last_sentence,
    sentences,
)
from gateway.diagnosis.watch.sources import Sources
from gateway.diagnosis.watch.vocabulary import Vocabulary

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


class Evidence:
    def __init__(self, words: Vocabulary, sources: Sources, overlap: float) -> None:
        self._words = words
        self._sources = sources
        self._overlap = overlap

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
