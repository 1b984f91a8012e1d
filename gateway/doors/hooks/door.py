"""The hook door.

- Every answer is HTTP 200 in the harness's own shape: on any other status a harness runs the tool.
- An allowed call is answered "no opinion", never "allow", so the harness's own permissions still apply.
- A held call is refused before the harness's deadline, after which the harness would run it.
- A tool of a served MCP server is judged here like any other. Its approval also covers the MCP door's copy.
- Our hook program is first asked where a call's paths really lead, and then sends the call again.
  For a guarded call it is asked in the same way what the call's files hold, and again after a wait.
"""

import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, Protocol

from cachetools import LRUCache
from pydantic import create_model

from gateway.base.background import offload
from gateway.base.call import Call, Conversation
from gateway.base.latch import Stage
from gateway.base.refusal import Code, Refusal, signed
from gateway.base.tool_names import server_of
from gateway.base.web import strict_json
from gateway.base.web.exchange import Exchange, parsing
from gateway.base.web.problem import Problem
from gateway.diagnosis.compaction.regrounding import Reporter
from gateway.diagnosis.compaction.timing import REASON
from gateway.doors.hooks.conversation import Compacting, Speaker
from gateway.doors.hooks.messenger import Messenger
from gateway.doors.hooks.request import Hook, Unreadable, read_hook
from gateway.doors.routes import Route, Visit
from gateway.doors.services import Services
from gateway.harnesses.harness import PROBE_ANSWER, PROBE_TOOL, Answer, Harness, Moment, Payload, text_of
from gateway.harnesses.plugin import PluginPayload
from gateway.harnesses.registry import HARNESSES
from gateway.log.records import HoldMark, Outcome
from gateway.pipeline import Attempt
from gateway.pipeline.in_flight import stopped
from gateway.policy import incidental_args, paths_to_resolve
from gateway.state import admission
from gateway.upstream.mcp import wire

_LONGEST_WAIT = 50.0  # for a caller that names no deadline: under every harness's default timeout
_MOST_CONVERSATIONS = 1000
_BESIDE_A_RELEASE = (
    2500  # A harness shows 10,000 whole, and a released piece with its heading takes the rest.
)
_PREFERRED_WAIT = re.compile(r"\bwait=(\d{1,6})\b")
_ADD_TO_CONTEXT = (Moment.PROMPT, Moment.BEFORE_TOOL, Moment.AFTER_TOOL)
# One route serves every harness, so its OpenAPI document lists the fields of them all.
_ANY_PAYLOAD = create_model("Payload", __base__=tuple(each.payload for each in HARNESSES.values()))
_NO_SUCH_FILE = "There is no file at this path. Give its absolute path."
_FROM_PROGRAM = "anchorgate-hook"  # we repeat this header, which tells our `{}` from any other server's


class ServedTools(Protocol):
    def names(self) -> Mapping[str, Collection[str]]:
        """Each server that the gateway serves, with the tools that it is known to list."""

    def announcement(self, visit: Visit, call: Call, upstream: str, params: wire.Json) -> Attempt: ...


