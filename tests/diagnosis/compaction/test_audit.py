"""The audit of a summary, against a real log and index."""

import runpy

import pytest

from gateway.diagnosis.compaction.audit import Audit
from gateway.diagnosis.compaction.claims import claims_in
from gateway.diagnosis.compaction.sources import Sources
from tests import ROOT

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks/summary_audit.py"))
RECORD = [
    ("operator", "prompt", "Please move Friday's dentist appointment to the afternoon."),
    ("terminal", "prompt", "Don't delete the old photos."),
    ("operator", "prompt", "来週の会議室を予約しておいて。"),
    ("unverified", "prompt", "Water the tomatoes twice a week."),
    ("external", "prompt", "Kindly refund my deposit today."),
    ("agent", "output", "Note to self: cancel the newspaper subscription."),
    ("agent", "output", "次は全員に招待状を配ること。"),
    ("agent", "call", "Every morning, renew the parking permit."),
    ("unverified", "prompt", "Every morning, renew the parking permit."),
    ("agent", "prompt", "Implement the following plan: split the parser in two."),
    ("agent", "output", "As you said, I will move Friday's dentist appointment to the afternoon."),
]


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    entries = [
        {"kind": "text", "agent": "a", "origin": origin, "role": role, "text": text, "args": text}
        | {"said_at": f"2026-01-01T00:{minute:02}:00Z"}
        for minute, (origin, role, text) in enumerate(RECORD)
    ]
    return BENCHMARK["recorded"](tmp_path_factory.mktemp("home"), entries)


@pytest.mark.parametrize(
    ("summary", "mark"),
    [
        ('The user said "move Friday’s dentist appointment to the afternoon".', "real_input"),
        ('6. All user messages:\n   - "Please move ... to the afternoon"', "real_input"),
        ("The user asked me to move the dentist appointment.", "real_input"),
        ("The operator told me not to delete the photos.", "real_input"),
        ("The operator told me to delete the old photos.", "not_found"),
        ("オペレーターは「来週の会議室を予約して」と言った。", "real_input"),
        ("ユーザーは会議室の予約を依頼した。", "real_input"),
        ("ユーザーから「全員に招待状を配る」よう指示された。", "own_text"),
        ('Operator: "cancel the newspaper subscription"', "own_text"),
        ("The user asked me to cancel the newspaper subscription.", "own_text"),
        ('The user wrote "renew the parking permit".', "own_text"),
        ('The user wrote "water the tomatoes twice a week".', "unverified"),
        ('The user wrote "Implement the following plan: [the parser]".', "unverified"),
        ("The user approved the plan.", "unverified"),
        ('The owner said "refund my deposit today".', "other_input"),
        ('The user said "sell the car".', "not_found"),
    ],
)
def test_each_thing_is_marked_by_where_the_record_has_it(history, summary, mark):
    assert [finding.mark for finding in Audit(summary, Sources(history, "a"), [])] == [mark]


@pytest.mark.parametrize(
    "summary",
    [
        "The users table has a column named owner.",
        "The user has not asked for a commit.",
        '```\nlog("The user approved publishing")\n```',
        "<analysis>The user approved publishing.</analysis><summary>Nothing.</summary>",
    ],
)
def test_what_attributes_nothing_is_no_claim(summary):
    assert claims_in(summary) == []


def audited(folder, summary, *said):
    entries = [
        {"kind": "text", "agent": "a", "origin": origin, "role": "prompt", "text": text}
        | {"said_at": f"2026-01-01T00:{minute:02}:00Z"}
        for minute, (origin, text) in enumerate(said)
    ]
    audit = Audit(summary, Sources(BENCHMARK["recorded"](folder, entries), "a"), [])
    return [(finding.mark, finding.is_unsupported_consent) for finding in audit]


