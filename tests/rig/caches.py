"""Work whose result depends on the code alone, which a test run does once and not for each gateway."""

import functools
import importlib
import pkgutil
import re
import sys
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import re2
from sqlalchemy import Engine, event
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite
from sqlalchemy.util import LRUCache


def share():
    """Let all gateways of this process share their compiled patterns and SQL."""
    re2._Regexp._make = functools.cache(re2._Regexp._make)  # RE2 itself keeps fewer patterns than we use.
    re._MAXCACHE = 10_000
    # SQLAlchemy keys compiled statements by the engine's dialect, and ours for SQLite are all alike.
    SQLiteDialect_pysqlite.__eq__ = lambda one, other: type(one) is type(other)
    SQLiteDialect_pysqlite.__hash__ = lambda _: 0
    compiled = LRUCache(2000)
    event.listen(Engine, "engine_connect", lambda each: each.execution_options(compiled_cache=compiled))


def fill():
    """Import what any command may need, and go once through what most tests do."""
    import typer

    import gateway
    from gateway.diagnosis.watch.rules import load_rules
    from gateway.log import Redactor
    from gateway.policy import load_policy

    share()
    for name in ("gateway.server.run", "alembic.command", "apprise", "httpx"):
        importlib.import_module(name)
    for module in pkgutil.walk_packages(gateway.__path__, "gateway."):
        if not any(part in module.name for part in ("__main__", "postgres", "_program")):
            importlib.import_module(module.name)
    load_rules()
    Redactor(()).text("Zq7x" * 8)
    load_policy(Path(gateway.__path__[0], "state/home/starter/policy.yaml"))
    commands = typer.main.get_command(sys.modules["gateway.cli.main"].app)
    typer.main.get_command = lambda app: commands
    # A connection to PostgreSQL, and its thread, could not be shared with a fork.
    with TemporaryDirectory() as folder, patch.dict("os.environ", TEST_ON_POSTGRESQL=""):
        _rehearse(Path(folder, "home"))
    for thread in set(threading.enumerate()) - {threading.current_thread()}:
        thread.join(5)
        assert not thread.is_alive(), f"a fork would lack the thread {thread.name}"


def _rehearse(folder):
    from gateway.base import background
    from gateway.operator.app import operator_app
    from gateway.operator.page.render import environment
    from tests.rig import mail
    from tests.rig.pipeline import PipelineRig

    rig = PipelineRig(folder, mail.POLICY)
    operator_app(rig.parts)
    rig.approve(rig.call("post"))
    rig.call("post")
    rig.cards()
    rig.restart()
    rig.close()
    background._thread_of("").shutdown()
    background._thread_of.cache_clear()
    for name in environment("en").list_templates():
        environment("en").get_template(name)