class HookDoor:
    def __init__(self, services: Services, served: ServedTools) -> None:
        self._pipeline = services.pipeline
        self._served = served
        self._services = services
        self._put_off = services.timing.put_off
        self._compacting = Compacting(services.regrounding, services.texts, self._put_off)
        self._messenger = Messenger(services)
        self._speakers: LRUCache[Conversation, Speaker] = LRUCache(_MOST_CONVERSATIONS)
        path = f"/hooks/({'|'.join(HARNESSES)})"
        self.routes = [
            Route("POST", path, self._serve, "A harness's hook", _ANY_PAYLOAD, refuse=_refuse, foreign=True)
        ]

    async def _serve(self, visit: Visit, name: str) -> None:
        harness, exchange = HARNESSES[name], visit.exchange
        hook = await self._read(visit, harness)
        payload = hook.payload
        within = Conversation(visit.agent, payload.session or visit.agent, payload.subagent)
        if payload.tool_name == PROBE_TOOL:
            return await _answer(exchange, harness.refusal(payload.event, PROBE_ANSWER))
        if "anchorgate-missing" in exchange.headers:
            # The hook program has seen that the call's file is missing, and that the harness would look for
            # it in folders of which no hook is told. Nobody can judge such a call.
            problem = Problem(422, "invalid_request", _NO_SUCH_FILE)
            await self._pipeline.turn_away(hook.call(within), problem.code, problem.detail)
            raise problem
        if hook.moment is Moment.BEFORE_TOOL and hook.resolved is None and _FROM_PROGRAM in exchange.headers:
            policy = self._pipeline.policy()
            if paths := await offload(paths_to_resolve, hook.call(within), policy):
                return await _ask_program(exchange, b"resolve", "\0".join(paths))
        if harness.can_put_off_compaction and hook.moment in _ADD_TO_CONTEXT:
            self._put_off.saw(within, len(hook.content), payload.window)
        try:
            if isinstance(payload, PluginPayload):
                answer = await self._handle_plugin(visit, hook, payload, within)
            else:
                answer = await self._handle(visit, hook, within)
        except Refusal as refusal:
            if refusal.code is Code.CONTENT_REQUIRED:
                return await _ask_program(exchange, b"read", json.dumps(refusal.facts["files"]))
            if refusal.code is Code.REJECTED and hook.moment is Moment.BEFORE_TOOL:
                self._services.notices.drop(refusal.facts["approval_id"])  # this answer tells the agent
            answer = harness.refusal(payload.event, signed(refusal.detail, refusal.facts))
            if refusal.code is Code.APPROVAL_PENDING:
                answer = harness.with_pending(answer, refusal.facts["approval_id"])
        answer = await self._with_additions(visit, hook, within, answer)
        if isinstance(payload, PluginPayload) and hook.moment is Moment.PROMPT:
            answer |= self._messenger.about_the_chat(payload)
        await _answer(exchange, answer)

    async def _read(self, visit: Visit, harness: Harness) -> Hook:
        try:
            body = await visit.exchange.body()
            return await parsing(len(body), lambda: read_hook(harness, body))
        except Problem as problem:
            unread, agent = Unreadable.of(harness, await visit.exchange.drain()), visit.agent
            reason = f"Its result could not be read. {problem.detail}" if unread.is_result else problem.detail
            await self._pipeline.turn_away(Call(unread.tool, "hook", agent, agent), problem.code, reason)
            if unread.may_be_shown(program_withholds=_is_from_newer_program(visit.exchange)):
                text = f"{agent} may have read a result that could be neither screened nor withheld"
                self._services.alerts.report("unscreened_result", f"{text} ({problem.code}).", agent)
            raise

    async def _handle(self, visit: Visit, hook: Hook, within: Conversation) -> Answer:
        harness, payload = hook.harness, hook.payload
        match hook.moment:
            case Moment.BEFORE_TOOL:
                await self._before_tool(visit, within, hook)
            case Moment.AFTER_TOOL:
                return await self._after_tool(harness, within, payload)
            case Moment.PROMPT:
                return await self._prompt(harness, within, payload)
            case Moment.BEFORE_COMPACTION:
                usage = visit.exchange.headers.get("anchorgate-usage", "")
                if self._compacting.is_put_off(within, payload.trigger, usage):
                    return harness.blocking(payload.event, REASON)
            case Moment.SUBAGENT_END if payload.agent_type == "":
                self._compacting.summariser_ended(within, text_of(payload.last_words))
            case Moment.SESSION_START if payload.source == "compact":
                await self._compacting.session_started(within)
            case Moment.COMPACTED:
                summary = text_of(payload.compact_summary) or None
                await self._compacting.compacted(within, summary, Reporter.POST_COMPACT)
            case Moment.SPEECH | Moment.SUBAGENT_END | Moment.TURN_END:
                await self._listen(within, hook)
        return {}

    async def _handle_plugin(
        self, visit: Visit, hook: Hook, payload: PluginPayload, within: Conversation
    ) -> Answer:
        harness, messenger, seconds = hook.harness, self._messenger, _patience(visit.exchange)
        match hook.moment:
            case Moment.MESSAGE_IN:
                return await messenger.message_in(harness, within.agent, payload)
            case Moment.RELEASED:
                return await messenger.released(visit, seconds)
            case Moment.PROMPT:
                return await messenger.turn_start(harness, within, payload)
            case Moment.BEFORE_TOOL:
                await self._before_tool(visit, within, hook)
                messenger.tool_runs(within.agent, payload)
            case Moment.SPEECH:
                if (text := text_of(payload.text)).strip():
                    await self._services.texts.output(within, text)
            case Moment.MESSAGE_OUT:
                await messenger.message_out(visit, within, payload, seconds)
            case Moment.WAIT:
                return await messenger.wait(harness, visit, payload.approval, seconds)
            case _:
                return await self._handle(visit, hook, within)
        return {}

    async def _before_tool(self, visit: Visit, within: Conversation, hook: Hook) -> None:
        attempt = await self._attempt(visit, within, hook)
        attempt.wait = _patience(visit.exchange)
        attempt.token, attempt.size = visit.token, len(hook.content)
        attempt.can_read_files = _is_from_newer_program(visit.exchange)
        attempt.files = hook.files
        attempt.shown["ref"] = hook.payload.ref
        if within.subagent:
            attempt.shown["subagent"] = within.subagent
        await self._pipeline.run(attempt)

    async def _attempt(self, visit: Visit, within: Conversation, hook: Hook) -> Attempt:
        call = hook.call(within)
        if tool := hook.payload.mcp_tool(self._served.names()):
            call = replace(call, tool=f"{tool.server}.{tool.name}")
        if tool and tool.is_served:
            call = replace(call, method="tools/call", args=call.args or {})
            if visit.token.encode() in hook.content:  # the MCP door would refuse it, approved or not
                problem = admission.token_in_call()
                await self._pipeline.turn_away(replace(call, args=None), problem.code, problem.detail)
                raise problem
            exact = await parsing(len(hook.content), partial(wire.decode, hook.content))
            params = {"name": tool.name, "arguments": exact.get("tool_input") or {}}
            return self._served.announcement(visit, call, tool.server, params)

        def effect() -> Any:
            incidental = incidental_args(call, self._pipeline.policy())
            return [call.cwd, call.resolved, strict_json.exact_args(hook.content, "tool_input", incidental)]

        return Attempt(call, visit.exchange, effect)

    async def _listen(self, within: Conversation, hook: Hook) -> None:
        payload, speaker = hook.payload, self._speakers.setdefault(within, Speaker())
        if hook.moment is Moment.SPEECH:
            text = text_of(payload.delta)
            spoken = speaker.piece(payload.message_id, payload.index, text, final=payload.final)
        else:
            spoken = speaker.last_words(text_of(payload.last_words))
        if hook.moment is Moment.TURN_END:
            self._pipeline.turn_ended(within.agent, within.session)
            if payload.session_crons is not None:
                prompts = (text_of(cron.get("prompt")) for cron in payload.session_crons)
                self._services.texts.authors.schedule_is(within.agent, within.session, prompts)
        for text in spoken:
            await self._services.texts.output(within, text)

    async def _prompt(self, harness: Harness, within: Conversation, payload: Payload) -> Answer:
        text, halted = text_of(payload.prompt), self._pipeline.is_stopped(within.agent, Stage.HALT)
        typed, refused = payload.source == "user", "stopped" if halted else None
        _, held = await self._services.texts.prompt(
            within, text, typed=typed, notice=payload.is_notice, ref=payload.turn, refused=refused
        )
        return harness.refusal(payload.event, held.stub) if held else {}

    async def _after_tool(self, harness: Harness, within: Conversation, payload: Payload) -> Answer:
        running = self._pipeline.open_call(within.agent, ref=payload.ref)
        if running and running.forwarded_as:  # the MCP door has screened and recorded this result
            with suppress(Refusal):
                await self._pipeline.finish(
                    within.agent, {"forwarded_as": running.forwarded_as}, call_id=running.id
                )
            return {}
        if running and running.digest and not payload.failed:  # it has run, and never came to the MCP door
            server = server_of(running.call.tool)
            said = f"{within.agent} reached an MCP server named `{server}` that is not ours ({running.id})."
            self._services.alerts.report("ungated_call", said, within.agent, about=server)
        text, held = payload.result_text, None
        if payload.tool_name not in harness.unscreened_tools:
            call = Call(payload.tool, "hook", within.agent, within.session)
            held = await self._services.holding.result(
                call, running.id if running else None, text, seen=payload.event in harness.always_shown
            )
        facts: HoldMark = held.facts if held else {}
        outcome: Outcome = {**Outcome(text=text), **facts}
        if payload.failed:
            outcome["failed"] = True
        with suppress(Refusal):  # the tool has run, and a suspect result is withheld even if it is unrecorded
            if not await self._pipeline.finish(within.agent, outcome, ref=payload.ref):
                await self._services.texts.stray_result(
                    within, text, tool=payload.tool, ref=payload.ref, **facts
                )
        if held and not held.seen:
            return harness.standalone.withholding(payload.tool_name, payload.result, held.stub)
        return {}

    async def _with_additions(self, visit: Visit, hook: Hook, within: Conversation, answer: Answer) -> Answer:
        """Adds what any event's answer may carry: a halt, or else a brief, notices and released text."""
        harness, event = hook.harness, hook.payload.event
        if self._pipeline.is_stopped(within.agent, Stage.HALT):
            is_call = hook.moment is Moment.BEFORE_TOOL
            reason = stopped().detail if is_call else "The operator has paused this agent."
            if hook.moment is not Moment.MESSAGE_OUT:  # The operator may hear what was being said.
                answer = answer or harness.refusal(event, reason)
            return harness.halting(event, answer, reason)
        if event in harness.carry_context and not (answer and hook.moment is Moment.PROMPT):
            news = [await self._services.notices.take(within.agent, within.session, within.subagent)]
            # Before a tool the brief comes as the refusal, or the rest of a batch would run.
            if hook.moment is not Moment.BEFORE_TOOL:
                news.insert(0, await self._services.regrounding.context_for(within, visit.exchange))
            news.append(self._put_off.reminder(within))
            if nudge := self._services.nudges.take(within.agent, within.session, within.subagent):
                news.append(nudge.text)
            has_room = harness.size_of("".join(filter(None, news))) <= _BESIDE_A_RELEASE
            # A released text is told once, so only where it is sure to be read, and to be read whole.
            if has_room and not answer and not within.subagent:
                news.append(await self._services.releases.notice(within.agent, harness.size_of))
            if any(news):
                return harness.with_context(event, answer, "\n".join(filter(None, news)))
        return answer


