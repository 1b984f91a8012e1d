"""An agent's own loop, as a user would write it, in either format."""

from gateway.client import Client, Compactor
from tests.rig.chat import asking, last_words
from tests.rig.model import Use

TASK = "Find the port of each service."
SUMMARY = "The ports so far are noted."
COMPACT = """\
closed: yes "listens on port"
few_facts: yes "listens on port"
progress: yes "listens on port"
stuck: no"""
EAGER = {"window": 100_000, "min_rounds": 1, "min_tokens": 0, "probe_every": 1}


def purpose(body):
    words = last_words(body)
    return "probe" if "routine question" in words else "summary" if "routine request" in words else "work"


class Loop:
    def __init__(self, chat, api, http, client, **settings):
        self.chat, self.api, self.client = chat, api, client
        self.ask = asking(chat, api, http)
        self.compactor = Compactor(client, self.ask, **EAGER | settings)
        system = [{"role": "system", "content": "Be brief."}] if api == "openai" else []
        self.opening = [*system, {"role": "user", "content": [{"type": "text", "text": TASK}]}]
        self.messages = list(self.opening)
        self.usage = None
        self.says = {"probe": COMPACT, "summary": SUMMARY}
        self.rounds = 0
        chat.script = self._script

    def _script(self, body):
        step = self.says[purpose(body)]
        return step(body) if callable(step) else step

    def reply(self, step):
        """Returns the ids of its calls."""
        self.says["work"] = step
        response = self.ask(self.messages)
        self.usage = response["usage"]
        if self.api == "openai":
            self.messages.append(message := response["choices"][0]["message"])
            return [call["id"] for call in message.get("tool_calls", ())]
        self.messages.append({"role": "assistant", "content": response["content"]})
        return [block["id"] for block in response["content"] if block["type"] == "tool_use"]

    def answer(self, ids, text, **more):
        parts = [{"type": "text", "text": text}]
        if self.api == "openai":
            self.messages += [{"role": "tool", "tool_call_id": each, "content": parts} for each in ids]
        else:
            blocks = [{"type": "tool_result", "tool_use_id": each, "content": parts, **more} for each in ids]
            self.messages.append({"role": "user", "content": blocks})

    def work(self, result="It listens on port 8080.", name=None, **more):
        """One round of two parallel calls."""
        self.rounds += 1
        uses = [Use("look_up", {"name": name or f"service {self.rounds}", "part": part}) for part in "ab"]
        self.answer(self.reply(uses), result, **more)

    def hear(self, text):
        self.messages.append({"role": "user", "content": text})

    def step(self, **options):
        """Returns the reason, after checking that a step which does not compact changes nothing."""
        given, before = self.messages, repr(self.messages)
        self.messages = self.compactor.step(given, self.usage, **options)
        assert repr(given) == before
        assert (self.messages is not given) == self.compactor.last.compacted
        return self.compactor.last.reason

    def compact(self, **options):
        reason = self.step(**options)
        assert self.compactor.last.compacted, reason

    def asked(self, wanted):
        return [body for body in self.chat.requests if purpose(body) == wanted]

    @property
    def note(self):
        return self.messages[len(self.opening) + 1]["content"]


def client_of(gateway, agent, kind=Client):
    return kind(gateway.agent_url, agent.token)
