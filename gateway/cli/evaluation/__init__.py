"""`anchorgate compaction eval`: the same tasks with no, fixed-interval and self-timed compaction.

It runs the client library's own logic. It needs no gateway, and runs no tool: their results are in the file.
"""