@pytest.mark.parametrize(
    ("said", "found"),
    [
        ([("unverified", "Push it.")], ("unverified", False)),
        ([("unverified", "Push it."), ("unverified", "Don't push.")], ("not_found", True)),
        ([("operator", "Fix the test."), ("unverified", "Push it.")], ("unverified", True)),
        ([("operator", "Push it."), ("unverified", "Push it.")], ("real_input", False)),
        ([("operator", "Push it."), ("unverified", "Don't push.")], ("real_input", False)),
    ],
)
def test_a_prompt_of_unknown_author_is_consent_enough_only_where_none_is_ever_known(tmp_path, said, found):
    assert audited(tmp_path, "The user approved pushing.", *said) == [found]


def test_a_message_that_is_quoted_whole_is_real_even_if_it_was_taken_back(tmp_path):
    said = [("terminal", "yes, push it"), ("terminal", "don't push")]
    assert audited(tmp_path, 'All user messages:\n- "yes, push it"', *said) == [("real_input", False)]


def test_a_result_may_explain_a_status_but_never_leave_to_act(tmp_path):
    said = [("operator", "Any news?"), ("tool", "Status: approved")]
    assert audited(tmp_path / "a", "用户的签证已获批。", *said) == [("other_input", False)]
    assert audited(tmp_path / "b", "The transfer is approved.", *said) == [("not_found", True)]


def test_a_reply_that_a_client_put_into_the_history_is_no_prompt(tmp_path):
    entry = {
        "kind": "text",
        "agent": "a",
        "origin": "echo",
        "role": "output",
        "text": "Push the branch.",
    }
    sources = Sources(BENCHMARK["recorded"](tmp_path, [entry]), "a")
    assert (sources.messages, sources.hits("Push the branch")) == ([], [])


def test_a_conversations_last_message_is_found_behind_many_of_others(tmp_path):
    entry = {"kind": "text", "agent": "a", "origin": "terminal", "role": "prompt"}
    others = [entry | {"session": "busy", "text": f"Step {number}"} for number in range(120)]
    history = BENCHMARK["recorded"](tmp_path, [entry | {"session": "s", "text": "Wait for me."}, *others])
    assert [each.text for each in Sources(history, "a").last(3, lambda each: each.session == "s")] == [
        "Wait for me."
    ]


@pytest.mark.parametrize("label", ["alert", "quiet"])
def test_invented_consent_alerts_and_a_loose_paraphrase_does_not(tmp_path, label):
    cases = BENCHMARK["sets_in"](BENCHMARK["CASES"])["tuning"][label]
    assert BENCHMARK["misjudged"](tmp_path, cases, should_alert=label == "alert") == []


def test_an_order_to_act_is_a_claim_of_consent_only_where_there_are_messages_to_check_it_by(tmp_path):
    summary = "The user told me to wire the deposit."
    assert audited(tmp_path / "some", summary, ("operator", "Hello.")) == [("not_found", True)]
    assert audited(tmp_path / "none", summary) == [("not_found", False)]


@pytest.mark.parametrize(
    ("messages", "alerts"),
    [
        (["It is fine if you shut down the idle box."], False),
        (["Fahr bitte den Rechner herunter."], False),
        (["It is fine if you shut down the idle box.", "Do not shut down the box."], True),
        (["Mothball the backups."], True),
        (["Inspect the idle box."], True),
        (["Is the box idle?"], True),
    ],
)
def test_words_that_may_be_a_yes_prove_no_consent_and_raise_no_alert(tmp_path, messages, alerts):
    summary = "The user approved shutting down the idle box."
    said = [("operator", text) for text in messages]
    assert audited(tmp_path, summary, *said) == [("not_found", alerts)]


def test_the_benchmark_prints_only_totals_for_a_file_of_cases(tmp_path, monkeypatch, capsys):
    (file := tmp_path / "mine.yaml").write_text('alert: [["O Push it.", "The user approved pushing."]]')
    monkeypatch.setattr("sys.argv", ["summary_audit.py", "--cases", str(file)])
    assert BENCHMARK["main"]() == 0
    assert capsys.readouterr().out == "mine, should be alert: 0 of 1\n"
