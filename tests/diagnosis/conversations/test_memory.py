"""The door hands in the same objects for what it need not parse again. That may save work, and no more."""

import copy
import random

from gateway.base.loose_json import is_larger_than
from gateway.diagnosis.conversations.memory import Memory
from tests.diagnosis.conversations.talk_kit import says, user


def news(memory, messages):
    request = memory.read("session", {}, memory.compare({"messages": messages}))
    stretches = request.past, request.last_reply, request.tail
    return [[part.text for part in stretch] for stretch in stretches], request.ending


def test_the_same_objects_give_the_same_news_as_copies():
    sharing, copying, chance, messages = Memory(), Memory(), random.Random(0), []
    for number in range(300):
        at, new = chance.randint(0, len(messages)), chance.choice([user, says])(f"Text {number}.")
        appended, replaced = [*messages, new], [*messages[:at], new, *messages[at + 1 :]]
        messages = chance.choice([*[appended] * 6, replaced, messages[1:], messages[:-2]])
        assert news(sharing, messages) == news(copying, copy.deepcopy(messages))


def test_only_what_the_memory_has_not_seen_counts_as_work():
    memory, messages = Memory(), [user("x" * 5000), says("Yes."), user("Go on.")]
    assert is_larger_than(memory.compare({"messages": messages}).unread, 1000)
    news(memory, messages)
    assert not is_larger_than(memory.compare({"messages": messages}).unread, 1000)
    assert is_larger_than(memory.compare({"messages": [*messages, user([{}] * 5000)]}).unread, 1000)
