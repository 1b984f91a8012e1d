"""The copy of every replica's log that PostgreSQL holds. The modules need psycopg, but this file does not.

- The files stay the truth. The copy has their lines byte for byte, and is only ever added to.
- A home is known by its public checkpoint key, so chains of the same name in two homes stay apart.
- A chain's lines are numbered, and are committed in that order with the place where they end. So a crash
  repeats nothing, and a reader that keeps a number for each chain misses nothing.

`shipping` fills the copy, `homes` says how complete it is, and `reading` and `verification` read it.
"""


class DatabaseUnavailable(OSError):
    """The copy cannot be read or written. The files lose nothing by it."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"the database cannot be used: {reason}")
        self.strerror = str(self)
