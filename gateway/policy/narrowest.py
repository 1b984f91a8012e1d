"""Writing the narrowest exception under which a guarded call would run, for the operator to consider.

It fixes everything about the call but its prose, such as a subject and a body. An argument that is not known
to be prose is fixed, so a destination under an unusual name is never left open. Where that cannot be written
down, there is no exception.
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import re2
import yaml

from gateway.base.call import Call
from gateway.base.invisible_chars import spelled_out
from gateway.policy.decision import Decision, Verdict
from gateway.policy.fields import checked_pattern, folded, keys_of
from gateway.policy.judge import incidental_args
from gateway.policy.load import Policy
from gateway.policy.schema import CLASSES_THAT_RUN

Entry = dict[str, Any]

_PROSE = frozenset(
    {"subject", "title", "summary", "body", "text", "message", "content", "comment", "description", "caption"}
    | {"html", "markdown", "htmlbody", "textbody", "bodyhtml", "bodytext"}
)
# Under a name for prose there may still be a whole message with recipients: as JSON, in base64, or as mail.
_PACKED = re.compile(
    r"\s*(?:[{\[]\s*[\"{]|[\w+/=-]{60}|(?:to|from|b?cc|mime-version|content-type):)", re.ASCII | re.IGNORECASE
)
_LONGEST_VALUE = 500
_MOST_VALUES = 50
_LIMIT = "30/hour"


class NoException(Exception):
    """No exception can let this call run and keep its destination fixed. The message is for the operator."""


def narrowest_exceptions(call: Call, decision: Decision, policy: Policy, approval_id: str) -> list[Entry]:
    """One entry for each outbound action that holds the call. Raises NoException."""
    actions = _actions_to_waive(decision, policy)
    args = {} if call.args is None else call.args
    if call.opaque_body or call.answers or not isinstance(args, dict):
        raise NoException("A policy cannot read what this call sends, so no entry can fix its destination.")
    incidental = incidental_args(call, policy)
    by_name = {
        "headers": _conditions(call.headers),
        "query": _conditions(call.query),
        "args": _conditions({name: value for name, value in args.items() if name not in incidental}),
    }
    place = _place(call, decision)
    if call.via.in_process and call.tool in policy.knowledge.tools:
        is_fixed = "host" in place  # A command such as `git push` goes wherever a file says.
    else:
        is_fixed = bool(place) or any(value != "*" for value in by_name["args"].values())
    if not is_fixed:
        raise NoException("This call names no destination that an entry could fix.")

    match = {"agent": _exactly("agent", [call.agent]), "tool": _exactly("tool", [call.tool]), **place}
    terms = {
        "match": match | {field: conditions for field, conditions in by_name.items() if conditions},
        "only_args": sorted({*map(_name, (*args, *call.query)), *incidental}),
        **({} if call.via.any_host else {"limit": _LIMIT}),  # One page can take dozens of connections.
        "because": f"Calls like that of {approval_id} need not ask.",
    }
    return [{"id": f"{action}-{approval_id[-6:]}", "waives": action, **terms} for action in actions]


def as_yaml(entries: list[Entry]) -> str:
    """The entries as items under `exceptions:`. A character that a reader could miss is escaped."""

    def written(*, allow_unicode: bool) -> str:
        options: dict[str, Any] = {"default_flow_style": None, "sort_keys": False, "width": 10**6}
        return "".join(yaml.safe_dump([each], allow_unicode=allow_unicode, **options) for each in entries)

    text = written(allow_unicode=True)
    if spelled_out(text, lambda _: "") != text:
        text = written(allow_unicode=False)
    return "".join(f"  {line}\n" for line in text.rstrip("\n").split("\n"))


def _actions_to_waive(decision: Decision, policy: Policy) -> list[str]:
    guarded = set(decision.classes).difference(CLASSES_THAT_RUN)
    if decision.verdict is Verdict.ALLOW:
        raise NoException("The policy in force already lets this call run.")
    if decision.verdict is Verdict.DENY:
        raise NoException("The policy in force denies this call.")
    if "billing" in guarded:
        raise NoException("A call that moves money always needs your approval.")
    if not guarded:
        raise NoException("No action describes this call. Give its tool a class in the policy first.")
    if guarded != {"outbound"}:
        raise NoException("Only an outbound action can run unasked, and this call does more than that.")
    holding = [
        rule
        for rule in policy.rules.all
        if rule.id in decision.rules and rule.decision.verdict is Verdict.APPROVE
    ]
    return sorted({rule.id for rule in holding})


def _place(call: Call, decision: Decision) -> Entry:
    """Where the call goes. An upstream's host is in the settings, so the agent cannot choose it."""
    place: Entry = {}
    if call.via.speaks_http:
        place["method"] = _exactly("method", [call.method])
    if call.via.any_host:
        place |= {"host": _exactly("host", [call.host]), "port": call.port}
    elif decision.hosts:
        place["host"] = _exactly("host", (each.rpartition(":")[0].strip("[]") for each in decision.hosts))
    if call.path:
        place["path"] = _exactly("path", [call.path])
    return place


def _conditions(arguments: Mapping[str, Any]) -> Entry:
    values: dict[str, list[Any]] = {}
    for name, given in arguments.items():
        values.setdefault(_name(name), []).extend(
            (given or [None]) if isinstance(given, list | tuple) else [given]
        )
    if sum(map(len, values.values())) > _MOST_VALUES:
        raise NoException("This call's arguments are too many or too long to write an entry for.")
    return {name: _condition(name, each) for name, each in values.items()}


def _name(written: str) -> str:
    if len(written) > _LONGEST_VALUE:
        raise NoException("This call's arguments are too many or too long to write an entry for.")
    name, *nested = keys_of(written)
    if nested:
        raise _nested(name)
    return name


def _condition(name: str, values: list[Any]) -> Any:
    if any(isinstance(each, dict | list) for each in values):
        raise _nested(name)
    if any(each in (None, "") for each in values):
        raise NoException(f"`{name}` is empty, and an entry cannot require it to stay so.")
    if folded(name) in _PROSE and all(isinstance(each, str) and not _PACKED.match(each) for each in values):
        return "*"
    if any(len(str(each)) > _LONGEST_VALUE for each in values):
        raise NoException(f"`{name}` may hold a destination where a policy cannot see it.")
    return _exactly("args", values)


def _nested(name: str) -> NoException:
    return NoException(f"`{name}` holds further arguments, and an entry cannot rule out new ones among them.")


def _exactly(field: str, values: Iterable[Any]) -> Any:
    """A condition that holds for these values and no other, in the plainest form that does."""
    texts = list(dict.fromkeys(str(each).lower() if isinstance(each, bool) else str(each) for each in values))
    if all(_stands_for_itself(field, text) for text in texts):
        return texts[0] if len(texts) == 1 else texts
    return {"regex": "|".join(map(re2.escape, texts))}


def _stands_for_itself(field: str, text: str) -> bool:
    try:
        return "*" not in text and checked_pattern(field, text, None) == text
    except ValueError:
        return False
