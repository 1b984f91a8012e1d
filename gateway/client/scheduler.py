"""When to compact a conversation, and how.

- The caller's list is never changed. It is replaced only after a whole summary is on record and the brief
  is in hand, so any failure leaves the conversation as it was.
- A call in flight holds back everything. A failing call holds back the model's choice, but not the backstop.
"""

from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from gateway.base.folding import fold
from gateway.client.conversation import (
    ACKNOWLEDGED,
    Brief,
    Handover,
    History,
    KeptMessage,
    folded,
    operators_own,
)
from gateway.client.errors import GatewayError, field
from gateway.client.flows import Flows
from gateway.client.messages import (
    Reply,
    estimate,
    is_out_of_turn,
    is_overflow,
    read_reply,
    read_turn,
)
from gateway.client.rubric import Quote, Rubric

T = TypeVar("T")
Purpose = Literal["probe", "summary"]
Ask = Callable[[Purpose, list[Any]], Awaitable[Any]]  # sends messages, and returns the model's response

_KEPT_SHARE = 0.1  # of the window, for the messages that stay beside a summary
_TEXT_SHARES = (0.6, 0.3, 0.15)  # of the window; our count of tokens is only an estimate
_CRAMPED = 0.75  # of the backstop
_REMEMBERED = 16  # compactions, whose work a quotation may still come from
_SUMMARISE = (
    "This is a routine request from the program that runs you. Call no tool, and do no work now. "
    "Write a short summary of the work above. It will take the work's place, and you will carry on from it. "
    "{} Say that someone asked for or approved something only if you can quote their words."
)


@dataclass(frozen=True)
class Outcome:
    compacted: bool
    reason: str
    error: Exception | None = None


@dataclass(frozen=True)
class Timing:
    window: int
    min_rounds: int = 3
    min_tokens: int = 40_000
    probe_every: int = 2
    backstop: float = 0.8

    def __post_init__(self) -> None:
        for name, least in (("window", 1), ("min_rounds", 0), ("min_tokens", 0), ("probe_every", 1)):
            if not getattr(self, name) >= least:
                raise ValueError(f"`{name}` is {least} or more.")
        if not 0 < self.backstop < 1:
            raise ValueError("`backstop` is a share of the window between 0 and 1, such as 0.8.")


class _Unusable(Exception):
    """The model answered, but not with a summary."""


