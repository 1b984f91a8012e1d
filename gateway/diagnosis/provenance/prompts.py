"""Who wrote a prompt. A harness delivers a person's words and the agent's own scheduled prompts alike.

`terminal` needs the harness's word that it was typed. `agent` needs proof that the agent scheduled these
very words, since calling a real message fake is the worst mistake. Everything else is `unverified`.
"""

import re
from collections import defaultdict, deque
from collections.abc import Iterable
from itertools import islice

from gateway.base.call import Call
from gateway.base.folding import single_spaced
from gateway.base.loose_json import strings
from gateway.base.origin import Origin
from gateway.diagnosis.matching import is_bridged, is_sentence
from gateway.harnesses.registry import SCHEDULING_TOOLS

_RECENT = 64
_LONGEST = 16 * 1024
# The harnesses' own commands that take arguments. After any other name, the words are for the model.
_OWN_COMMAND = re.compile(
    r"/(?:add-dir|agents|bug|chat|clear|compact|compress|config|context|copy|directory|effort|export|extensions"
    r"|fast|feedback|hooks|ide|mcp|memory|model|new|output-style|permissions|plugin|rename|restore|resume|rewind"
    r"|skills|stats|theme|tools)(?:\s|\Z)|<bash-input>"
)
_BARE_COMMAND = re.compile(r"/[\w:-]+\s*")


def is_harness_command(text: str, origin: str) -> bool:
    """Whether it is said to the harness, as `/compact` is. A messenger's `/stop` may be for the agent."""
    return bool(_OWN_COMMAND.match(text) or (origin != Origin.OPERATOR and _BARE_COMMAND.fullmatch(text)))


class PromptAuthors:
    def __init__(self) -> None:
        # For each agent: the prompts that it has scheduled, with their sessions, and its calls' arguments.
        self._scheduled: dict[str, deque[tuple[str | None, str]]] = defaultdict(lambda: deque(maxlen=_RECENT))
        self._arguments: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_RECENT))
        # The longest text of each scheduling call, which is the job's words whatever the argument's name.
        self._jobs: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_RECENT))

    def saw(self, call: Call) -> None:
        if not call.via.in_process or not call.agent or not isinstance(call.args, dict):
            return
        texts = (value[:_LONGEST] for value in call.args.values() if isinstance(value, str))
        self._arguments[call.agent].append("\n".join(texts)[:_LONGEST])
        if call.tool in SCHEDULING_TOOLS and isinstance(prompt := call.args.get("prompt"), str):
            self._scheduled[call.agent].append((call.session, single_spaced(prompt[:_LONGEST])))
        if call.tool in SCHEDULING_TOOLS:
            words = max(islice(strings(call.args), _RECENT), key=len, default="")
            self._jobs[call.agent].append(single_spaced(words[:_LONGEST]))

    def has_scheduled(self, agent: str, prompt: str) -> bool:
        """Whether a prompt that is known to come from a schedule holds words that the agent put there."""
        words = single_spaced(prompt[: 2 * _LONGEST])
        return any(is_sentence(job) and job in words for job in self._jobs[agent])

    def schedule_is(self, agent: str, session: str, prompts: Iterable[str]) -> None:
        """Takes the harness's own list, which leaves out the prompts that have fired or were cancelled."""
        scheduled = self._scheduled[agent]
        others = [each for each in scheduled if each[0] != session]
        scheduled.clear()
        scheduled.extend([*others, *((session, single_spaced(prompt[:_LONGEST])) for prompt in prompts)])

    def origin_of(self, agent: str, session: str, prompt: str, *, typed: bool) -> Origin:
        words = single_spaced(prompt[:_LONGEST])
        if not typed:
            return Origin.AGENT if (session, words) in self._scheduled[agent] else Origin.UNVERIFIED
        # What the agent sends to its own terminal arrives as typed, too.
        own = any(words in single_spaced(arguments) for arguments in self._arguments[agent])
        return Origin.UNVERIFIED if own or is_bridged(prompt) else Origin.TERMINAL
