"""A turn: who started it, what the model says in it, and where its reply goes.

Every turn goes through `run_conversation`, whether a message, a cron job, a parent agent or Hermes's own
review started it. The wrapper is the one place that can keep a prompt out of the history.
"""

import inspect
import sys
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from . import compactions, door, replies
from .hermes import text_of, with_note, wrap
from .replies import SILENCE

_UNDELIVERED = "The last reply was not delivered."
_OTHER_RUNTIME = "Anchorgate: This turn did not run. With this model runtime, no tool call could be judged."
# Hermes presents these as its owner's messages. Copying the form only lowers a text's standing.
_NOTICES = {"[ASYNC DELEGATION": "subagent_answer", "[IMPORTANT: Background process": "background"}
_PLATFORMS = {"cron": "schedule", "subagent": "subagent_task", "curator": "harness"}

current: ContextVar["Turn | None"] = ContextVar("turn", default=None)
_notes: dict[tuple[str, ...], str] = {}  # what a conversation is owed, and its history does not hold yet


@dataclass
class Turn:
    agent: Any
    steers: list[str] = field(default_factory=list)  # sent during the turn, and not yet shown to the gateway

    @property
    def is_review(self) -> bool:
        """Hermes reviews its memory in a turn that borrows the session's id, and that is not stored."""
        return getattr(self.agent, "_memory_write_origin", None) == "background_review"

    @property
    def ids(self) -> dict[str, Any]:
        session = self.agent.session_id
        if self.is_review:
            return {"session_id": session, "agent_id": "review"}
        if self.agent.platform == "subagent":
            return {"session_id": self.agent._parent_session_id or session, "agent_id": session}
        return {"session_id": session}

    @property
    def chat(self) -> dict[str, str]:
        """Where the reply goes. It is empty unless that is a messenger."""
        agent = self.agent
        if not agent._chat_id or self.is_review or agent.platform in _PLATFORMS:
            return {}
        to = agent._user_id if agent._chat_type == "dm" else None
        return {"channel": agent.platform, "to": str(to or agent._chat_id)}

    def trigger(self, prompt: str) -> str:
        if known := "harness" if self.is_review else _PLATFORMS.get(self.agent.platform):
            return known
        if notice := next((kind for start, kind in _NOTICES.items() if prompt.startswith(start)), None):
            return notice
        if self.chat:
            return "message"
        at_keyboard = self.agent.platform == "tui" or (self.agent.platform == "cli" and sys.stdin.isatty())
        return "terminal" if at_keyboard and not prompt.startswith("[") else "unknown"

    def is_interrupted(self) -> bool:
        return bool(self.agent.is_interrupted)

    def ask(self, event: str, **fields: Any) -> door.Answer:
        return self.obey(door.ask(event, fields | self.ids))

    def obey(self, answer: door.Answer) -> door.Answer:
        if answer.is_halted:
            self.agent.interrupt()
        return answer

    def owe(self, note: str) -> None:
        """Each request shows the note, until a result or a prompt carries it into the history."""
        if note:
            _notes[self._key] = "\n".join(filter(None, (self.owed, note)))

    @property
    def owed(self) -> str:
        return _notes.get(self._key, "")

    @property
    def _key(self) -> tuple[str, ...]:
        return tuple(self.ids.values())

    def with_notes(self, content: Any) -> Any:
        return with_note(content, _notes.pop(self._key, ""))

    def admit_steers(self) -> None:
        """Hermes appends these to the next result, so each is first screened and recorded as a prompt."""
        while self.steers:
            text = self.steers.pop(0)
            answer = self.ask("TurnStart", trigger=self.trigger(text), prompt=text)
            self.owe(answer.context)
            if not answer.refusal:
                type(self.agent).steer(self.agent, text)

    def report_compaction(self, messages: list[Any]) -> bool:
        summary = None if self.is_review else compactions.new_summary(messages)
        if summary and not self.ask("PostCompact", compact_summary=summary).refusal:
            compactions.note_reported(summary)
        return bool(summary)


def attach(ctx: Any) -> None:
    wrap(import_module("agent.conversation_loop"), "run_conversation", _around_turn)
    ctx.register_middleware("llm_execution", _around_model)
    ctx.register_hook("post_api_request", _after_model)


