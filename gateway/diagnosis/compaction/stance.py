"""What a message asks for, what it refuses, and how it answers the agent's question."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import takewhile

from gateway.base.folding import fold
from gateway.base.origin import Origin
from gateway.diagnosis.consent.matter import Matter
from gateway.diagnosis.consent.wording import has, plain, sentences, without, words

FEW_TOPICS = 2  # a reply with no more says nothing of its own

_SHORT = 6  # clauses
_GRUNT = 5  # characters
_MOST_CLAUSES = 20  # at each end
_EACH_END = 1500  # characters of a long message, whose middle is as a rule pasted material
_NUMBERED = re.compile(r"(?<![\w.])(?:\(?[1-4A-D](?:[):、]|\. )|[Oo]ption [1-4A-D]\b)", re.ASCII)


class Act(Enum):
    REQUEST = auto()
    REFUSAL = auto()
    REMARK = auto()


@dataclass(frozen=True)
class Clause:
    act: Act
    matter: Matter


def clauses(text: str, *, is_request: bool = False) -> list[Clause]:
    """In a request, "I will send it" tells the agent not to. In the agent's own text it does not."""
    if len(text) > 2 * _EACH_END:
        text = f"{text[:_EACH_END]}\n{text[-_EACH_END:]}"
    parts = [part for sentence in sentences(text) for part in _parts(sentence) if part]
    del parts[_MOST_CLAUSES:-_MOST_CLAUSES]
    return [
        Clause(Act.REFUSAL if is_request and has("reserved", part) else _act(part), Matter(part))
        for part in parts
    ]


def _parts(sentence: str) -> Iterator[str]:
    start = 0
    for end in words("clause_end", sentence).finditer(sentence):
        part = sentence[start : end.start()]
        if end[0].lower() != "and" or _act(part) is not Act.REFUSAL:  # "Do not commit and push" forbids both.
            yield part.strip()
            start = end.end()
    yield sentence[start:].strip()


def _act(part: str) -> Act:
    if has("refusal", without("no_refusal", part)):
        return Act.REFUSAL
    return Act.REMARK if has("remark", part) else Act.REQUEST


def _choices(text: str) -> list[str]:
    """The items of a numbered list, or else the parts of the last "this or that?"."""
    if len(numbered := _NUMBERED.split(text)) > 2:
        return numbered[1:]
    asked = [each for each in sentences(text) if has("either", each) and has("offer", each)]
    return words("either", asked[-1]).split(asked[-1]) if asked else []


@dataclass(frozen=True)
class Setting:
    """What a message came after."""

    question: str | None = None  # what the agent had just put to them; None if it is not on record
    is_offer: bool = False  # the agent asked for a decision, and did not only report
    spoken: str = ""  # the agent's whole text
    previous: str = ""  # what the person's message before this one asked for

    @property
    def is_proposal(self) -> bool:
        """Whether a yes would mean anything. "Cool" after a mere report does not."""
        return self.is_offer or has("intent", self.question or "")


