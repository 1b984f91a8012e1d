"""What a door tells the pipeline about one call, and how far the pipeline has got with it."""

import json
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from gateway.base.call import Call
from gateway.base.latch import Stage
from gateway.base.origin import Origin
from gateway.base.refusal import Refusal
from gateway.base.role import RunToken
from gateway.base.web.disconnect import Caller
from gateway.log.encoding import sha256
from gateway.log.records import CallDetails, Outcome, Usage
from gateway.pipeline.content.fetched import Read
from gateway.pipeline.content.files import Report
from gateway.pipeline.grants import Claim, Continuation, Grant, Round, Ticket
from gateway.pipeline.safeguards import Held
from gateway.policy import Decision, Policy
from gateway.policy.budget import Charge
from gateway.policy.content import Fetch
from gateway.state.settings.model_api import ModelApi
from gateway.state.tables import new_id


@dataclass(frozen=True, slots=True)
class StoredRequest:
    """All that a door needs to send an approved call later, without the agent retyping it."""

    request: dict[str, Any]
    body: bytes = b""


@dataclass(frozen=True, slots=True)
class ModelUse:
    """A request that a model's provider bills for."""

    upstream: str
    api: ModelApi
    model: str
    most_output: int | None  # The request's own limit on the reply, in tokens.
    # It is asked once, when the request has ended in any way. None means that nothing will be billed.
    usage: Callable[[], Usage | None]
    fallbacks: tuple[str, ...] = ()  # The provider may answer with one of these instead, at its price.

    @property
    def models(self) -> tuple[str, ...]:
        return self.model, *self.fallbacks


@dataclass(slots=True)
class Attempt:
    call: Call
    caller: Caller
    # Everything that is forwarded and can change the effect, as JSON. Only a guarded call needs it.
    effect: Callable[[], Any]
    # Sends the call, exactly once, or is None when the tool runs in the agent's own process.
    forward: Callable[[], Awaitable[None]] | None = None
    # Gets the upstream ready, and sends nothing of the call. That can take long, so the last check follows.
    prepare: Callable[[], Awaitable[None]] | None = None
    # What has come back so far. A reply that was cut short is recorded too: the agent may have read it.
    received: Callable[[], Outcome] = Outcome
    # Whether any of that has reached the agent, so that it can no longer be withheld.
    relayed: Callable[[], bool] = lambda: False
    whole_text: Callable[[], str] = str  # It is screened instead, if the door has more than it records.
    # Whether it has become a tunnel or a stream, which is judged again for as long as it stays open.
    # A reply that is being relayed is always one.
    is_open: Callable[[], bool] = lambda: False
    origin: Origin = Origin.TOOL  # Who wrote the result. Only a tool's is screened.
    token: str | None = field(default=None, repr=False)  # A call that waits or stays open ends with it.
    # What the record and the operator should see beyond the call's own fields.
    shown: CallDetails = field(default_factory=CallDetails)
    stored: Callable[[], StoredRequest] | None = None
    # The agent names the approval that it wants to spend; no other will do.
    approval_id: str | None = None
    # Called before a guarded call is forwarded, so that the door can drop what no approval is bound to.
    drop_unbound: Callable[[], None] = lambda: None
    # For an MCP call of several requests: what this one answers, and what the server's reply to it asks.
    continues: Round | None = None
    asks: Callable[[], Round | None] = lambda: None
    follows_up: bool = False  # It only answers or asks about a call that its server is working on.
    # Why the door would refuse the call whatever its verdict. The operator is then not asked.
    objection: Callable[[], Refusal | None] = lambda: None
    # For the content that its card shows: how the door would fetch it, or what the caller found on its disk.
    read_for: Callable[[Fetch], Read] | None = None
    can_read_files: bool = False
    files: list[Report] | None = None  # None until the caller has been asked
    model_use: ModelUse | None = None
    wait: float = math.inf  # How many seconds the caller can wait for an approval.
    size: int = 0  # The request's size in bytes.
    body: bytes = b""  # The bytes that are forwarded, if they can hold more than `call.args` shows.
    id: str = field(default_factory=lambda: new_id("call"))

    # The pipeline sets these for the door to read.
    decision: Decision | None = field(default=None, init=False)
    held: Held | None = field(default=None, init=False)  # It is set if the result is suspect.

    @property
    def agent(self) -> str:
        assert self.call.agent, "every door names the agent"
        return self.call.agent

    @property
    def run_by(self) -> str | None:
        """The operator who has the gateway send this call, if the agent did not send it."""
        return self.token.operator if isinstance(self.token, RunToken) else None

    def digest(self) -> str:
        """What an approval is bound to. A call and the hook's announcement of it are one call."""
        door = "mcp" if self.call.announces_mcp_call else self.call.door
        bound = [self.agent, door, self.call.tool, self.effect()]
        return sha256(json.dumps(bound, sort_keys=True).encode())


@dataclass(slots=True)
class Progress:
    """How far one attempt has got. Its policy and decision are replaced when the policy changes."""

    attempt: Attempt
    policy: Policy
    decision: Decision
    stage: Stage  # A kill of this stage or higher refuses it.
    copy_of: str | None = None  # The id under which a hook has judged this call.
    grant: Grant | None = None
    spent: str | None = None  # The approval that it spent itself.
    charged: tuple[Charge, ...] = ()  # What was counted against budgets.
    sent: bool = False
    cost: Outcome = field(default_factory=Outcome)  # What a request to a model has used.

    @property
    def approval(self) -> str | None:
        """The approval whose card shows this call, once the call has it."""
        return self.grant.approval if isinstance(self.grant, Ticket | Continuation) else self.spent

    def claim(self, *, is_rejected: bool = False) -> Claim:
        attempt = self.attempt
        names_approval = attempt.approval_id is not None
        return Claim(
            attempt.call, self.decision, names_approval, is_rejected, self.copy_of, attempt.continues
        )
