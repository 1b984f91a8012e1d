"""An action's `budget`, and the amount that a call asks of it. The pipeline does the counting.

An amount is read so that no server could take it for more:

- The argument must be there as the policy spells it, and in the body if there is one.
- Its repeats, its other spellings and its values in a list are added up. A negative one counts as nothing.
- Text must be plain digits. One parser reads `50000e-4` as 5, and another as 50000.
"""

import hashlib
import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta, tzinfo
from decimal import Decimal
from fractions import Fraction
from itertools import islice
from typing import Annotated, Any, Literal, NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from gateway.base.call import Call
from gateway.base.document import Section
from gateway.policy.fields import ABSENT, find, folded, keys_of

# Amounts are counted in whole millionths, so that sums are exact and fit a database's 64-bit integers.
MILLION = 1_000_000
_LARGEST = 10**12
_MOST_VALUES = 1000
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]{1,100}(\.[0-9]{1,100})?")


def millionths(value: object) -> int | None:
    """A number, rounded up. None for anything else."""
    if isinstance(value, float):
        value = Decimal(repr(value)) if math.isfinite(value) else None
    elif isinstance(value, str):
        value = Decimal(value) if _PLAIN_NUMBER.fullmatch(value) else None
    if isinstance(value, bool) or not isinstance(value, int | Decimal):
        return None
    return math.ceil(Fraction(value) * MILLION)


def as_text(amount: int) -> str:
    """The reverse of `millionths`, for an amount that is not negative."""
    whole, fraction = divmod(amount, MILLION)
    return f"{whole}.{fraction:06}".rstrip("0").rstrip(".")


def _checked_amount(written: object) -> int:
    if (amount := millionths(written)) is None or not 0 <= amount <= _LARGEST * MILLION:
        raise ValueError(f"expected a number from 0 to {_LARGEST}, such as 19.99, with no unit or separator")
    return amount


def _zone(name: str) -> str:
    try:
        _named_zone(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"this machine knows no time zone `{name}`; write one as Asia/Tokyo") from None
    return name


def _named_zone(name: str) -> tzinfo:
    return UTC if name == "UTC" else ZoneInfo(name)


def _argument(name: str) -> str:
    if not all(_keys(name)) or re.search(r"[\s*,]", name):
        raise ValueError("expected one argument's name, such as amount or purchase_units.amount.value")
    return name


def _keys(name: str) -> tuple[str, ...]:
    return tuple(key for part in name.split(".") for key in keys_of(part))


Amount = Annotated[int, BeforeValidator(_checked_amount), WithJsonSchema({"type": ["number", "string"]})]
Zone = Annotated[str, AfterValidator(_zone)]


class BudgetTerms(Section):
    """A cap on the sum of an argument, over all agents."""

    arg: Annotated[str, AfterValidator(_argument)]
    max: Amount
    per: Literal["day", "month"]
    zone: Zone = Field("UTC", description="Where a day begins at midnight.")

    def amount_of(self, call: Call) -> int | None:
        """None if the argument is missing, is no number, or has too many values to add up."""
        keys = _keys(self.arg)
        as_spelled = find(call.query if call.args is None else call.args, keys, fold=False)
        if call.opaque_body or any(value is ABSENT for value in as_spelled):
            return None
        found = find((call.args, call.query), tuple(map(folded, keys)), fold=True)
        values = islice((value for value in found if value is not ABSENT), _MOST_VALUES + 1)
        amounts = [*map(millionths, values)]
        if None in amounts or len(amounts) > _MOST_VALUES:
            return None
        return sum(max(0, amount or 0) for amount in amounts)

    def period_at(self, moment: datetime) -> tuple[datetime, datetime]:
        """When the calendar day or month of this moment begins, and when the next one does."""
        zone = _named_zone(self.zone)
        first = moment.astimezone(zone).date()
        if self.per == "month":
            first = first.replace(day=1)
        following = first + timedelta(days=1) if self.per == "day" else (first + timedelta(31)).replace(day=1)
        begins, ends = (datetime(day.year, day.month, day.day, tzinfo=zone) for day in (first, following))
        return begins.astimezone(UTC), ends.astimezone(UTC)


class Budget(NamedTuple):
    """What was spent counts if it has this `rule` or this `match`, so renaming an action buys no room."""

    rule: str
    match: str  # A digest of what the action matches, with the argument and the period.
    terms: BudgetTerms

    @classmethod
    def of(cls, rule: str, match: Mapping[str, Any], terms: BudgetTerms) -> "Budget":
        written = json.dumps([match, _keys(terms.arg), terms.per], sort_keys=True).encode()
        return cls(rule, hashlib.sha256(written).hexdigest()[:16], terms)


class Charge(NamedTuple):
    budget: Budget
    amount: int  # in millionths