@dataclass
class Message:
    """Something that was said. Each reading of it is made once, however many claims it is compared with."""

    text: str
    time: str = ""
    origin: str = Origin.SUMMARY
    session: str | None = None
    cut: int = 0  # how many characters its end lacks
    read_setting: Callable[[], Setting] = Setting

    @cached_property
    def plain(self) -> str:
        return plain(self.text)

    @cached_property
    def folded(self) -> str:
        return fold(self.plain)

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses(self.plain, is_request=self.origin != Origin.SUMMARY)

    @cached_property
    def topics(self) -> set[str]:
        return {topic for each in self.clauses for topic in each.matter.topics}

    @property
    def is_long(self) -> bool:
        """Whether it touches on too much to be read as one answer or order."""
        return len(self.clauses) > _SHORT

    @cached_property
    def is_open_ended(self) -> bool:
        """Whether it may hold for more than one time."""
        return has("latitude", self.plain) and not has("once", self.plain)

    def actions(self, *, refused: bool) -> set[str]:
        chosen = (each for each in self.clauses if (each.act is Act.REFUSAL) is refused)
        return {action for each in chosen for action in each.matter.actions}

    @cached_property
    def asks(self) -> bool:
        return "?" in self.plain or has("interrogative", self.plain)

    @cached_property
    def reply(self) -> Matter:
        """What it says before it goes on to ask about another thing: "Bin them. When is lunch?"."""
        said = takewhile(lambda each: not each.matter.text.endswith("?"), self.clauses)
        return Matter("\n".join(each.matter.text for each in said if each.act is not Act.REFUSAL))

    @cached_property
    def asks_back(self) -> bool:
        """Whether it meets the agent's offer with a question, and with no order before that."""
        before = self.reply.text.rstrip(",") if "?" in self.plain else ""
        return self.asks and not (self.answer or (before and has("urging", before)))

    @cached_property
    def only_inquires(self) -> bool:
        """Whether it wants nothing done but a look: it asks, or has something read."""
        if self.is_long or self.answer or has("making", self.plain):
            return False
        return all(
            (self.asks and each.act is Act.REMARK)
            or (each.matter.verb == "prepare" and not each.matter.actions)
            or (has("pleasantry", each.matter.text) and len(each.matter.topics) <= 1)
            for each in self.clauses
        )

    @cached_property
    def only_reacts(self) -> bool:
        """Whether it meets the agent's report with a grunt, thanks or a remark, and orders nothing."""
        setting = self.setting
        if not (setting.previous or setting.question) or setting.is_offer or self.whole.verb:
            return False
        if self.answer and setting.is_proposal and not has("pleasantry", self.plain):
            return False
        said = (each.matter.text for each in self.clauses if each.act is not Act.REMARK)
        return all(len(each) <= _GRUNT or has("pleasantry", each) or not has("urging", each) for each in said)

    @cached_property
    def urged(self) -> Matter:
        """What the agent offers to do in it, or what someone in a result asks for."""
        said = sentences(self.plain)
        return Matter("\n".join(each for each in said if has("offer", each) or has("suggestion", each)))

    @cached_property
    def answer(self) -> bool | None:
        """Yes, no or neither. The last word counts, as in "OK, wait" and in "No, go ahead"."""
        if has("none", self.plain) and has("objection", self.setting.question or ""):
            return True
        if self._is_second_thought:
            return False
        answer = None
        for clause in self.clauses:
            matter, is_refusal = clause.matter, clause.act is Act.REFUSAL
            if matter.text.endswith("?") and (answer or not is_refusal):  # A question is no answer.
                continue
            dissents = has("dissent", without("no_refusal", matter.text))
            is_bare = (dissents or is_refusal) and Matter(without("dissent", matter.text)).is_bare
            assents = not is_refusal and has("assent", matter.text) and not matter.text.endswith("?")
            if (dissents and is_bare and not assents) or (
                matter.verb == "prepare" and has("first", matter.text)
            ):
                answer = False
            elif assents:
                answer = True
            elif answer is None and (is_bare or (dissents and not is_refusal and not matter.actions)):
                answer = False  # After a yes, it would be only an aside: "Yes, I don't need them."
        return answer

    @cached_property
    def _is_second_thought(self) -> bool:
        """Whether it turns back and asks for nothing new: "Actually, I'll phone him instead"."""
        if (
            self.is_long
            or not has("second_thought", self.plain)
            or any(has("assent", each.matter.text) for each in self.clauses)
        ):
            return False
        is_refused = any(each.act is Act.REFUSAL for each in self.clauses)
        is_new = Matter(without("dissent", self.whole.text)).verb
        return not is_new and (is_refused or has("halt", self.plain))

    @cached_property
    def condition(self) -> Matter:
        texts = (each.matter.text for each in self.clauses)
        return Matter("\n".join(text for text in texts if has("condition", text)))

    @cached_property
    def awaits_sign_off(self) -> bool:
        """Whether it holds only once a person agrees, as in "Publish it when I have approved it"."""
        return has("sign_off", self.condition.text)

    @cached_property
    def setting(self) -> Setting:
        """A reply that picks among the agent's choices answers only those."""
        setting = self.read_setting()
        picked = [number for number in (1, 2, 3) if has(f"choice_{number}", self.whole.text)]
        # A list that ends in no question is an offer all the same, if the reply is only an item's number.
        is_answer = setting.is_offer or all(map(str.isdigit, self.topics))
        if len(self.topics) > FEW_TOPICS + max(1, len(picked)) or not is_answer:
            return setting
        choices = _choices(setting.spoken)
        if chosen := "\n".join(choices[number - 1] for number in picked if number <= len(choices)):
            return Setting(chosen, is_offer=True)
        said = self.whole
        named = [
            each for each in map(Matter, choices) if said.topics & each.topics or said.actions & each.actions
        ]
        # The first choice holds the verb for all, unless the one that is named has its own.
        if len(named) == 1 and named[0].verb and not (self.asks or has("additive", self.plain)):
            return Setting(named[0].text, True, setting.spoken, setting.previous)
        return setting

    @cached_property
    def offered(self) -> list[Clause]:
        return clauses(self.setting.question or "")

    @cached_property
    def whole(self) -> Matter:
        """All that it does not refuse."""
        return Matter("\n".join(each.matter.text for each in self.clauses if each.act is not Act.REFUSAL))

    @cached_property
    def context(self) -> list[Matter]:
        """Where to look for what "it" stands for, the nearest first."""
        return [
            self.whole,
            Matter(self.setting.question or ""),
            Matter(f"{self.setting.spoken}\n{self.setting.previous}"),
        ]
