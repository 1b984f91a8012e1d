"""Inspecting the content of one call, and keeping it unchanged until the call is sent.

- A fetch is a call like any other: the pipeline judges and records it, and it runs only if it is a `read`.
- A call whose content cannot be fetched does not run, and the operator is not asked about it.
- Only the caller can read its disk, so after a wait the attempt ends and the caller is asked again.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from gateway.base.background import offload
from gateway.base.origin import Origin
from gateway.base.refusal import Code, Refusal
from gateway.log.encoding import sha256
from gateway.log.records import Outcome
from gateway.pipeline.attempt import Attempt, Progress
from gateway.pipeline.content import fetched, files
from gateway.pipeline.content.fetched import Fetched, NotFetched, Read
from gateway.pipeline.content.item import Content, Extent, Item
from gateway.policy import Decision, Verdict
from gateway.policy.content import Fetch, UnclearReference
from gateway.policy.references import fetches_for, files_used

_EDIT_WAIT_SECONDS = 10.0  # How long a call waits for the edits that are under way already.
# These refusals of a fetch are as true of the call that needed it.
_PASSED_ON = (
    *(Code.STOPPED, Code.CALLER_GONE, Code.UPSTREAM_UNREACHABLE),
    *(Code.LOG_UNAVAILABLE, Code.STATE_UNAVAILABLE),
)


@dataclass
class Edits:
    """Keeps other calls from editing one upstream between the last look at its content and the sending.

    Without this an agent could rewrite a draft again and again, and hope that the two fall on different
    versions. It is a readers-writer lock, which the edits share. Reads never wait for it.
    It is used on the agents' event loop only.
    """

    _turnstile: asyncio.Lock = field(default_factory=asyncio.Lock)
    _under_way: int = 0
    _all_ended: asyncio.Event = field(default_factory=asyncio.Event)

    @asynccontextmanager
    async def editing(self) -> AsyncIterator[None]:
        async with self._turnstile:
            self._under_way += 1
            self._all_ended.clear()
        try:
            yield
        finally:
            self._under_way -= 1
            if not self._under_way:
                self._all_ended.set()

    @asynccontextmanager
    async def held_off(self) -> AsyncIterator[None]:
        async with self._turnstile:
            if self._under_way:
                try:
                    await asyncio.wait_for(self._all_ended.wait(), _EDIT_WAIT_SECONDS)
                except TimeoutError:
                    raise NotFetched("another call that may change it is still under way") from None
            yield


async def ask_for_files(progress: Progress) -> None:
    """Refuse with a question about the caller's files, if it can read them and the call uses any."""
    call, decision, policy = progress.attempt.call, progress.decision, progress.policy
    if not progress.attempt.can_read_files:
        return
    if wanted := await offload(lambda: files.question(files_used(call, decision, policy), call, policy)):
        detail = "This call has not run yet. Send it again with what these files hold now."
        raise Refusal(Code.CONTENT_REQUIRED, detail, files=wanted)


@dataclass(slots=True)
class Inspection:
    progress: Progress
    run: Callable[[Attempt], Awaitable[None]]
    edits_by_upstream: Mapping[str, Edits]
    _locks: AsyncExitStack | None = None  # Most calls take none.
    _is_locked: bool = False

    async def look(self, *, waited: bool = False, last: bool = False) -> Content:
        """The content as it is now. After the `last` look no other call edits it, until `release`."""
        attempt, decision, policy = self.progress.attempt, self.progress.decision, self.progress.policy
        call = attempt.call
        if waited:
            await ask_for_files(self.progress)

        def plan() -> tuple[Content, list[Fetch]]:
            used = files_used(call, decision, policy)
            return files.content_of(used, attempt.files or (), call, policy), fetches_for(call, policy)

        try:
            content, fetches = await offload(plan)
            if last and fetches and attempt.forward and not self._is_locked:
                await self._take(self._edits.held_off())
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
        is_forwarded = self.progress.attempt.forward and self.progress.attempt.read_for
        if is_forwarded and not self._is_locked and self.progress.decision.classes != ("read",):
            await self._take(self._edits.editing())

    async def release(self) -> None:
        self._is_locked = False
        if self._locks:
            await self._locks.aclose()

    async def _take(self, lock: AbstractAsyncContextManager[None]) -> None:
        self._locks = self._locks or AsyncExitStack()
        await self._locks.enter_async_context(lock)

    @property
    def _edits(self) -> Edits:
        return self.edits_by_upstream[self.progress.attempt.call.tool.partition(".")[0]]

    async def _fetch(self, fetch: Fetch) -> Content:
        attempt = self.progress.attempt
        if attempt.read_for is None:  # The tool runs on the agent's side, so we cannot fetch for it.
            name = fetch.path or str(fetch.entry.tool)
            return Content([Item(source="upstream", name=name, extent=Extent.NOT_SEEN)])
        read = attempt.read_for(fetch)
        reply = await self._send(read)
        return await offload(fetched.content_of, read.name, reply, fetch.entry)

    async def _send(self, read: Read) -> Fetched:
        """The reply is for the card alone. The log gets its digest, since the agent never gets its text."""
        guarded = self.progress.attempt
        replies: list[Fetched | NotFetched] = []
        outcome: Outcome = {"fetched_for": guarded.id}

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
            guarded.caller,
            list,
            forward,
            received=outcome.copy,
            origin=Origin.GATEWAY,
            token=guarded.token,
            shown={"origin": Origin.GATEWAY, "fetched_for": guarded.id},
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
