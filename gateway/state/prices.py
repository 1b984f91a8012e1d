"""What a request to a model costs, by the settings or by the list that the package `genai-prices` ships.

The list is never fetched anew, so a model that is newer than it has no price until the settings give one.
"""

from decimal import Decimal
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from gateway.log.records import Usage
from gateway.policy.budget import millionths
from gateway.state.settings.model_api import ModelApi, Price

if TYPE_CHECKING:
    from genai_prices.data_snapshot import DataSnapshot
    from genai_prices.types import ModelInfo, Provider

LONGEST_MODEL = 200
_COUNTS = (
    *("input_tokens", "output_tokens", "web_searches"),
    *("cache_read_tokens", "cache_write_tokens", "cache_write_1h_tokens"),
)


@cache
def price_list() -> "DataSnapshot":
    """The first call takes a third of a second and 12 MB, which a gateway with no model never pays."""
    from genai_prices.data_snapshot import get_snapshot

    return get_snapshot()


def cost(api: ModelApi, model: str, usage: Usage) -> int | None:
    """In millionths of a dollar, rounded up. None if the model's price is unknown.

    A provider may answer with another model than was asked for, and bills for the one that answered.
    """
    answered = usage.get("model", model)
    if price := api.prices.get(answered) or api.prices.get(model):
        return _at(price, usage)
    if not (listed := _listed(api.url, answered[:LONGEST_MODEL]) or _listed(api.url, model[:LONGEST_MODEL])):
        return None
    from genai_prices import Usage as Counts

    provider, entry = listed
    figures: dict[str, Any] = dict(usage)
    counts = Counts(**{name: figures.get(name, 0) for name in _COUNTS})
    found = entry.calc_price(counts, provider, price_context=usage.get("tier"))
    # A model that is billed by the minute or the page is not free, but we cannot count what it costs.
    is_billed_otherwise = usage["input_tokens"] and not found.total_price and str(found.model_price)
    return None if is_billed_otherwise else millionths(found.total_price)


def is_known(api: ModelApi, model: str) -> bool:
    return model in api.prices or _has_listed_price(api.url, model[:LONGEST_MODEL])


@lru_cache(256)
def _has_listed_price(url: str, model: str) -> bool:
    return cost(ModelApi.model_construct(url=url), model, Usage(input_tokens=1, output_tokens=1)) is not None


def _at(price: Price, usage: Usage) -> int | None:
    read, written = usage.get("cache_read_tokens", 0), usage.get("cache_write_tokens", 0)
    parts = (
        (usage["input_tokens"] - read - written, price.input),
        (usage["output_tokens"], price.output),
        (read, price.input if price.cache_read is None else price.cache_read),
        (written, price.input if price.cache_write is None else price.cache_write),
    )
    return millionths(Decimal(sum(tokens * each for tokens, each in parts)).scaleb(-12))


@lru_cache(256)
def _listed(url: str, model: str) -> "tuple[Provider, ModelInfo] | None":
    """A host that the list does not know is taken to charge what the model's maker does.

    The list's own lookup by a model's name is passed over, since it remembers every name that it is given.
    """
    listing = price_list()
    try:
        providers = [listing.find_provider(None, None, url)]
    except LookupError:
        providers = [
            each
            for each in listing.providers
            if each.model_match and each.model_match.is_match(model.lower())
        ]
    entries = ((each, each.find_model(model, all_providers=listing.providers)) for each in providers)
    return next(((provider, entry) for provider, entry in entries if entry), None)
