from typer.testing import CliRunner

from gateway.cli.main import app


def command(home, *words):
    """In this process, since a new one takes a second. Only for commands that end by themselves."""
    return CliRunner().invoke(app, [*map(str, words), "--home", str(home.root)], catch_exceptions=False)


def contents(home):
    return {path: path.read_bytes() for path in home.root.rglob("*") if path.is_file()}
