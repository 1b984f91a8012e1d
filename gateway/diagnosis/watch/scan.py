"""The watchdog over transcript files, each read as the history of one agent."""

import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from gateway.diagnosis.provenance.transcript_records import as_entry
from gateway.diagnosis.watch.incidents import Incident, Incidents
from gateway.diagnosis.watch.rules import Rules
from gateway.diagnosis.watch.watcher import Sighting, Watcher
from gateway.harnesses.events import Unread
from gateway.harnesses.transcripts import RecentIds, Transcripts


class Scan:
    """The counts grow as it runs. An incident is given out once its file is read, with its final count."""

    def __init__(self, paths: Iterable[Path], rules: Rules) -> None:
        self.files = Transcripts(paths).files
        self.records = self.unread = self.bytes_read = 0
        self._rules = rules
        self._told = RecentIds()  # A resumed session's file begins with a copy of the old one.

    def run(self, on_progress: Callable[[int], object] = lambda _: None) -> Iterator[Incident]:
        for file in self.files:
            # Each file is read with its copies, since they may be the source of a quotation.
            transcript, incidents = Transcripts([file]), Incidents(self._rules)
            yield from incidents.raised_by(self._sightings(transcript, on_progress))
            self.records += transcript.records
            self.unread += transcript.unread
            self.bytes_read += transcript.bytes_read

    def _sightings(self, transcript: Transcripts, on_progress: Callable[[int], object]) -> Iterator[Sighting]:
        watcher = Watcher(self._rules)
        for number, event in enumerate(transcript):
            if number % 256 == 0:
                on_progress(self.bytes_read + transcript.bytes_read)
            if not isinstance(event, Unread):
                for each in watcher.feed(as_entry(event)):
                    if self._told.is_new(f"{event.id} {each.signal} {each.at.time}"):
                        yield each
        yield from watcher.tick(time.time())
