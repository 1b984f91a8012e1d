"""`anchorgate compaction eval`: does your model time its compactions well? It needs no server."""

import json
import os
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from gateway.cli.common import JsonOption, Lines, Table, fail, failing_on, print_result

app = typer.Typer(help="Measure compaction on your own model.", no_args_is_help=True)

Api = Literal["openai", "anthropic"]


def _timing(about: str, least: int) -> Any:
    return typer.Option(help=about, min=least, rich_help_panel="Timing")


def _price(about: str) -> Any:
    return typer.Option(help=about, min=0, show_default=False, rich_help_panel="Prices of a million tokens")


@app.command("eval")
def evaluate(
    tasks: Annotated[Path, typer.Argument(help="A task file.", show_default=False)],
    url: Annotated[str, typer.Option(help="The endpoint's base URL, as its SDK takes it.")],
    model: Annotated[str, typer.Option(help="The model's name at the endpoint.")],
    window: Annotated[int, typer.Option(min=2, help="The context's size in tokens. More is an overflow.")],
    api: Annotated[Api, typer.Option(help="The key is in OPENAI_API_KEY or ANTHROPIC_API_KEY.")] = "openai",
    extra: Annotated[
        str, typer.Option(help="A JSON object to add to each request. null drops a key.")
    ] = "{}",
    repeat: Annotated[int, typer.Option(min=1, help="How often to run each task.")] = 1,
    max_rounds: Annotated[int, typer.Option(min=1, help="The most replies that a task may take.")] = 50,
    rubric: Annotated[str, typer.Option(help="agent, math or a file.", rich_help_panel="Timing")] = "agent",
    interval: Annotated[
        int | None, _timing("Fixed: compact at this many tokens. Half the window.", 1)
    ] = None,
    min_rounds: Annotated[int, _timing("Self-timed: no probe before this many rounds.", 0)] = 3,
    min_tokens: Annotated[int, _timing("Self-timed: no probe below this many tokens.", 0)] = 40_000,
    probe_every: Annotated[int, _timing("Self-timed: rounds from one probe to the next.", 1)] = 2,
    backstop: Annotated[float, _timing("Self-timed: always compact at this share of the window.", 0)] = 0.8,
    price_input: Annotated[float | None, _price("Input.")] = None,
    price_output: Annotated[float | None, _price("Output.")] = None,
    price_cached: Annotated[float | None, _price("Input read from the cache. By default as input.")] = None,
    price_cache_written: Annotated[float | None, _price("Input written to it. By default as input.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Run tasks with no, fixed-interval and self-timed compaction. Exit 1 if the endpoint failed in any."""
    from gateway.base.document import DocumentError
    from gateway.cli.evaluation.endpoint import AnthropicEndpoint, Endpoint
    from gateway.cli.evaluation.tasks import load_tasks
    from gateway.cli.evaluation.trials import Prices, Setup, play_all, report
    from gateway.client.rubric import load_rubric
    from gateway.client.scheduler import Timing

    given = (price_input, price_cached, price_cache_written, price_output)
    prices = None
    if price_input is not None and price_output is not None:
        prices = Prices(*(price_input if price is None else price for price in given))
    elif any(price is not None for price in given):
        fail("A cost needs both --price-input and --price-output.", 2)
    if (interval := interval or window // 2) >= window:
        fail("--interval must be less than --window.", 2)
    with failing_on(DocumentError, ValueError, code=2):
        timing = Timing(window, min_rounds, min_tokens, probe_every, backstop)
        content, questions = load_tasks(tasks), load_rubric(rubric)
        kind = AnthropicEndpoint if api == "anthropic" else Endpoint
        endpoint = kind(url, model, os.environ.get(kind.key_variable, "").strip(), _json_object(extra))
    with closing(endpoint):
        trials = play_all(Setup(content, endpoint, questions, timing, interval, max_rounds), repeat)
    found = report(trials, prices)
    print_result(as_json, found, *_report_lines(found))
    if errors := [trial.said for trial in trials if trial.ending == "error"]:
        fail(f"{len(errors)} trial(s) ended in an error, and count as not right. The last: {errors[-1]}")


def _json_object(extra: str) -> dict[str, Any]:
    try:
        return {**json.loads(extra)}
    except (ValueError, TypeError):
        fail("""--extra is a JSON object, such as '{"temperature": 0}'.""", 2)


def _report_lines(found: dict[str, Any]) -> Lines:
    modes = found["modes"]
    rows = {
        "right": lambda mode: f"{mode['endings']['right']} of {mode['trials']} ({mode['accuracy']:.0%})",
        "  overflowed": lambda mode: mode["endings"]["overflow"],
        "  out of rounds": lambda mode: mode["endings"]["out_of_rounds"],
        "  errors": lambda mode: mode["endings"]["error"],
        "compactions": lambda mode: mode["compactions"],
        "probes": lambda mode: mode["requests"]["probe"],
        "tokens": lambda mode: f"{mode['tokens']['total']:,}",
        "  in probes": lambda mode: f"{mode['tokens_for']['probe']:,}",
        "  in summaries": lambda mode: f"{mode['tokens_for']['summary']:,}",
        "  from the cache": lambda mode: f"{mode['tokens']['cached']:,}",
        "cost": lambda mode: "no prices" if mode["cost"] is None else f"{mode['cost']:.4f}",
    }
    yield Table(["", *modes], ([name, *map(cell, modes.values())] for name, cell in rows.items()))
    if own := modes.get("self"):
        yield from ("", "What the self-timed steps found:")
        yield from (f"{count:5}  {reason}" for reason, count in own["reasons"].items())
        if not own["requests"]["probe"]:
            yield "The model was never asked. Use longer tasks, or a lower --min-tokens."
    if any(mode["endings"]["overflow"] for mode in modes.values()):
        yield "A trial that overflowed stopped early, so its tokens are not those of a finished task."
    if any(mode["estimated"] for mode in modes.values()):
        yield "The endpoint did not always report its usage, so some tokens are estimated."
