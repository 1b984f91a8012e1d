"""What a home remembers and can change: its settings, its SQL tables, its alerts and its kill stage.

The log has the history, and the tables have what is in force. Modules such as `approvals`, `holds` and `keys`
each look after one table. `reconcile` mends tables that have fallen behind the log.

A change that grants something is synced to the log before it commits, so nothing is granted unrecorded.
A change that takes something away commits first, so a failing log cannot prevent it.
Whatever is asked on every call is answered from memory, so an allowed call costs no SQL.
"""
