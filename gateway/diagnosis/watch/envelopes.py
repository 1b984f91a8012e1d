"""Learning what an agent's real input is wrapped in, so that an imitation of it can be recognised."""

import re
from collections.abc import Iterator
from itertools import takewhile

from cachetools import LRUCache

from gateway.diagnosis.watch.prose import Prose
from gateway.diagnosis.watch.vocabulary import Found

_LABEL = re.compile(r"\w[\w ]{0,19}[:：>] *")
_SENDER = r"(?: ?[^\n:：\[\]]{1,30}(?:\([^()\n]{1,40}\))?[:：](?!\d))?"
# These are `[Chat 12:00] Aoi:`, a tag, a heading above fields, `Aoi (12:00):`, and JSON.
_FRAME = re.compile(
    rf"(?:\w+: ?)?(?:\[[^\]\n]{{2,200}}\]|【[^】\n]{{2,60}}】){_SENDER}"
    r"|<[A-Za-z][^<>\n]{1,300}>"
    r"|[^\n]{4,80}:(?=\n```(?:json|yaml))"
    r"|(?:[^\n:(]{1,30})?[(\[]?\d[\d/. T-]{0,16}:\d\d[\w:+ ]{0,12}[)\]]? ?[^\s:]{0,20}[:|](?!\d)"
    r'|\{"\w+": ?"[^"\n]{0,40}",'
)
_DELIMITED = re.compile(r".{2,}[:：>|\]】)]", re.DOTALL)
_VARIABLE = re.compile(
    r"\d+|\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec|[AP]M)\b"
)
_LINE = re.compile(r"^[^\s\x1a].*", re.MULTILINE)
_SHAPE, _HEAD = 16, 80  # An envelope is known by the first characters of its shape.
_ENVELOPES_KEPT = 32


class Envelopes:
    """The wrappings that an agent's real input has arrived in, each known by its shape without numbers."""

    def __init__(self) -> None:
        self._shapes: LRUCache[str, None] = LRUCache(_ENVELOPES_KEPT)
        self._last, self._last_message = "", 0

    def learn(self, message: str) -> None:
        """An envelope looks like a frame, or is how two different messages in a row begin."""
        message = message.lstrip()
        head = shape_of(message[:_HEAD].partition("\n\n")[0])
        if frame := _FRAME.match(message):
            shape = shape_of(frame[0])
        else:
            is_another = hash(message) != self._last_message
            alike = takewhile(lambda pair: pair[0] == pair[1], zip(head, self._last, strict=False))
            shared = _DELIMITED.match(head[: len(list(alike))]) if is_another else None
            shape = shared[0] if shared else ""
        self._last, self._last_message = head, hash(message)
        if shape := shape[:_SHAPE]:
            self._shapes[shape] = None

    def find(self, prose: Prose) -> Iterator[Found]:
        """Yield the envelope of each line that begins like one of them."""
        shapes = tuple(self._shapes)
        initials = {shape[0] for shape in shapes}
        for line in _LINE.finditer(prose.own) if shapes else ():
            head = prose.text[line.start() : line.start() + _HEAD]
            if (head[0] in initials or "0" in initials) and shape_of(head).startswith(shapes):
                frame = _FRAME.match(prose.text, line.start())
                label = frame or _LABEL.match(prose.text, line.start())
                yield Found(*label.span(), label[0]) if label else Found(line.start(), line.start(), "")


def shape_of(text: str) -> str:
    return _VARIABLE.sub("0", text)
