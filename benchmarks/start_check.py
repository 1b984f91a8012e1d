"""What checking the state against a long log costs at start.

The log is made of calls and results of about 1 KB each, with a spent approval for every 100 calls. Its lines
are not chained, since the check verifies no hash. Times are CPU time, with the files in the page cache.
"""

import argparse
import itertools
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from gateway.base.home import Home
from gateway.log import Log, Record
from gateway.log.encoding import GENESIS, encode, in_envelope, now
from gateway.log.segments import segment_path
from gateway.state.database import Database
from gateway.state.home import first_run
from gateway.state.reconcile.check import Checker
from gateway.state.settings import ApprovalTerms

_SEGMENT_BYTES = 64 * 2**20
_TEXT = "Thank you, I will look at the invoice and get back to you next week. " * 12


def _entries() -> Iterator[Record]:
    for number in itertools.count():
        whose = {"agent": "secretary", "call": f"call_{number:016x}"}
        yield {"kind": "call", **whose, "tool": "mail", "args": {"body": _TEXT}}
        if number % 100 == 0:
            for event in ("requested", "approved", "spent"):
                yield {
                    "kind": "approval",
                    **whose,
                    "approval": f"ap_{number:x}",
                    "event": event,
                    "digest": "d",
                }
        yield {"kind": "result", **whose, "outcome": "completed", "text": _TEXT}


def _fill(folder: Path, size: int) -> None:
    numbered, moment, seq = enumerate(_entries(), 1), now(), 0
    while size > 0:
        with segment_path(folder, "gateway", seq + 1).open("wb") as segment:
            while size > 0 and segment.tell() < _SEGMENT_BYTES:
                seq, entry = next(numbered)
                size -= segment.write(
                    in_envelope("gateway", seq, moment, GENESIS.hash, encode(entry)) + b"\n"
                )


def _report(case: str, work: Callable[[], object]) -> None:
    began = time.process_time()
    work()
    print(f"{case}: {time.process_time() - began:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=1000)
    size = parser.parse_args().megabytes * 10**6
    with tempfile.TemporaryDirectory() as folder:
        first_run.init(home := Home(Path(folder) / "home"))
        _fill(home.log, size)
        with closing(Database(home.database)) as database, Log(home.log, "command", home.log_key) as log:
            start = partial(Checker, home, database, log, ApprovalTerms())
            first = start()
            _report("Reading the whole log, with no ledger", first.catch_up)
            _report("Putting it back into an empty database", lambda: first.check(halt=lambda: None))
            _report("Any later start", lambda: start().check(halt=lambda: None))


if __name__ == "__main__":
    main()
