"""Running a command on a home, and seeing whether it changed anything."""

from functools import cache

from typer import testing

from gateway.cli.main import app

# Typer would build all the commands anew for each run, which takes longer than most of them do.
testing._get_command = cache(testing._get_command)


def command(home, *words):
    """It runs in this process, so it is only for commands that end by themselves."""
    words = [*map(str, words), "--home", str(home.root)]
    return testing.CliRunner().invoke(app, words, catch_exceptions=False)


def contents(home):
    return {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file()}