class Scheduler:
    """Decides when one conversation is compacted, and does it. Without a `gateway` there is no brief."""

    def __init__(self, rubric: Rubric, timing: Timing, ask: Ask, gateway: Flows | None = None) -> None:
        self._rubric = rubric
        self._timing = timing
        self._ask_model = ask
        self._gateway = gateway
        self._handover = Handover(int(timing.window * _KEPT_SHARE))
        self._probed_at: int | None = None
        self._replaced: deque[str] = deque(maxlen=_REMEMBERED)  # folded
        self._in_turns = False
        self.last = Outcome(False, "no step yet")

    async def step(self, messages: list[T], usage: Any, force: bool = False) -> list[T]:
        history = History(messages)
        tokens = history.tokens(usage)
        forced = "forced" if force else "the backstop is reached" if self._is_full(history, tokens) else None
        if reason := self._held_back(history, tokens, bool(forced)):
            self.last = Outcome(False, reason)
            return messages
        try:
            if self._gateway:  # while it is down, a summary would be paid for and then thrown away
                await self._gateway.ask("GET", "/readyz")
            self.last = Outcome(True, forced) if forced else await self._probe(history)
            if self.last.compacted:
                return await self._compact(messages, history, tokens, bool(forced))
        except Exception as error:  # `ask` is the caller's function, and may raise anything
            self.last = Outcome(False, f"failed: {str(error) or type(error).__name__}", error)
        return messages

    def _is_full(self, history: History, tokens: int) -> bool:
        """Where a compaction leaves little room below the backstop, the next would come in every round."""
        window = self._timing.window
        backstop = self._timing.backstop * window
        lasting = tokens - sum(turn.tokens for turn in (*history.work, *history.unanswered))
        if history.handover and lasting >= _CRAMPED * backstop:
            backstop = max(backstop, (lasting + window) / 2)
        return tokens >= backstop

    def _held_back(self, history: History, tokens: int, forced: bool) -> str | None:
        timing, rounds = self._timing, history.rounds
        if not rounds:
            return "nothing to summarise"
        if history.in_flight:
            return "a call is in flight"
        if forced:
            return None
        if rounds < timing.min_rounds:
            return "too few rounds"
        if tokens < timing.min_tokens:
            return "too few tokens"
        if self._probed_at is not None and 0 <= rounds - self._probed_at < timing.probe_every:
            return "probed lately"
        return "the same call keeps failing" if history.failing else None

    async def _probe(self, history: History) -> Outcome:
        self._probed_at = history.rounds
        reply = await self._ask("probe", history, self._rubric.probe)
        judgement = self._rubric.judge(reply.words)
        if judgement.compact and (missing := await self._made_up(judgement.quotes, history)):
            return Outcome(False, f"evidence not found: {missing.text!r}")
        return Outcome(judgement.compact, judgement.reason)

    async def _made_up(self, quotes: Iterable[Quote], history: History) -> Quote | None:
        """The first quotation that never occurred. A summary is no evidence, since it may be made up too.

        Nor is a call or a result in the log: where the model is reached through the gateway, those also hold
        each summary, and the very answer that is being checked.
        """
        work, older = folded(history.work), (folded(history.opening), *self._replaced)
        for quote in dict.fromkeys(quotes):
            if any(fold(quote.text) in text for text in ([work] if quote.recent else [work, *older])):
                continue
            hits = [] if quote.recent or not history.handover else await self._hits(quote.text)
            if not any(hit["origin"] not in ("summary", "gateway") and "tool" not in hit for hit in hits):
                return quote
        return None

    async def _hits(self, phrase: str) -> list[Any]:
        return field(await self._gateway.check(phrase), "hits", list) if self._gateway else []

    async def _ask(self, purpose: Purpose, history: History, question: str) -> Reply:
        """Some endpoints, such as Mistral's, refuse a question straight behind a result."""
        while True:
            try:
                messages = history.followed_by(question, in_turns=self._in_turns)
                return read_reply(await self._ask_model(purpose, messages))
            except Exception as error:
                if self._in_turns or not is_out_of_turn(error):
                    raise
                self._in_turns = True

    async def _compact(self, messages: list[Any], history: History, tokens: int, forced: bool) -> list[Any]:
        summary = await self._summary(history, tokens, forced)
        brief = await self._brief_after(self._gateway, summary, history) if self._gateway else Brief()
        # Another task or thread may have added to the caller's list meanwhile.
        added = [read_turn(message) for message in messages[len(history.turns) :]]
        if any(turn.role == "assistant" or turn.results for turn in added):
            raise RuntimeError("the conversation went on while it was being summarised")
        unanswered = [*history.unanswered, *added]
        written = self._handover.write(summary, brief, history)
        if any(turn.is_prompt for turn in unanswered) or history.work[-1].role == "assistant":
            written.append({"role": "assistant", "content": ACKNOWLEDGED})
        self._probed_at = None
        self._replaced.append(folded(history.work))
        return [*(turn.message for turn in history.opening), *written, *(turn.message for turn in unanswered)]

    async def _brief_after(self, gateway: Flows, summary: str, history: History) -> Brief:
        """A brief has only the operator's last few messages, so the others are looked up in the log."""
        await gateway.record("summary", summary)
        answer = await gateway.brief()
        whole = [each for each in field(answer, "operator_messages", list) if not field(each, "cut", int)]
        said = [KeptMessage(*(field(each, name, str) for name in KeptMessage._fields)) for each in whole]
        with suppress(GatewayError):  # the rest is kept, with no author
            for text in self._handover.to_look_up(said, history):
                said += operators_own(text, await self._hits(text))
        return Brief(field(answer, "text", str), said)

    async def _summary(self, history: History, tokens: int, forced: bool) -> str:
        """When it cannot wait, a conversation that yields no summary is put to the model as one plain text.

        That fits however far one result has overshot the window, and tempts no model to call a tool.
        """
        question, window = _SUMMARISE.format(self._rubric.summary), self._timing.window
        try:
            return _usable(await self._ask("summary", history, question), tokens)
        except Exception as error:
            too_long = tokens > window or is_overflow(error)  # each endpoint has its own words for it
            if not (forced and (too_long or isinstance(error, _Unusable))):
                raise
        shares = list(_TEXT_SHARES)
        while True:
            text = f"{_as_one_text(history, int(window * shares.pop(0)))}\n\n{question}"
            try:
                response = await self._ask_model("summary", [{"role": "user", "content": text}])
            except Exception as error:
                if not (shares and is_overflow(error)):
                    raise
            else:
                return _usable(read_reply(response), tokens)


def _usable(reply: Reply, tokens: int) -> str:
    if reply.turn.calls:
        raise _Unusable("the model called a tool instead of summarising")
    if not reply.finished:
        raise _Unusable("the summary was cut off or refused")
    if not reply.words:
        raise _Unusable("the summary is empty")
    if estimate(reply.words) >= tokens:
        raise _Unusable("the summary is no shorter than the conversation")
    return reply.words


def _as_one_text(history: History, room: int) -> str:
    """The conversation in about `room` tokens. The longest texts lose their middle first."""
    entries = []
    for turn in (*history.opening, *history.handover, *history.work):
        entries += [("tool result", result.text) for result in turn.results]
        if turn.text and turn.role != "system":
            entries.append(("you" if turn.role == "assistant" else "input", turn.text))
        entries += [("your call", f"{call.tool} {call.arguments}") for call in turn.calls]
    sizes = sorted(estimate(text) for _, text in entries)
    while sizes and sizes[0] * len(sizes) <= room:
        room -= sizes.pop(0)
    lines = []
    for who, text in entries:
        if sizes and estimate(text) >= sizes[0]:
            half = len(text) * room // len(sizes) // estimate(text) // 2
            text = f"{text[:half]} […] {text[len(text) - half :]}"
        lines.append(f"{who}: " + text.replace("\n", "\n  "))  # so that no text starts an entry of its own
    return "\n".join(lines)
