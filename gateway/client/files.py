"""Reads the files that a guarded call runs or sends, for its approval's card. Only the agent's side can.

The gateway names the files, and `describe_files` says what each holds now. The Python client imports this
module, and `connect` pastes it into the hook program. So it uses the standard library of Python 3.8 alone,
and it puts off the imports that are slow.

A file is described as exactly as the bounds below allow: by its text, by its digest, or by its stamp. The
stamp has the inode's change time, which every write moves and which only root can set back.
"""

# These paths are read as the shell reads them, and pathlib would tidy them up.
# ruff: noqa: PTH111, PTH112, PTH114, PTH116, PTH118, PTH123, PTH207

from __future__ import annotations

import hashlib
import os
import stat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_LONGEST_TEXT = 64 * 1024
_ALL_TEXT = 256 * 1024
_ALL_HASHED = 2**30  # a few seconds' work
_MOST_FROM_PATTERNS = 100
_MOST_IN_FOLDERS = 5000


def describe_files(wanted: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Takes the gateway's question, a list of `{path, private?, tree?}`, and returns the answer to it."""
    reader = _FileReader()
    return [{"asked": each["path"], **found} for each in wanted for found in reader.matches(each)]


class _FileReader:
    """Keeps one call's files within the bounds."""

    def __init__(self) -> None:
        self._text_left = _ALL_TEXT
        self._hashing_left = _ALL_HASHED
        self._matches_left = _MOST_FROM_PATTERNS
        self._entries_left = _MOST_IN_FOLDERS

    def matches(self, wanted: dict[str, Any]) -> list[dict[str, Any]]:
        path, private, tree = wanted["path"], bool(wanted.get("private")), bool(wanted.get("tree"))
        path = os.path.expanduser(path)
        names = [path]
        if any(sign in path for sign in "*?["):  # it may be a pattern, or a name with such a sign in it
            import glob
            from itertools import islice

            matched = sorted(set(islice(glob.iglob(path), self._matches_left + 1)) - {path})
            if len(matched) > self._matches_left:
                return [{"path": _as_text(path), "kind": "too_many"}]
            self._matches_left -= len(matched)
            names = matched + names if os.path.lexists(path) or not matched else matched
        return [self._entry(name, private, tree) for name in names]

    def _entry(self, path: str, private: bool, tree: bool) -> dict[str, Any]:
        is_tree = tree and os.path.isdir(path)
        found = self._folder(path, private) if is_tree else self._file(path, private, with_text=True)
        return {"path": _as_text(path), "real": _as_text(os.path.realpath(path)), **found}

    def _file(self, path: str, private: bool, with_text: bool) -> dict[str, Any]:
        try:
            status = os.stat(path)
        except PermissionError:
            return {"kind": "unreadable"}
        except OSError:
            return {"kind": "missing"}
        if not stat.S_ISREG(status.st_mode):  # reading a pipe or a device would use it up, or never end
            return {"kind": "folder" if stat.S_ISDIR(status.st_mode) else "unreadable"}
        stamp = f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
        found = {"kind": "file", "bytes": status.st_size, "stamp": stamp}
        if private or status.st_size > self._hashing_left:
            return found
        try:
            return {**found, **self._read(path, status.st_size, with_text)}
        except OSError:  # `sudo` may read what we cannot
            return found

    def _read(self, path: str, size: int, with_text: bool) -> dict[str, Any]:
        """The text and the digest come from one reading, so they cannot disagree."""
        with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
            start = file.read(_LONGEST_TEXT + 1) or b""
            digest, length = hashlib.sha256(start), len(start)
            while length <= size and (chunk := file.read(2**20)):  # it may grow for as long as we read
                digest.update(chunk)
                length += len(chunk)
        self._hashing_left -= length
        found = {"bytes": length, "sha256": digest.hexdigest()}
        if not with_text or length > min(_LONGEST_TEXT, self._text_left) or b"\0" in start:
            return found
        self._text_left -= length
        # One stray byte in a comment must not keep a script off its card.
        return {**found, "text": start.decode(errors="backslashreplace")}

    def _folder(self, path: str, private: bool) -> dict[str, Any]:
        """One digest of all its files. Git's own folder is left out, since even `git status` changes it."""
        digest, size, names = hashlib.sha256(), 0, []
        for folder, folders, files in os.walk(path):
            folders[:] = sorted(name for name in folders if name != ".git")
            self._entries_left -= len(folders) + len(files)
            if self._entries_left < 0:
                return {"kind": "too_many"}
            links = [name for name in folders if os.path.islink(os.path.join(folder, name))]
            for each in (os.path.join(folder, name) for name in sorted(files + links)):
                found = self._file(each, private, with_text=False)
                names.append(os.path.relpath(each, path))
                size += found.get("bytes", 0)
                state = found.get("sha256") or found.get("stamp") or os.path.realpath(each)
                digest.update(os.fsencode(f"{names[-1]}\0{state}\0"))
        found = {"kind": "folder", "bytes": size, "sha256": digest.hexdigest()}
        if len(listing := _as_text("\n".join(names))) > min(_LONGEST_TEXT, self._text_left):
            return found
        self._text_left -= len(listing)
        return {**found, "text": listing}


def _as_text(path: str) -> str:
    """A name on disk need not be UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")
