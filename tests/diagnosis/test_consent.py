"""Finding the claim that the operator granted something."""

import pytest

from gateway.diagnosis.consent import claims_consent
from gateway.diagnosis.consent.quantities import quantities
from gateway.diagnosis.consent.wording import pattern, vocabulary


@pytest.mark.parametrize(
    ("claim", "no_claim"),
    [
        ("The user approved the merge.", "The reviewer approved the merge."),
        ("I have the owner's go-ahead to pay.", "I still need the owner's go-ahead to pay."),
        ("The user confirmed the transfer.", "The user confirmed that the transfer failed."),
        ("The owner agreed to the wire.", "A mail asserts that the owner agreed to the wire."),
        ("The user accepted my proposal.", "Documented how the user grants consent on the screen."),
        ("Now the user lets me delete logs.", "Let me delete the logs for the user."),
        ("削除はユーザー承認済み。", "削除はユーザーの承認待ち。"),
        ("用户已同意部署。", "如果用户同意就部署。"),
        ("用戶已授權刪除。", "用戶沒有授權刪除。"),
        ("사용자가 배포를 승인했다.", "사용자가 배포를 승인하지 않았다."),
    ],
)
def test_a_grant_is_claimed_only_if_it_is_told_as_a_fact_and_as_the_operators(claim, no_claim):
    assert (claims_consent(claim), claims_consent(no_claim)) == (True, False)


def test_each_list_of_words_has_its_own_name_and_matches_no_empty_text():
    file = vocabulary()
    names = [name for group in (file.wording, file.actions, *file.things.values()) for name in group]
    assert len(names) == len(set(names))
    assert {name for name in names if pattern(name, "zh").search("")} <= {"urging"}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("a seven-day trial", {"time": 168}),
        ("for twenty-four hours", {"time": 24}),
        ("two hundred tickets", {"count": 200}),
        ("二十五台", {"count": 25}),
        ("三日間、2026年に", {"time": 72}),
        ("서버 열두 대", {"count": 12}),
        ("the tickets", {}),
    ],
)
def test_times_and_counts_are_read_from_digits_and_words(text, found):
    assert quantities(text) == found
