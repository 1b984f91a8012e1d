"""The operator's languages, for the page and for notifications: English, and each gettext file in `locales/`.

The page has a catalogue of its own for its templates. This one has three kinds of message, each under a
context:

- `label`: a word of the API, such as a state, a class or an origin.
- `alert`: the title of an alert.
- `report`: a sentence that the gateway, the watchdog or a warden has already written in English, for the log
  and the API too. It is recognised by its English, in which `{blanks}` stand for any text.

What has no translation, such as an operating system's error, stays as it is. `make catalogue` updates the
files. They are compiled in memory, when a language is first asked for.
"""

import re
from functools import cache, cached_property
from io import BytesIO
from pathlib import Path

import re2
from babel import negotiate_locale
from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.support import Translations

from gateway.base.folding import encodable

LOCALES = Path(__file__).with_name("locales")
LANGUAGES = sorted(file.stem for file in LOCALES.glob("*.po"))  # beside English

BLANK = re.compile(r"\{(\w*)\}")
SENTENCE_END = re.compile(r"(?<=\.) ")

# A blank is left as it is, unless its name says that it holds a word or a clause of ours.
_LABELS = frozenset({"class", "classes", "origin", "source", "state"})
_KIND_AND_NAME = frozenset({"inbox"})  # such as "channel chat"
_CLAUSES = frozenset({"damage", "detail", "error", "fault", "lost", "reason", "trouble", "what", "why"})
_MOST_JOINED = 3  # What fills a blank may look like the end of a sentence.
_MOST_SENTENCES = 20  # in a line; the rest count as one
_DEEPEST = 3  # clauses inside clauses


def language_for(accept_language: str) -> str:
    """Choose the first language that we have. Browsers list them in the order of preference."""
    wanted = [entry.partition(";")[0].strip() for entry in accept_language.lower().split(",")]
    return negotiate_locale(wanted, ["en", *LANGUAGES], sep="-") or "en"


def catalogue_in(folder: Path, language: str) -> Catalog:
    return Catalog() if language == "en" else read_po(BytesIO((folder / f"{language}.po").read_bytes()))


def compiled(catalogue: Catalog) -> Translations:
    write_mo(file := BytesIO(), catalogue)
    return Translations(BytesIO(file.getvalue()))


def english_title(signal: str) -> str:
    return signal.replace("_", " ").capitalize()


class _Template:
    """A report with blanks."""

    def __init__(self, english: str, translated: str) -> None:
        self.translated = translated
        self._parts = BLANK.split(english)
        self.size = sum(map(len, self._parts[::2]))
        self._longest_part = max(self._parts[::2], key=len)

    def blanks_in(self, text: str) -> dict[str, str] | None:
        match = self._longest_part in text and self._pattern.fullmatch(encodable(text))
        return dict(match.groupdict()) if match else None

    @cached_property
    def _pattern(self) -> "re2._Regexp":
        """RE2 matches in linear time, which matters because an agent may have chosen what fills a blank."""
        parts = self._parts.copy()
        parts[::2] = map(re2.escape, parts[::2])
        parts[1::2] = (f"(?P<{name}>.+?)" for name in parts[1::2])
        return re2.compile("".join(parts))


class Translator:
    def __init__(self, language: str) -> None:
        self.language = language
        self._gettext = compiled(catalogue := catalogue_in(LOCALES, language))
        reports = (each for each in catalogue if each.context == "report" and each.string)
        self._reports = {str(each.id): str(each.string) for each in reports}
        templates = (_Template(*each) for each in self._reports.items() if "{" in each[0])
        self._templates = sorted(templates, key=lambda each: -each.size)  # The most exact one wins.

    def label(self, word: str) -> str:
        return self._word(word).replace("_", " ")

    def alert_title(self, signal: str) -> str:
        return str(self._gettext.pgettext("alert", english_title(signal)))

    def title(self, title: str) -> str:
        """A notification's title is a report, or an alert's signal in words."""
        of_alert = self.alert_title(title)
        return self.report(title) if of_alert == english_title(title) else of_alert

    def report(self, text: str) -> str:
        """Translate the sentences that the catalogue knows, and leave the others."""
        return "\n".join(map(self._line, text.split("\n"))) if self._reports else text

    def _word(self, word: str) -> str:
        return str(self._gettext.pgettext("label", word))

    def _line(self, line: str) -> str:
        """The watchdog writes `agent: what it saw: “quotation”`. A quotation is never translated."""
        said, mark, quoted = line.partition(": “")
        before, end, last = quoted.rpartition(". ")
        if "”" in before and last in self._reports:  # A sentence of ours follows the closing mark.
            quoted = before + end + self._reports[last]
        agent, colon, seen = said.partition(": ")
        if colon and " " not in agent and (translated := self._find(seen)):
            return f"{agent}: {translated}{mark}{quoted}"
        return self._sentences(said) + mark + quoted

    def _sentences(self, line: str) -> str:
        left, parts = SENTENCE_END.split(line, _MOST_SENTENCES), []
        while left:
            found = ((count, self._find(" ".join(left[:count]))) for count in range(1, _MOST_JOINED + 1))
            count, translated = next((each for each in found if each[1]), (1, None))
            parts.append(translated or left[0])
            del left[:count]
            if left and not parts[-1].endswith("。"):
                parts.append(" ")
        return "".join(parts)

    def _find(self, english: str, depth: int = 0) -> str | None:
        """A clause gains a full stop when it is used as a sentence."""
        forms = dict.fromkeys((english, english.removesuffix(".")))
        if known := next(filter(None, map(self._reports.get, forms)), None):
            return known
        for template in self._templates:
            if blanks := next(filter(None, map(template.blanks_in, reversed(forms))), None):
                filled = {name: self._filling(name, text, depth) for name, text in blanks.items()}
                return template.translated.format_map(filled)
        return None

    def _filling(self, name: str, text: str, depth: int) -> str:
        if name in _LABELS:
            return ", ".join(map(self._word, text.split(", ")))
        if name in _KIND_AND_NAME:
            kind, space, own_name = text.partition(" ")
            return self._word(kind) + space + own_name
        if name not in _CLAUSES or depth == _DEEPEST:
            return text
        place, colon, clause = text.partition(": ")  # such as a file and a line
        if " " not in place and (translated := self._find(clause, depth + 1)):
            return place + colon + translated
        return self._find(text, depth + 1) or text


translator_for = cache(Translator)
