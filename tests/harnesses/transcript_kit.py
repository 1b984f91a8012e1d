"""Synthetic Claude Code records."""

import itertools
import json
from datetime import UTC, datetime, timedelta

_numbers = itertools.count(1)
_START = datetime(2026, 3, 1, 12, tzinfo=UTC)


def record(kind, **fields):
    number = next(_numbers)
    time = (_START + timedelta(seconds=number)).isoformat()
    return {"type": kind, "uuid": f"u{number}", "timestamp": time, "sessionId": "s1", "cwd": "/w", **fields}


def user(content, **fields):
    return record("user", message={"role": "user", "content": content}, **fields)


def says(content, **fields):
    return record("assistant", message={"role": "assistant", "content": content}, **fields)


def calls(ref, tool, **args):
    return says([{"type": "tool_use", "id": ref, "name": tool, "input": args}])


def result(ref, text, failed=False, **fields):
    return user([{"type": "tool_result", "tool_use_id": ref, "content": text, "is_error": failed}], **fields)


def queue(operation, content=None, **fields):
    return record("queue-operation", operation=operation, content=content, **fields)


def attached(kind, **fields):
    return record("attachment", attachment={"type": kind, **fields})


def write(file, records):
    file.write_text("".join(json.dumps(each, ensure_ascii=False) + "\n" for each in records))
    return file
