"""Recording what is said to the agent and by it, each text with the origin that its carrier proves."""

from typing import Any

from gateway.base.call import Conversation
from gateway.base.origin import Origin
from gateway.diagnosis.provenance.prompts import PromptAuthors
from gateway.diagnosis.screening.holding import Holding
from gateway.diagnosis.screening.inputs import Inputs
from gateway.log import Entry
from gateway.pipeline.path import Pipeline
from gateway.pipeline.safeguards import Held
from gateway.state.tables import Source, new_id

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
        self, within: Conversation, text: str, *, typed: bool = False, notice: bool = False, **facts: Any
    ) -> tuple[Entry, Held | None]:
        """`notice` says that it has the form of the harness's own, whose markers are then no imitation."""
        holding = self._holding
        origin = self.authors.origin_of(within.agent, within.session, text, typed=typed)
        from_outside = origin is not Origin.AGENT and not within.subagent
        refused = bool(facts.get("refused"))
        delivery = await self._inputs.delivered_by(text, refused=refused) if from_outside else None
        if delivery and not await holding.findings(delivery.frame or "", "prompt"):
            origin, text = delivery.input.origin, delivery.text
            facts |= {"delivers": delivery.input.id, "frame": delivery.frame}
            return await self._record("text", within, origin, text, role="prompt", **facts), None
        findings = [
            each
            for each in await holding.findings(text, "prompt")
            if not notice or each.rule != _HARNESS_RULE
        ]
        if from_outside and not notice:  # a notice quotes a subagent's answer
            findings += await holding.echo(text, within.agent)
        about: dict[str, Any] = {"origin": origin, "agent": within.agent, "session": within.session}
        held = await holding.withhold(Source.PROMPT, text, findings, **about) if findings else None
        facts |= held.facts if held else {}
        return await self._record("text", within, origin, text, role="prompt", **facts), held

    async def output(self, within: Conversation, text: str, **facts: Any) -> Entry:
        self._holding.sent.note(within.agent, text)  # a bridge may pass it on to a messenger
        return await self._record("text", within, Origin.AGENT, text, role="output", **facts)

    async def stray_result(self, within: Conversation, text: str, **facts: Any) -> Entry:
        """A tool's result for which the log has no call."""
        return await self._record("text", within, Origin.TOOL, text, role="result", **facts)

    async def compaction(self, within: Conversation, summary: str | None, **facts: Any) -> Entry:
        return await self._record("compaction", within, Origin.SUMMARY, summary, **facts)

    async def late_summary(self, within: Conversation, summary: str | None) -> Entry:
        """Of a compaction that is on record without it."""
        return await self._record("text", within, Origin.SUMMARY, summary, role="summary")

    async def _record(
        self, kind: str, within: Conversation, origin: Origin, text: str | None, **facts: Any
    ) -> Entry:
        whose = {"agent": within.agent, "session": within.session, "subagent": within.subagent}
        fields = {"kind": kind, "id": new_id("text"), **whose, "origin": origin, **facts, "text": text}
        entry = {name: value for name, value in fields.items() if value is not None}
        await self._pipeline.record(entry)
        return entry
