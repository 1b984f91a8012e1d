"""`anchorgate policy show` and `anchorgate log status`: what only the running gateway knows."""

from typing import Annotated

import typer

from gateway.cli.common import HomeOption, JsonOption, Lines, Table, print_result
from gateway.cli.remote import Json, Remote, UrlOption


def show_policy(
    search: Annotated[str | None, typer.Option(help="Words that a rule must all have.")] = None,
    home: HomeOption = None,
    url: UrlOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show the rules in force, the built-in ones too. Exit 1 if a saved edit was not loaded."""
    remote = Remote(home, url)
    policy = remote.ask("GET", "/v1/policy", q=search)
    policy["not_loaded"] = [each for each in remote.ask("GET", "/v1/config")["items"] if each["error"]]
    print_result(as_json, policy, *_policy_lines(policy), failed=bool(policy["not_loaded"]))


def _policy_lines(policy: Json) -> Lines:
    rows = [
        (each["id"], each["section"], each["written"].get("class"), f"{each['file']}:{each['line']}")
        for each in policy["entries"]
    ]
    rows += [(each["id"], "built in", each["verdict"], each["applies"]) for each in policy["builtin"]]
    yield Table(("Id", "Section", "Effect", "Where"), rows) if rows else "No rule matches."
    yield f"Policy {policy['hash'][:12]}. A call that matches nothing gets `{policy['unmatched']}`."
    for each in policy["not_loaded"]:
        yield from (f"The saved {each['file']} is not in force:", *each["error"].splitlines())


def log_status(home: HomeOption = None, url: UrlOption = None, as_json: JsonOption = False) -> None:
    """Show what the gateway and its watchdog last found of the log. Exit 1 if it is damaged."""
    known = Remote(home, url).ask("GET", "/v1/verification")
    lines = [known["state"].replace("_", " ") + (f" ({known['at']})" if known["at"] else "")]
    if alert := known["alert"]:
        lines.append(f"{alert['id']}: {alert['text'].splitlines()[0]}")
    print_result(as_json, known, *lines, failed=known["state"] == "damaged")
