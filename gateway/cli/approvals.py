"""`anchorgate approvals`: see what waits, and decide."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from gateway.base.origin import tally
from gateway.cli.common import IdArgument
from gateway.cli.preview import preview_lines
from gateway.cli.remote import Json, Remote, RemoteCommands, segment, table_of
from gateway.operator.comparing import fields

app = RemoteCommands(help="See the calls that wait for you, and approve or reject them.")

_SOURCES = {"file": "A file that it uses", "upstream": "What it acts on"}
_COLUMNS = ("Id", "State", "Agent", "Class", "Tries", "Call")
_SENT = {
    "completed": "It ran",
    "failed": "It was sent, and the tool answered with an error",
    "unfinished": "It was sent, but the tool has not finished it",
    "allowed": "The policy has come to allow this call, and the agent has repeated it without this card",
    "outcome_unknown": "It was sent, and may have run",
}
_HINT = "Next: `anchorgate approvals show ID`, then `approve ID` or `reject ID`."
_SIGNS = {"same": "", "added": "  + ", "removed": "  - "}

NoteOption = Annotated[str | None, typer.Option(help="A note that the agent can read.")]
RunOption = Annotated[bool, typer.Option("--run", help="Have the gateway send it now, without the agent.")]
SearchOption = Annotated[str | None, typer.Option(help="Words that the call must all have.")]
StateOption = Annotated[str, typer.Option(help="pending, approved, rejected, spent, expired, void or all.")]


def _row(card: Json) -> list[object]:
    outcome, state = card["outcome"], card["state"]
    if outcome:
        state += f": {outcome['code']} {outcome['status'] or ''}".rstrip()
    return [card["id"], state, *(card[key] for key in ("agent", "classes", "attempts", "summary"))]


def card_lines(card: Json) -> Iterator[str]:
    """The whole card, with nothing cut off."""
    if card.get("incident"):
        yield from (*_incident_lines(card["incident"]), "")
    yield f"{card['id']}  {card['state']}  {card['agent']}: {card['summary']}"
    yield f"{card['reason']} Rules: {', '.join(card['rules']) or 'none'}. Tries: {card['attempts']}."
    if card["repeat_of"]:
        yield f"This very call has run before, on {card['repeat_of']}."
    if duplicate := card.get("duplicate_of"):
        yield f"You have already approved {duplicate}, which reads the same. This one may send it twice."
    for each in card.get("budgets", ()):
        yield "It adds {amount} to the budget of {id}, which has {left} left of {max}.".format_map(each)
        if not each["fits"]:
            yield "That no longer fits, so it will be refused even if you approve it."
    if card["decided_by"]:
        yield f"Decided by {card['decided_by']}" + (f": {card['note']}" if card["note"] else ".")
    yield from _outcome_lines(card)
    if earlier := card.get("rejected_before"):
        what = "This call" if earlier["is_same"] else "A near-identical call"
        note = f": {earlier['note']}" if earlier["note"] else "."
        yield f"{what} was rejected before, on {earlier['id']} by {earlier['decided_by']}{note}"
    if card.get("preview"):
        yield from preview_lines(card["preview"])
    elif "preview" in card:
        if "text" not in (card["call"] or {}).get("body", {"text": ""}):
            yield f"Its body is not text, or is too long to show. It is at {_path(card['id'])}/body."
        yield from json.dumps(card["call"], indent=2, ensure_ascii=False).split("\n")
    if card.get("content"):
        yield from _content_lines(card["content"])
    if card.get("resembles"):
        yield from ("", *_likeness_lines(card["resembles"]))
    if "provenance" in card:
        yield from ("", *_provenance_lines(card["provenance"]))


def _incident_lines(incident: Json) -> Iterator[str]:
    if incident["began_later"]:
        yield "This agent has had an incident since this card was raised."
    else:
        yield "This card was raised while its agent had an open incident."
    yield "  {signal}, since {since} ({id})".format_map(incident)
    if incident["invented"]:
        yield from ("  The agent made up this line:", *_barred(incident["invented"]))


def _outcome_lines(card: Json) -> Iterator[str]:
    if outcome := card["outcome"]:
        status = f" (status {outcome['status']})" if outcome["status"] else ""
        yield f"{_SENT.get(outcome['code'], 'It was not sent')}{status}. {outcome['reason'] or ''}".rstrip()
        if outcome["hold"]:
            yield f"Its result is held as suspect: {outcome['hold']}."
        yield from _barred(card.get("answer") or "")
    elif card["state"] == "spent":
        yield "It was let through, and no result is on record yet."
    if card["state"] == "approved":
        yield f"It has not run. The approval lapses at {card['expires_at']}."


def _content_lines(content: Json) -> Iterator[str]:
    """Every line of the content is behind a bar, so that none can pass for ours."""
    if content["replaced_by"]:
        yield from ("", f"The content has changed since. The new card is {content['replaced_by']}.")
    if earlier := content["changed_from"]:
        yield from ("", f"The content has changed since {earlier['id']}, which is {earlier['state']}:")
        yield from (f"  {_SIGNS[line['change']]}{line['text']}" for line in earlier["lines"])
    for item in content["items"]:
        link = f" -> {item['real']}" if item["real"] else ""
        yield from ("", f"{_SOURCES[item['source']]}: {item['name']}{link}{_size(item)}")
        if item["rewritten"]:
            yield "  The call itself writes this file, so what it then uses may differ."
        if item["note"]:
            yield f"  {item['note']}"
        yield from _barred(_rows(item["headers"]) + (item["text"] or ""))
        for part in item["parts"]:
            yield f"  {part['name']}{_size(part)}" + (", not shown" if part["text"] is None else "")
            yield from _barred(part["text"] or "")
        if item["parts"] and item["fields"]:
            yield "  The rest of the reply"
        yield from _barred(_rows(item["fields"]))


def _size(item: Json) -> str:
    digest = f", SHA-256 {item['sha256']}" if item["sha256"] else ""
    return "" if item["bytes"] is None else f", {item['bytes']:,} bytes{digest}"


def _rows(value: Any) -> str:
    rows = (f"{row.name}: {row.value}".replace("\n", "\n    ") for row in fields(value))
    return "\n".join(rows) if value else ""


def _barred(text: str) -> list[str]:
    return [f"    | {line}" for line in text.removesuffix("\n").split("\n")] if text else []


def _likeness_lines(earlier: Json) -> Iterator[str]:
    yield f"Changed from {earlier['id']}, which is {earlier['state']}:"
    if not earlier["differences"]:
        yield "  Nothing: the two read the same."
    for each in earlier["differences"]:
        yield f"  {each['field']}"
        for sign, left_out in (("-", "added"), ("+", "removed")):
            if text := "".join(part["text"] for part in each["stretches"] if part["change"] != left_out):
                yield f"    {sign} {text}"


def _provenance_lines(found: Json | None) -> Iterator[str]:
    if found is None:
        yield "The record could not be searched, so nothing is known of where this call came from."
        return
    yield "From the record. This is no part of the call, and a diagnosis only."
    if not found["turn_seen"]:
        yield "  Current turn not seen: what the agent wrote along with this call is not on record."
    if turn := found["imitated_turn"]:
        yield f"  The agent wrote this itself, as if it were your turn ({tally(turn)}):"
        yield f"    | {turn['text']}"
    if message := found["last_operator_message"]:
        proof = "proven" if message["proven"] else "typed at the terminal, unproven"
        yield f"  Last operator message ({proof}, {message['time']}):"
        yield from (f"    | {line}" for line in message["text"].splitlines())
    else:
        yield "  No operator message is on record."
    if proven := found["last_proven_message"]:
        yield f"  Last proven message, before that ({proven['time']}):"
        yield from _barred(proven["text"])
    if found["compacted_since"]:
        yield "  The agent's context has been compacted" + (" since." if message else ".")
    for argument in found["arguments"]:
        first = argument["first"]
        source = f"first from {first['origin']}, {first['time']}" if first else "first seen in this call"
        yield f"  {argument['kind']} {argument['value']}: {source}; {tally(argument)}"
        if first:
            yield f"    | {first['text']}"
        for rejection in argument["rejections"]:
            yield f"    You named it when you rejected a call ({rejection['time']}):"
            yield from _barred(rejection["text"])
    if found["untraced"]:
        yield f"  {found['untraced']} more arguments were not traced."


def _suggestion_lines(found: Json) -> Iterator[str]:
    """All but the entry is a comment, so the whole output can be pasted under `exceptions:`."""
    if found["entry"] is None:
        yield found["why_not"]
        return
    week = found["last_week"]
    yield "  # Under `exceptions:` in the policy, this lets such calls run unasked. Nothing has been changed."
    among = "in the last week" if week["is_whole"] else "that came last"
    yield f"  # It would have spared you {week['spared']} of the {week['cards']} cards for this tool {among}."
    if week["rejected"]:
        yield f"  # It would have let through calls that you rejected: {', '.join(week['rejected'])}."
    yield from found["entry"].splitlines()


def _path(approval_id: str) -> str:
    return f"/v1/approvals/{segment(approval_id)}"


@app.listing(table_of(_COLUMNS, _row, _HINT))
def list_approvals(remote: Remote, state: StateOption = "pending", search: SearchOption = None) -> Json:
    """List approvals, newest first."""
    return remote.all_pages("/v1/approvals", state=None if state == "all" else state, q=search)


@app.asking(card_lines)
def show(remote: Remote, approval_id: IdArgument) -> Json:
    """Show the whole call, as it would run, and where its arguments came from."""
    return remote.ask("GET", _path(approval_id))


@app.asking(card_lines, went_well=lambda card: (card["outcome"] or {}).get("code") in (None, "completed"))
def approve(remote: Remote, approval_id: IdArgument, note: NoteOption = None, run: RunOption = False) -> Json:
    """Let this exact call run once. With --run, exit 1 means that it was refused or did not succeed."""
    return remote.ask("POST", f"{_path(approval_id)}/approve", {"note": note, "run": run})


def _rejected_lines(answer: Json) -> Iterator[str]:
    if "id" in answer:
        yield from card_lines(answer)
    yield from (f"{approval_id}  rejected" for approval_id in answer.get("rejected", ()))
    yield from (f"{each['id']}  NOT rejected: {each['detail']}" for each in answer.get("not_rejected", ()))


@app.asking(_rejected_lines, went_well=lambda answer: not answer.get("not_rejected"))
def reject(
    remote: Remote, ids: Annotated[list[str], typer.Argument(metavar="ID...")], note: NoteOption = None
) -> Json:
    """Refuse these calls, and their repeats for a while."""
    if len(ids) == 1:
        return remote.ask("POST", f"{_path(ids[0])}/reject", {"note": note})
    return remote.ask("POST", "/v1/approvals/reject", {"ids": ids, "note": note})


@app.asking(card_lines)
def withdraw(remote: Remote, approval_id: IdArgument) -> Json:
    """Take back an unspent approval or a rejection, so that the call waits for you again."""
    return remote.ask("POST", f"{_path(approval_id)}/withdraw")


@app.asking(_suggestion_lines, went_well=lambda found: found["entry"] is not None)
def suggest(remote: Remote, approval_id: IdArgument) -> Json:
    """Show the narrowest policy entry that would let such calls run. Exit 1 says why there is none."""
    return remote.ask("GET", f"{_path(approval_id)}/suggestion")
