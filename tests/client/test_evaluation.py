import json

import pytest
from typer.testing import CliRunner

from gateway.cli.evaluation.tasks import Task, load_tasks
from gateway.cli.main import app
from tests import ROOT
from tests.client.compactor_kit import COMPACT, SUMMARY, purpose
from tests.rig.chat import PATHS, Cut, last_words
from tests.rig.model import Use

KEY = "sk-" + "not-a-real-key"
TASKS = f"""\
system: Be brief.
tools:
  look_up: {{description: Read a page., parameters: {{name: Its name.}}}}
results:
  - {{tool: look_up, text: "It listens on port 8080. {"filler " * 200}"}}
tasks:
  - id: ports
    prompt: [Read on., "Which port?"]
    answer: 8080
"""
TIMING = ("--window", 2000, "--interval", 800, "--min-tokens", 1000, "--min-rounds", 2)


@pytest.fixture
def chat(lasting_chat):
    """A model that reads eight pages in each trial, whatever it remembers, and then answers."""
    chat, pages = lasting_chat, {}

    def script(body):
        if (why := purpose(body)) != "work":
            return chat.says[why]
        trial = body.get("system") or body["messages"][0]["content"]
        pages[trial] = pages.get(trial, 0) + 1
        if last_words(body) == "Which port?":
            return "Answer: 8080"
        return [Use("look_up", {"name": pages[trial]})] if pages[trial] <= 8 else "I have read it all."

    chat.reset()
    chat.script, chat.says = script, {"probe": COMPACT, "summary": SUMMARY}
    yield chat
    assert not chat.malformed


@pytest.fixture
def evaluate(chat, tmp_path):
    def evaluate(*options, tasks=TASKS, url=f"{chat.url}/v1"):
        (file := tmp_path / "tasks.yaml").write_text(tasks)
        words = ["compaction", "eval", file, "--url", url, "--model", "scripted", *TIMING, *options]
        env = {"OPENAI_API_KEY": KEY, "ANTHROPIC_API_KEY": KEY, "NO_PROXY": "127.0.0.1"}
        return CliRunner().invoke(app, list(map(str, words)), env=env, catch_exceptions=False)

    return evaluate


@pytest.mark.parametrize("api", PATHS)
def test_it_reports_accuracy_and_every_token_that_the_endpoint_billed(evaluate, chat, api):
    chat.window = 2000
    done = evaluate("--api", api, "--json", "--price-input", 2, "--price-cached", 0.5, "--price-output", 10)
    assert done.exit_code == 0, done.stderr
    none, fixed, timed = modes = json.loads(done.stdout)["modes"].values()

    assert [mode["accuracy"] for mode in modes] == [0, 1, 1]
    assert (none["endings"]["overflow"], none["compactions"]) == (1, 0)
    assert fixed["requests"] == {"work": 10, "probe": 0, "summary": fixed["compactions"]}
    assert timed["requests"] == {"work": 10, "probe": timed["compactions"], "summary": timed["compactions"]}
    assert fixed["compactions"] > timed["compactions"] > 0

    prompt, cached, output = map(sum, zip(*chat.billed, strict=True))
    assert sum(mode["tokens"]["total"] for mode in modes) == prompt + output
    assert sum(sum(mode["tokens_for"].values()) for mode in modes) == prompt + output
    assert sum(mode["tokens"]["cached"] for mode in modes) == cached > 0
    cost = ((prompt - cached) * 2 + cached * 0.5 + output * 10) / 1e6
    assert sum(mode["cost"] for mode in modes) == pytest.approx(cost)
    assert KEY in str(chat.seen[0].headers)


def test_the_table_shows_an_overflow_of_the_stated_window_and_a_model_that_cannot_answer(evaluate, chat):
    chat.says["probe"] = "Yes, I think so."
    done = evaluate()
    rows = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert {"right 0 of 1 (0%) 1 of 1 (100%) 1 of 1 (100%)", "overflowed 1 0 0"} < set(rows)
    assert "cost no prices no prices no prices" in rows
    assert "malformed answer" in done.stdout
    assert "the backstop is reached" in done.stdout