def _patience(exchange: Exchange) -> float:
    """The seconds for which the caller can wait."""
    asked = _PREFERRED_WAIT.search(exchange.headers.get("prefer", ""))
    return int(asked[1]) if asked else _LONGEST_WAIT


def _is_from_newer_program(exchange: Exchange) -> bool:
    """The hook program of release 0.1 says `1`. It can neither read files nor withhold a result by itself."""
    return exchange.headers.get(_FROM_PROGRAM, "1") != "1"


async def _refuse(exchange: Exchange, problem: Problem) -> None:
    harness = HARNESSES[exchange.scope["path"].rpartition("/")[2]]
    unread = Unreadable.of(harness, await exchange.drain())
    if unread.is_result and _is_from_newer_program(exchange):
        return await _ask_program(exchange, b"withhold")
    await _answer(exchange, unread.answer(problem), problem.code)


async def _ask_program(exchange: Exchange, task: bytes, about: str = "") -> None:
    await exchange.reply(200, [(_FROM_PROGRAM.encode(), task)], about.encode())


async def _answer(exchange: Exchange, answer: Answer, problem: str | None = None) -> None:
    headers = [(b"anchorgate-problem", problem.encode())] if problem else []
    if _FROM_PROGRAM in exchange.headers:
        headers.append((_FROM_PROGRAM.encode(), b"answer"))
    await exchange.reply_json(answer, headers)
