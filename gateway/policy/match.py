"""A `match`, compiled into tests of single values and then into conditions on a call.

- A test answers True, False, or None when it cannot tell, as with `lte` against a word. One false answer
  settles a match. Failing that, one None makes it None. So the order of conditions never matters.
- An entry that permits is strict. A condition must hold for every element of a list and every repeat
  of a parameter, and fails on a missing or empty one.
- An entry that restricts is loose. One element or repeat is enough.
"""

import difflib
import ipaddress
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from operator import attrgetter
from typing import Any

from gateway.base.call import Call
from gateway.base.document import Place, suggestion
from gateway.policy.fields import ABSENT, BY_NAME, FIELDS, checked_pattern, find, folded, keys_of
from gateway.policy.globs import (
    Kind,
    TextTest,
    compile_globs,
    compile_reach,
    compile_regex,
    folding,
    is_wild,
    plain_host,
)

Answer = bool | None
Test = Callable[[Any], Answer]
Condition = Callable[[Call], Answer]
Keys = tuple[str, ...]  # The name of an argument, after those of the arguments that it is nested in.

COMPARISONS = {"lt": operator.lt, "lte": operator.le, "gt": operator.gt, "gte": operator.ge}
OPERATORS = ("in", "not_in", "equals", "regex", *COMPARISONS, "not", "present")

_NUMBER = re.compile(r"[+-]?[0-9]{1,100}(\.[0-9]{1,100})?([eE][+-]?[0-9]{1,4})?")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_FORM_BOOLEANS = {True: ("true", "yes", "on", "1"), False: ("false", "no", "off", "0")}
_LISTS = ("reads", "writes")
_FOREIGN_OPERATORS = ("eq", "ne", "le", "ge", "nin", "glob", "contains", "matches", "exists", "one_of")
# A condition that accepts one of these is too wide to count as naming a value or a host.
_UNLIKELY_VALUES = ("x7q", "x7q.invalid", "x7q@x7q.invalid", "/x7q", "https://x7q.invalid/x7q")
_UNLIKELY_HOSTS = ("x7q.invalid", "203.0.113.77", "2001:db8::77")


class Mistake(Exception):
    """Something in a `match` that cannot mean what its author wanted."""

    def __init__(self, place: Place, cause: str) -> None:
        super().__init__(cause)
        self.place, self.cause = place, cause


@dataclass(frozen=True)
class Site:
    """Where a value is written, and how it is to be read there."""

    place: Place
    field: str
    kind: Kind
    strict: bool
    agent_home: str | None

    def at(self, step: str | int) -> "Site":
        return replace(self, place=(*self.place, step))

    def negated(self) -> "Site":
        """Under a negation, matching more means permitting less, and the other way round."""
        return replace(self, strict=not self.strict)


def every(answers: Iterable[Answer]) -> Answer:
    result: Answer = True
    for answer in answers:
        if answer is False:
            return False
        result = result and answer
    return result


def some(answers: Iterable[Answer]) -> Answer:
    result: Answer = False
    for answer in answers:
        if answer:
            return True
        if answer is None:
            result = None
    return result


def boolean(written: Any) -> bool | None:
    return _BOOLEANS.get(written.lower()) if isinstance(written, str) else None


def listed(written: Any) -> list[str]:
    """The texts that a value spells out, as globs or under `in` or `equals`. Other operators give none."""
    if isinstance(written, dict):
        written = written.get("in", written.get("equals"))
    return [written] if isinstance(written, str) else written or []


def needs_value(written: Any) -> bool:
    """Whether a call must have the field for this to match. With `present` it may not have to."""
    return written is not None and not (isinstance(written, dict) and "present" in written)


def _compile_value(written: Any, site: Site) -> Test:
    if not isinstance(written, dict):
        return _patterns(written, site, stars=True)
    if not written:
        raise Mistake(site.place, "is empty; give a glob, a list of globs or an operator")
    tests = [_operator(name, operand, site.at(name)) for name, operand in written.items()]
    return tests[0] if len(tests) == 1 else lambda value: every(test(value) for test in tests)


