"""`anchorgate check`, `ingest` and `index`: the reality check, and the record that it searches."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from gateway.base.home import Home
from gateway.base.origin import AGENT_FIRST, FINDINGS, tally
from gateway.cli.common import HomeOption, JsonOption, fail, failing_on, home_with_log, print_result, warn
from gateway.cli.remote import AgentUrlOption, Json, Remote, agent_token, agent_url

index_app = typer.Typer(no_args_is_help=True, help="Maintain the reality check's index.")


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
        answer = _search(phrase, transcripts, home, agent)
    print_result(as_json, answer, *_answer_lines(answer), failed=answer["finding"] == "self_generated")


def _search(phrase: str, transcripts: list[Path] | None, home: Path | None, agent: str | None) -> Json:
    from gateway.diagnosis.provenance.history import BadPhrase, History, check_transcripts

    with failing_on(BadPhrase, code=2), failing_on(OSError, prefix="The search failed: "):
        if transcripts:
            return check_transcripts(phrase, transcripts)
        place = home_with_log(home, "To search an agent's own files, add --transcripts PATH.")
        return History(place).check(phrase, agent)


def _answer_lines(answer: Json) -> Iterator[str]:
    covered = answer["coverage"]
    yield AGENT_FIRST if answer.get("agent_first") else FINDINGS[answer["finding"]]
    yield tally(answer)

    for key, heading in (("hits", "Hits, oldest first:"), ("near", "Near matches, not counted:")):
        if answer[key]:
            yield from ("", heading)
        for hit in answer[key]:
            where = f"{hit['file']}:{hit['line']}" if "file" in hit else f"{hit['chain']} record {hit['seq']}"
            held = next(filter(hit.get, ("held", "discarded")), None)
            facts = filter(None, (hit["origin"], hit.get("tool"), held, hit["time"], hit.get("agent"), where))
            yield from (f"  {'  '.join(facts)}", f"    {hit['text']}")

    period = f", from {covered['since']} to {covered['until']}" if covered["since"] else ""
    whose = f" of {covered['agent']} only" if covered.get("agent") else ""
    yield from ("", f"Searched {sum(covered['texts'].values())} texts{whose}{period}.")
    if lag := covered.get("lag", {}).get("records"):
        yield f"Records not yet indexed, and read from the log: {lag}."
    yield from (*covered["gaps"], answer["note"])


def ingest(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Transcripts, or folders of them.")],
    follow: Annotated[bool, typer.Option("--follow", help="Go on sending what is written.")] = False,
    url: AgentUrlOption = None,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add an agent's transcripts to the log. What is on record already is left out."""
    from gateway.diagnosis.provenance.feed_program import Refused, Sender, Unreachable
    from gateway.harnesses.registry import STORES
    from gateway.harnesses.transcripts import files_at

    complaints: set[str] = set()

    def complain(text: str) -> None:
        if text not in complaints:
            warn(text)
        complaints.add(text)

    def files() -> list[Path]:
        return files_at(path.absolute() for path in paths)

    sender = Sender(agent_url(url, Home.at(home)), agent_token(), complain, STORES)
    with failing_on(Refused, Unreachable):
        if follow:
            with suppress(KeyboardInterrupt):
                sender.follow(files)
        else:
            sender.finish(files())
    counts = {"files": len(files()), **sender.counts}
    line = "Files: {files}. Records sent: {records}, unread: {unread}. New texts: {added}."
    print_result(as_json, counts, line.format_map(counts), failed=bool(complaints) and not follow)


@index_app.command()
def rebuild(home: HomeOption = None, as_json: JsonOption = False) -> None:
    """Build the index afresh from the log. The gateway may be running."""
    from gateway.diagnosis.provenance.history import History

    records = History(home_with_log(home)).rebuild()
    print_result(as_json, {"records": records}, f"Records indexed: {records}")
