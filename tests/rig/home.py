"""Making a gateway's home quickly, and reading its log."""

import functools
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from gateway.base.files import write_whole
from gateway.base.home import Home
from gateway.log import expand, read_records
from gateway.state.database import Database
from gateway.state.home import first_run


def make_home(folder, settings, policy):
    home = Home(folder)
    folder.mkdir(parents=True, exist_ok=True)
    is_shared = bool(re.search(r'\bdatabase"?:', settings))
    if os.environ.get("TEST_ON_POSTGRESQL") and not is_shared:
        from tests.rig import postgres

        settings += f'\ndatabase: "{postgres.cluster().fresh()}"\n'
    elif not is_shared and not home.database.exists():
        write_whole(home.database, _empty_database())
    write_whole(home.settings, settings.encode())
    first_run.init(home)
    home.policy.write_text(policy)
    # Tests end with `kill -9`, and a watchdog would report that in the middle of the next one.
    write_whole(home.watch_rules, b"with_serve: false")
    return home


@functools.cache
def _empty_database():
    """The migrations take longer than most tests, so each process runs them once."""
    with TemporaryDirectory() as folder:
        Database(file := Path(folder, "state.db")).close()
        return file.read_bytes()


def records_in(home, **wanted):
    records = (expand(home.log, record) for record in read_records(home.log))
    return [record for record in records if wanted.items() <= record.items()]
