from importlib.resources import files

import pytest

from gateway.client.rubric import Quote, RubricError, load_rubric

AGENT, MATH = load_rubric(), load_rubric("math")
GOOD = (
    'closed: yes "all 12 tests pass"\nfew_facts: yes "port is 8080"\nprogress: yes "found the bug"\nstuck: no'
)
OWN = """\
questions:
  shipped: {ask: Is the release out?}
compact_when:
  - {shipped: yes}
summary: List the versions.
"""


def test_agent_work_compacts_after_a_closed_step_and_names_the_evidence_to_find():
    assert AGENT.judge(GOOD) == (
        True,
        "closed is yes, few_facts is yes, progress is yes, stuck is no",
        (Quote("all 12 tests pass", True), Quote("port is 8080", False), Quote("found the bug", True)),
    )


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('closed: yes "all 12 tests pass"', "closed: no"),
        ('few_facts: yes "port is 8080"', "few_facts: no"),
        ('progress: yes "found the bug"', "progress: no"),
        ("stuck: no", 'stuck: yes "failed once more"'),
    ],
)
def test_any_one_answer_holds_agent_work_back(old, new):
    judgement = AGENT.judge(GOOD.replace(old, new))
    assert not judgement.compact
    assert "malformed" not in judgement.reason


@pytest.mark.parametrize(
    ("reply", "compact"),
    [
        ('answered: yes "the answer is 42"\nstuck: no\nnext_step: no', True),
        ('answered: no\nstuck: yes "leads nowhere"\nnext_step: yes "try induction"', True),
        ('answered: no\nstuck: yes "leads nowhere"\nnext_step: no', False),
        ('answered: no\nstuck: no\nnext_step: yes "try induction"', False),
    ],
)
def test_mathematics_compacts_on_an_answer_or_at_a_dead_end_with_a_way_out(reply, compact):
    assert MATH.judge(reply).compact is compact


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "COMPRESS",
        AGENT.probe,
        GOOD.replace("\nstuck: no", ""),
        GOOD.replace("stuck: no", "stuck: not sure"),
        GOOD.replace("stuck: no", "stuck: yes"),
        GOOD.replace('"found the bug"', "found the bug"),
        GOOD.replace('"found the bug"', '"the"'),
        GOOD.replace('"found the bug"', '" , , , , , , , , "'),
        GOOD + "\nclosed: no",
    ],
)
def test_a_malformed_answer_means_continue(reply):
    judgement = AGENT.judge(reply)
    assert not judgement.compact
    assert judgement.reason.startswith("malformed answer")


def test_an_answer_may_be_dressed_up_and_quote_several_things():
    judgement = AGENT.judge(
        "Here you go:\r\n"
        "1. **Closed**: Yes - “all 12 tests pass.”\r\n"
        '- `few_facts: yes "port is 8080", "it said \\"ready now\\"" and "host is db-1..."`\r\n'
        "* **progress:** YES 「原因が判明」「修正した」\r\n"
        "stuck: No, it goes well."
    )
    assert judgement.compact
    assert [quote.text for quote in judgement.quotes] == [
        *(
            "all 12 tests pass",
            "port is 8080",
            'it said "ready now"',
            "host is db-1",
            "原因が判明",
            "修正した",
        )
    ]


def test_a_rubric_of_ones_own(tmp_path):
    (file := tmp_path / "own.yaml").write_text(OWN)
    rubric = load_rubric(str(file))
    assert rubric.text.startswith("- shipped: Is the release out?\nCompact only when shipped is yes.")
    assert rubric.judge('shipped: yes "1.2 is published"').compact


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("{shipped: yes}", "{shiped: yes}", r"own.yaml:4: .*did you mean `shipped`"),
        ("{shipped: yes}", "{shipped: no}", r"own.yaml:4: .*at least one yes"),
        ("{shipped: yes}", "{shipped: maybe}", r"own.yaml:4: .*true or false"),
        ("ask:", "asks:", r"own.yaml:2: .*did you mean `ask`"),
        (OWN, "", "`questions` is missing"),
    ],
)
def test_a_faulty_rubric_names_its_line(tmp_path, old, new, complaint):
    (file := tmp_path / "own.yaml").write_text(OWN.replace(old, new))
    with pytest.raises(RubricError, match=complaint):
        load_rubric(file)


@pytest.mark.parametrize("name", ["agent", "math"])
def test_a_preset_passes_the_checks_of_a_users_file(name):
    assert load_rubric(files("gateway.client") / "rubrics" / f"{name}.yaml") == load_rubric(name)


def test_an_unknown_preset_lists_the_known_ones():
    with pytest.raises(RubricError, match="agent, math"):
        load_rubric("maths")
