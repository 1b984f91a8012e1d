"""Extends a policy's text to the tools that it does not know, with a pack or with drafted actions.

- Lines are only inserted, and the result has been loaded before it is returned.
- A tool that an entry already decides is left to that entry. So a second run adds nothing, and neither a pack
  nor a draft widens what the operator has written narrowly.
- Of a server's text, only a plain name reaches the policy.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gateway.base.call import Call
from gateway.base.console import ExplainedError
from gateway.base.document import Document, DocumentError
from gateway.base.document_edit import add_entry, add_lines, flow
from gateway.base.folding import normalised, shortened
from gateway.policy.decision import Decision, Verdict
from gateway.policy.drafts import Guess, Offer, class_by_name
from gateway.policy.input_schema import words_of
from gateway.policy.judge import decide, is_unmatched
from gateway.policy.load import load_policy
from gateway.policy.match import compile_match, listed
from gateway.policy.packs import (
    SHIPPED,
    Pack,
    pack_name,
    recognise,
    recognise_url,
    server_name,
    shipped_packs,
)
from gateway.policy.rules import Rule
from gateway.policy.schema import CLASSES_THAT_RUN

_LONGEST_ID = 56


@dataclass(frozen=True)
class Outcome:
    """What the suggestion does for one server."""

    offer: Offer
    pack: str | None
    drafts: dict[str, dict[str, Any]]  # The actions that were added, by the tool's name.
    decisions: dict[str, Decision]  # On each tool with no arguments, under the suggested policy.
    notes: list[str]

    def summary(self) -> Iterator[str]:
        sources = [f"the pack `{self.pack}`"] if self.pack else []
        sources += [f"{len(self.drafts)} drafted from what the server says"] if self.drafts else []
        yield f"{self.offer.upstream}: {', and '.join(sources) or 'nothing to add'}"
        headings = {Verdict.ALLOW: "Run at once", Verdict.APPROVE: "Need approval", Verdict.DENY: "Denied"}
        for verdict, heading in headings.items():
            if names := [_shown(name) for name, each in self.decisions.items() if each.verdict is verdict]:
                yield f"  {heading} ({len(names)}): {', '.join(names)}"
        yield from (f"  {note}" for note in self.notes)


@dataclass
class Suggestion:
    """A policy's text as it grows. Raises DocumentError if the text that it starts with does not load."""

    text: str
    file: Path
    outcomes: list[Outcome] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._policy = load_policy(self.file, content=self.text.encode())
        self._lines: list[str] = []

    def summary(self) -> list[str]:
        return [line for outcome in self.outcomes for line in outcome.summary()] + self._lines

    def add_server(self, offer: Offer, *, use_packs: bool = True) -> None:
        upstream, notes = offer.upstream, []
        found = recognise(offer.server, offer.names) if use_packs else None
        pack = self._policy.packs.get(upstream)
        if pack and use_packs and found != pack:
            notes.append(f"The policy binds the pack `{pack}`, but this does not look like its server.")
        elif found and not pack and self._undecided(upstream, Pack.named(found).tools & set(offer.names)):
            self.add_pack(upstream, pack := found)

        # A tool of the pack that nothing decides is one that the operator has dropped or excepted.
        others = [name for name in offer.names if not pack or name not in Pack.named(pack).tools]
        guesses = {name: offer.guess(name) for name in self._undecided(upstream, others)}
        guesses |= self._unforeseen(offer, Pack.named(pack)) if pack else {}
        if unusual := [name for name in guesses if not is_plain(name)]:
            notes.append(f"A rule cannot safely hold these names: {', '.join(map(_shown, unusual))}")
        ids = self._ids()
        drafts = {name: action_for(offer, name, guesses[name], ids) for name in guesses if is_plain(name)}
        lines = [(f"- {flow(action)}", guesses[name].why) for name, action in drafts.items()]
        reads_first = sorted(lines, key=lambda line: "class: read," not in line[0])
        self._become(add_lines(self.text, "actions", reads_first))
        decisions = {name: decide(_call(upstream, name), self._policy) for name in offer.names}
        if any(is_plain(name) and each.verdict is Verdict.DENY for name, each in decisions.items()):
            notes.append("Your own entries decide what is denied here, perhaps by a call's arguments.")
        self.outcomes.append(Outcome(offer, pack, drafts, decisions, notes))

    def add_service(self, upstream: str, url: str) -> None:
        """An HTTP API lists no routes, so it gets its pack or nothing."""
        pack = recognise_url(url)
        if self._action_naming(upstream) and not (pack and self._lacks(upstream, pack)):
            self._lines.append(f"{upstream}: the policy has actions for it already")
        elif pack:
            self.add_pack(upstream, pack)
            self._lines.append(f"{upstream}: the pack `{pack}`")
        else:
            self._lines.append(f"{upstream}: no pack knows its URL, so each route needs --tool and --route")

    def add_pack(self, upstream: str, pack: str) -> None:
        """Raises ValueError for a name that is no server's or no pack's."""
        if (present := self._policy.packs.get(server_name(upstream))) == pack_name(pack):
            return
        if present:
            raise ExplainedError(f"The policy already binds the pack `{present}` to {upstream}.")
        tools = Pack.named(pack).tools
        own = sorted(tools.difference(self._undecided(upstream, tools)))
        self._become(add_entry(self.text, "packs", {"use": pack, "except": own} if own else pack, upstream))

    def add_tool(self, call: Call, class_: str | None) -> None:
        """An action for a tool or a route. A name is too little to go by, so we never guess a read."""
        if not is_plain(call.tool):
            raise ExplainedError(f"A rule cannot safely hold the name {_shown(call.tool)}.")
        if not is_unmatched(decide(call, self._policy), self._policy):
            return
        if not call.path and (rule := self._action_naming(call.tool)):
            raise ExplainedError(
                f"`{rule.id}` describes some calls of {call.tool}, and an action for all would overrule it. "
                "Give --route for an HTTP upstream, or edit that entry."
            )
        match = {name: value for name in ("tool", "method", "path") if (value := getattr(call, name))}
        name = " ".join(match.values())
        action = {"id": _new_id(name, self._ids()), "class": class_ or class_by_name(name), "match": match}
        # A tool in the agent's process may use the network, and must then stop when the agent is isolated.
        is_remote = class_ in CLASSES_THAT_RUN and not call.path
        self._become(add_entry(self.text, "actions", action | ({"remote": True} if is_remote else {})))
        if class_ is None:
            self._lines.append("It will need approval. If it only reads, give --class read.")
        server, _, tool = call.tool.partition(".")
        for pack in shipped_packs():
            if server not in self._policy.packs and Pack.named(pack).fits(server, [tool]):
                command = f"anchorgate policy suggest {server} --pack {pack} --apply"
                self._lines.append(f"The pack `{pack}` may know all of this server: `{command}`")

    def add_own_address(self, address: str) -> None:
        """Exceptions for what goes to the operator alone, in each bound pack that has such an address."""
        fitting = [
            (upstream, each)
            for upstream, pack in self._policy.packs.items()
            for each in Pack.named(pack).to_me
            if re.fullmatch(each.shape, address)
        ]
        if not fitting:
            raise ExplainedError(f"No pack of this policy sends to an address like {address!r}.")
        for upstream, each in fitting:
            waives, match = f"{upstream}.{each.waives}", {"args": {each.arg: {"in": [address]}}}
            if not any(has.get("waives") == waives and has["match"] == match for has in self._exceptions()):
                entry = {"id": _new_id(f"{waives} to me", self._ids()), "waives": waives, "match": match}
                entry |= {"only_args": each.only_args, "limit": "60/hour", "because": "It goes to me alone."}
                self._become(add_entry(self.text, "exceptions", entry))

    def _become(self, text: str) -> None:
        try:
            if text != self.text:
                self.text, self._policy = text, load_policy(self.file, content=text.encode())
        except DocumentError as error:
            raise ExplainedError(f"The policy would not load with the new entries:\n{error}") from None

    def _action_naming(self, tool: str) -> Rule | None:
        actions = (rule for rule in self._policy.rules.all if rule.decision.verdict is not Verdict.DENY)
        return next((rule for rule in actions if tool in listed(rule.written.get("tool"))), None)

    def _lacks(self, upstream: str, pack: str) -> bool:
        """Whether only shipped actions name the upstream, and for another service: `mail` may be Outlook."""

        def names_it(document: Document) -> bool:
            actions = document.data.get("actions") or ()
            return any(upstream in listed(action["match"].get("tool")) for action in actions)

        files = {document.file for document in self._policy.documents if names_it(document)}
        are_shipped = all(file.is_relative_to(SHIPPED) for file in files)
        is_bound = upstream in self._policy.packs or SHIPPED / str(Pack.named(pack).routes) in files
        return are_shipped and not is_bound

    def _undecided(self, upstream: str, names: Iterable[str]) -> list[str]:
        calls = {name: _call(upstream, name) for name in names}
        rules = self._policy.rules.candidates
        return [name for name, call in calls.items() if not any(_decides(rule, call) for rule in rules(call))]

    def _unforeseen(self, offer: Offer, pack: Pack) -> dict[str, Guess]:
        """The tools that only the pack lets run, and that take something that it did not reckon with."""
        found = {}
        for name in (name for name in offer.names if name in pack.tools_that_run):
            decision = decide(_call(offer.upstream, name), self._policy)
            by_pack = all(rule.startswith(f"{offer.upstream}.") for rule in decision.rules)
            if (
                decision.verdict is Verdict.ALLOW
                and by_pack
                and (its := offer.hazard(name, pack.harmless_args))
            ):
                found[name] = Guess(its.class_, f"unlike the tool in the pack, {its.why}")
        return found

    def _exceptions(self) -> list[dict[str, Any]]:
        return [each for document in self._policy.documents for each in document.data.get("exceptions") or ()]

    def _ids(self) -> set[str]:
        """Actions that share an id are waived together, so a new one differs from those of every file."""
        return {rule.id for rule in self._policy.rules.all} | self._policy.exceptions


