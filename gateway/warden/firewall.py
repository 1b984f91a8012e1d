"""Keeping nftables tables in force through `flush ruleset`, which Debian's nftables.service runs.

A flush passes over a table that a process owns, but such a table goes when its process ends. So each table is
in the kernel twice: as it was loaded, which outlasts any process, and as an owned copy, which outlasts any
flush. The owner loads the first again when a flush has taken it.

This file also runs as a program of its own, so it imports only the standard library.
"""

import ctypes
import fcntl
import os
import select
import sys
import time
from collections.abc import Iterable
from contextlib import suppress

COPY_SUFFIX = "_owned"
POLL_SECONDS = 0.5


class Nftables:
    """One connection to the kernel, through libnftables(3). It owns the tables that it has flagged so."""

    def __init__(self) -> None:
        self._library = library = ctypes.CDLL("libnftables.so.1")
        library.nft_ctx_new.restype = ctypes.c_void_p
        library.nft_ctx_get_output_buffer.restype = ctypes.c_char_p
        library.nft_ctx_get_error_buffer.restype = ctypes.c_char_p
        self._context = ctypes.c_void_p(library.nft_ctx_new(0))
        library.nft_ctx_buffer_output(self._context)
        library.nft_ctx_buffer_error(self._context)

    def run(self, commands: str) -> str:
        """Run them as one transaction, and return what they print. Raises OSError."""
        failed = self._library.nft_run_cmd_from_buffer(self._context, commands.encode())
        output: bytes = self._library.nft_ctx_get_output_buffer(self._context)
        errors: bytes = self._library.nft_ctx_get_error_buffer(self._context)
        if failed:
            raise OSError(f"nftables refused: {errors.decode(errors='replace').strip()}")
        return output.decode()


class OwnedCopies:
    """Tables are named with their family, as in `inet filter`. Every method raises OSError."""

    def __init__(self) -> None:
        self._nftables = Nftables()
        self._listings: dict[str, str] = {}

    def copy(self, tables: Iterable[str]) -> None:
        """The new copies replace the earlier ones in one transaction."""
        listings = {table: self._nftables.run(f"list table {table}") for table in tables}
        commands = [f"delete table {table}{COPY_SUFFIX}" for table in self._listings]
        for table, listing in listings.items():
            _, _, content = listing.partition("{")
            commands.append(f"table {table}{COPY_SUFFIX} {{\nflags owner\n{content}")
        self._nftables.run("\n".join(commands))
        self._listings = listings

    def in_kernel(self) -> set[str]:
        return {line.removeprefix("table ") for line in self._nftables.run("list tables").splitlines()}

    def restore_flushed(self) -> None:
        present = self.in_kernel()
        for table, listing in self._listings.items():
            if table not in present:
                self._nftables.run(f"add table {table}\ndelete table {table}\n{listing}")

    def drop(self) -> None:
        self.copy([])


def _keep(table: str, fifo: str) -> None:
    """Own a copy of `table`, in the background, until something is written to `fifo`.

    The program ends, and so tells its caller how it went, once the copy is in force.
    """
    requests = os.open(fifo, os.O_RDWR)
    copies = OwnedCopies()
    while not try_lock(requests):  # Another process keeps the table, or is about to, or is ending.
        if table + COPY_SUFFIX in copies.in_kernel():
            return
        time.sleep(0.01)
    copies.copy([table])
    if os.fork():
        os._exit(0)
    nothing = os.open(os.devnull, os.O_WRONLY)
    for stream in (sys.stdout, sys.stderr):
        os.dup2(nothing, stream.fileno())
    while not select.select([requests], [], [], POLL_SECONDS)[0]:
        with suppress(OSError):  # The copy is in force meanwhile, and the next round tries again.
            copies.restore_flushed()
    copies.drop()


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


if __name__ == "__main__":
    try:
        _keep(*sys.argv[1:])
    except OSError as error:
        sys.exit(str(error))
