"""The manual's examples work: YAML is loaded, and console sessions and Python are run."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, chdir

import httpx
import pytest
import yaml

from gateway.base.document import Document, DocumentError
from gateway.base.home import Home
from gateway.cli.evaluation.tasks import load_tasks
from gateway.client.rubric import RubricError, load_rubric
from gateway.diagnosis.screening.rules import Screen
from gateway.diagnosis.watch.rules import load_rules
from gateway.policy import load_policy
from gateway.state.settings import load_settings
from gateway.warden.settings import Settings as WardenSettings
from tests.manual.manual_kit import CONTRIBUTING, DOCS, README, ROOT, blocks, each_page, session
from tests.rig import Gateway, eventually

PRACTICE = DOCS / "approve.md"
PROMETHEUS = {"scrape_configs", "groups"}
AGENT_URL = "http://127.0.0.1:8470"
AN_ID = re.compile(r"\b[a-z]+_[0-9a-f]{16}\b")


def load_policy_entries(file):
    if not file.read_text().startswith("version:"):
        file.write_text(f"version: 1\ninclude: [secretary]\n{file.read_text()}")
    load_policy(file)


LOADERS = (
    lambda file: load_settings(Home(file.parent)),
    lambda file: Document.read(file).validate(WardenSettings),
    Screen,
    load_rubric,
    load_tasks,
    lambda file: load_rules(file, live=True),
    load_policy_entries,
)


def load_as_something(file):
    """Each loader refuses a key that it does not know, so only the right one can take the file."""
    complaints = []
    for load in LOADERS:
        try:
            return load(file)
        except (DocumentError, RubricError) as error:
            complaints.append(str(error))
    pytest.fail("\n\n".join([file.read_text(), *complaints]))


@each_page(having="yaml")
def test_yaml_loads(page, tmp_path, monkeypatch):
    for name in re.findall(r"\$\{(\w+)\}", page.read_text()):
        monkeypatch.setenv(name, "https://hooks.example/a" if name.endswith("_URL") else "a-secret")
    for text in blocks(page, "yaml"):
        if not yaml.safe_load(text).keys() <= PROMETHEUS:
            Home(tmp_path).settings.write_text(text)
            load_as_something(Home(tmp_path).settings)


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    """As the page on approving sets it up, but on free ports."""
    command = [sys.executable, ROOT / "examples" / "mail_service.py", "0"]
    policy = (ROOT / "gateway" / "state" / "home" / "starter" / "policy.yaml").read_text()
    key = dict(re.findall(r"(MAIL_TOKEN)=(\S+)", PRACTICE.read_text()))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as mail, ExitStack() as cleanup:
        cleanup.callback(mail.kill)
        mail_url = mail.stdout.readline().split()[-1]
        settings = blocks(PRACTICE, "yaml")[0].replace("http://127.0.0.1:9001", mail_url)
        gateway = Gateway(tmp_path_factory.mktemp("home"), settings, policy, key)
        cleanup.callback(gateway.close)
        gateway.agent_token = gateway.issue("agent", "agent")
        yield gateway.start()


@pytest.fixture
def fresh(gateway):
    """No page leaves a card or a pin to the next."""
    yield gateway
    gateway.kill(2)
    gateway.resume()
    for pin in gateway.operator.get("/v1/pins").json()["items"]:
        gateway.operator.delete(f"/v1/pins/{pin['id']}")


def run(line, gateway):
    """`anchorgate`, at the end of a line, is started by the rig, which is quicker than the shell."""
    assert "://" not in line.replace(AGENT_URL, ""), "a session may reach only the test's own gateway"
    line = line.replace(AGENT_URL, gateway.agent_url)
    script, _, words = re.sub(r"(^| \| )anchorgate ", "\n", line).partition("\n")
    env = {"PATH": os.environ["PATH"], "AGENT_TOKEN": gateway.agent_token}
    said = subprocess.run(["sh", "-c", script], env=env, capture_output=True, text=True, check=True).stdout
    if not words:
        return said
    done = gateway.command(*shlex.split(words), token=gateway.operator.token, input=said)
    return done.stdout or done.stderr


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on the PATH")
@each_page(having="console")
def test_a_console_session_prints_what_is_shown(page, fresh, tmp_path):
    real = {}  # for each id on the page, the one that this run got
    for line, shown in session(page):
        with chdir(tmp_path):
            said = run(AN_ID.sub(lambda found: real[found[0]], line), fresh).strip()
        pattern = AN_ID.sub(lambda _: f"({AN_ID.pattern})", re.escape(shown.strip())).replace("…", ".*")
        match = re.fullmatch(pattern, said, re.S)
        assert match, f"$ {line}\n{said}"
        real.update(zip(AN_ID.findall(shown), match.groups(), strict=True))


def test_the_japanese_quick_start_has_the_english_set_up():
    def commands(page):
        return {line.partition("#")[0].strip() for line in "".join(blocks(page, "sh")).splitlines()}

    japanese = DOCS / "quickstart.ja.md"
    assert yaml.safe_load(*blocks(japanese, "yaml")) == yaml.safe_load(blocks(PRACTICE, "yaml")[0])
    assert commands(README) | commands(PRACTICE) <= commands(japanese)


@pytest.fixture
def environment(fresh, monkeypatch):
    monkeypatch.setenv("ANCHORGATE_URL", fresh.agent_url)
    monkeypatch.setenv("ANCHORGATE_AGENT_TOKEN", fresh.agent_token)


def test_the_clients_python_runs(gateway, environment):
    def approve():
        waiting = eventually(lambda: gateway.operator.get("/v1/approvals?state=pending").json()["items"])
        gateway.approve(waiting[0]["id"])

    names = {"httpx": httpx, "prompt": "Mail them.", "reply": "I will.", "mail": {"to": "a@example.com"}}
    with ThreadPoolExecutor() as operator:
        operator.submit(approve)
        exec("".join(blocks(DOCS / "client.md", "python")), names)
    assert (names["prompt"], names["reply"].json()) == ("Mail them.", {"sent": True})


def test_the_compactors_python_runs(environment):
    class Model:
        """Stands for `openai`. The page's loop has no end, so its second request raises."""

        def __getattr__(self, name):
            return None if name == "usage" else self

        def create(self, **request):
            asked.append(request["messages"])
            if len(asked) == 2:
                raise EOFError
            return self

    asked, task = [], [{"role": "user", "content": "Sort the mail."}]
    names = {"openai": Model(), "MODEL": "scripted", "TOOLS": [], "messages": task}
    with pytest.raises(EOFError):
        exec("".join(blocks(DOCS / "compaction.md", "python")), names)
    assert asked == [task, task]


@each_page(having="python")
def test_no_python_is_left_out(page):
    """The contributors' example is not run, since defining a detector would add it to later tests."""
    assert page.name in ("client.md", "compaction.md", "services.md", CONTRIBUTING.name), (
        "add a test that runs it"
    )
