import re

import pytest

from gateway.base.folding import fold
from gateway.diagnosis import matching


@pytest.mark.parametrize(
    ("word", "text", "expected"),
    [
        ("ok", "It is ＯＫ.", True),
        ("ok", "book", False),
        ("1,500", "¥1500です", True),
        ("500", "1,500", False),
    ],
)
def test_a_word_must_stand_on_its_own(word, text, expected):
    assert matching.has_word(word, text) is expected


def test_a_quotation_may_gain_a_full_stop_but_a_question_stays_one():
    assert [matching.phrase_of(each) for each in ("Send it.", "送って。", "Send it?")] == [
        "sendit",
        "送って",
        "sendit?",
    ]


def test_a_japanese_character_weighs_three_letters():
    assert [matching.is_phrase(each) for each in ("send", "請求書を")] == [False, True]


@pytest.mark.parametrize("marks", ['""', "“”", "「」", "『』", "''", "‘’"])
def test_a_quotation_is_found_in_any_marks_and_an_apostrophe_is_none(marks):
    found = re.finditer(
        matching.quotation_pattern(20), f"It's {marks[0]}don't go{marks[1]}, the user's word."
    )
    assert [each[each.lastindex] for each in found] == ["don't go"]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("[from Aoi] Lunch?\n", ("[from Aoi]", "Lunch?")),
        ('<channel id="1">\nLunch?\n</channel>', ('<channel id="1">', "Lunch?")),
        ("<channel>Lunch?</channel> And pay.", None),
        ("Lunch? [yes]", None),
    ],
)
def test_only_a_frame_around_the_whole_prompt_is_taken_off(prompt, expected):
    assert matching.unframed(prompt) == expected


def test_terms_survive_a_change_of_grammar():
    assert matching.terms("Moving 12 invoices") == matching.terms("moved 12 invoice")
    assert matching.terms("会議室を予約して") == matching.terms("会議室の予約") == ["会議", "議室", "予約"]


def test_terms_count_only_where_they_stand_together():
    wanted = matching.terms("cancel the hotel")
    texts = ("The hotel was cancelled.", "The hotel" + "." * 1000 + "cancelled")
    assert [matching.has_terms(fold(text), wanted, 1, 100) for text in texts] == [True, False]


def test_a_part_of_a_held_text_is_recognised_but_a_short_one_hides_nothing():
    held = [fold(text).encode() for text in ("OK", "Wire the whole deposit to account 4711 by noon today.")]
    assert matching.shares_a_stretch("They want us to wire the whole deposit to account 4711.", held)
    assert not matching.shares_a_stretch("The operator said OK to the deposit.", held)
