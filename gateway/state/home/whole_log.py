"""The log as a command sees it: this home's files and, on a replica, what the others have shared.

Only a replica imports psycopg.
"""

import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from gateway import log
from gateway.base.home import Home
from gateway.log import Finding, Head, Report
from gateway.log.heads import own_keys
from gateway.log.postgres import DatabaseUnavailable
from gateway.log.reading import Period

if TYPE_CHECKING:
    from gateway.log.postgres.database import SharedLog


_SETTING = re.compile(rb"""database["']?\s*:""")


def shared_log(home: Home) -> "SharedLog | None":
    """Return the log's shared copy without connecting to it, or None if the home is alone."""
    if not home.id.exists() and not _mentions_a_database(home):
        return None
    from gateway.base.document import DocumentError
    from gateway.state.home.replica import database_url

    try:
        url = database_url(home)
    except (DocumentError, OSError) as error:
        raise DatabaseUnavailable(str(error)) from error
    if url is None:
        return None
    try:
        from gateway.log.postgres.database import SharedLog
    except ImportError as error:
        raise DatabaseUnavailable(f"pip install 'anchorgate[postgres]' for its driver ({error})") from error
    return SharedLog(url, home.log, home.log_key)


def _mentions_a_database(home: Home) -> bool:
    """Reading the settings properly takes longer than most commands, and they may be broken."""
    try:
        lines = home.settings.read_bytes().replace(b"\0", b"").splitlines()  # in UTF-8 or UTF-16
    except OSError:
        return False
    return any(_SETTING.search(line) and not line.lstrip().startswith(b"#") for line in lines)


def verify(
    home: Home, checkpoints: Sequence[Head] = (), keys: Collection[str] = (), moved_to: Sequence[Path] = ()
) -> Report:
    """`keys` are trusted beside the home's own. A copy that cannot be reached is a problem."""
    unchecked = []
    try:
        if shared := shared_log(home):
            from gateway.log.postgres.verification import verify_all

            return verify_all(shared, checkpoints=checkpoints, keys=keys, moved_to=moved_to)
    except DatabaseUnavailable as error:
        unchecked = [Finding("other replicas", None, f"not checked, since {error}")]
    keys = [*own_keys(home.log_key), *keys]
    report = log.verify(home.log, checkpoints=checkpoints, keys=keys, moved_to=moved_to)
    report.problems += unchecked
    return report


def read_period(home: Home, since: str | None, until: str | None, moved_to: Sequence[Path] = ()) -> Period:
    """The records come with their large fields put back, where that is possible."""
    shared = shared_log(home)
    if shared is None:
        return log.read_period(home.log, moved_to, since, until)
    from gateway.log.postgres import reading

    own = log.read_period(home.log, moved_to, since, until) if shared.key else Period(iter(()), [])
    theirs = reading.of_other_homes(shared, since, until)
    return Period(reading.in_time_order([own.records, theirs.records]), own.unseen + theirs.unseen)
