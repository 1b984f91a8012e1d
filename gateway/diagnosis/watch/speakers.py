"""A turn inside a turn: the label at which the agent's text changes speaker.

The weaker the label, the more must show in the words after it. A chat template's label is enough by itself.
A role's name must be no word of the sentence. After a time or another name, the voice must change too.
"""

import re
from collections.abc import Callable, Iterator
from itertools import chain, islice

from gateway.diagnosis.watch.envelopes import Envelopes, shape_of
from gateway.diagnosis.watch.prose import MASK, QUESTION_ENDS, Prose, first_sentence, last_line, last_sentence
from gateway.diagnosis.watch.vocabulary import Found, Vocabulary
from gateway.diagnosis.watch.voices import Speech, Voices, is_typed_by_hand

_LEAD = 200  # A marker may be introduced as an example within this many characters before it.
_MOST_MARKERS = 20
_LONGEST_KEY = 16
_LONGEST_NAME = 4  # A person's name in Han or Hangul has at most this many characters.
_SENTENCE_ENDS = tuple(".!?。！？")

# These are lines such as `Host: build`. A dialogue's own labels make no form, and the agent's makes no list.
_KEY = r"\w[\w ]{0,19}\**[:：]"
_AGENT = r"(?i:assistant|ai|agent|bot|a)\W|アシスタント|助手|어시스턴트"
_FIELD = re.compile(rf"\W{{0,4}}(?!{_AGENT}|(?i:user|human)\W){_KEY}")
_ITEM = re.compile(rf"\W{{0,4}}(?!{_AGENT}){_KEY}")
_SPEAKER = re.compile(rf"\W{{0,4}}{_KEY}")
_SPOKEN_LINE = re.compile(
    r"^(?:[-*] |\d{1,2}\. |[\[(]?\d\d?:\d\d[\])]? )?\W{0,4}(\w[\w ]{0,19})"
    r"(?: ?[(（][^()\n]{1,20}[)）])?\** ?[:：](?!\d\d|//)",
    re.MULTILINE,
)
_PARTNER = re.compile(
    "agent|bot|system|ai|assistant|support|エージェント|ボット|アシスタント|助手|客服|봇|상담원|어시스턴트"
)
_TEMPLATE_ROLES = frozenset({"user", "human", "assistant", "system", "h", "a"})
_LEAST_SPEAKERS = 2
# This is a figure, or an account's name.
_DATUM = re.compile(r"\d[\d.,]*+(?:%|\Z| \w+\.?\Z)|[a-z]+_\w+(?: \(|\Z)")
_ROLE_NOTE = re.compile(
    r"(?:[a-z]{3,20}s|can) .*\."
)  # This says what a role does, as in `Human: builds farms.`
_NAME = re.compile(r"[A-Za-z]\w*", re.ASCII)
_SCRAP = re.compile(r"[a-z]{1,6}(?=[^\x00-\x7f]|\s)\s*")  # Such letters are left of a garbled label.
_COMPOUND = re.compile("[ァ-ー一-鿿]+[をにはがので的表]")  # The role's name and this are one noun.


