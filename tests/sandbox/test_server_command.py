"""What a stdio server may take from a folder that a sandboxed agent can write."""

import pytest

from gateway.base.home import Home
from gateway.sandbox import agent_folders
from gateway.sandbox.bubblewrap import CannotConfine
from gateway.sandbox.server_command import ServerCommand


@pytest.fixture
def kept(tmp_path):
    work = tmp_path / "work"
    for name in ("bin/server", "server.py", "data.db", "a-package/index.js"):
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).touch(0o755)
    (tmp_path / "link").symlink_to(work)
    (work / "way-out").symlink_to("/bin")

    def kept(line, **variables):
        variables = {name: value.replace("~", str(tmp_path)) for name, value in variables.items()}
        command = ServerCommand(line.replace("~", str(tmp_path)).split(), variables, work)
        return command.kept_from([work], tmp_path / "own")

    return kept


@pytest.mark.parametrize(
    "line",
    [
        "server",
        "./bin/server",
        "~/link/bin/server",
        "~/work/way-out/sh",
        "python3.12 -u server.py",
        "env A=1 node ~/work/not-built-yet.js",
        "sh ~/work/start",
        "node .",
        "npx -y ./a-package",
        "uv --directory ~/work run it",
        "uv run --python 3.12 --project=~/link it",
        "uvx --from . it",
    ],
)
def test_code_there_is_refused(kept, line):
    with pytest.raises(CannotConfine, match="which an agent can change"):
        kept(line, PATH="~/work/bin:/usr/bin")


@pytest.mark.parametrize(
    ("line", "becomes"),
    [
        ("npx -y a-package ~/work", "npx -y a-package ~/work"),
        ("npx -y @acme/files . --to=../out", "npx -y @acme/files ~/work --to=~/out"),
        ("uvx it --directory ~/work --db ./data.db", "uvx it --directory ~/work --db ~/work/data.db"),
        ("python -m it ~/work", "python -m it ~/work"),
    ],
)
def test_data_there_is_named_from_another_folder(kept, tmp_path, line, becomes):
    assert kept(line) == ServerCommand(becomes.replace("~", str(tmp_path)).split(), {}, tmp_path / "own")


def test_a_path_that_would_change_its_meaning_is_refused(kept):
    with pytest.raises(CannotConfine, match=r"full path of data\.db"):
        kept("uvx it --db=data.db")


def test_nothing_is_looked_up_there(kept):
    command = kept("it", PATH="~/link/.venv/bin:/usr/bin::node_modules/.bin", PYTHONPATH=".", KEY="a.b/c")
    assert command.variables == {"PATH": "/usr/bin", "KEY": "a.b/c"}


def test_the_record_only_grows_and_a_damaged_one_is_an_error(tmp_path):
    home, places = Home(tmp_path), [tmp_path / "a\nb", tmp_path / "請求書"]
    for place in (*places, *places):
        agent_folders.record(home, [place])
    assert agent_folders.recorded(home) == set(places)
    (tmp_path / "sandboxes/agent-folders").write_text("/no/quotes")
    with pytest.raises(CannotConfine, match="double quotes"):
        agent_folders.recorded(home)
