"""An iCalendar text (RFC 5545) as rows. It goes line by line, so that even a malformed one loses nothing."""

import re
from collections import Counter

from gateway.operator.preview.meanings import moment
from gateway.operator.preview.model import Row, Section

_FOLD = re.compile(r"\r?\n[ \t]")
_LINE = re.compile(r'([A-Za-z0-9-]++)((?:;(?:[^":;]++|"[^"]*+")*+)*+):(.*)', re.DOTALL)
_ESCAPE = re.compile(r"\\([\\;,nN])")
_PARAMETER = re.compile(r';([^=;"]*+)((?:[^";]++|"[^"]*+")*+)')
_TIMES = ("DTSTART", "DTEND", "DUE", "RECURRENCE-ID")
_TELLING = ("METHOD", "SUMMARY", *_TIMES, "DURATION", "RRULE", "LOCATION", "ORGANIZER", "ATTENDEE")


def is_calendar(text: str) -> bool:
    return text[:15].upper() == "BEGIN:VCALENDAR"


def section(text: str, source: str) -> Section:
    found, within, seen = Section(kind="event", source=source), [], Counter[str]()
    for line in filter(None, re.split(r"\r?\n", _FOLD.sub("", text))):
        name, parameters, value = parsed.groups() if (parsed := _LINE.fullmatch(line)) else ("?", "", line)
        name = name.upper()
        if name == "BEGIN" and not parameters and re.fullmatch("[A-Z]{1,12}", value):
            seen[value] += 1
            within.append((value, seen[value]))
            continue
        part, number = within[-1] if within else ("VCALENDAR", 1)
        if line == f"END:{part}" and within:
            within.pop()
            continue
        is_main = part in ("VCALENDAR", "VEVENT") and number == 1
        row = Row(
            name=name if is_main else f"{part}[{number - 1}].{name}",
            value=_ESCAPE.sub(_unescaped, value) + (f"  ({parameters[1:]})" if parameters else ""),
        )
        if name in _TIMES and part != "VTIMEZONE":
            row.time = moment(value, _zone(parameters))
        (found.head if name in _TELLING and part in ("VCALENDAR", "VEVENT") else found.rest).append(row)
    return found


def _zone(parameters: str) -> str | None:
    zones = {value.strip('="') for name, value in _PARAMETER.findall(parameters) if name.upper() == "TZID"}
    return zones.pop() if len(zones) == 1 else None


def _unescaped(escape: re.Match[str]) -> str:
    return "\n" if escape[1] in "nN" else escape[1]