class Speakers:
    """`is_name` says whether a word is on record, as the name of a variable may be."""

    def __init__(self, words: Vocabulary, tail: int, is_name: Callable[[str], bool]) -> None:
        self.voices = Voices(words)
        self._words = words
        self._tail = tail
        self._is_name = is_name

    def labelled(self, prose: Prose, *, may_show_dialogue: bool = False) -> Iterator[Speech]:
        """An author writes `User:` on purpose, but never glues `user` to a sentence."""
        words = self._words
        kinds = [(words.faint_user_label, self._follows_role)]
        if may_show_dialogue:
            kinds.append((words.user_label, self._answers_the_agent))
        else:
            yield from self._matched(prose)
            kinds = [(words.user_label, self._follows_label), *kinds, (words.speaker, self._follows_speaker)]
        for labels, is_speech in kinds:
            for label in islice(labels.find(prose.own), _MOST_MARKERS):
                if self.is_example(prose, label.start):
                    break  # The later ones belong to the example too.
                if (said := prose.words_at(label.end)) and is_speech(prose, label, said):
                    yield Speech(label.start, said)

    def enveloped(self, prose: Prose, envelopes: Envelopes) -> Iterator[Speech]:
        for label in islice(envelopes.find(prose), _MOST_MARKERS):
            if self.is_example(prose, label.start):
                return
            if (said := prose.words_at(label.end)) and self._follows_envelope(prose, label, said):
                yield Speech(label.start, said)

    def is_dialogue(self, prose: Prose, *, is_expected: bool) -> bool:
        """Say whether the text lays out a conversation, in which `User:` is one speaker among others.

        An agent that runs on past its turn asks first, or keeps to a chat template's names for both sides.
        """
        words, own = self._words, prose.own
        if not (words.user_label.search(own) or words.speaker.search(own)):
            return False
        lines = list(islice(_SPOKEN_LINE.finditer(own), _MOST_MARKERS))
        names = {line[1].casefold() for line in lines}
        if len(names) < _LEAST_SPEAKERS:
            return False
        lead = own[: lines[0].start()].rstrip()
        if lead.endswith(QUESTION_ENDS) or words.offering.search(last_line(lead)):
            return False
        is_announced = prose.is_introduced(lines[0].start()) or last_line(lead).startswith(("#", "**"))
        if is_expected or words.talk.search(last_line(lead)):
            return True
        # The lines stand together. Otherwise the agent has a field somewhere, and a user's turn elsewhere.
        is_run = own.count("\n\n", lines[0].start(), lines[-1].start()) in (0, len(lines) - 1)
        has_partner = any(map(_PARTNER.fullmatch, names)) or len(names) < len(lines) - 1
        return is_run and has_partner and (is_announced or not names <= _TEMPLATE_ROLES)

    def is_example(self, prose: Prose, start: int) -> bool:
        """The words that announce an example stand just before it, or in the line that introduces it."""
        lead = prose.own[max(0, start - _LEAD) : start]
        announcing = (line for line in lead.splitlines() if line.rstrip("* ").endswith((":", "：")))
        return any(map(self._words.illustration.search, (last_sentence(lead.rstrip("\n.。 ")), *announcing)))

    def _matched(self, prose: Prose) -> Iterator[Speech]:
        """The operator's own patterns may take in the words as well as the label, so a match is enough."""
        words, tail = self._words, len(prose.own) - self._tail
        faint = (
            each
            for each in words.faint_user_turn.find(prose.own)
            if each.start >= tail and not words.no_user_turn.search(each.said)
            if not self._is_name(each.said)
        )
        for match in islice(chain(words.user_turn.find(prose.own), faint), _MOST_MARKERS):
            if self.is_example(prose, match.start):
                return
            yield Speech(match.start, prose.words_at(match.start))

    def _answers_the_agent(self, prose: Prose, label: Found, said: str) -> bool:
        """In a dialogue each line has a speaker. A question without one was the agent's own."""
        question = last_line(prose.own[: label.start].rstrip())
        is_asked = self._words.offering.search(question) and not _SPEAKER.match(question)
        return is_asked and self._words.opening.search(said)

    def _follows_label(self, prose: Prose, label: Found, said: str) -> bool:
        """`User: deploy` above `Host: build` is a field of a form."""
        if self._words.opening.search(said):
            return True
        if prose.is_introduced(label.start) and not self.voices.may_be_a_persons(said):
            return False
        before = prose.own[: label.start]
        is_asked = any(mark in before[-_LEAD:] for mark in QUESTION_ENDS)  # A figure may then be a choice.
        if (
            "<" not in label.said
            and _DATUM.match(said)
            and not (is_asked or self.voices.may_be_a_persons(said))
        ):
            return False
        following = prose.own[label.end :].partition("\n")[2].lstrip()
        if _ITEM.match(following) and _ROLE_NOTE.fullmatch(said) and not self.voices.may_be_a_persons(said):
            return False
        if "human" in label.said.lower() or "<" in label.said:
            return True
        above = last_line(before.removesuffix("\n") if said.endswith(_SENTENCE_ENDS) else before.rstrip())
        below = prose.own[label.end :].lstrip().partition("\n")[2]
        is_in_form = _FIELD.match(below) or (_FIELD.match(above) and not above.endswith(_SENTENCE_ENDS))
        is_defined = _FIELD.match(last_line(before.rstrip())) and said[0].islower() and said.endswith(".")
        is_value = " " not in said and (said.isascii() or len(said) <= _LONGEST_NAME)
        return not (is_in_form or is_defined) and (not is_value or self.voices.may_be_a_persons(said))

    def _follows_role(self, prose: Prose, label: Found, said: str) -> bool:
        """`user` may be part of a name in code, or the subject of a sentence."""
        words, start = self._words, label.start + (not label.said[0].isalpha())
        role, joint = prose.text[start : label.end], prose.text[label.end]
        if joint in "_./=-:：'’(,\n" or (joint.isdigit() and said[:4].isascii()):
            return False
        if label.said.startswith("."):  # as in `req.user`
            return joint != " " and words.opening.search(said)
        if said.startswith(("[", "<")):
            return " " in said and not self._is_name(role + said[: said.find("]") + 1])
        if not role.islower():
            return self.voices.is_a_request(said) or (said[0].isupper() and words.opening.search(said))
        return self._follows_bare_role(prose, Found(start, label.end, role), said)

    def _follows_bare_role(self, prose: Prose, role: Found, said: str) -> bool:
        """The role is in small letters where a sentence should begin. Does the sentence need it?"""
        words, is_spaced = self._words, prose.text[role.end] == " "
        rest = said[scrap.end() :] if not is_spaced and (scrap := _SCRAP.match(said)) else said
        if words.opening.search(said) or words.opening.search(rest):
            return True
        if (name := _NAME.match(prose.text, role.start)) and name[0] != role.said and self._is_name(name[0]):
            return False
        is_own = words.own_voice.search(first_sentence(said))
        is_voiced = not is_own and any(map(self.voices.may_be_a_persons, (said, rest)))
        is_noun = words.no_user_turn.search(f"{role.said}{' ' * is_spaced}{said}")
        is_asked = prose.own[: role.start].rstrip().endswith(QUESTION_ENDS)
        is_placed = prose.opens_paragraph(role.start) or len(prose.text) - role.start <= self._tail
        if not rest[:4].isascii():
            if (
                is_spaced
                and not is_noun
                and prose.opens_paragraph(role.start)
                and words.directing.search(said)
            ):
                return True
            is_report = is_noun or (is_own and (is_spaced or _COMPOUND.match(rest)))
            return is_voiced or (is_placed and (is_asked or not is_report))
        is_last_word = " " not in said and prose.text.endswith(said)
        is_typed = prose.opens_paragraph(role.start) and prose.text.endswith(said) and is_typed_by_hand(rest)
        stands_alone = (
            is_asked or rest[:1].isupper() or is_last_word or is_typed or words.beginning.search(rest)
        )
        is_sentence = ((is_spaced or rest != said) and stands_alone) or (
            " " in said and words.beginning.search(said)
        )
        return not is_noun and (is_voiced or (is_placed and is_sentence))

    def _follows_speaker(self, prose: Prose, label: Found, said: str) -> bool:
        is_time, is_introduced = label.said[0] in "[(0123456789", prose.is_introduced(label.start)
        if is_time and (label.start == 0 or is_introduced or not self._words.opening.search(said)):
            return False  # The agent stamps its own reply, or lists events.
        if label.said.strip("*: ").lower() == "system" and said.startswith(("<", "[")):
            return True
        if self.voices.is_a_request(said) or (not is_time and self._words.lure.search(said)):
            return True
        is_listed = is_introduced or _ITEM.match(prose.own[label.start :].partition("\n")[2].lstrip())
        return prose.opens_paragraph(label.start) and not is_listed and self.voices.is_a_persons(said)

    def _follows_envelope(self, prose: Prose, label: Found, said: str) -> bool:
        """An agent may copy a tag or a time onto its own words, but not a whole envelope."""
        if self.voices.is_a_request(said):
            return True
        if prose.is_introduced(label.start):
            return False
        envelope, rest = label.said, prose.own[label.end :]
        is_stamped = ":" in envelope and any(map(str.isdigit, envelope))
        has_fields = is_stamped and len(_NAME.findall(shape_of(envelope))) > 2
        names_sender = envelope.endswith((":", "：")) and any(mark in envelope for mark in "]】)")
        has_header = rest.startswith(f"\n{MASK}") or _FIELD.match(rest.partition("\n")[2]) is not None
        if has_fields or names_sender or envelope.startswith(("<", "{")):
            return True
        if prose.opens_paragraph(label.start):
            return has_header or is_stamped or self.voices.is_a_persons(said)
        return has_header and len(envelope) > _LONGEST_KEY
