"""Recognising a repeated call from its record."""

import json

from gateway.log import Record

_TARGET = ("tool", "method", "host", "port", "path", "query")
_INCIDENTAL = frozenset({"description", "timeout"})  # a model words these anew each time


def repeat_key(call: Record) -> str:
    """A key that is the same for every attempt at one call."""
    args = call.get("args")
    if isinstance(args, dict):
        args = {name: value for name, value in args.items() if name not in _INCIDENTAL}
    return json.dumps([[call.get(name) for name in _TARGET], args], sort_keys=True)
