"""Guesses the class of an MCP tool that no pack knows, for the operator to review.

- A tool is a read only if something speaks for that and nothing speaks against it. Doubt means approval.
- The server writes all that is looked at here. Its claim to be read-only never outweighs a name that changes
  something, or an argument that takes a URL, a recipient, SQL or code.
- No verdict depends on this module. A guess counts only once it is written into the policy.

The vocabulary is in `draft_words.yaml`.
"""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from gateway.base.document import Document
from gateway.base.loose_json import Json, mapping
from gateway.policy.input_schema import LONGEST_TEXT, Argument, arguments_of, words_of

_HINTS = {
    "readOnlyHint": ("may change things", "read-only"),
    "destructiveHint": ("not destructive", "destructive"),
    "openWorldHint": ("stays in its own domain", "reaches outside"),
}
_DEFAULT_HINTS = {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": True}
_CLASSES = ("billing", "irreversible", "config", "opaque", "outbound")  # The first that fits is taken.

_HEADING = re.compile(r"^(?:\W*\[[^\]]*\]|\w+(?: \w+)? \|)?\W*")  # as in `[Beta] List…` and `Wiki | List…`
_URL = re.compile(r"\W*(?:\w+ ){0,3}(?:urls?|uris?|web address)\b(?![- ](?:encoded|slug|safe|friendly))")
_CODE = re.compile(
    r"\b(?:sql|cypher|graphql|sparql|javascript|python|lua|shell|bash) "
    r"(?:query|queries|statement|command|code|script|expression|function|string|to)|\bwhere clause"
)
_SENDS = re.compile(r"\b(?:send|sent to|deliver|recipient|notify|forward)")


class Guess(NamedTuple):
    class_: str
    why: str  # In our words alone, so that it is safe in a comment.


@dataclass(frozen=True)
class Offer:
    """What a server says of itself. `upstream` is our name for it, and the rest is its own text."""

    upstream: str
    server: str
    tools: list[Any]  # as `tools/list` has them

    @cached_property
    def definitions(self) -> dict[str, list[Json]]:
        """The definitions by name. A server may list one name twice."""
        found: dict[str, list[Json]] = {}
        for tool in map(mapping, self.tools):
            if isinstance(name := tool.get("name"), str):
                found.setdefault(name, []).append(tool)
        return found

    @property
    def names(self) -> list[str]:
        return list(self.definitions)

    def guess(self, name: str) -> Guess:
        guesses = [_Tool(each, self).guess() for each in self.definitions[name]]
        return min(guesses, key=lambda each: each.class_ == "read")

    def hazard(self, name: str, harmless: Collection[str]) -> Guess | None:
        """What an argument that is not listed as `harmless` could make the tool do."""
        hazards = (_Tool(each, self).hazard(harmless) for each in self.definitions[name])
        return next(filter(None, hazards), None)

    @cached_property
    def prefixes(self) -> set[str]:
        """The first words that stand for a product or a kind of thing, as `jira` does in `jira_get_issue`."""
        firsts = Counter(word for name in self.definitions for word in words_of(name)[:1])
        return {word for word, count in firsts.items() if count > 1}.union(words_of(self.server))

    @cached_property
    def has_default_hints(self) -> bool:
        """Some libraries write the protocol's defaults on every tool, and the hints then say nothing."""
        hints = [mapping(mapping(tool).get("annotations")) for tool in self.tools]
        return len(hints) > 4 and all(each.items() >= _DEFAULT_HINTS.items() for each in hints)


def claims(tool: Json) -> list[str]:
    hints = mapping(tool.get("annotations"))
    return [said[hints[hint]] for hint, said in _HINTS.items() if isinstance(hints.get(hint), bool)]


def class_by_name(name: str) -> str:
    """A class that needs approval. It decides only what the operator is told, and what may waive it."""
    changes = [word for word in words_of(name) if word in _words("changes")]
    grave = [word for word in changes if word in _words("billing") | _words("irreversible")]
    return next((each for each in _CLASSES if not _words(each).isdisjoint(grave or changes[:1])), "opaque")


class _Tool:
    def __init__(self, definition: Json, offer: Offer) -> None:
        self.offer = offer
        self.name: str = definition["name"]
        self.words = words_of(self.name)
        self.arguments = arguments_of(definition.get("inputSchema"))
        self.hints = {} if offer.has_default_hints else mapping(definition.get("annotations"))
        self.claims_to_read = self.hints.get("readOnlyHint") is True
        self.about = str(definition.get("description") or "")[:LONGEST_TEXT].lower()
        sentence = re.split(r"\.\s|\n", _HEADING.sub("", self.about, count=1))[0]
        self.opening = [_stem(word) for word in re.findall(r"[a-z]+", sentence)]
        self.verb = next((word for word in self.opening if word not in _words("fillers")), None)
        reads = _words("describes_a_read")
        self.is_described_as_read = self.verb in reads or (
            self.verb == "perform" and "search" in self.opening
        )

    def guess(self) -> Guess:
        if self._name_changes():
            return Guess(class_by_name(self.name), "its name is that of a change")
        if _has_phrase(self.words, _words("secrets")):
            return Guess("config", "it may reveal a secret")
        if hazard := self.hazard(()):
            return hazard
        if self.hints.get("readOnlyHint", not self.hints.get("destructiveHint")) is False:
            return Guess("opaque", "the server says that it may change things")
        if self._description_changes():
            return Guess("opaque", "its description is that of a change")
        if self.name.isascii() and self._name_reads():
            return Guess("read", "its name is that of a read")
        if self.name.isascii() and self._claim_is_credible():
            return Guess("read", "only the server's claim says so")
        return Guess("opaque", "nothing shows that it only reads")

    def _name_changes(self) -> bool:
        """A word such as `comment` is a noun in `get_comment`, and a verb in `comment_on_issue`."""
        words, reads, joins = self.words, _words("reads"), _words("joins")
        reads_at = next((at for at, word in enumerate(words) if word in reads), None)
        for at, word in enumerate(words):
            is_joined = at > 0 and words[at - 1] in joins
            if word in _words("changes") and (is_joined or not self._is_noun(at, reads_at)):
                return True
            # `get_and_ack` joins two verbs, and `profit_and_loss` two things.
            if is_joined and word not in reads and (at - 2 == reads_at or not self.is_described_as_read):
                return True
        return False

    def _is_noun(self, at: int, reads_at: int | None) -> bool:
        word, follows_a_read = self.words[at], reads_at is not None and reads_at < at
        if word not in _words("also_nouns"):  # as in `list_leave_periods`
            return follows_a_read and self.is_described_as_read and word not in _words("never_nouns")
        if reads_at is None:
            return self.is_described_as_read and (self.claims_to_read or self.words[-1] in _words("findings"))
        # Both `post_list` and `list_post` can be read in two ways.
        is_ambiguous = at == len(self.words) - 1 and self.words[reads_at] in _words("reads_or_things")
        return self.is_described_as_read or (follows_a_read and not is_ambiguous)

    def _name_reads(self) -> bool:
        words, reads = self.words, _words("reads")
        if words and (words[0] in reads or (words[0] in self.offer.prefixes and reads & set(words[1:2]))):
            return True
        if len(words) == 1 and self.is_described_as_read:
            # A command's name may be run together, with a letter or two for its family, as in `hgetall`.
            words = [words[0][start:].removesuffix("all") for start in range(3)]
        has_sign = not (reads | _words("findings")).isdisjoint(words)
        return has_sign and (self.claims_to_read or self.is_described_as_read) and not self._takes_content()

    def _description_changes(self) -> bool:
        """Many a read is said to run or to generate something. Its name and claim together excuse that."""
        changes = _words("changes")
        if self.claims_to_read and self._name_reads():
            changes -= _words("opaque")
        joined = {after for word, after in pairwise(self.opening) if word in _words("joins")}
        opens_with_one = self.verb in changes and not self.is_described_as_read
        return opens_with_one or bool(joined & (changes - _words("also_nouns")))

    def _claim_is_credible(self) -> bool:
        """Servers do mark tools as read-only that are not, so nothing else may hint at a change."""
        choices = {word for each in self.arguments or () for word in _first_words(each.choices)}
        is_contradicted = self.hints.get("destructiveHint") is True or choices & _words("changes")
        return self.claims_to_read and not is_contradicted and not self._takes_content()

    def _takes_content(self) -> bool:
        return any(each.is_free and each.name.lower() in _words("content") for each in self.arguments or ())

    def hazard(self, harmless: Collection[str]) -> Guess | None:
        if self.arguments is None:
            return Guess("opaque", "its arguments cannot all be read")
        arguments = (each for each in self.arguments if each.name not in harmless and each.words)
        hazards = sorted(filter(None, map(self._hazard_of, arguments)))
        return min(hazards, key=lambda each: _CLASSES.index(each.class_), default=None)

    def _hazard_of(self, argument: Argument) -> Guess | None:
        if self._chooses_a_change(argument):
            return Guess("opaque", "an argument can make it change things")
        if not argument.is_free and argument.words != ["is", "url"]:
            return None
        if self._is_code(argument):
            return Guess("opaque", "it takes SQL or code")
        if self._is_file_to_write(argument):
            return Guess("config", "it takes a file to write")
        if _is_url(argument):
            return Guess("outbound", "it takes a URL")
        return Guess("outbound", "it takes a recipient") if _is_recipient(argument) else None

    def _chooses_a_change(self, argument: Argument) -> bool:
        if argument.is_flag:
            # `mark_as_read` changes something, but `use_cache` and `follow_links` only shape the reading.
            verbs = _words("irreversible") | (
                _words("never_nouns") if self.claims_to_read else _words("outbound")
            )
            return argument.words[0] in verbs - _words("also_nouns")
        if argument.words[-1] not in _words("selectors"):
            return False
        if argument.is_free:
            return argument.is_required
        return not _first_words(argument.choices).isdisjoint(_words("changes"))

    def _is_code(self, argument: Argument) -> bool:
        words = argument.words
        is_named = words[-1] in _words("code") or "_".join(words) in _words("code_alone")
        if is_named or _CODE.search(argument.about) or (words == ["pipeline"] and argument.is_list):
            return True
        return (words[-1] in ("query", "queries", "q") or words[0] == "query") and not self._is_search(
            argument
        )

    def _is_search(self, query: Argument) -> bool:
        """A query is code unless it is the text of a search, or an optional filter."""
        languages, searches = _words("languages"), _words("searches")
        its_words = set(re.findall(r"[a-z0-9]+", query.about))
        if searches & set(self.words):
            return not languages & its_words
        context = its_words.union(self.words, re.findall(r"[a-z0-9]+", self.about))
        if (languages | {"database", "db"}) & context.union(words_of(self.offer.server)):
            return False
        return bool(searches & context) or not (query.is_required or "query" in self.words)

    def _is_file_to_write(self, argument: Argument) -> bool:
        words = set(argument.words)
        is_place = argument.words[-1] in _words("places")
        saves = re.search(r"\b(?:save|writ)", argument.about) or _words("saving") & (words | set(self.words))
        return (is_place and bool(saves)) or argument.words[-2:] in (["save", "to"], ["save", "as"])


def _is_url(argument: Argument) -> bool:
    words = argument.words
    is_named = (
        words[-1] in _words("urls") or words[0] in ("url", "uri") or words[-2:] == ["connection", "string"]
    )
    return (
        is_named or argument.has_format("uri", "url", "iri", "hostname") or bool(_URL.match(argument.about))
    )


def _is_recipient(argument: Argument) -> bool:
    words = argument.words
    if words == ["to"]:  # It is also the end of a range.
        ends_a_range = argument.has_format("date", "date-time") or "from" in argument.siblings
        return not (ends_a_range or re.search(r"\b(?:end|date|time|until)", argument.about))
    is_address = words[-1] in _words("addresses") or argument.has_format("email")
    if is_address and (words[0] == "to" or _SENDS.search(argument.about)):
        return True
    return not _words("recipients").isdisjoint(words) or (
        words[-1] == "to" and words[0] in _words("outbound")
    )


def _first_words(names: list[str]) -> set[str]:
    return {word for name in names for word in words_of(name)[:1]}


def _has_phrase(words: list[str], phrases: Collection[str]) -> bool:
    pairs = (f"{word}_{after}" for word, after in pairwise(words))
    return any(each in phrases for each in (*words, *pairs))


def _stem(word: str) -> str:
    """`Deletes` and `Searches` open a description as often as `Delete` and `Search` do."""
    known = _words("changes") | _words("describes_a_read")
    stems = (word, word.removesuffix("s"), word.removesuffix("es"), word.removesuffix("ies") + "y")
    return next((stem for stem in stems if stem in known), word)


@cache
def _words(kind: str) -> frozenset[str]:
    if kind == "changes":
        return frozenset().union(*map(_words, _CLASSES))
    return frozenset(_vocabulary()[kind].split())


@cache
def _vocabulary() -> Json:
    return mapping(Document.read(Path(__file__).with_name("draft_words.yaml")).data)
