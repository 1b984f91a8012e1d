"""A `match`, compiled into conditions on a call.

- An entry that permits is strict. A condition must hold for every element of a list and every repeat
  of a parameter, and fails on a missing or empty one.
- An entry that restricts is loose. One element or repeat is enough.
- One false condition settles it. Failing that, one that cannot be evaluated makes the answer None.
"""

import difflib
import ipaddress
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from gateway.call import Call
from gateway.policy.arguments import ABSENT, find, folded, steps
from gateway.policy.document import Place, suggestion
from gateway.policy.fields import BY_NAME, FIELDS
from gateway.policy.globs import Kind, plain_host
from gateway.policy.values import (
    OPERATORS,
    Answer,
    Mistake,
    Site,
    Test,
    boolean,
    compile_value,
    every,
    listed,
    some,
)

Condition = Callable[[Call], Answer]

_LISTS = ("reads", "writes")
_FOREIGN_OPERATORS = ("eq", "ne", "le", "ge", "nin", "glob", "contains", "matches", "exists", "one_of")
_STRANGERS = ("x7q", "x7q.invalid", "x7q@x7q.invalid", "/x7q", "https://x7q.invalid/x7q")
_STRANGE_HOSTS = ("x7q.invalid", "203.0.113.77", "2001:db8::77")


@dataclass(frozen=True, slots=True)
class Match:
    conditions: tuple[Condition, ...]
    names_values: bool  # some condition turns away a value that its author never thought of
    hosts: frozenset[str] = frozenset()  # those that it writes out in full
    limits_hosts: bool = False  # it turns away hosts that its author never thought of

    def names(self, host: str) -> bool:
        """Given that it matches the host. A pattern names an address, which has no owner, but no name."""
        try:
            ipaddress.ip_address(host)
        except ValueError:
            return plain_host(host) in self.hosts
        return self.limits_hosts or host in self.hosts

    def __call__(self, call: Call) -> Answer:
        result: Answer = True
        for condition in self.conditions:
            answer = condition(call)
            if answer is False:
                return False
            result = result and answer
        return result


def compile_match(written: Mapping[str, Any], place: Place, *, strict: bool, agent_home: str | None) -> Match:
    """Compile, or raise an ExceptionGroup with a Mistake for each field that has one."""
    mistakes = [
        Mistake((*place, name), f"unknown field; {suggestion(name, FIELDS)}")
        for name in written
        if name not in FIELDS
    ]
    if not written:
        mistakes.append(Mistake(place, 'is empty; to match every call, write {tool: "*"}'))
    conditions: list[Condition] = []
    names_values = limits_hosts = False
    for name in filter(written.__contains__, FIELDS):  # the cheapest fields come first
        site = Site((*place, name), name, FIELDS[name], strict, agent_home)
        try:
            for keys, value, at in _leaves(written[name], site):
                test: Test | bool | None = _presence(value, at)
                if test is None:
                    test = compile_value(value, at)
                    strangers = zip(_STRANGERS) if at.kind is Kind.WORDS else _STRANGERS
                    names_values = names_values or not any(map(test, strangers))
                    limits_hosts = limits_hosts or (name == "host" and not any(map(test, _STRANGE_HOSTS)))
                conditions.append(_on_argument(keys, test, at) if keys else _on_field(test, at))
        except Mistake as mistake:
            mistakes.append(mistake)
    if mistakes:
        raise ExceptionGroup("the match has mistakes", mistakes)
    return Match(tuple(conditions), names_values, _written_out(written.get("host")), limits_hosts)


def _written_out(hosts: Any) -> frozenset[str]:
    return frozenset(plain_host(host) for host in listed(hosts) if "*" not in host)


def _leaves(written: Any, site: Site) -> Iterator[tuple[tuple[str, ...], Any, Site]]:
    if site.field not in BY_NAME:
        yield (), written, site
    elif isinstance(written, dict) and written:
        yield from _nested(written, (), site)
    else:
        raise Mistake(site.place, "expected names with their values, such as {to: me@example.com}")


def _nested(
    written: dict[str, Any], keys: tuple[str, ...], site: Site
) -> Iterator[tuple[tuple[str, ...], Any, Site]]:
    for name, value in written.items():
        if keys and _looks_like_operator(name):
            hint = f'{suggestion(name, OPERATORS)} (for an argument of that name, write "{keys[-1]}[{name}]")'
            raise Mistake(site.at(name).place, f"unknown operator; {hint}")
        if isinstance(value, dict) and value and not any(key in OPERATORS for key in value):
            yield from _nested(value, keys + steps(name), site.at(name))
        else:
            yield keys + steps(name), value, site.at(name)


def _looks_like_operator(name: str) -> bool:
    """Read as the name of a nested argument, a misspelt operator would silently never match."""
    close = difflib.get_close_matches(name.lower(), OPERATORS, cutoff=0.8)
    return name in _FOREIGN_OPERATORS or (bool(close) and name != "note")


def _presence(written: Any, site: Site) -> bool | None:
    if not isinstance(written, dict) or list(written) != ["present"]:
        return None
    wanted = boolean(written["present"])
    if wanted is None:
        raise Mistake(site.at("present").place, "expected true or false")
    return wanted


def _on_field(test: Test | bool, site: Site) -> Condition:
    get = attrgetter(site.field)
    if isinstance(test, bool):
        return lambda call: bool(get(call)) is test
    if site.field not in _LISTS:
        return lambda call: test(value) if (value := get(call)) else False
    if site.strict:
        return lambda call: bool(get(call)) and every(item != "" and test(item) for item in get(call))
    return lambda call: some(map(test, get(call)))


def _on_argument(keys: tuple[str, ...], test: Test | bool, site: Site) -> Condition:
    any_spelling = tuple(map(folded, keys))
    in_body, in_headers, strict = site.field == "args", site.field == "headers", site.strict

    def is_given(call: Call) -> bool:
        """Whether it is there as written. A server may ignore `DRY_RUN`, or a query beside a body."""
        if in_headers:
            return keys[0].lower() in call.headers
        source = call.args if in_body and call.args is not None else call.query
        return all(value is not ABSENT for value in find(source, keys, fold=False))

    def condition(call: Call) -> Answer:
        if in_body and call.opaque_body:
            return None
        sources = call.headers if in_headers else (call.args, call.query) if call.query else call.args
        values = [value for value in find(sources, any_spelling, fold=True) if value is not ABSENT]
        if test is False:
            return not values if strict else not is_given(call)
        if not strict:
            return bool(values) if test is True else some(test(each) for each in values if each is not None)
        if not is_given(call) or any(value in (None, "", {}) for value in values):
            return False
        return test is True or every(map(test, values))

    return condition
