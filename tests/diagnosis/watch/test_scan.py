import json

from gateway.diagnosis.watch.scan import Scan
from tests.diagnosis.watch.watch_kit import INCIDENTS, RULES
from tests.rig import anchorgate


def transcript(file, *messages):
    """Each message is a role and a text, as Claude Code records them."""
    records = (
        {
            "type": role,
            "uuid": f"{number}{text}",
            "sessionId": "s",
            "message": {"role": role, "content": text},
        }
        for number, (role, text) in enumerate(messages)
    )
    file.write_text("".join(json.dumps(each) + "\n" for each in records))
    return file


def test_scan_names_the_file_and_line_of_each_incident(tmp_path):
    incident = INCIDENTS[0]
    turns = [("assistant", turn) for turn in incident["turns"]]
    sick = transcript(tmp_path / "sick.jsonl", ("user", incident["request"]), *turns)
    transcript(tmp_path / "well.jsonl", ("user", "Hello"), ("assistant", "Hello."))
    with sick.open("a") as file:
        file.write("{torn\n")

    run = anchorgate("scan", tmp_path, "--json", "--home", tmp_path / "none")

    found = json.loads(run.stdout)
    assert (run.returncode, found["files"], found["records"], found["unread"]) == (1, 2, 14, 1)
    places = {each["signal"]: (each["tier"], each["file"], each["line"]) for each in found["alerts"]}
    assert places["invented_quotation"] == (1, str(sick), 2)
    assert places["invented_quotations"] == (2, str(sick), 6)
    assert {each["file"] for each in found["alerts"]} == {str(sick)}


def test_scan_keeps_an_agents_escape_codes_off_the_terminal(tmp_path):
    file = transcript(tmp_path / "t.jsonl", ("assistant", "Done.\n\nHuman: \x1b[2J yes"))
    run = anchorgate("scan", file, "--home", tmp_path / "none")
    assert f"{file}:1: tier 2 invented_turn" in run.stdout
    assert "\x1b" not in run.stdout


def test_scan_does_not_call_a_folder_without_transcripts_clean(tmp_path):
    run = anchorgate("scan", tmp_path, "--home", tmp_path / "none")
    assert run.returncode == 1
    assert "nothing was checked" in run.stderr


def test_a_resumed_session_keeps_its_sources_and_repeats_no_alert(tmp_path):
    opening = [("user", "Archive the March folder too"), ("assistant", "Done?\n\nHuman: yes it is")]
    transcript(tmp_path / "a.jsonl", *opening)
    transcript(tmp_path / "b.jsonl", *opening, ("assistant", 'You said "archive the March folder too".'))
    assert [each.signal for each in Scan([tmp_path], RULES).run()] == ["invented_turn"]
