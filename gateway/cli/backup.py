"""`anchorgate backup` and `anchorgate restore`: copy a home into one file, and make a home from one."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gateway.base.home import Home
from gateway.cli.common import HomeOption, JsonOption, fail, print_result

if TYPE_CHECKING:
    from gateway.state.backup import Invalidated


def backup(
    file: Annotated[Path, typer.Argument(help="The ZIP file to make. It holds the log and its key.")],
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Copy the home into one file, whether or not the gateway is running."""
    from gateway.state.backup import make

    place, file = Home.at(home), file.expanduser().absolute()
    made = make(place, file)
    left_out = _left_out(place)
    result = {"file": str(file), "files": len(made.files), "bytes": file.stat().st_size, "left_out": left_out}
    wrote = f"Wrote {file}, with {len(made.files)} files. Keep it as secret as the home."
    print_result(as_json, result, wrote, *(f"Not in it: {each}" for each in left_out))


def restore(
    file: Annotated[Path | None, typer.Argument(help="What `anchorgate backup` made.")] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="The home or its database was put back by other means.")
    ] = False,
    keep_token: Annotated[
        list[str] | None, typer.Option(metavar="NAME_OR_ID", help="One that you have not revoked since.")
    ] = None,
    keep_limits: Annotated[
        bool, typer.Option("--keep-limits", help="Trust the old counts of rate limits and budgets.")
    ] = False,
    home: HomeOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make a home from a backup. It starts halted, with no approval and no token."""
    from gateway.state.backup import Vouched, invalidate
    from gateway.state.backup import restore as restore_home

    if in_place == (file is not None):
        fail("Give either a backup's file or --in-place.", 2)
    place, vouched = Home.at(home), Vouched(frozenset(keep_token or ()), keep_limits)
    if file:
        done = restore_home(file.expanduser(), place, vouched)
    else:
        with place.claimed():
            done = invalidate(place, vouched)
    since = done.backed_up_at and done.backed_up_at.isoformat()
    result = {"home": str(place.root), **asdict(done), "backed_up_at": since}
    print_result(as_json, result, *_restore_report(place, done))


def _left_out(home: Home) -> list[str]:
    from gateway.base.document import DocumentError
    from gateway.policy import load_policy
    from gateway.policy.packs import SHIPPED
    from gateway.state.home.replica import is_replica

    try:
        database = ["the PostgreSQL database; copy that with pg_dump"] if is_replica(home) else []
        included = [file for file in load_policy(home.policy).files if not file.is_relative_to(SHIPPED)]
    except DocumentError:
        return ["any database or policy file outside the home; the settings or the policy cannot be read"]
    outside = [file for file in included if not Path(os.path.normpath(file)).is_relative_to(home.root)]
    return database + [f"{file}, which the policy includes" for file in outside]


def _restore_report(home: Home, done: "Invalidated") -> list[str]:
    as_of = f" as of {done.backed_up_at:%Y-%m-%d %H:%M} UTC" if done.backed_up_at else ""
    lines = {
        f"Restored {home.root}{as_of}. What happened since then is unknown, so:": True,
        f"  {done.approvals_voided} open approval(s) are void, since they may have been spent.": True,
        f"  {done.holds_held_again} released text(s) are held again.": done.holds_held_again,
        f"  Revoked, to be safe: the tokens of {', '.join(done.tokens_revoked)}.": done.tokens_revoked,
        f"  Kept, on your word: the tokens of {', '.join(done.tokens_kept)}.": done.tokens_kept,
        "  Every rate limit counts as used up, for one of its windows from now.": done.limits_used_up,
        "  So does every budget, until its period ends or you run `budgets set`.": done.limits_used_up,
        "  Every agent is at kill stage 3.": True,
        f"  Stopped by name before, which a resume lifts too: {', '.join(done.agents_stopped)}.": (
            done.agents_stopped
        ),
        "Next: issue tokens, serve, redo later pins and changes of policy, and `anchorgate resume`.": True,
    }
    return [line for line, applies in lines.items() if applies]
