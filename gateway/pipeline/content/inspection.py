"""Inspecting the content of one call, and keeping it unchanged until the call is sent.

- A fetch is a call like any other: the pipeline judges and records it, and it runs only if it is a `read`.
- A call whose content cannot be fetched does not run, and the operator is not asked about it.
- Only the caller can read its disk, so after a wait the attempt ends and the caller is asked again.
"""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from gateway.base.background import offload
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal
from gateway.log.records import Outcome
from gateway.pipeline.attempt import Attempt
from gateway.pipeline.content import fetched, files
from gateway.pipeline.content.fetched import Fetched, NotFetched, Read
from gateway.pipeline.content.item import Content, Extent, Item, sha256
from gateway.policy import Decision, Policy, Verdict
from gateway.policy.content import Fetch, UnclearReference
from gateway.policy.references import fetches_for, files_used

_EDIT_WAIT_SECONDS = 10.0  # How long a call waits for the edits that are under way already.
# These refusals of a fetch are as true of the call that needed it.
_PASSED_ON = (
    *(Code.STOPPED, Code.CALLER_GONE, Code.UPSTREAM_UNREACHABLE),
    *(Code.LOG_UNAVAILABLE, Code.STATE_UNAVAILABLE),
)


class Edits:
    """Keeps other calls from editing an upstream between the last look at its content and the sending.

    Without this an agent could rewrite a draft again and again, and hope that the two fall on different
    versions. It is a readers-writer lock for each upstream, which the edits share. Reads never wait for it.
    It is used on the agents' event loop only.
    """

    def __init__(self) -> None:
        self._turnstiles: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._under_way: Counter[str] = Counter()
        self._ended: dict[str, asyncio.Event] = {}

    @asynccontextmanager
    async def editing(self, upstream: str) -> AsyncIterator[None]:
        async with self._turnstiles[upstream]:
            self._under_way[upstream] += 1
        try:
            yield
        finally:
            self._under_way[upstream] -= 1
            if not self._under_way[upstream] and upstream in self._ended:
                self._ended.pop(upstream).set()

    @asynccontextmanager
    async def held_off(self, upstream: str) -> AsyncIterator[None]:
        async with self._turnstiles[upstream]:
            if self._under_way[upstream]:
                try:
                    await asyncio.wait_for(
                        self._ended.setdefault(upstream, asyncio.Event()).wait(), _EDIT_WAIT_SECONDS
                    )
                except TimeoutError:
                    raise NotFetched("another call that may change it is still under way") from None
            yield


async def ask_for_files(attempt: Attempt, decision: Decision, policy: Policy) -> None:
    """Ask the caller what its files hold, if it can say. The call is recorded when it comes back."""
    if decision.verdict is Verdict.APPROVE and attempt.can_read_files and attempt.files is None:
        await _ask(attempt, decision, policy)


@dataclass(slots=True)
class Inspection:
    attempt: Attempt
    judged: Callable[[], tuple[Decision, Policy]]  # It is asked anew, since a wait can outlast a policy.
    run: Callable[[Attempt], Awaitable[None]]
    edits: Edits
    _locks: AsyncExitStack = field(default_factory=AsyncExitStack)
    _is_locked: bool = False

    async def look(self, *, waited: bool = False, last: bool = False) -> Content:
        """The content as it is now. After the `last` look no other call edits it, until `release`."""
        attempt, call, (decision, policy) = self.attempt, self.attempt.call, self.judged()
        if waited and attempt.can_read_files:
            await _ask(attempt, decision, policy)

        def plan() -> tuple[Content, list[Fetch]]:
            used = files_used(call, decision, policy)
            return files.content_of(used, attempt.files or (), call, policy), fetches_for(call, policy)

        try:
            content, fetches = await offload(plan)
            if last and fetches and attempt.forward and not self._is_locked:
                await self._locks.enter_async_context(self.edits.held_off(self._upstream))
                self._is_locked = True
            for fetch in fetches:
                found = await self._fetch(fetch)
                content.items += found.items
                content.bound += found.bound
        except (UnclearReference, NotFetched) as why:
            detail = f"The operator must see what this call acts on, but {why}. The call did not run."
            raise Refusal(Code.CONTENT_UNAVAILABLE, detail) from None
        return content

    async def take_turn(self) -> None:
        """Wait while the content at this call's upstream must hold still, unless the call only reads."""
        is_forwarded = self.attempt.forward and self.attempt.read_for
        if is_forwarded and not self._is_locked and self.judged()[0].classes != ("read",):
            await self._locks.enter_async_context(self.edits.editing(self._upstream))

    async def release(self) -> None:
        self._is_locked = False
        await self._locks.aclose()

    @property
    def _upstream(self) -> str:
        return self.attempt.call.tool.partition(".")[0]

    async def _fetch(self, fetch: Fetch) -> Content:
        if self.attempt.read_for is None:  # The tool runs on the agent's side, so we cannot fetch for it.
            name = fetch.path or str(fetch.entry.tool)
            return Content([Item(source="upstream", name=name, extent=Extent.NOT_SEEN)])
        read = self.attempt.read_for(fetch)
        reply = await self._send(read)
        args = self.attempt.call.args
        return await offload(fetched.content_of, read.name, reply, fetch.entry, args)

    async def _send(self, read: Read) -> Fetched:
        """The reply is for the card alone. The log gets its digest, since the agent never gets its text."""
        replies: list[Fetched | NotFetched] = []
        outcome: Outcome = {"fetched_for": self.attempt.id}

        async def forward() -> None:
            try:
                replies.append(reply := await read.send())
                outcome.update({"bytes": len(reply.content), "sha256": await offload(sha256, reply.content)})
            except NotFetched as why:
                replies.append(why)
                outcome.update({"failed": True, "reason": f"The content was not fetched: {why}."})

        def objection() -> Refusal | None:
            if _is_a_read(fetching.decision):
                return None
            return Refusal(Code.DENIED, "Only a read can fetch the content for a card.")

        fetching = Attempt(
            read.call,
            self.attempt.caller,
            list,
            forward,
            received=outcome.copy,
            origin=Origin.GATEWAY,
            token=self.attempt.token,
            shown={"origin": Origin.GATEWAY, "fetched_for": self.attempt.id},
            objection=objection,
        )
        try:
            await self.run(fetching)
        except Refusal as refusal:
            if refusal.code in _PASSED_ON:
                raise Refusal(refusal.code, refusal.detail) from None
            if not _is_a_read(fetching.decision):
                raise NotFetched(f"the policy does not allow `{read.name[:200]}` as a read") from None
            if refusal.code is Code.OUTCOME_UNKNOWN:
                raise NotFetched("the upstream's reply was late, too large or cut short") from None
            raise NotFetched(f"reading it was refused ({refusal.code})") from None
        if isinstance(reply := replies.pop(), NotFetched):
            raise reply
        return reply


def _is_a_read(decision: Decision | None) -> bool:
    return decision is not None and decision.verdict is Verdict.ALLOW and decision.classes == ("read",)


async def _ask(attempt: Attempt, decision: Decision, policy: Policy) -> None:
    def question() -> list[dict[str, object]]:
        return files.question(files_used(attempt.call, decision, policy), attempt.call, policy)

    if wanted := await offload(question):
        detail = "This call has not run yet. Send it again with what these files hold now."
        raise Refusal(Code.CONTENT_REQUIRED, detail, files=wanted)