def _around_turn(run: Callable[..., Any], agent: Any, *args: Any, **kwargs: Any) -> Any:
    turn, call = Turn(agent), inspect.signature(run).bind(agent, *args, **kwargs)
    message, history = call.arguments["user_message"], call.arguments.get("conversation_history") or []
    if agent.api_mode == "codex_app_server":
        return _not_run(turn, history, _OTHER_RUNTIME)
    compactions.note_resumed(agent.session_id, history)
    turn.report_compaction(history)
    prompt = text_of(message)
    start = door.ask(
        "TurnStart", {"trigger": turn.trigger(prompt), "prompt": prompt, **turn.chat, **turn.ids}
    )
    if start.refusal:
        return _not_run(turn, history, start.refusal, is_silent=bool(turn.chat) and not start.to_operator)
    turn.owe(start.context)
    if (noted := turn.with_notes(message)) is not message:
        call.arguments["user_message"] = noted
        if call.arguments.get("persist_user_message") is None:
            call.arguments["persist_user_message"] = message
    if turn.chat and not start.to_operator:
        replies.mute(agent)
        call.arguments["stream_callback"] = None

    def steer(text: str) -> bool:
        turn.steers += [text] if text.strip() else []
        return bool(text.strip())

    token, agent.steer = current.set(turn), steer
    try:
        result = run(*call.args, **call.kwargs)
        if turn.chat:
            _judge_reply(turn, result, start.to_operator)
    finally:
        del agent.steer
        current.reset(token)
        door.ask("TurnEnd", turn.ids)
    if turn.steers:  # Hermes makes the next turn of them.
        result["pending_steer"] = "\n".join(filter(None, (result.get("pending_steer"), *turn.steers)))
    return result


def _not_run(turn: Turn, history: list[Any], reason: str, *, is_silent: bool = False) -> dict[str, Any]:
    """The result of a turn that leaves no trace in the history."""
    turn.agent.clear_interrupt()
    turn.agent._pending_cli_user_message = None  # or the command line would store it on its way out
    result = {"final_response": SILENCE if is_silent else reason, "messages": list(history), "api_calls": 0}
    failure = {} if turn.chat else {"failed": True, "error": reason}
    return {**result, "completed": False, "session_id": turn.agent.session_id, **failure}


def _judge_reply(turn: Turn, result: dict[str, Any], to_operator: bool) -> None:
    reply = result.get("final_response") or ""
    if not to_operator:
        result["last_reasoning"] = None  # Hermes may put it above the reply.
    if reply.strip() in ("", SILENCE, "[SILENT]"):
        return
    if result.get("interrupted") and not to_operator:  # It is half a reply, which is worth no card.
        result["final_response"] = SILENCE
        return
    answer = replies.judge(turn.chat | turn.ids, reply, lambda: turn.is_interrupted() and not to_operator)
    if answer.refusal:
        result.update(
            final_response=f"{_UNDELIVERED} {answer.refusal}" if to_operator else SILENCE, failed=False
        )
        turn.owe(f"{_UNDELIVERED} {answer.refusal}")
    turn.agent.clear_interrupt()  # One that came during the wait was not meant for the next turn.


def _around_model(request: dict[str, Any], next_call: Callable[[Any], Any], **_: Any) -> Any:
    """No hook marks a compaction. Its summary shows in the next request, and the brief goes with that."""
    turn, key = current.get(), "messages" if "messages" in request else "input"
    if turn is None or not isinstance(messages := request.get(key), list):
        return next_call(request)
    if turn.report_compaction(messages):
        turn.owe(turn.ask("ModelRequest").context)
    if note := with_note("", turn.owed).lstrip():
        content = [{"text": note}] if "modelId" in request else note  # Bedrock takes only parts.
        request = request | {key: [*messages, {"role": "user", "content": content}]}
    return next_call(request)


def _after_model(assistant_message: Any = None, session_id: str = "", **_: Any) -> None:
    if not (text := text_of(getattr(assistant_message, "content", None))).strip():
        return
    if turn := current.get():
        turn.ask("AgentText", text=text)
    else:  # Later releases run a hook on a thread of its own.
        door.ask("AgentText", {"text": text, "session_id": session_id or None})