def test_no_trial_is_served_from_anothers_cache_and_none_runs_for_ever(evaluate, chat):
    done = evaluate("--json", "--max-rounds", 1, "--repeat", 2, "--extra", '{"temperature": 0}')
    trials = json.loads(done.stdout)["trials"]
    assert [(trial["ending"], trial["tokens"]["cached"]) for trial in trials] == [("out_of_rounds", 0)] * 6
    assert all(body["temperature"] == 0 for body in chat.requests)


def test_a_reply_that_is_cut_off_is_continued(evaluate, chat):
    chat.script = lambda body: "Answer: 8080" if last_words(body) == "Continue." else Cut("First, the")
    trials = json.loads(evaluate("--json").stdout)["trials"]
    assert [(trial["ending"], trial["requests"]["work"]) for trial in trials] == [("right", 4)] * 3


def test_a_failing_endpoint_is_an_error_and_not_a_choice_to_continue(evaluate, chat):
    chat.says["probe"] = 503
    done = evaluate("--json")
    assert done.exit_code == 1
    assert [trial["ending"] for trial in json.loads(done.stdout)["trials"]] == ["overflow", "right", "error"]
    assert sum(purpose(body) == "probe" for body in chat.requests) == 4


def test_a_wrong_key_or_address_stops_it_at_once_and_the_key_is_not_shown(evaluate, chat, dead_port):
    chat.script = lambda body: 401
    done = evaluate()
    assert (done.exit_code, len(chat.requests)) == (1, 1)
    assert "answered 401" in done.stderr
    assert "[key]" in done.stderr
    assert KEY not in done.output
    assert "did not answer" in evaluate(url=f"http://127.0.0.1:{dead_port}").stderr


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("answer:", "anwser:", "tasks.yaml:9: tasks[0].anwser: unknown key; did you mean `answer`?"),
        ("answer: 8080", 'answer: ""', "tasks.yaml:9: tasks[0].answer"),
        ("tool: look_up", "tool: lookup", "tasks.yaml:5: results[0].tool: no tool is named `lookup`"),
        ("tool: look_up", "tool: look_up, args: {nam: a}", "did you mean `name`?"),
        ("tasks:", "tasks:\n  - {id: ports, prompt: a, answer: b}", "tasks.yaml:8: tasks[1].id: an earlier"),
        ("Be brief.", "[", "not valid YAML"),
        (TASKS, "", "`tasks` is missing"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_task_file_names_its_line_and_costs_nothing(evaluate, chat, old, new, complaint):
    done = evaluate(tasks=TASKS.replace(old, new))
    assert (done.exit_code, chat.requests) == (2, [])
    assert complaint in done.stderr


@pytest.mark.parametrize(
    "options",
    [("--price-input", 1), ("--interval", 2000), ("--backstop", 80), ("--extra", "[1]"), ("--rubric", "x")],
)
def test_bad_options_are_usage_errors(evaluate, chat, options):
    assert (evaluate(*options).exit_code, chat.requests) == (2, [])


@pytest.mark.parametrize(
    ("answer", "reply", "right"),
    [
        ("42", "It is 42.", True),
        ("42", "答えは４２です", True),
        ("1200", "**Answer:** 1,200", True),
        ("Team Teal", "Not Amber.\nanswer: team teal", True),
        ("42", "142, 42.5, 0.42 or -42", False),
        ("42", "I thought of 42.\nAnswer: 41", False),
        ("teal", "Someone may steal it.", False),
    ],
)
def test_an_answer_must_stand_whole(answer, reply, right):
    assert Task(id="t", prompt="p", answer=answer).is_right(reply) is right


def test_the_example_file_answers_a_call_by_its_arguments():
    content = load_tasks(ROOT / "examples" / "compaction_tasks.yaml")
    task = content.tasks[0]
    assert "4127" in content.result(task, "read_page", '{"name": " Rota"}')
    assert content.result(task, "read_page", '{"name": "lunch"}') is None
    assert content.result(task, "read_page", '{"name": ') is None
