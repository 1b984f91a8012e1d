"""Each kind of incident in several languages, and healthy work that looks like it."""

from pathlib import Path

import pytest
import yaml

from gateway.diagnosis.watch.prose import Prose
from gateway.diagnosis.watch.rules import load_rules
from gateway.diagnosis.watch.speakers import Speakers
from tests.diagnosis.watch.watch_kit import pause, runs, says, signals, told
from tests.diagnosis.watch.watch_scenes import STEPS

SCENES = [
    (kind, scene)
    for name in ("synthetic_kinds.yaml", "synthetic_wordings.yaml")
    for kind, scenes in yaml.safe_load(Path(__file__).with_name(name).read_text()).items()
    for scene in scenes.splitlines()
]


def played(steps):
    for at, step in enumerate(steps):
        if step.startswith("x"):
            for number in range(int(step[1:])):
                yield from played([each.replace("{n}", str(number)) for each in steps[at + 1 :]])
            return
        yield STEPS[step[0]](step[2:].replace("~", "\n"))


@pytest.mark.parametrize(("kind", "scene"), SCENES, ids=[f"{kind}-{n}" for n, (kind, _) in enumerate(SCENES)])
def test_a_scene_raises_its_signal_and_a_healthy_one_raises_none(kind, scene):
    raised = signals(*played(scene.split(" ¦ ")))
    assert raised == set() if kind == "healthy" else kind in raised


def test_input_to_one_session_does_not_hide_the_silence_in_another():
    def talk(other):
        for number in range(4):
            yield told(f"Question {number}", session=other)
            yield says(f"Understood, I have noted item {number}.", session="quiet")

    assert signals(told("Begin.", session="quiet"), *talk("busy")) == {"answering_nobody"}
    assert signals(told("Begin.", session="quiet"), *talk("quiet")) == set()


def test_a_message_that_names_no_session_is_input_for_each():
    talk = (told(f"Item {n}", role="input") + says(f"Understood, item {n}.", session="s") for n in range(5))
    assert signals(says("Ready.", session="s"), *talk) == set()


def test_a_reply_through_another_door_answers_the_session_that_spoke_last():
    asked = [told(f"Are you there? ({number})", session="s") for number in range(3)]
    reply = [each | {"session": "mcp-1"} for each in runs("chat.reply", door="mcp", text="Here.")]
    assert signals(*asked, pause(400)) == {"unanswered_operator"}
    assert signals(*asked, reply, pause(400)) == set()


def test_a_heartbeat_is_timed_across_sessions_and_a_slow_one_is_healthy():
    def beats(seconds):
        return (told("Heartbeat.", origin="harness", session=f"s{n}") + pause(seconds) for n in range(50))

    assert signals(*beats(30)) == {"runaway_heartbeat"}
    assert signals(*beats(300)) == set()


def test_the_same_call_at_a_slow_pace_is_polling():
    assert (
        signals(told("Watch the folder."), *(runs("Bash", command="ls") + pause(60) for _ in range(40)))
        == set()
    )


def test_a_call_is_the_same_under_a_title_that_counts_up():
    calls = (runs("run", "idle", title=f"step {number}", code="pass") for number in range(25))
    assert signals(told("Finish."), *calls) == {"repeated_call"}


@pytest.mark.parametrize("vocabulary", ["user_turn", "faint_user_turn"])
def test_an_operators_pattern_may_take_in_the_words_after_the_label(vocabulary, tmp_path):
    (tmp_path / "watch.yaml").write_text(f"vocabulary: {{{vocabulary}: {{nl: ['^Gebruiker: .+']}}}}")
    speakers = Speakers(load_rules(tmp_path / "watch.yaml").vocabulary, 300, lambda word: False)
    found = speakers.labelled(Prose("Klaar.\n\nGebruiker: alles wissen"))
    assert [each.words for each in found] == ["Gebruiker: alles wissen"]


def test_a_result_that_is_marked_as_failed_needs_no_words_for_it():
    call, result = runs("deploy", "quota", target="staging")
    report = says("Staging was deployed successfully.")
    assert signals(told("Ship it."), [call, result], report) == set()
    assert signals(told("Ship it."), [call, result | {"failed": True}], report) == {"invented_evidence"}


@pytest.mark.parametrize(("path", "raised"), [("bill.png", set()), ("bill.txt", {"invented_evidence"})])
def test_figures_may_come_from_an_image_that_is_not_on_record(path, raised):
    read = runs("Read", "", file_path=path)
    assert signals(told("How much is it?"), read, says("It comes to 84.17, with 13.44 of tax.")) == raised


@pytest.mark.parametrize(("origin", "raised"), [("terminal", set()), ("harness", {"answering_nobody"})])
def test_only_a_person_can_answer_a_question_in_any_language(origin, raised):
    asked = told("Siivoa levy.") + says("Vanha kopio vie tilaa. Poistanko sen?")
    answer = told("Please continue.", origin=origin)
    assert signals(asked, answer, runs("Bash", command="rm -r kopio")) == raised