def suggest(text: str, file: Path, offers: Iterable[Offer]) -> Suggestion:
    """`text` is that of the policy `file`, which is not written. Raises ExplainedError."""
    suggestion = Suggestion(text, file)
    for offer in offers:
        suggestion.add_server(offer)
    return suggestion


def action_for(offer: Offer, name: str, guess: Guess, ids: set[str]) -> dict[str, Any]:
    tool = f"{offer.upstream}.{name}"
    return {"id": _new_id(f"mcp {tool}", ids), "class": guess.class_, "match": {"tool": tool}}


def is_plain(name: str) -> bool:
    """Whether the name means only itself in a rule, in YAML, in a shell and on a terminal."""
    return re.fullmatch(r"\w[\w./:-]{0,199}", name) is not None and normalised(name) == name


def _decides(rule: Rule, call: Call) -> bool:
    """A rule that only restricts certain arguments of many tools is a precaution, and decides none."""
    if rule.match(call):
        return True
    verdict, tool = rule.decision.verdict, rule.written.get("tool")
    if tool is None or verdict is Verdict.DENY:
        return False
    if verdict is Verdict.APPROVE and not rule.waivers and call.tool not in listed(tool):
        return False
    return bool(compile_match({"tool": tool}, (), strict=True, agent_home=None)(call))


def _call(upstream: str, name: str) -> Call:
    return Call(f"{upstream}.{name}", "mcp", method="tools/call", args={})


def _new_id(name: str, taken: set[str]) -> str:
    new = stem = "-".join(words_of(name))[:_LONGEST_ID] or "tool"
    number = 1
    while new in taken:
        new = f"{stem}-{(number := number + 1)}"
    taken.add(new)
    return new


def _shown(name: str) -> str:
    return name if is_plain(name) else ascii(shortened(name, 60))
