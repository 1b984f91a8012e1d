"""The manual's pages, parsed."""

import re
from functools import cache

import pytest
from markdown_it import MarkdownIt

from tests import ROOT

README = ROOT / "README.md"
CONTRIBUTING = ROOT / "CONTRIBUTING.md"
DOCS = ROOT / "docs"
PAGES = [README, CONTRIBUTING, *sorted(DOCS.glob("*.md"))]


@cache
def tokens(page):
    """The page's blocks, each followed by its inline parts."""
    parsed = MarkdownIt("commonmark").enable("table").parse(page.read_text())
    return [each for token in parsed for each in (token, *(token.children or ()))]


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info in languages]


def spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def session(page):
    """The commands of the page's console blocks, each with the output that is shown for it."""
    text = "".join(blocks(page, "console")).replace("\\\n", "")
    return [step.partition("\n")[::2] for step in re.split(r"^\$ ", text, flags=re.M)[1:]]


def code(page):
    """Every code span and every shell line, without its comment."""
    script = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    lines = [*script, *(command for command, _ in session(page))]
    return [*spans(page), *(line.partition(" # ")[0] for line in lines)]


def each_page(having=None):
    pages = [page for page in PAGES if not having or blocks(page, having)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)
