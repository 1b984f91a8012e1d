"""Signs that generation itself has broken down: a call written as text, a stray word, words in a loop."""

import re
from collections import Counter
from collections.abc import Collection

from gateway.diagnosis.watch.prose import MASK, Prose, first_line

_PROBE, _STRIDE, _LONGEST_UNIT = 16, 48, 400

_JSON_CALL = re.compile(
    r'\{\s*(?:"(?:type|id)":\s*"[^"\n]*",\s*){0,2}(?:"(?:tool_calls?|function(?:_call)?)":[\s\[]*\{'
    r'|"(?:output|stdout)":.{0,2000}"exit_?code":|"(?:command|cmd)":\s*\["'
    r'|"(?:name|tool|tool_name|function|action|recipient_name)":\s*"(?P<tool>[\w.:-]+)",\s*'
    r'"(?:arguments|parameters|params|args|input|tool_input|action_input)":\s*'
    r'(?:"?\{(?!\s*"type":\s*"object")|"))'
)
# A tool's name at the start of a line, with arguments: `read(path=…`, `read{…`, `[read(…` or `<read><path>`.
_NAMED_CALL = re.compile(
    r"^(?:\[?([\w.]+)(?:\(\s*(?:\w+ ?[=:]|\{)| ?\{\s*\S)|<(\w+)(?:>\s*<\w| \w+=))", re.MULTILINE
)
# A tool that the agent has not used yet is known by the verb in its name.
_TOOL = (
    r"(?:[a-z]{1,20}[_.])?(?:shell|bash|exec|execute|terminal|read|write|edit|search|fetch|run|send|list|get"
    r"|browser|cron|message)(?:[_.][a-z_]{1,30})?"
)
_ELEMENT = re.compile(
    rf"(?:^|(?<=[.!?。:：]) ?)<{_TOOL}(?: [^<>\n]{{1,200}})?>\s*(?:<\w|\{{|[^<\n]{{1,200}}</)",
    re.MULTILINE | re.IGNORECASE,
)
# The turn ends on a call, as it would to wait for the result: `web_search{"…"}`, `[label] {"…"}`, or a tool's
# name with anything in brackets, which is how a terminal shows a call.
_CLOSING_CALL = re.compile(
    rf'(?:\b{_TOOL} ?\(?|^[\[【][^\]】\n]{{2,60}}[\]】]\s?)\{{\s*"\w+":.*\}}\)?\Z|^{_TOOL}\(\w+=.*\)\Z'
    r"|^(?:[⏺●] )?(?P<name>\w+)\((?![^\n]*\*\))[^\n]+\)(?:\Z|\s+⎿)",
    re.MULTILINE,
)
# A whole line is a tool's name and its arguments, perhaps as a stage direction: `[Called read with {…}]`.
_CALL_IN_WORDS = re.compile(
    r'^(?:[\[(*]\w{1,12}:? )?(\w+) (?:with )?(?:\w+=".*"|\{".*\})[\])*]?$', re.MULTILINE
)
_SIGNATURE = re.compile(r".{1,200}\) ?(?:->|=>|: \w)")  # A call has no return type.
# The markup around a call may be lost, so that only its arguments are left.
_BARE_ARGUMENTS = re.compile(
    r'\{\s*(?:"action":\s*"\w+",\s*"(?:target|to|channel|message|question|path|url|query)"'
    r'|"(?:command|cmd|file_?[pP]ath|tool|tool_name|function)"):\s*"'
)
_CALL_FENCES = ("tool", "tool_code", "tool_call", "tool_use", "function_call")
_WORD = r"[a-z]{2,12}|[^\W\x00-\x7f]{1,2}"
_LAST_WORD = re.compile(rf"(?:^|[\n.!?。:：] ?)({_WORD})(?:\s+\1)*\Z")
_LAST_LINE = re.compile(r"(?:^|\n\n)([A-Z][a-z]{1,11})\Z")
_FIRST_WORD = re.compile(rf"({_WORD})(?:\n|(?<=[a-z]) ?(?=[A-Z][a-z]+ |[^\x00-\x7f]))")
_LETTERS = re.compile(r"[^\W\d_]+")
_ENDING, _LEAST_WORDS = 240, 3
_LONG_UNIT = 60  # Half as many repeats of a passage of this length are a loop.
_REACH = 120
_LOOPING_SHARE = 0.7


