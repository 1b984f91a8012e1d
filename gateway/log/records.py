"""Every kind of record that the log holds. This is the public format, and docs/log.md lists the same.

The types are TypedDicts, so mypy refuses a misspelt or missing field and a record costs no more than a dict.
Fields are written in the order in which they are given, and None is written as null unless `without_none`
takes it out. The writer adds the envelope: `v`, `chain`, `seq`, `ts` and `prev`.

These types are for writing. What is read back is a plain `Record`, since any release may have written it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NotRequired, Required, TypedDict, TypeVar, cast

from gateway.base.origin import Origin

_Fields = TypeVar("_Fields", bound=Mapping[str, object])


def without_none(fields: _Fields) -> _Fields:
    return cast(_Fields, {name: value for name, value in fields.items() if value is not None})


class HoldMark(TypedDict, total=False):
    """Names the hold of a suspect text: in `hold` if it was withheld, in `suspect` if the agent saw it."""

    hold: str
    suspect: str


class CallFields(TypedDict, total=False):
    """The fields of a `Call`, as its `as_json` gives them."""

    tool: str
    door: str
    agent: str
    session: str
    method: str
    path: str
    query: Mapping[str, Sequence[str]]
    host: str
    port: int
    args: Any
    opaque_body: bool
    cwd: str
    reads: Sequence[str]
    writes: Sequence[str]
    program: str
    argv: Sequence[str]
    resolved: Mapping[str, Sequence[str]]
    headers: Mapping[str, str]
    answers: Mapping[str, Sequence[Any]]
    encoded_slashes: bool


class CallDetails(TypedDict, total=False):
    """What the record and the operator's card show beyond the fields of the `Call`."""

    origin: Origin
    headers: Mapping[str, str]
    body: Mapping[str, Any]
    ref: str | None
    subagent: str
    params: Mapping[str, Any]
    envelope: Mapping[str, Any]
    sent_as: str | None
    question: Any
    response: Any
    fetched_for: str
    malformed: bool
    grant: str
    covered_by: str
    run_by: str
    copy_of: str


class CallRecord(CallFields, CallDetails):
    kind: Literal["call"]
    call: str
    verdict: str
    classes: Sequence[str]
    rules: Sequence[str]
    reason: str
    policy: str


class Usage(TypedDict, total=False):
    """What a model's provider says that one request has used."""

    input_tokens: Required[int]  # All of them, with those that were read from a cache or written to it.
    output_tokens: Required[int]  # Reasoning is among them.
    cache_read_tokens: int
    cache_write_tokens: int
    cache_write_1h_tokens: int  # Those of `cache_write_tokens` that are kept for an hour.
    web_searches: int
    model: str  # The model that answered.
    tier: Mapping[str, str]  # What else sets the price, in the provider's words: `service_tier` or `speed`.
    estimated: bool  # The provider gave no figures, or the reply was cut before them.


class Outcome(HoldMark, total=False):
    """What came back from a call, or why nothing did."""

    status: int
    ms: float
    bytes: int
    sha256: str
    text: str
    truncated: bool
    other_readings: Sequence[str]
    failed: bool
    address: str
    bytes_sent: int
    bytes_received: int
    ended: str
    forwarded_as: str
    fetched_for: str
    copy_of: str
    reason: str
    policy: str
    cut_by: str
    approval: str
    recovered: bool
    usage: Usage
    usd: str


class ResultRecord(Outcome):
    kind: Literal["result"]
    agent: str | None
    session: str | None
    call: str
    origin: Origin
    outcome: str


class TextDetails(HoldMark, total=False):
    """What may be known about a text beside who said it."""

    ref: str | None
    tool: str | None
    refused: str | None
    delivers: str
    frame: str | None


class _InConversation(TypedDict):
    agent: str
    session: str
    subagent: NotRequired[str | None]
    origin: Origin


class TextRecord(_InConversation, TextDetails):
    kind: Literal["text"]
    id: str
    role: Literal["prompt", "output", "result", "summary"]
    text: NotRequired[str | None]


class CompactionRecord(_InConversation):
    kind: Literal["compaction"]
    id: str
    text: NotRequired[str | None]


class InputRecord(HoldMark):
    """A message that a bridge has handed in, or the harness of one `agent`."""

    kind: Literal["text"]
    id: str
    agent: NotRequired[str]
    refused: NotRequired[str | None]
    origin: Origin
    channel: str
    sender: str
    role: Literal["input"]
    text: str


