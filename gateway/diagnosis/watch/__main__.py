"""The watchdog as `serve` runs it. Its standard input is a pipe that closes when the gateway dies."""

import select
import sys
from pathlib import Path

from gateway.base.document import DocumentError
from gateway.base.home import Home
from gateway.diagnosis.watch import process

if __name__ == "__main__":
    try:
        process.supervised(Home(Path(sys.argv[1])), lambda: bool(select.select([sys.stdin], [], [], 0)[0]))
    except (DocumentError, OSError) as error:
        sys.exit(f"The watchdog cannot run: {error}")
