"""`anchorgate check`: the reality check, on the home's log, on transcripts, or by way of the gateway."""

import sqlite3
from pathlib import Path
from typing import Annotated, Any

import typer

from gateway.base.console import visible
from gateway.base.home import Home
from gateway.base.origin import FINDINGS, tally
from gateway.cli.common import HomeOption, JsonOption, fail, print_json
from gateway.cli.remote import Remote, agent_token


def check(
    phrase: Annotated[str, typer.Argument(help="The words to look for.", show_default=False)],
    transcripts: Annotated[
        list[Path] | None,
        typer.Option(exists=True, help="Search this transcript or folder, not the log. May be repeated."),
    ] = None,
    agent: Annotated[str | None, typer.Option(metavar="NAME", help="Only this agent's history.")] = None,
    url: Annotated[
        str | None, typer.Option(envvar="ANCHORGATE_URL", help="Ask at this agent URL, as the agent.")
    ] = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Did anyone really say this? Exit 1 if only the agent did."""
    if transcripts and agent:
        fail("Transcripts name no agent, so --agent works only on the log.", 2)
    if url and not (transcripts or agent):
        answer = Remote(home, url, agent_token()).ask("POST", "/v1/check", {"phrase": phrase})
    else:
        answer = _search(phrase, transcripts, Home.at(home), agent)
    if as_json:
        print_json(answer)
    else:
        _print(answer)
    raise typer.Exit(1 if answer["finding"] == "self_generated" else 0)


def _search(phrase: str, transcripts: list[Path] | None, home: Home, agent: str | None) -> dict[str, Any]:
    from gateway.diagnosis.provenance.history import BadPhrase, History, check_transcripts

    try:
        if transcripts:
            return check_transcripts(phrase, transcripts)
        if not home.log.is_dir():
            fail(f"There is no log in {home.root}. To search an agent's own files, add --transcripts PATH.")
        return History(home).check(phrase, agent)
    except BadPhrase as error:
        fail(error, 2)
    except (OSError, sqlite3.Error) as error:
        fail(f"The search failed: {error}")


def _print(answer: dict[str, Any]) -> None:
    covered = answer["coverage"]
    print(FINDINGS[answer["finding"]], tally(answer["counts"]), sep="\n")

    for heading, hits in (
        ("Hits, oldest first:", answer["hits"]),
        ("Near matches, not counted:", answer["near"]),
    ):
        if hits:
            print(f"\n{heading}")
        for hit in hits:
            where = f"{hit['file']}:{hit['line']}" if "file" in hit else f"{hit['chain']} record {hit['seq']}"
            facts = [
                hit["origin"],
                hit.get("tool"),
                "held" * hit.get("held", False),
                hit["time"],
                hit.get("agent"),
            ]
            print(visible(f"  {'  '.join(filter(None, facts))}  {where}"))
            print(visible(f"    {hit['text']}"))

    period = f", from {covered['since']} to {covered['until']}" if covered["since"] else ""
    print()
    print(visible(f"Searched {sum(covered['texts'].values())} texts{period}."))
    if lag := covered.get("lag", {}).get("records"):
        print(f"Records not yet indexed, and read from the log: {lag}.")
    print(*covered["gaps"], answer["note"], sep="\n")
