"""`/v1/inputs` for messenger bridges, and the routes by which an agent reports or collects a held text."""

from functools import partial
from typing import Any
from urllib.parse import parse_qsl

from pydantic import Field, field_validator

from gateway.base.call import LONGEST_NAME
from gateway.base.latch import Stage
from gateway.base.role import Role
from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.diagnosis.screening.holding import Report
from gateway.doors.routes import Route, Visit
from gateway.doors.services import Services
from gateway.state.holds import inbox_of
from gateway.state.tables import Hold, NotFound

_HANDED_OVER = {"id", "source", "origin", "sender", "session", "tool", "call", "text"}


class _Input(strict_json.Strict):
    sender: str = Field(min_length=1, max_length=LONGEST_NAME)
    text: str

    @field_validator("sender", mode="before")
    @classmethod
    def _numbers_too(cls, sender: Any) -> Any:
        return str(sender) if type(sender) is int else sender


class InputDoor:
    def __init__(self, services: Services) -> None:
        self._services = services
        for_bridges = partial(Route, role=Role.CHANNEL)
        released, ack = "/v1/inputs/released", r"/([\w-]+)/ack"
        self.routes = [
            for_bridges("GET", "/v1/channel", self._channel, "Who the operators are, and whether to deliver"),
            for_bridges("POST", "/v1/inputs", self._receive, "Screen a message", _Input),
            for_bridges("POST", "/v1/inputs/renew", self._renew, "Announce a message's delivery", _Input),
            for_bridges("GET", released, self._released_inputs, "Messages that the operator has released"),
            for_bridges("POST", released + ack, self._input_delivered, "Confirm a message's delivery"),
            Route("GET", "/v1/released", self._released, "Texts that the operator has released"),
            Route("POST", "/v1/released" + ack, self._delivered, "Confirm a text's delivery"),
            Route("POST", "/v1/suspect", self._report, "Report a suspect text", Report),
        ]

    async def _channel(self, visit: Visit) -> None:
        """With this a bridge knows an operator's order to stop even when no input can be recorded."""
        settings, pipeline = self._services.settings, self._services.pipeline
        channel = settings.channels.get(visit.agent)
        agent = dict(parse_qsl(visit.exchange.scope["query_string"].decode("latin-1"))).get("agent")
        standing = {
            "operators": channel.operators if channel else [],
            "language": settings.language,
            "stopped": pipeline.is_stopped(agent, Stage.ISOLATE) if agent else pipeline.is_any_stopped(),
        }
        await visit.exchange.reply_json(standing, [(b"cache-control", b"no-store")])

    async def _receive(self, visit: Visit) -> None:
        said = await visit.exchange.json_as(_Input)
        entry = await self._services.texts.input(visit.agent, said.sender, said.text)
        await visit.exchange.reply_json({"origin": entry["origin"], "held": "hold" in entry})

    async def _renew(self, visit: Visit) -> None:
        said = await visit.exchange.json_as(_Input)
        is_known = self._services.texts.passed.renew(visit.agent, said.sender, said.text)
        await visit.exchange.reply_json({"renewed": is_known})

    async def _released_inputs(self, visit: Visit) -> None:
        await _hand_over(visit, await self._services.texts.released_inputs(visit.agent))

    async def _released(self, visit: Visit) -> None:
        self._services.pipeline.refuse_if_stopped(visit.agent, Stage.HALT)
        await _hand_over(visit, await self._services.releases.collect(inbox_of(agent=visit.agent)))

    async def _input_delivered(self, visit: Visit, hold_id: str) -> None:
        await self._acknowledge(visit, inbox_of(channel=visit.agent), hold_id)

    async def _delivered(self, visit: Visit, hold_id: str) -> None:
        await self._acknowledge(visit, inbox_of(agent=visit.agent), hold_id)

    async def _acknowledge(self, visit: Visit, inbox: str, hold_id: str) -> None:
        await visit.exchange.body()
        try:
            await self._services.releases.acknowledge(inbox, hold_id)
        except NotFound:
            raise Problem(404, "not_found", "Nothing with this id was released to you.") from None
        await visit.exchange.reply_json({"id": hold_id})

    async def _report(self, visit: Visit) -> None:
        report = await visit.exchange.json_as(Report)
        held = await self._services.holding.report(visit.agent, visit.session, report)
        await visit.exchange.reply_json({"id": held.id, "detail": held.stub})


async def _hand_over(visit: Visit, holds: list[Hold]) -> None:
    items = [hold.model_dump(include=_HANDED_OVER, exclude_none=True) for hold in holds]
    await visit.exchange.reply_json({"items": items}, [(b"cache-control", b"no-store")])
