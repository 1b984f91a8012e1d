"""`anchorgate ingest`: send transcripts to the running gateway, from this host or another."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from gateway.base.home import Home
from gateway.cli.common import HomeOption, JsonOption, fail, print_json, warn
from gateway.cli.remote import AgentUrlOption, agent_token, agent_url


def ingest(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Transcripts, or folders of them.")],
    follow: Annotated[bool, typer.Option("--follow", help="Go on sending what is written.")] = False,
    url: AgentUrlOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add an agent's transcripts to the log. What is on record already is left out."""
    from gateway.connect.feed_program import Refused, Sender, Unreachable
    from gateway.harnesses.transcripts import files_at

    complaints: set[str] = set()

    def complain(text: str) -> None:
        if text not in complaints:
            warn(text)
        complaints.add(text)

    def files() -> list[Path]:
        return files_at(path.absolute() for path in paths)

    sender = Sender(agent_url(url, Home.at(home)), agent_token(), complain)
    try:
        if follow:
            with suppress(KeyboardInterrupt):
                sender.follow(files)
        else:
            sender.finish(files())
    except (Refused, Unreachable) as error:
        fail(error)
    counts = {"files": len(files()), **sender.counts}
    if as_json:
        print_json(counts)
    else:
        print(
            "Files: {files}. Records sent: {records}, unread: {unread}. New texts: {added}.".format(**counts)
        )
    raise typer.Exit(1 if complaints and not follow else 0)