class McpTextRecord(_InConversation, TextDetails):
    """An MCP message that passes beside the calls that are judged."""

    kind: Literal["text"]
    id: str
    role: Literal["mcp"]
    upstream: str
    method: str
    text: str
    truncated: NotRequired[bool]


class TranscriptRecord(TypedDict, total=False):
    """What a transcript shows and no door has reported. A call or a result becomes a text with that role."""

    kind: Required[Literal["text", "compaction"]]
    origin: Required[Origin]
    agent: Required[str]
    source: Required[str]
    file: Required[str]
    line: Required[int]
    session: str | None
    subagent: str | None
    said_at: str | None
    role: Literal["prompt", "output", "summary", "call", "result"]
    text: str
    thinking: bool | None
    ref: str | None
    call: str
    tool: str | None
    args: Any
    cwd: str | None
    outcome: str
    failed: bool | None
    ungated: bool | None
    unscreened: bool | None
    hold: str | None


# Why a text is no turn of the conversation: it instructs the model, it was said before the model door saw the
# conversation, or it belongs to a harness's request of its own, as for a title.
Background = Literal["instructions", "history", "side"]


class HeardRecord(TypedDict, total=False):
    """What the model door has heard and no other record has. A call or a result is a text with that role."""

    kind: Literal["text", "compaction"]
    id: str
    agent: str
    session: str
    subagent: str | None
    origin: Origin
    door: str
    role: Literal["prompt", "output", "summary", "call", "result"]
    text: str
    thinking: bool | None
    background: Background | None
    omitted: int | None
    said_at: str
    ref: str | None
    call: str | None
    tool: str | None
    args: Any
    failed: bool | None
    delivers: str
    frame: str | None


class SettlementRecord(TypedDict):
    """A transcript or a hook has shown the origin of an earlier text."""

    kind: Literal["text"]
    agent: str
    session: str | None
    file: NotRequired[str]
    settles: str
    origin: Origin


ApprovalEvent = Literal[
    "requested", "approved", "rejected", "withdrawn", "spent", "returned", "superseded", "expired", "void"
]


class ApprovalDetails(TypedDict, total=False):
    call: str | None
    digest: str
    policy: str
    by: str | None
    note: str | None
    origin: Origin
    tool: str | None
    withdrawals: int | None


class ApprovalRecord(ApprovalDetails):
    kind: Literal["approval"]
    agent: str
    approval: str
    event: ApprovalEvent


HoldEvent = Literal["held", "released", "discarded", "delivered"]


class HoldDetails(TypedDict, total=False):
    source: str
    rules: Sequence[str]
    seen: bool
    call: str | None
    text: str | None
    by: str
    origin: Origin


class HoldRecord(HoldDetails):
    kind: Literal["hold"]
    agent: NotRequired[str | None]
    channel: NotRequired[str | None]
    hold: str
    event: HoldEvent


class LimitRecord(TypedDict):
    kind: Literal["limit"]
    agent: str
    rule: str
    used_at: str
    forget_at: str


BudgetEvent = Literal["charged", "spent", "returned", "set"]


class BudgetRecord(TypedDict):
    kind: Literal["budget"]
    agent: NotRequired[str | None]
    event: BudgetEvent
    use: str
    rule: str
    match: NotRequired[str | None]
    model: NotRequired[str | None]
    amount: str
    used_at: str
    by: NotRequired[str | None]


class AlertRecord(TypedDict):
    kind: Literal["alert"]
    agent: NotRequired[str | None]
    origin: Origin
    alert: str
    tier: NotRequired[int | None]
    signal: str
    at: NotRequired[Mapping[str, Any] | None]
    text: str


class KillRecord(TypedDict):
    kind: Literal["kill"]
    agent: NotRequired[str | None]
    origin: NotRequired[Origin]
    event: Literal["kill", "resume", "latched"]
    stage: int
    epoch: int
    by: NotRequired[str]


class KillStepRecord(TypedDict):
    kind: Literal["kill"]
    event: Literal["step"]
    epoch: int | None
    name: str
    state: str
    detail: str
    agent: NotRequired[str | None]
    warden: NotRequired[str | None]


class _Admin(TypedDict):
    kind: Literal["admin"]


class ServingRecord(_Admin):
    event: Literal["started", "stopped"]


class PolicyLoadedRecord(_Admin):
    event: Literal["policy_loaded"]
    policy: str
    files: Sequence[str]


class SettingsLoadedRecord(_Admin):
    event: Literal["settings_loaded"]
    file: str
    changed: NotRequired[Sequence[str] | None]
    needs_restart: NotRequired[Sequence[str] | None]


