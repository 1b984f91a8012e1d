"""The indexer: `serve` runs this, with the home's path, as a process of its own."""

import sys
import time
from pathlib import Path

from gateway.base.home import Home
from gateway.base.liveness import report_progress
from gateway.diagnosis.provenance.history.indexer import BATCH, IndexUnavailable, catch_up

_IDLE_SECONDS = 1.0
_FAILING_SECONDS = 30.0


def main(home: Home) -> None:
    failure = None
    while True:
        try:
            indexed, failure = catch_up(home, BATCH), None
        except IndexUnavailable as error:
            if failure is None:
                print(f"Checks will grow slower, since {error}", file=sys.stderr, flush=True)
            indexed, failure = 0, error
        report_progress()
        # A pause after a small batch too, so that a busy log is indexed in few transactions.
        time.sleep(_FAILING_SECONDS if failure else _IDLE_SECONDS if indexed < 100 else 0)


if __name__ == "__main__":
    main(Home(Path(sys.argv[1])))
