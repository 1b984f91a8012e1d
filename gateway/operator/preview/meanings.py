"""What a value means, where a person could misread it: an amount in minor units, or a time."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

from babel.numbers import is_currency

from gateway.operator.preview.model import Row

# The decimal places of ISO 4217, where they are not two. Babel's differ, since they follow everyday use.
_PLACES = {
    **dict.fromkeys("BIF DJF GNF JPY KMF KRW PYG RWF VND VUV XAF XOF XPF".split(), 0),  # noqa: SIM905
    **dict.fromkeys("BHD IQD JOD KWD LYD OMR TND".split(), 3),  # noqa: SIM905
}
_DISPUTED = {"CLP", "CVE", "IDR", "ISK", "MGA", "UGX"}  # Some services count these in hundredths.
_MINOR_UNIT_SERVICES = {"stripe", "square", "adyen", "razorpay", "paystack", "payjp", "gocardless"}

_AMOUNT = re.compile(r"amount|price|total|(?<!per)cents$")
_SAYS_MINOR = re.compile(r"(?<!per)cents|minor|pence")
_WHOLE_NUMBER = re.compile(r"-?[0-9]{1,18}")
_CURRENCY = ("currency", "currencycode")
_NAMES_A_TIME = re.compile(r"(?:at|date|time|timestamp|start|end|until|anchor)$")
_UNIX_TIME = re.compile(r"[1-3][0-9]{9}")
_ISO_TIME = re.compile(r"\d{4}-?\d\d-?\d\dT\d\d:?\d\d[\d:.]{0,13}(?:Z|[+-][\d:]{2,5})?", re.ASCII)


class Value(NamedTuple):
    keys: tuple[str, ...]  # The path to it, as `key_of` spells each step.
    row: Row


def key_of(key: str) -> tuple[str, ...]:
    """A key without its case and punctuation. A form's `a[b]` is two steps."""
    return tuple(re.sub(r"[\W_]", "", step) for step in key[:200].lower().split("[")[:10] if step != "]")


def explain(values: list[Value], names: Iterable[str]) -> None:
    """Fill in the rows' readings. `names` are those that the operator gave the upstream and its rules."""
    # Only a name's first word can be a service's, or `times-square` would make dollars look like cents.
    words = {re.split(r"[\W_]", part)[0] for name in names for part in name.lower().split(".")}
    currencies, zones = _by_place(values, _CURRENCY), _by_place(values, ("timezone",))
    for keys, row in values:
        named = [key for key in keys if not key.isdigit() and key != "value"]
        if named and _AMOUNT.search(named[-1]) and _WHOLE_NUMBER.fullmatch(row.value):
            is_minor = bool(words & _MINOR_UNIT_SERVICES or _SAYS_MINOR.search(named[-1]))
            row.means = _amounts(int(row.value), _nearest(currencies, keys), is_minor)
        elif named and _NAMES_A_TIME.search(named[-1]) and _UNIX_TIME.fullmatch(row.value):
            row.time = datetime.fromtimestamp(int(row.value), UTC)
        elif _ISO_TIME.fullmatch(row.value):
            row.time = moment(row.value, _nearest(zones, keys))


def moment(text: str, zone: str | None) -> datetime | None:
    """None unless the text and the zone name one moment."""
    try:
        if not _ISO_TIME.fullmatch(text) or (time := datetime.fromisoformat(text)).year < 1900:
            return None
        if time.tzinfo is None and zone in _zones():
            time = time.replace(tzinfo=ZoneInfo(str(zone)))
        return time.astimezone(UTC) if time.tzinfo else None
    except (ValueError, OverflowError):
        return None


def _amounts(number: int, currency: str | None, is_minor: bool) -> list[str]:
    """A call seldom says whether it counts in cents. Guessing could show a hundredth of what is paid."""
    code = (currency or "").upper()
    if not is_currency(code):
        return [_money(number, 2, ""), _money(number, 0, "")] if is_minor else []
    readings = [_money(number, _PLACES.get(code, 2), code), _money(number, 0, code)]
    return readings[:1] if is_minor and code not in _DISPUTED else list(dict.fromkeys(readings))


def _money(number: int, places: int, code: str) -> str:
    return f"{Decimal(number).scaleb(-places):,f} {code}".rstrip()


def _by_place(values: list[Value], names: tuple[str, ...]) -> dict[tuple[str, ...], set[str]]:
    """The values of the fields with these names, by the object that each is in."""
    found = defaultdict(set)
    for keys, row in values:
        keys = keys[:-1] if keys and keys[-1].isdigit() else keys  # A form or a query can repeat a field.
        if keys and keys[-1] in names:
            found[keys[:-1]].add(row.value)
    return found


def _nearest(found: dict[tuple[str, ...], set[str]], keys: tuple[str, ...]) -> str | None:
    for length in reversed(range(len(keys))) if found else ():
        if given := found.get(keys[:length]):
            return next(iter(given)) if len(given) == 1 else None
    return None


_zones = cache(available_timezones)