class TokenRecord(_Admin):
    event: Literal["token_issued", "token_revoked"]
    token_id: str
    name: str
    role: str
    by: str


class TokenRecoveryRecord(_Admin):
    event: Literal["recovery"]
    text: str


# `with` is a keyword, so this type cannot be a class, and a record of it is written as a literal.
SignedInRecord = TypedDict(
    "SignedInRecord", {"kind": Literal["admin"], "event": Literal["signed_in"], "by": str, "with": str}
)


class SignedOutRecord(_Admin):
    event: Literal["signed_out"]
    by: str
    ended: NotRequired[str]  # The session's id.
    until: NotRequired[str]  # When it would have ended anyway.


class LoginRecord(_Admin):
    event: Literal["login"]
    upstream: str
    server: str
    obtained_at: str


class PinRecord(_Admin):
    origin: Origin
    event: Literal["pin_added", "pin_removed"]
    pin: str
    by: str
    agent: NotRequired[str | None]
    classes: Sequence[str]
    tool: NotRequired[str | None]
    keep: Sequence[str]
    until: NotRequired[str | None]
    note: NotRequired[str | None]


DefinitionEvent = Literal["tool_withheld", "tool_accepted", "tool_rejected"]


class DefinitionRecord(_Admin):
    event: DefinitionEvent
    upstream: str
    tool: str
    digest: str
    definition: str
    origin: Origin
    by: NotRequired[str | None]
    text: NotRequired[str | None]


class McpServerOutputRecord(_Admin):
    origin: Origin
    event: Literal["mcp_server_output"]
    upstream: str
    reason: str
    text: str


class AcknowledgedRecord(_Admin):
    origin: Origin
    event: Literal["acknowledged"]
    alert: str
    by: str


class RegroundedRecord(_Admin, _InConversation):
    event: Literal["regrounded"]
    brief: str
    by: str
    text: str


class IngestedRecord(_Admin):
    event: Literal["ingested"]
    agent: str
    file: str
    records: int
    refs: NotRequired[Sequence[str] | None]
    matched: NotRequired[Mapping[str, str] | None]
    unread: NotRequired[int | None]
    cursor: NotRequired[str | None]


class MatchedRecord(_Admin):
    event: Literal["matched"]
    agent: str
    matched: Mapping[str, str]


class CountedRecord(_Admin):
    event: Literal["counted"]
    origin: Origin
    agent: str
    counts: Mapping[str, int]
    tools: Sequence[str]


class SnapshotRedactedRecord(_Admin):
    event: Literal["snapshot_redacted"]
    snapshot: str
    before: Mapping[str, str]
    changed: Sequence[str]
    after: Mapping[str, str]


class ArchivedRecord(_Admin):
    event: Literal["archived"]
    segment: str
    first: int
    last: int
    hash: str
    until: str
    kept: NotRequired[bool]


class ReconciledRecord(_Admin):
    event: Literal["reconciled"]
    older: bool
    mended: Mapping[str, Sequence[str]]


class RestoredRecord(_Admin):
    event: Literal["restored"]
    alert: str
    backed_up_at: str | None


# What a caller may hand to the log.
Entry = (
    CallRecord
    | ResultRecord
    | TextRecord
    | CompactionRecord
    | InputRecord
    | McpTextRecord
    | TranscriptRecord
    | HeardRecord
    | SettlementRecord
    | ApprovalRecord
    | HoldRecord
    | LimitRecord
    | BudgetRecord
    | AlertRecord
    | KillRecord
    | KillStepRecord
    | ServingRecord
    | PolicyLoadedRecord
    | SettingsLoadedRecord
    | TokenRecord
    | TokenRecoveryRecord
    | SignedInRecord
    | SignedOutRecord
    | LoginRecord
    | PinRecord
    | DefinitionRecord
    | McpServerOutputRecord
    | AcknowledgedRecord
    | RegroundedRecord
    | IngestedRecord
    | MatchedRecord
    | CountedRecord
    | SnapshotRedactedRecord
    | ArchivedRecord
    | ReconciledRecord
    | RestoredRecord
)


# Only the log itself writes the last two.
class CheckpointRecord(TypedDict):
    kind: Literal["checkpoint"]
    head: Mapping[str, Any]


class RecoveryRecord(TypedDict, total=False):
    kind: Required[Literal["recovery"]]
    error: str
    unconfirmed: int
    torn: Mapping[str, Any]
    damage: str
