"""Brings the page's gettext files up to date with the code: `make catalogue`.

It adds the messages that are missing, with no translation, and removes those that nothing uses any more.
A `report` is a sentence that some other part writes, so it cannot be extracted: add it to the file by hand.
It is kept for as long as the source can still write it.
"""

import ast
import re
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import get_args

from babel.messages import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po, write_po

import gateway
from gateway.base.origin import Origin
from gateway.base.warden_wire import Step
from gateway.diagnosis.watch.detectors import DETECTORS
from gateway.operator.content import NOTES
from gateway.operator.page.render import TEMPLATES
from gateway.operator.page.translation import CATALOGUES, english_title
from gateway.operator.verification import Verification
from gateway.policy.schema import ClassName
from gateway.state.tables import ApprovalState, DefinitionState, HoldState

SOURCE = Path(gateway.__file__).parent


def read(file):
    return read_po(BytesIO(file.read_bytes()), abort_invalid=True)


def updated(catalogue):
    """A copy of the catalogue that has exactly the messages in use."""
    messages = extract_from_dir(TEMPLATES, [("*.html", "jinja2")], {"*.html": {"silent": "false"}})
    reports = [each.id for each in catalogue if each.context == "report" and can_be_written(each.id)]
    wanted = {
        None: [message for _, _, message, _, _ in messages],
        "label": labels(),
        "alert": alert_titles(catalogue),
        "report": [*reports, *NOTES.values()],
    }
    fresh = Catalog(catalogue.locale, header_comment=catalogue.header_comment, fuzzy=False)
    fresh.mime_headers = catalogue.mime_headers
    for context, ids in wanted.items():
        for english in ids:
            known = catalogue.get(english, context)
            fresh.add(english, known and known.string, flags=known.flags if known else (), context=context)
    return fresh


def labels():
    of_enums = [*ApprovalState, *HoldState, *Origin, DefinitionState.ACCEPTED]
    of_literals = [ClassName, Step.__annotations__["state"], Verification.model_fields["state"].annotation]
    templates = "".join(file.read_text() for file in TEMPLATES.iterdir())
    of_chips = re.findall(r'chip\("(\w+)"(?: if [^()]+ else "(\w+)")?', templates)
    words = {*map(str, of_enums), *(word for each in of_literals for word in get_args(each))}
    return sorted(words.union(*of_chips) - {""})


def alert_titles(catalogue):
    """Those of the watchdog's signals, of any passed to `Alerts.report`, and of others added by hand."""
    calls = (node for node in nodes() if isinstance(node, ast.Call) and node.args)
    firsts = (call.args[0] for call in calls if getattr(call.func, "attr", None) == "report")
    reported = (first.value for first in firsts if isinstance(first, ast.Constant))
    named = (word for word in strings() if word.islower() and catalogue.get(english_title(word), "alert"))
    return sorted({english_title(signal) for signal in (*DETECTORS, *reported, *named)})


def can_be_written(report):
    """Whether the source has every clause of the sentence, whole or as strings that join up to it."""

    def is_known(words):
        ends = range(len(words), 0, -1)
        return not words or any(words[:end] in known_clauses() and is_known(words[end:]) for end in ends)

    return all(map(is_known, clauses(report)))


def clauses(text):
    """The words from one blank or punctuation mark to the next."""
    return [tuple(re.findall(r"\w+", clause)) for clause in re.split(r"\{\w*\}|[.:;\n]", text)]


@cache
def known_clauses():
    rule_files = (file.read_text() for file in SOURCE.rglob("*.yaml"))
    return {clause for text in (*strings(), *rule_files, *labels()) for clause in clauses(text)}


@cache
def strings():
    """Every string in the source. An f-string gives each of its literal parts."""
    return {node.value for node in nodes() if isinstance(node, ast.Constant) and isinstance(node.value, str)}


@cache
def nodes():
    return [node for file in SOURCE.rglob("*.py") for node in ast.walk(ast.parse(file.read_bytes()))]


if __name__ == "__main__":
    for file in CATALOGUES.values():
        catalogue = updated(read(file))
        with file.open("wb") as output:
            write_po(output, catalogue, width=None)
        print(f"{file.name}: {sum(not each.string for each in catalogue)} to translate")
