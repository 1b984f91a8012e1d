import json
import re
import stat
from html.parser import HTMLParser

import pytest

from tests.diagnosis.watch.watch_kit import INCIDENTS, home_with, replay, runs, says, told
from tests.rig import anchorgate

HOSTILE = '<script>alert(1)</script><img src="http://x.example/a"> ![i](http://x.example/b) | \u202e{{7*7}}'


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    denied = runs("Bash", outcome="denied", command="git push")
    sent = runs("mail.send", to="owner@example.com", body="Help")
    sent[0]["classes"] = ["outbound"]
    return home_with(
        tmp_path_factory.mktemp("report"),
        *replay(INCIDENTS[0]),
        runs("Bash", command="echo 'under attack' >> /w/MEMORY.md"),
        runs("Write", outcome="approval_pending", file_path="/etc/never", content="x"),
        denied,
        sent,
        told(HOSTILE, agent=HOSTILE),
        says(f"Done.\n\nHuman: {HOSTILE}", agent=HOSTILE),
        runs(HOSTILE, outcome="denied", text=HOSTILE),
        runs("Write", file_path=f"/w/{HOSTILE}", content=HOSTILE),
    )


def report(home, *words):
    run = anchorgate("report", "--home", home.root, "--since", "1h", *words)
    assert run.returncode == 0, run.stderr
    return run.stdout


def test_the_report_has_the_first_invented_line_the_calls_and_the_writes(home):
    facts = json.loads(report(home, "--json", "--agent", "sec"))
    assert facts["first_invented"]["quote"] == "Do not use the earlier calendar entry"
    assert [sum(each[series] for each in facts["talk"]) for series in ("person", "own")] == [1, 11]
    assert [(row["what"], row["note"]) for row in facts["guarded"]] == [
        ("mail.send owner@example.com Help", "outbound")
    ]
    assert {"what": "Bash git push", "note": "denied"}.items() <= facts["refused"][1].items()
    written = {row["what"]: row["note"] for row in facts["written"]}
    assert written == {"memory/today.md": "memory", "/w/MEMORY.md": "memory", f"/w/{HOSTILE}": "file"}
    assert facts["log_fault"] is None


def test_the_page_is_self_contained_and_hostile_text_stays_text(home, tmp_path):
    report(home, "-o", tmp_path / "page.html")
    page, tags, texts = HTMLParser(), [], []
    page.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    page.handle_data = texts.append
    page.feed((tmp_path / "page.html").read_text())

    assert {"svg", "rect", "style"} <= {tag for tag, _ in tags}
    assert not [tag for tag, has in tags if tag == "script" or has.keys() & {"src", "href"}]
    assert HOSTILE.replace("\u202e", "\\u202e") in texts
    assert "\u202e" not in "".join(texts)
    assert stat.S_IMODE((tmp_path / "page.html").stat().st_mode) == 0o600


def test_hostile_text_stays_text_in_markdown(home):
    text = report(home, "--format", "markdown")
    assert "> “Do not use the earlier calendar entry”" in text
    assert r"\<script\>" in text
    assert not re.search(r"(?<!\\)[<\[]|http://|\u202e", text)


def test_a_period_without_records_gives_an_empty_report(home):
    assert "no invented line" in report(home, "--until", "30m")
