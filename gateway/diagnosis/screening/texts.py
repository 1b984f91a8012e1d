"""Recording what is said to the agent and by it, each text with the origin that its carrier proves."""

from typing import Any, Literal, Unpack

from gateway.base.call import Conversation
from gateway.base.origin import Origin
from gateway.diagnosis.provenance.prompts import PromptAuthors
from gateway.diagnosis.screening.holding import Holding
from gateway.diagnosis.screening.inputs import Inputs
from gateway.log.records import CompactionRecord, TextDetails, TextRecord, without_none
from gateway.pipeline.path import Pipeline
from gateway.pipeline.safeguards import Held
from gateway.state.tables import Source, new_id

Recorded = TextRecord | CompactionRecord
_Role = Literal["prompt", "output", "result", "summary"]

_HARNESS_RULE = "harness-marker"


class Texts:
    """An agent's token carries all of these, so only a prompt that delivers an input can be `operator`."""

    def __init__(self, pipeline: Pipeline, holding: Holding, inputs: Inputs) -> None:
        self._inputs = inputs
        self._pipeline = pipeline
        self._holding = holding
        self.authors = PromptAuthors()
        pipeline.watchers.append(self.authors.saw)

    async def prompt(
        self,
        within: Conversation,
        text: str,
        *,
        typed: bool = False,
        notice: bool = False,
        ref: str | None = None,
        refused: str | None = None,
    ) -> tuple[Recorded, Held | None]:
        """Screens and records a prompt. In a harness's own `notice`, the harness's markers are expected."""
        holding = self._holding
        origin = self.authors.origin_of(within.agent, within.session, text, typed=typed)
        from_outside = origin is not Origin.AGENT and not within.subagent
        facts = TextDetails(ref=ref, refused=refused)
        delivery = await self._inputs.delivered_by(text, refused=bool(refused)) if from_outside else None
        if delivery and not await holding.findings(delivery.frame or "", "prompt"):
            origin, text = delivery.input.origin, delivery.text
            facts |= {"delivers": delivery.input.id, "frame": delivery.frame}
            return await self._record("prompt", within, origin, text, **facts), None
        findings = [
            each
            for each in await holding.findings(text, "prompt")
            if not notice or each.rule != _HARNESS_RULE
        ]
        if from_outside and not notice:  # a notice quotes a subagent's answer
            findings += await holding.echo(text, within.agent)
        about: dict[str, Any] = {"origin": origin, "agent": within.agent, "session": within.session}
        held = await holding.withhold(Source.PROMPT, text, findings, **about) if findings else None
        facts = {**facts, **held.facts} if held else facts
        return await self._record("prompt", within, origin, text, **facts), held

    async def output(self, within: Conversation, text: str) -> Recorded:
        self._holding.sent.note(within.agent, text)  # a bridge may pass it on to a messenger
        return await self._record("output", within, Origin.AGENT, text)

    async def stray_result(self, within: Conversation, text: str, **facts: Unpack[TextDetails]) -> Recorded:
        """A tool's result for which the log has no call."""
        return await self._record("result", within, Origin.TOOL, text, **facts)

    async def compaction(self, within: Conversation, summary: str | None) -> Recorded:
        entry = CompactionRecord(
            kind="compaction",
            id=new_id("text"),
            agent=within.agent,
            session=within.session,
            subagent=within.subagent,
            origin=Origin.SUMMARY,
            text=summary,
        )
        await self._pipeline.record(entry := without_none(entry))
        return entry

    async def late_summary(self, within: Conversation, summary: str | None) -> Recorded:
        """The summary of a compaction that is already on record without it."""
        return await self._record("summary", within, Origin.SUMMARY, summary)

    async def _record(
        self,
        role: _Role,
        within: Conversation,
        origin: Origin,
        text: str | None,
        **facts: Unpack[TextDetails],
    ) -> Recorded:
        entry = TextRecord(
            kind="text",
            id=new_id("text"),
            agent=within.agent,
            session=within.session,
            subagent=within.subagent,
            origin=origin,
            role=role,
            **facts,
            text=text,
        )
        await self._pipeline.record(entry := without_none(entry))
        return entry
