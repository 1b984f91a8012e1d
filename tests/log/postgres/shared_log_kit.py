import json

import pytest
from typer.testing import CliRunner

pytest.importorskip("psycopg", reason="psycopg is not installed")

from gateway.base.home import Home
from gateway.cli.main import app
from gateway.diagnosis.provenance.history import History
from gateway.log import Log
from gateway.log.postgres import homes, shipping
from gateway.state.home.whole_log import shared_log


def said(text, origin="agent", **more):
    role = "output" if origin == "agent" else "prompt"
    return {"kind": "text", "role": role, "agent": "ann", "origin": origin, "text": text, **more}


class Sharer:
    """A replica's home, with no gateway. The test does what its indexer would."""

    def __init__(self, folder, name, url):
        self.name, self.chain, self.url = name, f"gateway-{name}", url
        self.home = Home(folder / name)
        self.home.root.mkdir()
        self.home.settings.write_text(f"database: {url}" if url else "")
        self.history, self.shared = History(self.home), shared_log(self.home)

    @property
    def segment(self):
        return min(self.home.log.glob("*.jsonl"))

    def write(self, *entries, **options):
        with Log(self.home.log, self.chain, self.home.log_key, **options) as log:
            log.write(*entries)

    def ship(self, *entries):
        if entries:
            self.write(*entries)
        with self.shared.connection() as db:
            return shipping.ship_all(self.shared, db)

    def serve(self):
        self.write()
        with self.shared.connection() as db:
            return homes.take_over(self.shared, db, self.name)

    def counts(self, phrase):
        return {origin: count for origin, count in self.history.check(phrase)["counts"].items() if count}

    def gaps(self):
        return [
            gap for gap in self.history.check("x")["coverage"]["gaps"] if "replica" in gap or "shared" in gap
        ]

    def run(self, *words):
        return CliRunner().invoke(app, [*map(str, words), "--home", str(self.home.root)])

    def problems(self, *flags):
        report = json.loads(self.run("log", "verify", "--json", *flags).stdout)
        return [(each["file"], each["line"], each["reason"]) for each in report["problems"]]
