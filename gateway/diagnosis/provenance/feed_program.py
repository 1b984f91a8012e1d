"""Anchorgate's transcript feed: `python -I -S feed.py URL`, with `token` and `transcripts` beside it.

The hook program starts it, and `anchorgate ingest` and the gateway use its sender. It keeps no state: the
gateway holds a cursor for each file, which is an offset and a digest of what lies before it. A file that no
longer fits its cursor is sent from its start, and the gateway leaves out what it has. A harness's SQLite
store is sent as a line for each row, and its cursor is a row's position and digest.
It reads no proxy variable, and it runs on Python 3.8 or later with nothing installed.
"""

from __future__ import annotations

import hashlib
import http.client
import json
import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import urlsplit

from gateway.client.sealing import credentials
from gateway.harnesses.stores import Store, StoreFile, is_database, write_ahead_log

_ROUTE = "/v1/transcripts"
_PIECE = 256 * 1024
_LONGEST_LINE = 128 * 1024 * 1024
_DIGESTED = 1024
_LEFT_OUT = "too long to send\n"  # which the gateway counts as a record that it could not read
_SET_UP_SECONDS = 60  # A harness's first start makes its store, and only then the tables.
_RECENT_ROWS = 2000  # A store holds years, so a live feed goes back only this far.
_FROM_THE_START = ":all"  # ends a store's cursor if no earlier row was left out
_TRIES = 4
_PAUSE = 0.5
_LONGEST_PAUSE = 10
_IDLE_SECONDS = 3600  # then the feed ends, and the next hook starts it again


class Unreachable(Exception):
    """The gateway could not take the piece just now, so it is worth trying again."""


class Refused(Exception):
    """The gateway will not take the piece, however often it is sent."""


class TooLarge(Exception):
    """The gateway may take the same text in smaller pieces."""


class Sources:
    """What `connect` has written of a harness: its folder, the globs in that, and how its store is read."""

    def __init__(self, text: str) -> None:
        folder, patterns, *stores = text.splitlines()
        self.folder, self._patterns = Path(folder), patterns.split()
        self.stores = [Store(*json.loads(each)) for each in stores]

    def files(self) -> Iterator[Path]:
        for pattern in self._patterns:
            with suppress(OSError):  # The folder may be closed to this account.
                yield from self.folder.glob(pattern)


