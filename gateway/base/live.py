"""Values that follow the files they are loaded from, such as the policy and the settings.

- A change is loaded once it has held still from one look to the next. Editors write in place, and the first
  half of a file can be a valid one that lacks its denies.
- A change is taken whole or not at all. One that cannot be used leaves the old value in force.
"""

import codecs
import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

from gateway.base.console import ExplainedError
from gateway.base.document import DocumentError, Problem

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

_EMPTIED = "has become empty, as it does when a save fails; if that is meant, leave a comment in it"
_BLANK = b" \t\r\n\0" + codecs.BOM_UTF8 + codecs.BOM_UTF16


class Loaded(NamedTuple, Generic[T_co]):
    value: T_co
    version: object  # A value with an equal version is no change.
    files: Collection[Path] = ()  # The other files that it was made from.
    needs_restart: Sequence[str] = ()  # The keys whose written values it could not take on.


class Failure(NamedTuple):
    text: str
    at: datetime


_Stamp = tuple[int, int, int]  # These are a file's inode, its size and the time of its last change.
_Stamps = dict[Path, _Stamp | None]


class Live(Generic[T]):
    """Any thread may read `current`. Only one at a time may refresh it, and the callbacks run on that one."""

    def __init__(self, file: Path, load: Callable[[], Loaded[T]]) -> None:
        """`load` raises ExplainedError. So does this, since at first there is nothing to fall back on."""
        self.file = file
        self.failure: Failure | None = None  # Why the files as they are now are not in force.
        # This gets a new value before anyone else can see it. It may refuse it by raising ExplainedError.
        self.prepare: Callable[[T], object] = lambda value: None
        self.on_changed: Callable[[], object] = lambda: None
        self.on_rejected: Callable[[str], object] = lambda text: None
        self._load = load
        before = _stamps([file])
        self._adopt(first := load())
        self._seen = self._tried = {**_stamps(first.files), **before}
        self._had_content = {each for each in self._tried if _content(each)}

    @property
    def is_changing(self) -> bool:
        """Whether a change has been seen, and waits for the next look."""
        return self._seen != self._tried

    def refresh(self, *, at_once: bool = False) -> None:
        """Load a change that has held still. `at_once` says that whoever saved it has finished."""
        stamps, previous = _stamps(self._seen), self._seen
        self._seen = stamps
        if not at_once and (stamps != previous or stamps == self._tried):
            return
        self._tried = stamps
        try:
            self._reload()
        except ExplainedError as error:
            self._watch([*self._tried, *(error.files if isinstance(error, DocumentError) else ())])
            if self.failure is None or self.failure.text != str(error) or at_once:
                self.failure = Failure(str(error), datetime.now(UTC))
                self.on_rejected(str(error))

    def _reload(self) -> None:
        loaded = self._load()
        contents = {file: _content(file) for file in (self.file, *loaded.files)}
        if _stamps(self._tried) != self._tried:
            return  # It was saved again while it was being read.
        if emptied := [file for file in contents if file in self._had_content and contents[file] == b""]:
            raise DocumentError([Problem(file, 1, _EMPTIED) for file in emptied])
        self._watch(loaded.files)
        if is_news := loaded.version != self._version:
            self.prepare(loaded.value)
            self._adopt(loaded)
        self._had_content, self.failure = {file for file in contents if contents[file]}, None
        if is_news:
            self.on_changed()

    def _adopt(self, loaded: Loaded[T]) -> None:
        self.current: T = loaded.value
        self.loaded_at = datetime.now(UTC)
        self.needs_restart = loaded.needs_restart
        self._version = loaded.version

    def _watch(self, files: Iterable[Path]) -> None:
        # A file that is new to the list counts as changed, so an edit made while it was read is not missed.
        self._seen = self._tried = {file: self._tried.get(file) for file in (self.file, *files)}


def versions_of(*files: Path) -> object:
    """A version that changes whenever one of the files is saved, or a link to one is moved."""
    return _stamps(files)


class LiveFiles:
    """All that one process follows. Any thread may use it."""

    def __init__(self, *followed: Live[Any]) -> None:
        self._followed = followed
        self._lock = threading.Lock()
        self._is_asked = False

    def __iter__(self) -> Iterator[Live[Any]]:
        return iter(self._followed)

    @property
    def are_changing(self) -> bool:
        """Whether the next `refresh` may load something, and so should come soon."""
        return self._is_asked or any(each.is_changing for each in self._followed)

    def ask(self) -> None:
        """Make the next `refresh` load everything at once. It takes no lock, so a signal handler may ask."""
        self._is_asked = True

    def refresh(self, *, at_once: bool = False) -> None:
        with self._lock:
            if self._is_asked:
                self._is_asked, at_once = False, True
            for each in self._followed:
                each.refresh(at_once=at_once)


def _stamps(files: Iterable[Path]) -> _Stamps:
    return {file: _stamp(file) for file in files}


def _stamp(file: Path) -> _Stamp | None:
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_ctime_ns


def _content(file: Path) -> bytes | None:
    """A failed `echo "$TEXT" > file` leaves a line break, and PowerShell's also a byte order mark."""
    try:
        return file.read_bytes().strip(_BLANK)
    except OSError:
        return None