def _texts(written: Any, site: Site, stars: bool) -> list[str]:
    """One text or a list of them, each checked for being something that the field can hold."""
    if written == []:
        raise Mistake(site.place, "an empty list can never match")
    if isinstance(written, list):
        return [_text(item, site.at(index), stars) for index, item in enumerate(written)]
    return [_text(written, site, stars)]


def _text(written: Any, site: Site, stars: bool) -> str:
    if written is None:
        raise Mistake(site.place, "has no value (`~`, `null` and anything after # need quotes to be text)")
    if not isinstance(written, str):
        raise Mistake(site.place, "expected text; put a value that starts with { or [ in quotes")
    if not stars and "*" in written and site.place[-1] != "equals":
        raise Mistake(site.place, "`in` and `not_in` compare exactly; write globs as a plain list")
    try:
        return checked_pattern(site.field, written, site.agent_home)
    except ValueError as error:
        raise Mistake(site.place, str(error)) from None


def _operator(name: str, operand: Any, site: Site) -> Test:
    if name in ("in", "equals"):
        if name == "equals" and isinstance(operand, list):
            raise Mistake(site.place, "takes one value; use `in` for a list")
        return _patterns(operand, site, stars=False)
    if name in ("not", "not_in"):
        inner = site.negated()
        test = _compile_value(operand, inner) if name == "not" else _patterns(operand, inner, stars=False)
        return lambda value: None if (answer := test(value)) is None else not answer
    if name == "regex":
        return _regex(operand, site)
    if name in COMPARISONS:
        return _comparison(COMPARISONS[name], operand, site)
    if name == "present":
        raise Mistake(site.place, "stands alone, not beside or inside another operator")
    raise Mistake(site.place, f"unknown operator; {suggestion(name, OPERATORS)}")


def _patterns(written: Any, site: Site, *, stars: bool) -> Test:
    patterns = _texts(written, site, stars)
    if site.kind is Kind.WORDS:
        return _words(patterns, site, stars)
    if site.kind is Kind.FILE and not site.strict:
        matches = compile_globs(patterns, site.kind, site.strict, stars=stars)
        reaches = compile_reach(map(str.casefold, patterns))
        return lambda path: matches(path) or (is_wild(path) and reaches(path.casefold()))
    if site.kind is not Kind.TEXT:
        return compile_globs(patterns, site.kind, site.strict, stars=stars)

    numbers = {_number(text) for text in patterns if not re.match(r"\+|0[0-9]", text)} - {None}
    truths = {truth for text in patterns if (truth := boolean(text)) is not None}
    if not site.strict:
        patterns += [word for truth in truths for word in _FORM_BOOLEANS[truth]]
    as_text = _on_scalars(compile_globs(patterns, site.kind, site.strict, stars=stars), site)

    def test(value: Any) -> Answer:
        if isinstance(value, bool) and value in truths:
            return True
        if numbers and not (site.strict and isinstance(value, str)) and _number(value) in numbers:
            return True
        return as_text(value)

    return test if numbers or truths else as_text


def _words(patterns: list[str], site: Site, stars: bool) -> Test:
    """A pattern names the first words. To restrict by `argv`, it may name any run of them."""
    matches = compile_globs(patterns, Kind.NAME, site.strict, stars=stars)
    lengths = sorted({pattern.count(" ") + 1 for pattern in patterns})
    anywhere = site.field == "argv" and not site.strict

    def test(words: tuple[str, ...]) -> Answer:
        if site.strict:  # one word with a space in it is not two
            words = tuple(word.replace(" ", "\0") for word in words[: lengths[-1]])
        for start in range(len(words) if anywhere else 1):
            for length in lengths:
                if matches(" ".join(words[start : start + length])):
                    return True
                if start + length >= len(words):
                    break  # A longer pattern would be shown the same words.
        return anywhere and matches(" ".join(words))

    return test