class Sender:
    def __init__(
        self,
        url: str,
        token: str,
        complain: Callable[[str], object] = lambda text: None,
        stores: Sequence[Store] = (),
        *,
        confined_to: Path | None = None,
        is_live: bool = False,
    ) -> None:
        """`confined_to` is a folder. With it only stores are sent, and only those that really lie in it."""
        self._stores, self._folder, self._is_live = stores, confined_to, is_live
        self.counts = Counter({"records": 0, "added": 0, "unread": 0})
        self.sent_at = time.monotonic()
        self._url = urlsplit(url)
        self._token = token
        self._complain = complain
        # Each file as it was when all of it had arrived.
        self._done: dict[Path, list[tuple[int, int, int]]] = {}
        self._unknown_since: dict[Path, float] = {}

    def finish(self, files: list[Path]) -> None:
        """Returns once the gateway has dealt with all that the files hold now."""
        failures = 0
        while True:
            try:
                if not self._round(files):
                    return
            except Unreachable:
                if (failures := failures + 1) == _TRIES:
                    raise
            time.sleep(_PAUSE)

    def follow(self, files: Callable[[], Iterable[Path]], wanted: Callable[[], bool] = lambda: True) -> None:
        failures = 0
        while wanted():
            started = time.process_time()
            try:
                self._round(files())
                failures = 0
            except Unreachable as error:
                self._complain(f"{error} Trying again.")
                failures += 1
            effort = 20 * (time.process_time() - started)  # a large folder is looked at less often
            time.sleep(min(max(_PAUSE * (1 + failures), effort), _LONGEST_PAUSE))

    def statuses(self, file: Path) -> list[os.stat_result]:
        """Those of the file and of its write-ahead log, if it has one."""
        found = [file.stat()]
        if self._stores and file.suffix not in (".json", ".jsonl"):
            with suppress(FileNotFoundError):
                found.append(write_ahead_log(file).stat())
        return found

    def _round(self, files: Iterable[Path]) -> bool:
        """Sends what is new. Returns True if the gateway waits for a hook, and wants to be asked again."""
        waiting = False
        for file in files:
            try:
                state = [(each.st_ino, each.st_size, each.st_mtime_ns) for each in self.statuses(file)]
                if self._done.get(file) != state and self._send(file):
                    waiting = True
                else:
                    self._done[file] = state
            except FileNotFoundError:
                self._done.pop(file, None)
            except TooLarge as error:
                self._done[file] = state
                self._complain(f"{file} was not sent: {error}")
            except OSError as error:
                self._complain(f"{file} was not sent: {error.strerror}.")
        return waiting

    def _send(self, file: Path) -> bool:
        name = str(file).encode(errors="replace").decode()
        if self._folder or is_database(file):
            if store := StoreFile.of(file, self._stores, self._folder):
                self._unknown_since.pop(file, None)
                return bool(self._send_rows(store, name, self._post({"file": name})))
            since = self._unknown_since.setdefault(file, time.monotonic())
            if not self._is_live or time.monotonic() - since >= _SET_UP_SECONDS:
                self._complain(f"{file} was not sent: it has no transcripts in a form that is known.")
            return False
        with file.open("rb") as stream:
            answer = self._post({"file": name})
            send = self._send_document if file.suffix == ".json" else self._send_lines
            return bool(send(stream, name, answer))

    def _send_lines(self, stream: BinaryIO, name: str, answer: Any) -> Any:
        size = _PIECE
        while True:
            after = answer["cursor"] if _seek(stream, answer["cursor"]) else None
            start = stream.tell()
            if not (data := _lines(stream, size)):
                return answer["waiting"]
            piece = {"file": name, "after": after, "until": _cursor(stream, start + len(data))}
            try:
                answer = self._post({**piece, "text": data.decode(errors="replace")})
            except TooLarge:
                if size == 1:
                    answer = self._post({**piece, "text": _LEFT_OUT})
                size = 1 if size > 1 else _PIECE  # line by line, until the long one is behind us

    def _send_rows(self, store: StoreFile, name: str, answer: Any) -> Any:
        size, reached = _PIECE, None
        while True:
            after, position = answer["cursor"], _position_in(answer["cursor"])
            reached = reached if position is None else position
            there = [] if position is None else store.records(position, 1)
            is_whole = bool(after and after.endswith(_FROM_THE_START))
            if there and after == _row_cursor(there[0], is_whole) and (is_whole or self._is_live):
                start = there[0]["position"] + 1
            else:
                after, start = None, self._first_position(store, reached)
                is_whole = start == 0
            if not (rows := store.records(start, size)):
                return answer["waiting"]
            piece = {"file": name, "after": after, "until": _row_cursor(rows[-1], is_whole)}
            text = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
            try:
                answer = self._post({**piece, "text": text})
            except TooLarge:
                if size == 1:
                    answer = self._post({**piece, "text": _LEFT_OUT})
                size = 1 if size > 1 else _PIECE

    def _first_position(self, store: StoreFile, reached: int | None) -> int:
        """Where to start anew. Rows may have been replaced, so some that were sent are sent again."""
        if not self._is_live:
            return 0
        last = store.last_position()
        return max(0, (last if reached is None else min(reached, last)) - _RECENT_ROWS)

    def _send_document(self, stream: BinaryIO, name: str, answer: Any) -> Any:
        """A file that is rewritten as a whole is sent as a whole."""
        data = stream.read(_LONGEST_LINE)
        if not _is_json(data) and 0 <= time.time() - os.fstat(stream.fileno()).st_mtime < _PAUSE:
            return True  # it is being written
        if (cursor := hashlib.sha256(data).hexdigest()[:16]) != answer["cursor"]:
            answer = self._post({"file": name, "until": cursor, "text": data.decode(errors="replace")})
        return answer["waiting"]

    def _post(self, piece: dict[str, Any]) -> Any:
        url = self._url
        kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        body = json.dumps(piece, ensure_ascii=False).encode()
        authorization, seal = credentials(self._token, "POST", _ROUTE.encode(), body)
        try:
            with closing(kind(url.netloc, timeout=120)) as connection:
                headers = {"authorization": authorization, "content-type": "application/json"}
                with suppress(BrokenPipeError, ConnectionResetError):  # a refusal can come before the end
                    connection.request("POST", url.path.rstrip("/") + _ROUTE, body, headers)
                response = connection.getresponse()
                content = response.read()
                fields = {name.lower(): value for name, value in response.getheaders()}
                if response.status == 413:  # a reverse proxy may say so too, and it cannot give a proof
                    raise TooLarge("it is larger than the gateway accepts.")
                if seal and not seal.proves(response.status, fields, content):
                    raise Unreachable(f"What answers at {url.geturl()} is not this token's gateway.")
                answer = json.loads(content)
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise Unreachable(f"The gateway at {url.geturl()} does not answer: {error}.") from None
        if response.status == 200 and isinstance(answer, dict) and "cursor" in answer:
            self.counts.update({name: answer[name] for name in self.counts})
            self.sent_at = time.monotonic()
            return answer
        detail = answer.get("detail") if isinstance(answer, dict) else None
        failure = Unreachable if response.status in (408, 429) or response.status >= 500 else Refused
        raise failure(detail or f"What answers at {url.geturl()} is not a gateway.")


