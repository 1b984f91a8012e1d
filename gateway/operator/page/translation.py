"""The page's languages: English, and one more for each gettext file in `locales/`.

A catalogue has the templates' own messages, and three more kinds under a context each:

- `label`: a word of the API, such as a state, a class or an origin.
- `alert`: the title of an alert.
- `report`: a sentence that the gateway, the watchdog or a warden has already written in English, for the log
  and the command too. It is recognised by its English, in which `{blanks}` stand for any text.

What has no translation, such as an operating system's error, stays as it is. `make catalogue` updates the
files. They are compiled in memory, when a language is first asked for.
"""

import re
from io import BytesIO
from pathlib import Path

import re2
from babel import negotiate_locale
from babel.messages import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.support import Translations

from gateway.base.folding import encodable

CATALOGUES = {file.stem: file for file in Path(__file__).with_name("locales").glob("*.po")}

_BLANK = re.compile(r"\{(\w+)\}")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z`])")


def language_for(accept_language: str) -> str:
    """Choose the first language that we have. Browsers list them in the order of preference."""
    wanted = [entry.partition(";")[0].strip() for entry in accept_language.lower().split(",")]
    return negotiate_locale(wanted, ["en", *CATALOGUES], sep="-") or "en"


def english_title(signal: str) -> str:
    return signal.replace("_", " ").capitalize()


class Translator:
    def __init__(self, language: str) -> None:
        catalogue = Catalog() if language == "en" else read_po(BytesIO(CATALOGUES[language].read_bytes()))
        write_mo(compiled := BytesIO(), catalogue)
        self.gettext = Translations(BytesIO(compiled.getvalue()))
        self._reports = {str(each.id): str(each.string) for each in catalogue if each.context == "report"}
        self._patterns = [
            (_pattern(english), its) for english, its in self._reports.items() if "{" in english
        ]

    def label(self, word: str) -> str:
        return str(self.gettext.pgettext("label", word)).replace("_", " ")

    def alert_title(self, signal: str) -> str:
        return str(self.gettext.pgettext("alert", english_title(signal)))

    def report(self, text: str) -> str:
        """Translate the sentences that the catalogue knows, and leave the others."""
        return "\n".join(map(self._line, text.split("\n"))) if self._reports else text

    def _line(self, line: str) -> str:
        """The watchdog writes `agent: what it saw: “quotation”`. A quotation is never translated."""
        said, mark, quotation = line.partition(": “")
        agent, colon, seen = said.partition(": ")
        if colon and " " not in agent and (translated := self._find(seen.removesuffix("."))):
            return f"{agent}: {translated}{mark}{quotation}"
        return (self._reports.get(said) or self._sentences(said)) + mark + quotation

    def _sentences(self, line: str) -> str:
        sentences = _SENTENCE_END.split(line)
        found = [self._find(sentence) for sentence in sentences]
        parts = (translated or f"{english} " for english, translated in zip(sentences, found, strict=True))
        return "".join(parts).rstrip() if any(found) else line

    def _find(self, english: str) -> str | None:
        if english in self._reports:
            return self._reports[english]
        for pattern, translated in self._patterns:
            if match := pattern.fullmatch(encodable(english)):
                return translated.format_map(match.groupdict())
        return None


def _pattern(english: str) -> "re2._Regexp":
    """RE2 matches in linear time, which matters because an agent may have chosen what fills the blanks."""
    parts = _BLANK.split(english)
    parts[::2] = map(re2.escape, parts[::2])
    parts[1::2] = (f"(?P<{name}>.+?)" for name in parts[1::2])
    return re2.compile("".join(parts))
