"""A harness's SQLite store with the columns that are read, written as the harness writes it."""

import json
import sqlite3
import time
from datetime import UTC, datetime
from itertools import count

from gateway.base.zstd import zstd

CREDENTIAL = "sk-" + "never-to-be-read-0123456789"
_numbers = count(1)


class _Writer:
    def __init__(self, home):
        self.file = home / self.place
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.database = sqlite3.connect(self.file, isolation_level=None)
        self.database.executescript(
            f"PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF; {self.schema};"
            f"CREATE TABLE auth_profile_store (key); INSERT INTO auth_profile_store VALUES ('{CREDENTIAL}')"
        )

    def close(self):
        self.database.close()


class OpenClawStore(_Writer):
    place = ".openclaw/agents/main/agent/openclaw-agent.sqlite"
    table = "transcript_events"
    schema = "CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd)"

    def says(self, role, text):
        self._add({"role": role, "content": [{"type": "text", "text": text}]})

    def runs(self, command):
        call = {"type": "toolCall", "id": f"call_{next(_numbers)}", "name": "exec"}
        self._add({"role": "assistant", "content": [{**call, "arguments": {"command": command}}]})
        self._add(
            {"role": "toolResult", "toolCallId": call["id"], "content": [{"type": "text", "text": "ok"}]}
        )

    def _add(self, message):
        entry = {"type": "message", "id": f"e{next(_numbers)}", "timestamp": datetime.now(UTC).isoformat()}
        text = json.dumps({**entry, "parentId": None, "message": message})
        self.add_row(*((None, zstd.compress(text.encode())) if len(text) > 1000 else (text, None)))

    def add_row(self, text, packed):
        self.database.execute("INSERT INTO transcript_events VALUES ('s1', 0, ?, ?)", (text, packed))


class HermesStore(_Writer):
    place = ".hermes/state.db"
    table = "messages"
    schema = (
        "CREATE TABLE sessions (id PRIMARY KEY, source, parent_session_id, cwd);"
        "INSERT INTO sessions VALUES ('s1', 'telegram', NULL, NULL);"
        "CREATE TABLE messages (id INTEGER PRIMARY KEY AUTOINCREMENT, session_id, role, content, tool_calls,"
        " tool_call_id, reasoning, observed, timestamp);"
        "CREATE INDEX by_session ON messages (session_id, timestamp)"
    )

    def says(self, role, text, calls=None, call=None):
        self.database.execute(
            "INSERT INTO messages VALUES (NULL, 's1', ?, ?, ?, ?, NULL, 0, ?)",
            (role, text, calls, call, time.time()),
        )

    def runs(self, command):
        function = {"name": "terminal", "arguments": json.dumps({"command": command})}
        call = f"call_{next(_numbers)}"
        self.says("assistant", "", json.dumps([{"id": call, "function": function}]))
        self.says("tool", json.dumps({"output": "ok", "exit_code": 0}), call=call)


WRITERS = {"openclaw": OpenClawStore, "hermes": HermesStore}