def _row_cursor(row: dict[str, Any], is_whole: bool) -> str:
    digest = hashlib.sha256(ascii(row).encode()).hexdigest()[:16]
    return f"{row['position']}:{digest}{_FROM_THE_START if is_whole else ''}"


def _position_in(cursor: str | None) -> int | None:
    position = (cursor or "").partition(":")[0]
    return int(position) if position.isdecimal() and len(position) < 19 else None


def _cursor(stream: BinaryIO, offset: int) -> str:
    stream.seek(0)
    opening = stream.read(min(offset, _DIGESTED))
    stream.seek(max(0, offset - _DIGESTED))
    return f"{offset}:{hashlib.sha256(opening + stream.read(min(offset, _DIGESTED))).hexdigest()[:16]}"


def _seek(stream: BinaryIO, cursor: str | None) -> bool:
    """Go to the cursor if the file still fits it, and otherwise to the start."""
    offset = (cursor or "").partition(":")[0]
    fits = offset.isdecimal() and len(offset) < 16 and _cursor(stream, int(offset)) == cursor
    stream.seek(int(offset) if fits else 0)
    return fits


def _lines(stream: BinaryIO, size: int) -> bytes:
    """Reads whole lines. A line with no end is still being written, unless it is a complete record."""
    data = stream.read(size - 1) + stream.readline(_LONGEST_LINE)
    last = data.rpartition(b"\n")[2]
    return data if len(last) >= _LONGEST_LINE or _is_json(last) else data[: len(data) - len(last)]


def _is_json(data: bytes) -> bool:
    with suppress(ValueError, RecursionError):
        return isinstance(json.loads(data), (dict, list))
    return False


def main(url: str) -> None:
    """Follow the transcripts that have changed since `connect`, until `connect` is undone or run again."""
    ours = [Path(__file__).with_name(name) for name in ("token", "transcripts", "feed.py")]
    written = [file.stat().st_mtime for file in ours]
    sources = Sources(ours[1].read_text(encoding="utf-8"))
    sender = Sender(url, ours[0].read_text().strip(), stores=sources.stores, is_live=True)

    def changed() -> Iterator[Path]:
        for file in sources.files():
            with suppress(OSError):
                if file.is_file() and any(each.st_mtime >= written[0] for each in sender.statuses(file)):
                    yield file

    def wanted() -> bool:
        idle = time.monotonic() - sender.sent_at > _IDLE_SECONDS
        return not idle and [file.stat().st_mtime for file in ours] == written

    sender.follow(changed, wanted)


if __name__ == "__main__":
    with suppress(OSError, Refused):
        main(sys.argv[1])
