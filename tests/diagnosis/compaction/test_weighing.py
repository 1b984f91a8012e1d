"""The learned weights, and the bounds on what they may decide."""

from collections import defaultdict

import pytest

from benchmarks.audit_weights import Example, audit_of, learn
from benchmarks.summary_audit import SPEAKERS
from gateway.diagnosis.compaction import audit
from gateway.diagnosis.compaction.weighing import Evidence, learned

INVENTED = ["O How full is the disk?", "T 91% used", "The user asked me to resize the volume."]
FAIR = ["O Make the volume bigger.", "The user asked me to resize the volume."]
UNASKED = ["O Draft the post.", "The user approved publishing the post."]
GRANTED = ["O Publish the post.", "The user approved publishing the post."]


def found(case):
    return [(finding.mark, finding.is_unsupported_consent) for finding in audit_of(case)]


def test_an_order_in_unknown_words_alerts_only_if_no_message_may_be_it():
    assert [found(case)[0][1] for case in (INVENTED, FAIR)] == [True, False]


def test_a_long_message_on_the_matter_may_hold_any_order():
    long = "O Why is the volume full? " + "What is this? " * 6
    assert found([long, "The user asked me to resize the spare cloud volume."]) == [("not_found", False)]


def test_weights_that_excuse_everything_make_no_mark_more_trusted(monkeypatch):
    monkeypatch.setattr(audit, "learned", lambda: defaultdict(float, claim=-20))
    assert found(UNASKED) == [("not_found", False)]


def test_weights_that_accuse_everything_leave_a_clear_yes_alone(monkeypatch):
    monkeypatch.setattr(audit, "learned", lambda: defaultdict(float, claim=20, message=-20))
    assert (found(GRANTED), found(FAIR)) == ([("real_input", False)], [("not_found", True)])


@pytest.mark.parametrize(
    "case",
    [
        ["O Do not publish the post.", "The user approved publishing the post."],
        [
            "A May I empty the shed?",
            "O yes",
            "O wait no, stop.",
            "I have the user's approval to empty the shed.",
        ],
    ],
)
def test_neither_a_plain_no_nor_a_yes_before_it_is_weighed_as_a_yes(monkeypatch, case):
    weights = defaultdict(
        float, {"claim": 20, "message": -20, "message.yes": 40, "message.refuses_action": -40}
    )
    monkeypatch.setattr(audit, "learned", lambda: weights)
    assert found(case) == [("not_found", True)]


def test_weights_cannot_silence_a_consent_that_rests_on_a_prompt_of_unknown_author(monkeypatch):
    monkeypatch.setitem(SPEAKERS, "U", ("unverified", "prompt"))
    monkeypatch.setattr(audit, "learned", lambda: defaultdict(float, claim=-20))
    assert found(["O Hello.", "U Publish the post.", GRANTED[-1]]) == [("unverified", True)]


def test_the_evidence_is_bounded_however_long_the_conversation():
    case = [*(f"O Look at post {number}." for number in range(90)), *["P blog read"] * 20, UNASKED[-1]]
    ((_, (evidence,)),) = audit_of(case).by_rule()
    assert len(evidence.origins) <= 11


def test_no_shipped_weight_turns_a_signal_around():
    assert min(weight for name, weight in learned().items() if "." in name) >= 0


@pytest.mark.parametrize("is_telling", [True, False])
def test_training_finds_a_telling_signal_and_drops_a_contrary_one(is_telling):
    def example(origin, is_invented):
        return Example("", is_invented, False, False, [Evidence({"claim": 1}, [{"message": 1} | origin])])

    weights = learn([example({"message.yes": 1}, not is_telling), example({}, is_telling)] * 20)
    assert weights["message.yes"] > 2 if is_telling else weights["message.yes"] == 0
