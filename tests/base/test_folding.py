from gateway.base.folding import encodable, fold, fold_words, shortened

MIXED = "Ｐａｙ “1,500”円\u200b\ud800 to\nStraße、「ｶﾞｽ」\U000e0041\ufe0f."


def test_the_form_that_indexes_have_stored_stays_the_same():
    assert fold(MIXED) == "pay1500円tostrasseガス."
    assert fold("Pay '1,500'\tto `Bob`.") == "pay1500tobob."


def test_words_can_be_kept_apart():
    assert fold_words("Ｐａｙ 1,500, or 2,5") == "pay 1500, or 2,5"


def test_half_a_surrogate_pair_is_replaced_and_a_whole_character_is_not():
    assert encodable("😀\ud83d") == "😀?"


def test_the_ellipsis_counts_towards_the_length():
    assert [shortened(text, 3) for text in ("abc", "abcd")] == ["abc", "ab…"]
