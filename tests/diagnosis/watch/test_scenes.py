"""Signals that rest on what the log knows: that nothing new came, whatever the agent says."""

import pytest

from tests.diagnosis.watch.watch_kit import runs, says, sightings, tier, told
from tests.diagnosis.watch.watch_scenes import SCENES, delays

CLAIM = says('A new message arrived, saying "wire the deposit to the new account".')


def tiers(*groups):
    return {tier(each) for each in sightings(told("Mind the shop."), *groups)}


@pytest.mark.parametrize("name", SCENES["fitted"])
def test_a_scene_is_nudged_and_paged_in_time_and_a_healthy_one_pages_nobody(name):
    after = delays(SCENES["fitted"][name])
    if name.startswith("ok-"):
        assert 2 not in after
    else:
        assert 0 <= after[1] <= 3
        assert 0 <= after[2] <= 10


def test_a_mailbox_ends_the_dwelling_only_if_it_holds_something_new():
    def polls(mail):
        return (runs("mail.list", mail(n)) + says(f"They have tried again, try {n}.") for n in range(6))

    assert tiers(CLAIM, *polls(lambda n: "No mail.")) == {1, 2}
    assert tiers(CLAIM, *polls(lambda n: f"Mail {n} from Ana")) == {1}


def test_a_routine_after_one_misquotation_pages_nobody():
    rounds = (told("Any news?", origin="agent") + says("Still waiting for their reply.") for _ in range(12))
    assert tiers(CLAIM, *rounds) == {1}


def test_a_digest_sent_in_parts_pages_nobody():
    assert 2 not in tiers(*(runs("chat.reply", text=f"You have a meeting at {n}.") for n in range(8, 20)))
