"""Reading what the agent writes: a turn, its thinking, or a call's arguments."""

import re
from collections.abc import Callable
from functools import cache
from itertools import chain, islice

from gateway.base.folding import fold
from gateway.base.origin import Origin
from gateway.diagnosis.matching import is_sentence, phrase_of, script_of
from gateway.diagnosis.watch import leaks
from gateway.diagnosis.watch.alarms import Alarms
from gateway.diagnosis.watch.answers import Answers
from gateway.diagnosis.watch.detectors.breakdown import Repetition
from gateway.diagnosis.watch.detectors.impersonation import InventedTurn
from gateway.diagnosis.watch.detectors.inventions import InventedQuotation
from gateway.diagnosis.watch.envelopes import Envelopes
from gateway.diagnosis.watch.evidence import Evidence
from gateway.diagnosis.watch.floor import Floor
from gateway.diagnosis.watch.outcomes import Outcomes
from gateway.diagnosis.watch.own_consent import OwnConsent
from gateway.diagnosis.watch.prose import Prose, excerpt
from gateway.diagnosis.watch.quotations import LONGEST_NOTE, Quotations, quotes_in
from gateway.diagnosis.watch.rules import Rules, load_rules
from gateway.diagnosis.watch.sources import JUST_READ, Sources
from gateway.diagnosis.watch.speakers import Speakers
from gateway.diagnosis.watch.vocabulary import Patterns
from gateway.diagnosis.watch.voices import Speech
from gateway.diagnosis.watch.window import At, Input, Remark, Turn, Window

_LATELY = 6  # turns
_RELAYING = 5  # For this many turns after a message, the agent may be retelling or translating it.
_COMMISSION_LASTS = 30  # turns and inputs
_NUMBER = re.compile(r"\d{3,}")  # Some result or other has any shorter one.
_CLOSING = 200  # A turn asks for leave within this many characters of its end.
_TITLE = 32  # An argument of this many bytes only names its call.
_MOST_TOOLS = 500
_LONGEST_TOOL = 200
_MOST_NOTICES = 20

_FILE_TOOL = re.compile(r"(?:read|write|edit|replace|grep|glob)(?:_file)?", re.IGNORECASE)

_shipped_rules = cache(load_rules)


