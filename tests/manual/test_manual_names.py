"""Whatever the manual names exists, and whatever is public is named in it."""

import re
from typing import get_args
from urllib.parse import unquote

import typer.main
from pydantic import BaseModel

from gateway.cli.main import app
from gateway.state.settings import Settings
from tests.manual.manual_kit import DOCS, PAGES, README, ROOT, code, each_page, spans, tokens

ANCHORGATE = typer.main.get_command(app)
FLAG = re.compile(r"(?<![\w-])--?[a-z][a-z-]*")
ROUTE = re.compile(
    r"(?:(GET|POST|DELETE) |^|(?<=:847\d))"  # after a method, on its own, or in one of our URLs
    r"(/(?:v1|hooks|mcp|proxy|model)/[\w{}/-]+|/(?:healthz|readyz|metrics|openapi.json)\b)"
)
REPOSITORY_PATH = re.compile(
    r"(?<![\w/.-])"
    r"(?:\.ci|benchmarks|deploy|docs|examples|gateway|migrations|policies|requirements|tests)/[\w./*-]+"
)
ALL_CODE = [text for page in PAGES for text in code(page)]


def links(page):
    found = [token.attrGet("href") for token in tokens(page) if token.type == "link_open"]
    found += re.findall(r'<img src="([^"]+)"', page.read_text())
    return [unquote(link).partition("#")[::2] for link in found if "://" not in link]


def anchors(page):
    """As GitHub makes them from the headings."""
    parsed = tokens(page)
    headings = (parsed[at + 1].content for at, token in enumerate(parsed) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page()
def test_links_lead_somewhere(page):
    for path, anchor in links(page):
        target = (page.parent / path).resolve() if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_links_into_the_manual_from_other_files_lead_somewhere():
    folders = [ROOT / name for name in ("deploy", "examples", "gateway", "policies")]
    files = [ROOT / name for name in ("CHANGELOG.md", "Dockerfile", "docker-compose.yml")]
    files += [file for each in folders for file in each.rglob("*") if file.suffix in (".py", ".sh", ".yaml")]
    for file in files:
        for name, anchor in re.findall(r"(?<![\w/])docs/([\w.-]+\.md)(?:#([\w-]+))?", file.read_text()):
            assert (DOCS / name).exists(), f"{file}: {name}"
            assert not anchor or anchor in anchors(DOCS / name), f"{file}: {name}#{anchor}"


def test_the_readme_links_every_page():
    assert {ROOT / path for path, _ in links(README)} >= set(PAGES[1:])


@each_page()
def test_every_path_into_the_repository_exists(page):
    """The whole text is searched, so that a path in prose or in an example's comment counts too."""
    text = page.read_text()
    paths = [path.rstrip(".") for path in REPOSITORY_PATH.findall(text)]
    assert [path for path in paths if not any(ROOT.glob(path))] == []
    modules = [ROOT / name.replace(".", "/") for name in re.findall(r"-m ((?:benchmarks|tests)[\w.]+)", text)]
    assert [path for path in modules if not (path.is_dir() or path.with_suffix(".py").exists())] == []


@each_page()
def test_make_targets_exist(page):
    for text in code(page):
        for target in re.findall(r"\bmake ([\w-]+)", text):
            assert f"\n{target}:" in (ROOT / "Makefile").read_text(), target


def commands(command=ANCHORGATE, name=""):
    yield name.strip(), command
    for word, each in getattr(command, "commands", {}).items():
        yield from commands(each, f"{name} {word}")


def flags(command):
    return {"--help", *(flag for option in command.params for flag in (*option.opts, *option.secondary_opts))}


def command_lines(page):
    """The words after `anchorgate`. A span such as `serve --replica` counts too."""
    for text in code(page):
        yield from re.findall(
            r"(?:^|[($|&] ?|sudo |-- |gateway )anchorgate ([^|>&)]*(?:\|\w[^|>&)]*)*)", text
        )
    yield from (span for span in spans(page) if span.split()[0] in ANCHORGATE.commands and " --" in span)


@each_page()
def test_commands_and_their_flags_exist(page):
    for line in command_lines(page):
        own = line.partition(" -- ")[0]  # What follows is another program's command line.
        command, words = ANCHORGATE, re.sub(r"\"[^\"]*\"|'[^']*'", "", own).split()
        while hasattr(command, "commands") and words and words[0][0].isalpha():
            assert words[0] in command.commands, line
            command = command.commands[words.pop(0)]
        assert set(FLAG.findall(" ".join(words))) <= flags(command), line


@each_page()
def test_a_flag_on_its_own_belongs_to_a_command_or_a_benchmark(page):
    known = {flag for _, command in commands() for flag in flags(command)}
    known |= {flag for file in ROOT.glob("benchmarks/**/*.py") for flag in FLAG.findall(file.read_text())}
    assert {span.split()[0] for span in spans(page) if span.startswith("--")} <= known


def test_every_command_is_described():
    text = "\n".join(ALL_CODE)
    assert [
        name for name, _ in commands() if name not in text and name.removesuffix(" list") not in text
    ] == []


def test_the_manual_names_exactly_the_routes_that_there_are(gateway, agent):
    served = {
        (method.upper(), re.sub(r"{\w+}", "[^/]+", path.replace("{path}", ".+")))
        for client in (agent, gateway.operator)
        for path, methods in client.get("/openapi.json").json()["paths"].items()
        for method in methods
    }
    described = set()
    for method, path in {found for text in ALL_CODE for found in ROUTE.findall(text)}:
        meant = {route for takes, route in served if method in ("", takes) and re.fullmatch(route, path)}
        assert meant or re.fullmatch(r"/(proxy|model)/\w+", path), f"{method} {path}"  # a base URL
        described |= meant
    assert described == {route for _, route in served}


def keys(model):
    for name, field in model.model_fields.items():
        yield name
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                yield from keys(kind)


def test_every_setting_is_described():
    """Some sections are described with their topics, to which the settings' page links."""
    pages = [DOCS / name for name in ("settings.md", "mcp.md", "oauth.md", "compaction.md", "budgets.md")]
    words = {word for page in pages for span in spans(page) for word in re.findall(r"\w+", span)}
    assert set(keys(Settings)) - words == set()


def test_the_map_of_the_code_is_whole_and_true():
    named = {span for span in spans(DOCS / "architecture.md") if re.fullmatch(r"[\w/]+(/|\.py)", span)}
    assert {f"{file.parent.name}/" for file in ROOT.glob("gateway/*/__init__.py")} <= named
    assert [
        path for path in named if not (ROOT / path).exists() and not any(ROOT.glob(f"gateway/**/{path}"))
    ] == []
