"""Checking the database and the kill latch against the log, in case either is older than it, or was lost.

`ledger` sums up what the log says was taken away. `findings` compares that with the tables, and `check`
mends them. `kills` does the same for the latch. `serving` says when: at start, and whenever the database
may have been swapped. A restore runs the same check, and then assumes the worst about the log as well.

Nothing here allows anything. It only takes away again what was taken away before.
"""
