"""Brings the gettext files up to date with the code: `make catalogue`.

It adds the messages that are missing, with no translation, and removes those that nothing uses any more.
`tests.reports` finds the sentences that other parts write in English.
"""

import ast
import re
from io import BytesIO
from typing import get_args

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

from gateway.base.origin import Origin
from gateway.base.refusal import Code
from gateway.base.translation import BLANK, LANGUAGES, LOCALES, english_title
from gateway.base.warden_wire import Step
from gateway.diagnosis.watch.detectors import DETECTORS
from gateway.operator.page.render import PAGE_LOCALES, TEMPLATES
from gateway.operator.verification import Verification
from gateway.policy.schema import ClassName
from gateway.state.tables import ApprovalState, DefinitionState, HoldState, Source
from tests.reports import modules, reports

OTHER_LABELS = ("test", "channel")  # the title of a trial notification, and a kind of inbox
FILES = [folder / f"{language}.po" for folder in (LOCALES, PAGE_LOCALES) for language in LANGUAGES]


def read(file):
    return read_po(BytesIO(file.read_bytes()), abort_invalid=True)


def updated(catalogue, file):
    """A copy of this file's catalogue that has exactly the messages in use."""
    if file.parent == PAGE_LOCALES:
        messages = extract_from_dir(TEMPLATES, [("*.html", "jinja2")], {"*.html": {"silent": "false"}})
        wanted = {None: [message for _, _, message, _, _ in messages]}
    else:
        wanted = {"label": labels(), "alert": alert_titles(catalogue), "report": reports()}
    fresh = Catalog(catalogue.locale, header_comment=catalogue.header_comment, fuzzy=False)
    fresh.mime_headers = catalogue.mime_headers
    for context, ids in wanted.items():
        for english in ids:
            known = catalogue.get(english, context)
            string = known.string if known else with_renamed_blanks(catalogue, context, english)
            fresh.add(english, string, flags=known.flags if known else (), context=context)
    return fresh


def with_renamed_blanks(catalogue, context, english):
    """A report's blanks are named after variables, and renaming one must not cost the translation."""
    for old in catalogue:
        if old.context == context == "report" and BLANK.sub("{}", old.id) == BLANK.sub("{}", english):
            names = zip(BLANK.findall(old.id), BLANK.findall(english), strict=True)
            return old.string.format_map({was: f"{{{now}}}" for was, now in names})
    return None


def labels():
    of_enums = [*ApprovalState, *HoldState, *Origin, *Source, *Code, DefinitionState.ACCEPTED]
    of_literals = [ClassName, Step.__annotations__["state"], Verification.model_fields["state"].annotation]
    templates = "".join(file.read_text() for file in TEMPLATES.iterdir())
    of_chips = re.findall(r'chip\("(\w+)"(?: if [^()]+ else "(\w+)")?', templates)
    words = {*map(str, of_enums), *OTHER_LABELS, *(word for each in of_literals for word in get_args(each))}
    return sorted(words.union(*of_chips) - {""})


def alert_titles(catalogue):
    """Those of the watchdog's signals, of any given to `Alerts.report`, and of others added by hand."""
    reported = (signal for module in modules().values() for signal in module.signals())
    strings = {node.value for node in nodes(ast.Constant) if isinstance(node.value, str)}
    named = (word for word in strings if word.islower() and catalogue.get(english_title(word), "alert"))
    return sorted({english_title(signal) for signal in (*DETECTORS, *reported, *named)})


def nodes(kind):
    return (node for module in modules().values() for node in module.nodes if type(node) is kind)


if __name__ == "__main__":
    for file in FILES:
        catalogue = updated(read(file), file)
        with file.open("wb") as output:
            write_po(output, catalogue, width=None)
        print(f"{file}: {sum(not each.string for each in catalogue)} to translate")
