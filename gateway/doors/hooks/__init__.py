"""`/hooks/{harness}`: a harness's built-in tools, by way of its hooks."""

from gateway.doors.hooks.door import HookDoor

__all__ = ["HookDoor"]
