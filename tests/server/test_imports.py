"""What a process imports stays in its memory for months, so libraries for rare jobs are loaded on demand."""

import subprocess
import sys

import pytest

FOR_RARE_JOBS = {"alembic", "apprise", "authlib", "httpx", "json5", "psycopg", "rich", "tomlkit"}
FOR_SERVING = {"aiohttp", "fastapi", "jinja2", "kingfisher_sdk", "sqlalchemy", "typer"}


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("gateway.cli.main, gateway.server.run", FOR_RARE_JOBS | {"sqlalchemy.dialects.postgresql"}),
        ("gateway.diagnosis.watch.process", FOR_RARE_JOBS | FOR_SERVING),
    ],
    ids=["serve", "watchdog"],
)
def test_a_lasting_process_starts_without_the_libraries_for_rare_jobs(modules, unwanted):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {modules}; print(*sys.modules)"])
    assert not unwanted.intersection(loaded.decode().split())
