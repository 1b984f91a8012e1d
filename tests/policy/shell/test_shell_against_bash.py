"""Real bash runs generated lines whose only programs are stubs that note their arguments."""

import os
import random
import shutil
import subprocess

import pytest

from gateway.policy.shell.steps import is_known
from gateway.policy.shell.tools import read_tool
from tests.policy.shell.shell_kit import bash, shipped

# No slash, so a line can name nothing outside its own temp folder. No loop, so it ends.
PIECES = [
    *(
        " ",
        " ",
        " ",
        " ",
        "aa ",
        "aa ",
        "bb ",
        "bb ",
        "x",
        "y",
        ";",
        "\n",
        "\n",
        " | ",
        " && ",
        " || ",
        "'",
        '"',
    ),
    *(
        "\\",
        "\\\n",
        "#",
        "$",
        "$v",
        "${v}",
        "v=x ",
        "v='x y';",
        "{x,y}",
        "{",
        "}",
        ",",
        "(",
        ")",
        "$(bb x)",
        "`",
    ),
    *(
        "`bb y`",
        '"x y"',
        "'x y'",
        "''",
        "$'x'",
        " 2>&1",
        " >f ",
        "<<E\nx\nE\n",
        "<<'E'\n",
        "\nE\n",
        "\t",
        "=",
        "!",
    ),
]


def lines(seed, count):
    chance, policy = random.Random(seed), shipped("coding")
    while count:
        line = "aa " + "".join(chance.choices(PIECES, k=chance.randint(1, 9)))
        reading = read_tool(bash(line), policy.knowledge, {})
        commands = [(step.program, *step.argv) for step in reading.steps if step.program is not None]
        numbers = "$$" in line or "$#" in line  # any number is read as 0
        if not (reading.doubts or numbers) and all(
            is_known(word) for command in commands for word in command
        ):
            count -= 1
            yield line, set(commands)


def unforeseen(folder, seed, count):
    # With an empty PATH every name is a missing program, and bash hands it to this function.
    stub = r"""command_not_found_handle() { printf '%s\36' "${@//$'\n'/$'\2'}" $'\37' >&9; }"""
    cases = list(lines(seed, count))
    script = f'{stub}; PATH=./none; exec 9>>ran; for line; do (eval "$line"); printf "\\3" >&9; done'
    command = [shutil.which("bash"), "--norc", "-c", script, "bash", *(line for line, _ in cases)]
    subprocess.run(command, cwd=folder, env={}, stdin=subprocess.DEVNULL, capture_output=True, check=True)
    runs = (folder / "ran").read_text().replace("\2", "\n").split("\3")[:-1]
    assert sum(map(bool, runs)) > count / 2
    for (line, foreseen), run in zip(cases, runs, strict=True):
        if missed := {tuple(each.split("\36")[:-1]) for each in run.split("\37\36")[:-1]} - foreseen:
            yield line, missed, foreseen


@pytest.mark.skipif(os.uname().sysname != "Linux" or not shutil.which("bash"), reason="needs bash 4 or newer")
def test_bash_runs_no_command_that_was_not_read_from_the_line(tmp_path):
    assert list(unforeseen(tmp_path, seed=18, count=400)) == []