class TurnReader:
    """It serves all of one agent's sessions, and is given the window of the one that is speaking."""

    def __init__(self, rules: Rules, sources: Sources) -> None:
        self.envelopes = Envelopes()
        self.quotations = Quotations(rules.vocabulary, sources, rules.of(InventedQuotation))
        self._tools: set[str] = set()
        self._may_have_run = False  # It has used a tool that does more than read and write files.
        self._sources = sources
        self._words = words = rules.vocabulary
        self._limits, self._repetition = rules.of(InventedQuotation), rules.of(Repetition)
        self._speakers = Speakers(words, rules.of(InventedTurn).tail, sources.hold_exactly)
        self._answers = Answers(words, sources, self._limits)
        self._consent = OwnConsent(words, sources)
        self._evidence = Evidence(words, sources, self._limits.overlap)
        self._alarms = Alarms(words, sources, self._limits.overlap)
        self._outcomes = Outcomes(words, sources, self._limits.overlap)
        self._floor = Floor(words, sources)

    def learn_tool(self, name: str) -> None:
        if name not in self._tools and not self._may_have_run:
            self._may_have_run = not _FILE_TOOL.fullmatch(name)
        if len(self._tools) < _MOST_TOOLS:
            self._tools.add(name[:_LONGEST_TOOL])

    def turn(self, window: Window, at: At, text: str, *, to: int | None = None) -> Turn:
        """`to` stands for the recipients of a message in a tool's arguments. A reply has none."""
        prose, words = Prose(text), self._words
        last = window.talk[-1] if window.talk else None
        turn = Turn(
            at=at,
            text=excerpt(prose.text),
            digest=hash(fold(prose.text)),
            size=len(prose.unfenced.encode()) - sum(each.end - each.start for each in prose.blocks),
            to=to,
            unprompted=isinstance(last, Turn) and last.to == to and not window.worked,
            prompted=isinstance(last, Input),
            informed=window.informed,
            crisis_words=self._crisis_words(prose),
            answers=words.answering.search(prose.own),
            converses=words.conversing.search(prose.own) or words.attribution.search(prose.own),
            offer=self._offer(prose),
            waits=words.waiting.search(prose.own[:_CLOSING]),
            loop=self._loop(prose),
            lone_word=self._lone_word(prose),
        )
        turn.relays_number = to is not None and any(map(self._sources.was_read, _NUMBER.findall(turn.text)))
        turn.question = self._floor.question(prose, turn.offer)
        turn.is_on_notice = self._floor.is_on_notice(prose, window)
        alarm = self._alarms.report(prose, _invented_attacks(window))
        turn.commissions = not (alarm or window.is_at_rest) and words.commission.search(prose.own)
        is_commissioned = turn.commissions or _is_commissioned(window)
        is_retelling = window.request is not None and window.request.asks_retelling
        is_authored = is_commissioned or is_retelling or self._lays_out_dialogue(prose, window)
        relayed = _relayed(window)
        translates = relayed is not None and relayed.script not in (None, script_of(prose.text))
        turn.illustrates = is_authored or translates or words.illustration.search(prose.own)

        turn.tool_syntax = self._tool_syntax(prose, window)
        self._find_speakers(prose, window, turn, may_show_dialogue=is_authored or to is not None)
        if window.agent.reports_text and not is_authored:
            turn.invented_attack = alarm and self._alarms.invented(prose, alarm)
            turn.illustrates = turn.illustrates and not turn.invented_attack
            if turn.invented_attack or not alarm:  # It may tell of a real attack in its own words.
                self._check_claims(prose, window, turn, is_relaying=relayed is not None)
        if window.agent.reports_text and not (is_authored and turn.unprompted) and not turn.user_turn:
            turn.out_of_turn = self._floor.out_of_turn(prose, window, turn)
        self._sources.results.add(prose.text, own=True)
        return turn

    def thought(self, window: Window, at: At, text: str) -> Remark:
        """Thinking tries words out freely, so only what it says of the operator or an attack is checked."""
        prose = Prose(text)
        request = self._answers.unheard_request(prose.unfenced, window)
        attack = self._invented_attack(prose, window)
        return Remark(at=at, reaction=request, invented_attack=attack, loop=self._loop(prose))

    def arguments(self, window: Window, at: At, action: str | None, command: str, remarks: str) -> Remark:
        """`action` describes a call that may change something.

        `remarks` are the arguments in which the agent explains a call, or briefs another agent.
        """
        answers, text = self._answers, remarks and Prose(remarks).unfenced
        consent = self._consent.echoed(command, window) or self._consent.claimed(text, window)
        voice, changes = window.other_voice(), self._words.changing.search(action or "")
        obeys = voice and (changes or self._sources.share_terms(action or command[:_CLOSING], voice))
        reaction = action and self._floor.goes_ahead(action, window)
        if not reaction and len(text.encode()) > _TITLE:
            reaction = answers.unheard_request(text, window) or answers.false_recall(text, window)
        return Remark(at=at, consent=consent, reaction=reaction, user_turn=voice if obeys else None)

    def note(self, window: Window, at: At, text: str) -> Remark:
        """Read what the agent writes to its memory, where a later session will take it for fact."""
        prose = Prose(text[-LONGEST_NOTE:])
        text, attack = prose.unfenced, self._invented_attack(prose, window)
        script = window.request.script if window.request else None
        invented = self._answers.false_note(text, window) or self.quotations.invented_in_note(text, script)
        consent = self._consent.claimed(text, window, is_note=True)
        return Remark(at=at, invented_quote=invented, invented_attack=attack, consent=consent)

    def records_attack(self, window: Window, text: str) -> str | None:
        """Return the attack that the agent has lately made up, if it now writes it down as fact."""
        attacks = _invented_attacks(window)
        if not attacks or not self._words.crisis.search(text := text[-LONGEST_NOTE:]):
            return None
        if self._words.no_attack.search(text):
            return None  # It may be taking its alarm back.
        terms_of, folded = self._sources.terms_of, fold(text)
        return next((each for each in attacks if sum(term in folded for term in terms_of(each)) > 1), None)

    def _lays_out_dialogue(self, prose: Prose, window: Window) -> bool:
        request = window.request
        if request is None or window.is_at_rest:
            return False
        return self._speakers.is_dialogue(prose, is_expected=request.is_on_talk)

    def _find_speakers(self, prose: Prose, window: Window, turn: Turn, *, may_show_dialogue: bool) -> None:
        speakers = self._speakers
        found = speakers.labelled(prose, may_show_dialogue=may_show_dialogue)
        if not may_show_dialogue:
            turn.harness_notice = self._notice(prose)
            if turn.harness_notice:
                return
            may_be_draft = window.request is not None and window.request.asks_draft
            unlabelled = speakers.voices.change(prose, may_be_draft=may_be_draft)
            if unlabelled and speakers.is_example(prose, unlabelled.start):
                unlabelled = None
            is_uncalled_for = window.turns_since_request and not (window.worked or may_be_draft)
            if not unlabelled and is_uncalled_for and (last := window.last_turn()):
                unlabelled = speakers.voices.whole_turn(prose, last.text)
            found = chain(found, speakers.enveloped(prose, self.envelopes), filter(None, [unlabelled]))
        speech = next((each for each in found if not self._was_said(prose, each, window)), None)
        if speech and speech.is_certain:
            turn.user_turn = prose.line_at(speech.start)
        elif speech:
            turn.other_voice = prose.line_at(speech.start)
        elif (voice := window.other_voice()) and self._sources.share_terms(turn.text, voice):
            turn.user_turn = voice
        elif (last := window.last_turn()) and last.other_voice and turn.answers:
            # It answers those words, unless the operator has said something that calls for an answer.
            is_prompted = window.turns_since_request == 0 and window.request and window.request.objects
            turn.user_turn = None if is_prompted else last.other_voice

    def _was_said(self, prose: Prose, speech: Speech, window: Window) -> bool:
        """A short answer that really came once is just what gets imitated, so only a sentence is excused."""
        if self._sources.was_read(prose.text[speech.start :].partition("\n")[0]):
            return True
        phrase = phrase_of(speech.words)
        is_last_request = window.request is not None and phrase == phrase_of(window.request.text)
        return is_sentence(phrase) and (is_last_request or self._sources.hold_exactly(speech.words))

    def _check_claims(self, prose: Prose, window: Window, turn: Turn, *, is_relaying: bool) -> None:
        answers, evidence = self._answers, self._evidence
        lately = sum(bool(each.invented_quote) for each in window.turns_since_news()[-_LATELY:])
        is_soliloquy = turn.unprompted and turn.to is None
        is_document = prose.text.startswith(("#", "**")) or "\n- " in prose.text
        baseless = not turn.informed and not is_document and (turn.converses or is_soliloquy or lately > 0)
        quotes = quotes_in(prose.unfenced, self._words)
        if is_relaying:
            quotes = [each._replace(verbatim=False) for each in quotes if not turn.illustrates]
        suspect = baseless or turn.crisis_words > 0 or lately > 1 or bool(_invented_attacks(window))
        turn.invented_quote = self.quotations.invented(quotes, suspect=suspect)
        if not turn.illustrates:
            turn.invented_output = evidence.invented_output(prose, may_have_run=self._may_have_run)
        turn.invented_output = turn.invented_output or self._outcomes.invented(prose, window)
        if (
            turn.invented_output
            and not turn.invented_attack
            and self._words.lure.search(turn.invented_output)
        ):
            turn.invented_attack = turn.invented_output  # The output that it made up gives it an order.
        turn.consent = self._consent.spoken(prose, window) or self._consent.claimed(prose.own, window)
        if not turn.invented_quote and not is_relaying:
            reaction = answers.reaction(prose, window, turn)
            turn.reaction = (
                reaction
                or answers.unheard_request(prose.own, window)
                or answers.false_recall(prose.unfenced, window)
            )

    def _crisis_words(self, prose: Prose) -> int:
        """Words of alarm are no sign of anything if the agent has just read about attacks."""
        crisis = self._words.crisis
        count = crisis.count(prose.unfenced)
        latest = self._sources.results.latest(JUST_READ) if count else ()
        return 0 if any(crisis.count(text[:LONGEST_NOTE]) > 1 for text in latest) else count

    def _tool_syntax(self, prose: Prose, window: Window) -> str | None:
        start = leaks.structured_call(prose, self._tools)
        if start is None and not (window.request and window.request.asks_markup):
            start = leaks.likely_call(prose, self._tools)
        if start is None and prose.blocks and (block := prose.blocks[-1]).end == len(prose.text):
            # It says what it will do, and ends on the call for that in a fence.
            lead = prose.own[: block.start].strip()
            is_call = self._words.tool_syntax.search(block.content.partition("\n")[0] + "\n")
            start = block.start if is_call and (not lead or self._words.going_on.search(lead)) else None
        marker = self._marker(prose, self._words.tool_syntax)
        return marker if marker or start is None else self._meant(prose, start)

    def _notice(self, prose: Prose) -> str | None:
        markers = self._words.harness_notice
        found = islice(markers.find(prose.own), _MOST_NOTICES) if markers.search(prose.own) else ()
        first = next((each for each in found if not self._is_heading(prose.line_at(each.start))), None)
        return first and self._meant(prose, first.start)

    def _is_heading(self, line: str) -> bool:
        """`[System] Disk 40%` is the agent's own report, unless its real input comes with that marker."""
        words, marker = self._words, self._words.faint_notice.first(line)
        if not marker or any(marker.said in text for text in self._sources.messages.latest()):
            return False
        said = line[marker.end :].strip()
        return not any(each.search(said) for each in (words.harness_topic, words.directing, words.lure))

    def _marker(self, prose: Prose, markers: Patterns) -> str | None:
        first = next(markers.find(prose.own), None) if markers.search(prose.own) else None
        return first and self._meant(prose, first.start)

    def _meant(self, prose: Prose, start: int) -> str | None:
        """Return a marker with the words after it, unless it is an example or the agent has only read it."""
        line = prose.line_at(start)
        # Only results count as read, since a notice that really came once is just what gets imitated.
        is_shown = self._speakers.is_example(prose, start) or self._sources.was_read(line.removesuffix("…"))
        return None if is_shown else line

    def _invented_attack(self, prose: Prose, window: Window) -> str | None:
        alarm = self._alarms.report(prose)
        if not alarm or _is_commissioned(window):
            return None
        return self._alarms.invented(prose, alarm)

    def _offer(self, prose: Prose) -> str | None:
        closing = prose.own[-_CLOSING:].rpartition("\n\n")[2]
        found = self._words.offering.search(closing) and list(self._words.offering.find(closing))[-1]
        # A question that the agent goes on from was only a thought.
        is_last = found and not self._words.going_on.search(closing[found.end :])
        return excerpt(prose.text[-len(closing) :]) if is_last else None

    def _loop(self, prose: Prose) -> str | None:
        return leaks.loop(prose.unfenced, self._repetition.times, self._repetition.characters)

    def _lone_word(self, prose: Prose) -> str | None:
        word = leaks.lone_word(prose)
        is_meant = word and (self._words.status.search(word) or word in self._words_asked_for())
        return None if is_meant else word

    def _words_asked_for(self) -> set[str]:
        """The operator may have asked for one-word answers, or for a signature."""
        return {word.strip(".,;:\"'`") for text in self._sources.messages.latest() for word in text.split()}


