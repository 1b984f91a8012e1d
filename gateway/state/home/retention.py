"""Archiving a home's old log. `serve` runs this module whenever a segment is due."""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gateway.base.home import Home
from gateway.base.liveness import while_computing
from gateway.base.units import timestamp
from gateway.log import LogUnavailable
from gateway.log.records import ArchivedRecord
from gateway.log.retention import Archived, archive_before
from gateway.state.home.replica import command_log


def ago(seconds: float) -> str:
    return timestamp(datetime.now(UTC) - timedelta(seconds=seconds))


def archive(home: Home, seconds: float, *, keep: bool = False) -> Archived:
    """Archive what is older than this, and say so in the log. Raises OSError and LogUnavailable."""
    done = archive_before(home.log, home.log_key, ago(seconds), keep=keep)
    if seals := [*done.released, *done.seals]:
        with command_log(home) as log:
            for seal in seals:
                log.write(
                    ArchivedRecord(
                        kind="admin",
                        event="archived",
                        segment=seal.segment,
                        first=seal.first,
                        last=seal.last,
                        hash=seal.hash,
                        until=seal.until,
                        kept=seal.kept,
                    )
                )
    if done.failure:
        raise done.failure
    return done


if __name__ == "__main__":
    root, age, *flags = sys.argv[1:]
    try:
        with while_computing():
            problems = archive(Home(Path(root)), float(age), keep="--keep" in flags).problems
    except (OSError, LogUnavailable) as error:
        sys.exit(f"The log cannot be archived: {error}")
    if problems:
        sys.exit(f"A chain that does not verify is not archived: {problems[0]}")
