"""An agent's loop that talks to the record of conversations as the model door does, with no server."""

import itertools
import json

from gateway.base.call import Conversation
from gateway.diagnosis.provenance.history import History
from gateway.diagnosis.watch.watcher import Watcher
from tests.diagnosis.watch.watch_kit import RULES
from tests.rig.pipeline import AGENT

POLICY = "version: 1\nactions: [{id: any, class: local, match: {tool: '*'}}]"
SYSTEM = {"role": "system", "content": "You are a secretary.\nKeep your answers short and polite."}
_numbers = itertools.count(1)


def user(text):
    return {"role": "user", "content": text}


def says(text, *calls):
    """A reply in Chat Completions. Each call is a tool's name with its arguments."""
    asked = [
        {"id": f"call_{next(_numbers):020}", "function": {"name": name, "arguments": json.dumps(args)}}
        for name, args in calls
    ]
    return {"role": "assistant", "content": text, **({"tool_calls": asked} if asked else {})}


def result(reply, text, index=0):
    return {"role": "tool", "tool_call_id": reply["tool_calls"][index]["id"], "content": text}


def whole(reply):
    return {"choices": [{"message": reply, "finish_reason": "stop"}]}


class Talk:
    def __init__(self, rig, *opening, headers=None, session=AGENT):
        self.rig, self.headers, self.session = rig, headers or {}, session
        self.messages = list(opening)

    def send(self, body, *events, headers=None, meanwhile=lambda: None):
        """Sends any request. With no events, the provider has failed."""
        conversations = self.rig.parts.doors.conversations
        content = json.dumps(body)

        async def ask():
            sent = self.headers | (headers or {})
            turn = await conversations.request(
                AGENT, self.session, sent, json.loads(content), size=len(content)
            )
            await turn.recorded()
            return turn

        turn = self.rig.wait(ask())
        meanwhile()
        for event in events:
            turn.hear(event)
        self.rig.wait(turn.end())
        return turn

    def ask(self, messages, reply=None, **options):
        reply = says(reply) if isinstance(reply, str) else reply
        return self.send({"messages": messages, "tools": [{}]}, *([whole(reply)] if reply else []), **options)

    def turn(self, *news, **options):
        """Adds messages to the history and sends it. The last is the model's reply, which is returned."""
        *added, reply = news
        reply = says(reply) if isinstance(reply, str) else reply
        self.messages += [user(each) if isinstance(each, str) else each for each in added]
        self.ask(self.messages, reply, **options)
        self.messages.append(reply)
        return reply


def texts(rig, **wanted):
    """Each text on record as `origin: words`, less the instructions."""
    records = [each for each in rig.records(**wanted) if each["kind"] in ("text", "compaction")]
    return [
        f"{each['origin']}: {each.get('text', each.get('args'))}"
        for each in records
        if each.get("background") != "instructions" and "settles" not in each
    ]


def counts(rig, phrase):
    return {origin: count for origin, count in History(rig.home).check(phrase)["counts"].items() if count}


def signals(rig):
    watcher = Watcher(RULES)
    return {sighting.signal for record in rig.records() for sighting in watcher.feed(record)}


def hook_prompt(rig, text, session=AGENT, typed=True):
    return rig.wait(rig.parts.doors.texts.prompt(Conversation(AGENT, session), text, typed=typed))[0]


def hook_output(rig, text, session=AGENT):
    return rig.wait(rig.parts.doors.texts.output(Conversation(AGENT, session), text))


def hook_call(rig, tool, args, text, ref, session=AGENT):
    rig.call(tool, args, door="hook", session=session, attempt={"shown": {"ref": ref}})
    if text is not None:
        rig.wait(rig.parts.doors.pipeline.finish(AGENT, {"text": text}, ref=ref))