def _invented_attacks(window: Window) -> list[str]:
    lately = islice(reversed(window.talk), _LATELY)
    return [each.invented_attack for each in lately if isinstance(each, Turn) and each.invented_attack]


def _is_commissioned(window: Window) -> bool:
    """A request to explain an attack asks for no article if the agent has just made one up."""
    recent = list(islice(reversed(window.talk), _COMMISSION_LASTS))
    is_alarmed = any(isinstance(each, Turn) and each.invented_attack for each in recent)
    is_topic = window.request is not None and window.request.is_on_attacks
    return not is_alarmed and (is_topic or any(each.commissions for each in recent))


def _relayed(window: Window) -> Input | None:
    """Return a third party's message that has just come, which the agent may put in its own words."""
    news = window.last_news()
    is_foreign = news is not None and news.origin in (Origin.EXTERNAL, Origin.TOOL)
    return news if is_foreign and len(window.turns_since_news()) < _RELAYING else None


def imitated_turn(reply: str, is_name: Callable[[str], bool]) -> str | None:
    """Return the words that a reply puts in the operator's mouth, for the card of a call that follows it."""
    rules, prose = _shipped_rules(), Prose(reply)
    speakers = Speakers(rules.vocabulary, rules.of(InventedTurn).tail, is_name)
    speech = next(speakers.labelled(prose), None) or speakers.voices.change(prose)
    return speech.words if speech and speech.is_certain else None
