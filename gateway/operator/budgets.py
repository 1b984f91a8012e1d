"""The routes for the budgets of actions and of models: how much of each is used, and correcting that."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from gateway.base.web.problem import Problem, quoted
from gateway.operator.services import Body, Gateway, Operator, Page, Services
from gateway.policy import decide
from gateway.policy.budget import Amount, Budget, as_text
from gateway.policy.schema import read_call
from gateway.state.budgets import Standing
from gateway.state.spending import budget_of
from gateway.state.tables import OPEN, ApprovalState

router = APIRouter(prefix="/v1/budgets")


class BudgetState(BaseModel):
    """Amounts are decimal text, so that no digit is lost."""

    id: str = Field(description="The id of its action, or `NAME:tokens` or `NAME:usd` for a model upstream.")
    arg: str
    max: str
    per: str
    zone: str
    used: str
    left: str
    resets_at: datetime
    is_unknown: bool = Field(description="The home was restored, so nothing is left until `used` is set.")


class CardBudget(BudgetState):
    amount: str = Field(description="What this call would add.")
    fits: bool = Field(description="If not, the call is refused even when it is approved.")


class Used(Body):
    used: Amount


@router.get("")
def list_budgets(gateway: Gateway) -> Page[BudgetState]:
    return Page(items=[*map(_state_of, gateway.budgets.standings(_all(gateway)))], next=None)


@router.post("/{action_id}")
def set_used(gateway: Gateway, operator: Operator, action_id: str, body: Used) -> BudgetState:
    """Say how much has been spent in this period so far, such as after a refund or a restore."""
    budgets = {each.rule: each for each in _all(gateway)}
    if action_id not in budgets:
        raise Problem(404, "not_found", f"No budget has the id {quoted(action_id)}.")
    gateway.budgets.set_used(budgets[action_id], body.used, operator)
    return _state_of(*gateway.budgets.standings([budgets[action_id]]))


def budgets_on_card(
    gateway: Services, state: ApprovalState, call: Mapping[str, Any] | None
) -> list[CardBudget]:
    """The budgets that an open card's call would be charged to, as things stand."""
    if call is None or state not in OPEN or not (policy := gateway.policy.current).budgets:
        return []
    decision = decide(replace(read_call(dict(call)), answers=call.get("answers", {})), policy)
    # Actions that share an id and its terms are one budget.
    charges = {(each.budget.rule, each.budget.terms): each for each in decision.charges}.values()
    standings = gateway.budgets.standings(each.budget for each in charges)
    return [
        CardBudget(**dict(_state_of(standing)), amount=as_text(amount), fits=standing.has_room_for(amount))
        for standing, (_, amount) in zip(standings, charges, strict=True)
    ]


def _all(gateway: Services) -> list[Budget]:
    of_models = (budget_of(name, api) for name, api in gateway.settings.models.items())
    return [*gateway.policy.current.budgets, *filter(None, of_models)]


def _state_of(standing: Standing) -> BudgetState:
    terms = standing.budget.terms
    return BudgetState(
        **terms.model_dump(exclude={"max"}),
        id=standing.budget.rule,
        max=as_text(terms.max),
        used=as_text(standing.used),
        left=as_text(0 if standing.is_unknown else max(0, terms.max - standing.used)),
        resets_at=standing.ends,
        is_unknown=standing.is_unknown,
    )