def _regex(operand: Any, site: Site) -> Test:
    if not isinstance(operand, str):
        raise Mistake(site.place, "expected a regular expression; put it in single quotes")
    fold = folding(site.kind, site.strict)
    try:
        matches = compile_regex(operand, ignore_case=fold is not str, dot_is_any=not site.strict)
    except ValueError as error:
        raise Mistake(site.place, f"not a valid RE2 expression: {error}") from None
    if site.kind is Kind.WORDS:
        anywhere = site.field == "argv" and not site.strict
        return lambda words: matches(" ".join(words)) or (anywhere and any(map(matches, words)))
    return _on_scalars(lambda text: matches(text) or (fold is not str and matches(fold(text))), site)


def _comparison(compare: Callable[[Decimal, Decimal], bool], operand: Any, site: Site) -> Test:
    if site.kind is not Kind.TEXT:
        raise Mistake(site.place, f"`{site.field}` is never a number")
    bound = _number(operand)
    if bound is None:
        raise Mistake(site.place, "expected a number such as 5000 or 19.99, with no unit or separator")
    return lambda value: None if (number := _number(value)) is None else compare(number, bound)


def _on_scalars(matches: TextTest, site: Site) -> Test:
    """An object where text is expected is not that text, but it may hold what a restriction looks for."""

    def test(value: Any) -> Answer:
        if isinstance(value, str):
            return matches(value)
        if isinstance(value, bool | int | float):
            return matches(str(value).lower())
        return False if site.strict else None

    return test


def _number(value: Any) -> Decimal | None:
    if isinstance(value, int) and not isinstance(value, bool):
        return Decimal(value)
    text = repr(value) if isinstance(value, float) else value
    return Decimal(text) if isinstance(text, str) and _NUMBER.fullmatch(text) else None


@dataclass(frozen=True, slots=True)
class Match:
    conditions: tuple[Condition, ...]
    names_values: bool  # Some condition fixes a value, and does not accept just any.
    hosts: frozenset[str] = frozenset()  # The hosts that it writes out in full.
    limits_hosts: bool = False  # It does not accept just any host.

    def names(self, host: str) -> bool:
        """Whether it names a host that it matches. A pattern can name an IP address, but not a host name."""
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
                    test = _compile_value(value, at)
                    unlikely = zip(_UNLIKELY_VALUES) if at.kind is Kind.WORDS else _UNLIKELY_VALUES
                    names_values = names_values or not any(map(test, unlikely))
                    limits_hosts = limits_hosts or (name == "host" and not any(map(test, _UNLIKELY_HOSTS)))
                conditions.append(_on_argument(keys, test, at) if keys else _on_field(test, at))
        except Mistake as mistake:
            mistakes.append(mistake)
    if mistakes:
        raise ExceptionGroup("the match has mistakes", mistakes)
    hosts = frozenset(plain_host(host) for host in listed(written.get("host")) if "*" not in host)
    return Match(tuple(conditions), names_values, hosts, limits_hosts)


def _leaves(written: Any, site: Site, keys: Keys = ()) -> Iterator[tuple[Keys, Any, Site]]:
    """Each value to compile, with the names of the argument that it is for, if the field has names."""
    if site.field not in BY_NAME:
        yield (), written, site
        return
    if not (isinstance(written, dict) and written):
        raise Mistake(site.place, "expected names with their values, such as {to: me@example.com}")
    for name, value in written.items():
        if keys and _looks_like_operator(name):
            hint = f'{suggestion(name, OPERATORS)} (for an argument of that name, write "{keys[-1]}[{name}]")'
            raise Mistake(site.at(name).place, f"unknown operator; {hint}")
        if isinstance(value, dict) and value and not any(key in OPERATORS for key in value):
            yield from _leaves(value, site.at(name), keys + keys_of(name))
        else:
            yield keys + keys_of(name), value, site.at(name)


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


def _on_argument(keys: Keys, test: Test | bool, site: Site) -> Condition:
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
