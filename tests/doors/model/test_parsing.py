"""The parser that remembers a history must read every request as strict JSON does."""

import json
import random

import pytest

from gateway.base.web import strict_json
from gateway.base.web.problem import Problem
from gateway.doors.model.parsing import Parser
from gateway.doors.model.provider_tools import provider_tools

HISTORY = [{"role": "user", "content": "見る \\ " * 1200}, {"role": "assistant", "content": [{"n": 1.5}]}]
HISTORY += [{"n": number} for number in range(22)]
LINK = {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "https://a.example/"}}]}
REQUEST = {"model": "m", "messages": [*HISTORY, LINK], "tools": [{"type": "web_search"}], "system": []}


def strictly(content):
    if not isinstance(body := strict_json.loads(content), dict):
        raise Problem(400, "bad_json", "")
    return body, provider_tools(body)


def remembering(parser):
    def read(content):
        parsed = parser.parse_if_cheap("a", content, 1000) or parser.parse("a", content)
        return parsed.body, provider_tools(parsed.with_tools)

    return read


def outcome(read, content):
    try:
        return read(content)
    except Problem:
        return "refused"


def test_an_earlier_history_is_reused_for_the_same_agent_only():
    parser = Parser()
    first = parser.parse("a", json.dumps({"messages": HISTORY}).encode()).body["messages"]
    longer = json.dumps(REQUEST).encode()
    assert parser.parse("a", longer).body["messages"][0] is first[0]
    assert parser.parse("b", longer).body["messages"][0] is not first[0]


def test_only_a_request_that_is_mostly_known_is_cheap():
    parser, content = Parser(), json.dumps(REQUEST).encode()
    assert parser.parse_if_cheap("a", content, 2000) is None
    assert parser.parse("a", content).cost > 2000
    assert parser.parse_if_cheap("a", content, 2000).cost < 2000


@pytest.mark.parametrize("most_cost", range(30, 50))
def test_a_number_is_never_cut_short(most_cost):
    parsed = Parser().parse_if_cheap("a", b'{"n": 1234567.5e3}', most_cost)
    assert parsed is None or parsed.body == {"n": 1234567500}


@pytest.mark.parametrize("indent", [None, 1])
def test_whatever_is_changed_in_a_known_request_it_is_read_as_strict_json(indent):
    content, read, chance = (
        json.dumps(REQUEST, indent=indent).encode(),
        remembering(Parser()),
        random.Random(0),
    )
    pieces = [
        b"",
        b" ",
        *(bytes([each]) for each in b'{}[],:"\\1\xff\x0b'),
        b'"model": 1,',
        b"\\ud800",
        b"{},",
    ]
    for _ in range(1500):
        assert read(content) == strictly(content)
        at = chance.choice([chance.randrange(60), len(content) - chance.randrange(900)])
        changed = content[:at] + chance.choice(pieces) + content[at + chance.randrange(2) :]
        assert outcome(read, changed) == outcome(strictly, changed), (at, changed[max(0, at - 30) : at + 30])


def test_a_history_that_grows_and_is_edited_is_read_as_strict_json():
    history, read, chance = [*HISTORY], remembering(Parser()), random.Random(0)
    for _ in range(150):
        history.append({"content": chance.choice("a見😀\\") * chance.choice([1, 1400, 4090, 12_000])})
        if chance.random() < 0.3:
            history[chance.randrange(1, len(history))] = chance.choice([LINK, {"content": "cleared"}])
        content = json.dumps({"messages": history, "n": 1}, ensure_ascii=False).encode()
        assert read(content) == strictly(content)


@pytest.mark.parametrize("levels", range(60, 66))
def test_the_limit_on_depth_is_the_same(levels):
    for form in (b'{"messages": [{"a": %s}]}', b'{"other": %s}'):
        content = form % (b"[" * levels + b"]" * levels)
        assert outcome(remembering(Parser()), content) == outcome(strictly, content)
