"""The route for what agents have spent on models, hour by hour."""

from collections import defaultdict
from datetime import datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from gateway.operator.services import Gateway, Page
from gateway.policy.budget import MILLION, as_text
from gateway.state.tables import now

router = APIRouter(prefix="/v1/spending")


class HourOfSpending(BaseModel):
    since: datetime = Field(description="The full hour, or the start of a budget's period within it.")
    upstream: str
    agent: str
    model: str
    tokens: int
    usd: str | None = Field(description="Decimal text, or null if the model's price was unknown.")


@router.get("")
def list_spending(gateway: Gateway, days: Annotated[int, Query(ge=1, le=31)] = 31) -> Page[HourOfSpending]:
    """One item for each agent and model in each hour, newest first."""
    amounts = defaultdict[tuple[datetime, str, str, str], dict[str, int]](dict)
    for row in gateway.spending.since(now() - timedelta(days)):
        upstream, _, unit = row.rule.rpartition(":")
        amounts[row.used_at, upstream, row.agent or "", row.model or ""][unit] = row.amount
    items = [
        HourOfSpending(
            since=since,
            upstream=upstream,
            agent=agent,
            model=model,
            tokens=of.get("tokens", 0) // MILLION,
            usd=as_text(of["usd"]) if "usd" in of else None,
        )
        for (since, upstream, agent, model), of in sorted(amounts.items(), reverse=True)
    ]
    return Page(items=items, next=None)
