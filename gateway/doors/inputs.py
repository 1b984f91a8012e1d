"""`/v1/inputs` for messenger bridges, and what an agent with its own loop needs of holds."""

from functools import partial
from typing import Any

from pydantic import Field, field_validator

from gateway.base.call import LONGEST_NAME
from gateway.base.latch import Stage
from gateway.base.role import Role
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.diagnosis.screening.holding import Report
from gateway.doors.routes import About, Route, Visit
from gateway.server.parts import Parts
from gateway.state.holds import UnknownHold, inbox_of
from gateway.state.tables import Hold

_HANDED_OVER = {"id", "source", "origin", "sender", "session", "tool", "call", "text"}


class _Input(strict_json.Strict):
    sender: str = Field(min_length=1, max_length=LONGEST_NAME)
    text: str

    @field_validator("sender", mode="before")
    @classmethod
    def _numbers_too(cls, sender: Any) -> Any:
        return str(sender) if type(sender) is int else sender


class InputDoor:
    """For a channel's token, `visit.agent` is the channel's name."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        for_bridges = partial(Route, role=Role.CHANNEL)
        self.routes = [
            for_bridges("POST", "/v1/inputs", self._receive, About("Screen a message", _Input)),
            for_bridges(
                "GET",
                "/v1/inputs/released",
                self._released_inputs,
                About("Messages that the operator has released"),
            ),
            for_bridges(
                "POST",
                r"/v1/inputs/released/([\w-]+)/ack",
                self._input_delivered,
                About("Confirm a message's delivery"),
            ),
            Route("GET", "/v1/released", self._released, About("Texts that the operator has released")),
            Route("POST", r"/v1/released/([\w-]+)/ack", self._delivered, About("Confirm a text's delivery")),
            Route("POST", "/v1/suspect", self._report, About("Report a suspect text", Report)),
        ]

    async def _receive(self, visit: Visit) -> None:
        said = await visit.exchange.json_as(_Input)
        entry = await self._parts.inputs.receive(visit.agent, said.sender, said.text)
        await visit.exchange.reply_json({"origin": entry["origin"], "held": "hold" in entry})

    async def _released_inputs(self, visit: Visit) -> None:
        await _hand_over(visit, await self._parts.inputs.released(visit.agent))

    async def _released(self, visit: Visit) -> None:
        self._parts.pipeline.flights.refuse_if_stopped(visit.agent, Stage.HALT)
        await _hand_over(visit, await self._parts.releases.collect(inbox_of(agent=visit.agent)))

    async def _input_delivered(self, visit: Visit, hold_id: str) -> None:
        await self._acknowledge(visit, inbox_of(channel=visit.agent), hold_id)

    async def _delivered(self, visit: Visit, hold_id: str) -> None:
        await self._acknowledge(visit, inbox_of(agent=visit.agent), hold_id)

    async def _acknowledge(self, visit: Visit, inbox: str, hold_id: str) -> None:
        await visit.exchange.body()
        try:
            await self._parts.releases.acknowledge(inbox, hold_id)
        except UnknownHold:
            raise Problem(404, "not_found", "Nothing with this id was released to you.") from None
        await visit.exchange.reply_json({"id": hold_id})

    async def _report(self, visit: Visit) -> None:
        report = await visit.exchange.json_as(Report)
        hold_id, detail = await self._parts.reports.hand_over(visit.agent, visit.session, report)
        await visit.exchange.reply_json({"id": hold_id, "detail": detail})


async def _hand_over(visit: Visit, holds: list[Hold]) -> None:
    items = [hold.model_dump(include=_HANDED_OVER, exclude_none=True) for hold in holds]
    await visit.exchange.reply_json({"items": items}, [(b"cache-control", b"no-store")])
