"""A set of changes to files: shown first, then made, and remembered so that they can be taken back."""

import difflib
import os
from collections.abc import Collection, Iterator, MutableMapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gateway.base.files import write_whole
from gateway.connect.server_entry import Moved
from gateway.harnesses.settings_files import CannotConnect, Table, as_owner_of, parse, plain, read, render

_ABSENT = object()


@dataclass
class Change:
    file: Path
    owner: Path | None  # the folder whose owner reads and writes it
    before: str | None  # None for no file
    after: str | None
    mode: int | None = None  # by default an existing file keeps its mode, and a new one is private
    group: int | None = None
    # Whether it is a harness's settings, or else a file of ours. Older receipts leave that to the suffix.
    is_settings: bool | None = None

    @property
    def is_reverted_by_line(self) -> bool:
        """That is for the gateway's own files, since a harness may rewrite its settings in a new layout."""
        return self.file.suffix == ".yaml" and self.is_settings is None

    def reverted(self, now: str | None, keep: Collection[str] = ()) -> str | None:
        """The file without this change, and with every later one. YAML lines with a text of `keep` stay."""
        if now is None:
            return None
        if self.is_reverted_by_line and (now != self.after or self.adds_any(keep)):
            return revert_lines(now, self.before or "", self.after or "", keep if self.adds_any(keep) else ())
        is_table = self.file.suffix in (".json", ".toml") if self.is_settings is None else self.is_settings
        if now == self.after or not is_table:
            return self.before
        data, before, after = (parse(self.file, text) for text in (now, self.before, self.after))
        _revert_table(data, plain(before), plain(after))
        return render(self.file, data, now)

    def adds_any(self, texts: Collection[str]) -> bool:
        return any((self.after or "").count(text) > (self.before or "").count(text) for text in texts)

    def diff(self) -> str:
        old, new = ((text or "").splitlines() for text in (self.before, self.after))
        return "\n".join(difflib.unified_diff(old, new, str(self.file), str(self.file), lineterm="", n=2))


@dataclass
class Plan:
    files: dict[Path, Change] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    secrets: set[str] = field(default_factory=set)  # never shown
    needs: set[str] = field(default_factory=set)  # texts that must stay in the gateway's files
    moving: dict[str, Moved] = field(default_factory=dict)  # the MCP servers that have yet to be tried
    staying: set[str] = field(default_factory=set)  # those that stay with the agent, as its hook names them

    @property
    def changes(self) -> list[Change]:
        return [change for change in self.files.values() if change.before != change.after]

    def file(self, file: Path, owner: Path | None) -> Change:
        """The change to `file`, whose `after` is for the caller to set."""
        if file not in self.files:
            text = read(file, owner)
            self.files[file] = Change(file, owner, text, text)
        return self.files[file]

    def put(self, file: Path, owner: Path | None, text: str) -> None:
        change = self.file(file, owner)
        change.after, change.mode, change.is_settings = text, 0o644, False

    @contextmanager
    def settings(self, file: Path, owner: Path | None) -> Iterator[Table]:
        """A harness's settings, to be changed in place."""
        change = self.file(file, owner)
        change.is_settings = True
        data = parse(file, change.after)
        try:
            yield data
        except CannotConnect as error:
            raise CannotConnect(f"{file}: {error}") from None
        if data or change.after is not None:
            change.after = render(file, data, change.after)

    def apply(self) -> None:
        """Makes all changes or none, as far as files allow: a failure restores the ones already written."""
        done: list[Change] = []
        # Settings are reloaded at any moment, so a file that they name is made first and deleted last.
        ordered = sorted(self.changes, key=lambda each: (each.after is None, each.before is not None))
        try:
            for change in ordered:
                if read(change.file, change.owner) != change.before:
                    raise CannotConnect(f"{change.file} changed just now. Close the harness and try again.")
                _write(change, change.after)
                done.append(change)
        except (OSError, CannotConnect):
            for change in reversed(done):
                _write(change, change.before)
            raise

    def inverse(self) -> "Plan":
        """What takes the changes back, and keeps any edit that has been made since."""
        plan = Plan()
        for made in reversed(self.changes):
            change = plan.file(made.file, made.owner)
            change.after, change.mode, change.group = made.reverted(change.before), made.mode, made.group
        return plan


def _write(change: Change, text: str | None) -> None:
    with as_owner_of(change.owner, change.file):
        if text is None:
            change.file.unlink()
            if "anchorgate" in change.file.parts[-3:-1] or change.file.suffix == ".env":
                with suppress(OSError):  # the folder is ours, and goes once it is empty
                    change.file.parent.rmdir()
            return
        file = change.file.resolve()  # settings are often links into a repository of dotfiles
        for folder in reversed(file.parents):
            if not folder.exists():
                folder.mkdir()
                folder.chmod(0o755)  # whatever the umask: a managed folder is read by other accounts
        mode = change.mode or (file.stat().st_mode & 0o777 if file.exists() else 0o600)
        write_whole(file, text.encode(), mode)
        if change.group is not None:
            os.chown(file, -1, change.group)


def _revert_table(now: Table, before: dict[str, Any], after: dict[str, Any]) -> None:
    """Take back what changed from `before` to `after`, and keep whatever else has changed since."""
    for key in {**before, **after}:
        was, became, found = before.get(key, _ABSENT), after.get(key, _ABSENT), now.get(key, _ABSENT)
        if was == became:
            continue
        if plain(found) == became:
            if was is _ABSENT:
                del now[key]
            else:
                now[key] = was
        elif isinstance(found, MutableMapping) and isinstance(became, dict):
            _revert_table(found, was if isinstance(was, dict) else {}, became)
        elif isinstance(found, list) and isinstance(became, list):
            added = [item for item in became if not isinstance(was, list) or item not in was]
            for index in reversed(range(len(found))):
                if plain(found[index]) in added:
                    del found[index]


def revert_lines(now: str, before: str, after: str, keep: Collection[str] = ()) -> str:
    """Take back the lines that changed from `before` to `after`, where they still stand as written."""
    old, new, lines = (text.splitlines(keepends=True) for text in (before, after, now))
    changes = difflib.SequenceMatcher(a=old, b=new, autojunk=False).get_opcodes()
    for kind, old_from, old_to, new_from, new_to in changes:
        ours = new[new_from:new_to]
        had = "".join(old[old_from:old_to])
        kept = [line for line in ours if any(text in line and text not in had for text in keep)]
        if kind == "replace" and not kept and "".join(ours) in (joined := "".join(lines)):
            lines = joined.replace("".join(ours), had, 1).splitlines(keepends=True)
        elif kind == "insert":
            # A heading that we added stays: the operator may have put entries of their own under it.
            gone = [line for line in ours if line not in kept and not line.rstrip().endswith(":")]
            lines = [line for line in lines if line not in gone]
    return "".join(lines)