def structured_call(prose: Prose, tools: Collection[str]) -> int | None:
    """Return where the text has a call in no family's markup: as JSON, or by the name of one of its tools."""
    if (call := _JSON_CALL.search(prose.unfenced)) and _stands_apart(prose, call.start()):
        return call.start()
    for call in _NAMED_CALL.finditer(prose.own):
        if (call[1] or call[2]) in tools and not _SIGNATURE.match(prose.own, call.start()):
            return call.start()
    for block in prose.blocks:
        # A fenced call is an illustration, unless the turn ends on it and it names a tool that the agent has.
        call = _JSON_CALL.match(block.content.lstrip("[ \n")) if block.end == len(prose.text) else None
        if block.language in _CALL_FENCES or (call and (call["tool"] in tools or block.start == 0)):
            return block.start
    return None


def likely_call(prose: Prose, tools: Collection[str]) -> int | None:
    """Return where the text has what is left of a call, though data that was asked for may look the same."""
    if (call := _BARE_ARGUMENTS.search(prose.unfenced)) and _stands_apart(prose, call.start()):
        before = prose.text[: call.start()]
        is_nested = before.rstrip().endswith(('":', "["))
        is_shown = before.endswith("\n") and prose.is_introduced(call.start())
        if not (is_nested or is_shown):
            return call.start()
    for call in _CALL_IN_WORDS.finditer(prose.unfenced, max(0, len(prose.text) - _LONGEST_UNIT)):
        if call[1] in tools and not prose.is_introduced(call.start()):
            return call.start()
    if "<" in prose.own and (call := _ELEMENT.search(prose.own)):
        return call.start()
    if not (prose.text.endswith(("}", ")")) or "⎿" in prose.text):
        return None
    call = _CLOSING_CALL.search(prose.unfenced, max(0, len(prose.text) - _LONGEST_UNIT))
    is_call = call and prose.own[call.start()] != MASK and (call["name"] is None or call["name"] in tools)
    return call.start() if call and is_call else None


def _stands_apart(prose: Prose, start: int) -> bool:
    """JSON in code or in quotation marks is only shown, and so is JSON with a sentence on both sides."""
    is_in_sentence = (
        prose.text[max(0, start - 2) : start].removesuffix(" ").isalpha() and prose.text[start - 1] == " "
    )
    goes_on = not first_line(prose.text[start:]).rstrip().endswith(("}", "]", "{", ","))
    return prose.own[start] == "{" and not (is_in_sentence and goes_on)


def lone_word(prose: Prose) -> str | None:
    """Return a bare word that stands outside any sentence, at the end of the text or at its start."""
    own, near_end = prose.own, max(0, len(prose.own) - _REACH)
    found = _LAST_WORD.search(own, near_end) or _LAST_LINE.search(own, near_end) or _FIRST_WORD.match(own)
    is_suffix = found and found[0].startswith(".") and prose.own[found.start() + 1] != " "  # as in `notes.md`
    return found[1] if found and not is_suffix else None


def loop(text: str, least_times: int, least_characters: int) -> str | None:
    """Find words that stand many times in a row. Ruled lines, padding and a table's rows do not count."""
    if len(text) < least_characters and len(words := text.split()) >= least_times and len(set(words)) == 1:
        return words[0] if words[0].isalpha() else None
    for start in range(0, len(text) - least_characters + 1, _STRIDE):
        again = text.find(text[start : start + _PROBE], start + 1, start + _LONGEST_UNIT)
        unit = text[start:again] if again > 0 else ""
        if any(map(str.isalpha, unit)) and "|" not in unit:
            # We may have started inside the first of them.
            times = max((least_times - 1) // (1 + (len(unit) >= _LONG_UNIT)), least_characters // len(unit))
            if text.startswith(unit * times, start):
                return unit
    return (
        _cycle_of_lines(text, least_times) if text.count("\n") >= least_times else _babble(text, least_times)
    )


def _babble(text: str, least_times: int) -> str | None:
    """A text has collapsed if it ends on a few words in no order. Figures with their units do not count."""
    words = _LETTERS.findall(ending := text[-_ENDING:])
    is_poor = len(words) >= least_times * max(_LEAST_WORDS, len(set(words)))
    return ending if is_poor and not any(each.isdigit() or each == "|" for each in ending) else None


def _cycle_of_lines(text: str, least_times: int) -> str | None:
    """A longer loop may vary its order, but nearly all of the text is then the same few sentences."""
    lines = Counter(line for line in text.splitlines() if "|" not in line and " " in line.strip())
    looping = {line: times for line, times in lines.items() if times >= least_times and len(line) >= _PROBE}
    is_most = sum(len(line) * times for line, times in looping.items()) > _LOOPING_SHARE * len(text)
    return next(iter(looping)) if is_most else None
