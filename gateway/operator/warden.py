"""The one route that a warden's token opens."""

import asyncio

from fastapi import APIRouter

from gateway.base.warden_wire import POLL_SECONDS, ROUTE, AgentOrder, Orders, Report
from gateway.base.web.problem import Problem
from gateway.operator.gate import Gateway, Operator

router = APIRouter()


@router.post(ROUTE)
async def report(gateway: Gateway, warden: Operator, report: Report) -> Orders:
    """A warden reports and gets its orders. If neither side has news, the answer waits for a kill."""
    switch = gateway.switch
    news = switch.wardens.hear(warden, report)
    if report.epoch == switch.order.epoch and not report.is_busy:
        await asyncio.wait([asyncio.wrap_future(news)], timeout=POLL_SECONDS)
    if switch.may_be_stale:  # an epoch that goes back would make an old resume look new
        raise Problem(503, "state_unavailable", "This replica has lost the database, so it has no orders.")
    order = switch.order
    wanted = {
        agent: AgentOrder(
            stage=order.stage_of(agent), killed=order.killed(agent), resumed=order.resumed(agent)
        )
        for agent in report.agents
    }
    return Orders(epoch=order.epoch, agents=wanted, log_head=gateway.log.head())
