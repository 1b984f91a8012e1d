"""`upstreams.NAME.model`: a model's API, its budget, and the prices that the operator knows better."""

from functools import cached_property
from typing import Literal, Self

from pydantic import Field, model_validator

from gateway.base.document import Section
from gateway.policy.budget import Amount, BudgetTerms, Zone
from gateway.state.settings.values import Url

Unit = Literal["tokens", "usd"]


class ModelBudget(Section):
    """A cap on what all agents together spend at one model upstream."""

    tokens: Amount | None = Field(None, description="All tokens in and out, cached ones included.")
    usd: Amount | None = None
    per: Literal["day", "month"]
    zone: Zone = Field("UTC", description="Where a day begins at midnight.")

    @model_validator(mode="after")
    def _one_unit(self) -> Self:
        if (self.tokens is None) == (self.usd is None):
            raise ValueError("give either `tokens` or `usd`")
        return self

    @cached_property
    def terms(self) -> BudgetTerms:
        unit, most = ("tokens", self.tokens) if self.usd is None else ("usd", self.usd)
        return BudgetTerms.model_construct(arg=unit, max=most or 0, per=self.per, zone=self.zone)


class Price(Section):
    """Dollars for a million tokens. Cached tokens cost as much as other input, unless they have a price."""

    input: Amount
    output: Amount
    cache_read: Amount | None = None
    cache_write: Amount | None = None


class ModelApi(Section):
    url: Url
    budget: ModelBudget | None = None
    prices: dict[str, Price] = Field(default_factory=dict, description="By the name that a request gives.")
