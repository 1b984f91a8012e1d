"""JSON5 and YAML settings are changed without a loss of comments, layout or other keys."""

import json
from copy import deepcopy
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway.connect.plan import Change
from gateway.harnesses.settings_files import CannotConnect, parse, render, table

JSON5, YAML = Path("openclaw.json"), Path("config.yaml")
TEXTS = {
    "json5": (
        JSON5,
        """// one
{
  name: 'it\\'s // not a comment',  // two
  plugins: {
    allow: ["a", /* three */ "b",],
    entries: {},
  },
  /* four, with } */
  servers: { old: { command: "x" }, "k\\u0065pt": 0x10 }  // five
}
""",
    ),
    "yaml": (
        YAML,
        """# one
name: "it's # not a comment"  # two
plugins:
    allow:
    -   a  # three
    # four, with -
    - b
    entries:

servers:
  old:
    command: |
      x
  kept: 0x10  # five
""",
    ),
}
COMMENTS = ("one", "not a comment", "two", "three", "four", "five", "0x10")


def connected(file, text):
    data = parse(file, text)
    table(data, "plugins").setdefault("allow", []).append("ours")
    table(data, "plugins", "entries", "ours")["enabled"] = True
    table(data, "servers")["old"] = {"url": "http://127.0.0.1:1/mcp/old", "headers": {"a": "b: #c"}}
    return data, render(file, data, text)


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n"), str.rstrip])
@pytest.mark.parametrize("kind", TEXTS)
def test_an_edit_keeps_comments_and_the_way_the_file_was_saved(kind, saved):
    file, text = TEXTS[kind][0], saved(TEXTS[kind][1])
    data, edited = connected(file, text)

    assert parse(file, edited) == data
    assert [each for each in COMMENTS if each not in edited] == []
    assert edited[0] == text[0] and edited.count("\r\n") in (0, edited.count("\n"))


@pytest.mark.parametrize("kind", TEXTS)
def test_an_undo_keeps_a_later_edit(kind):
    file, text = TEXTS[kind]
    _, edited = connected(file, text)
    later = render(file, {**parse(file, edited), "later": 1}, edited)

    undone = Change(file, None, text, edited, is_settings=True).reverted(later)

    assert parse(file, undone) == {**parse(file, text), "later": 1}
    assert [each for each in COMMENTS if each not in undone] == []


def test_an_undo_works_after_the_harness_has_rewritten_its_yaml():
    _, edited = connected(*TEXTS["yaml"])
    rewritten = yaml.safe_dump(yaml.safe_load(edited), indent=6)
    undone = Change(YAML, None, TEXTS["yaml"][1], edited, is_settings=True).reverted(rewritten)
    assert parse(YAML, undone) == parse(*TEXTS["yaml"])


@pytest.mark.parametrize(
    ("file", "text"),
    [
        *((file, text) for file in (JSON5, YAML) for text in (None, "", "\n", "{}", "{\n}\n")),
        (JSON5, "{ // empty\n}"),
        (YAML, "# only: comments\n"),
        (YAML, "---\nplugins: ~\n...\n"),
        (YAML, "plugins: {allow: [a]}  # flow\n"),
        (YAML, "base: &base\n  entries: {x: 1}\nservers: {}\nother: *base\n"),
    ],
)
def test_any_start_will_do(file, text):
    data, edited = connected(file, text)
    assert parse(file, edited) == data


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        (JSON5, "{a: 1,\n b c}", "line 2"),
        (JSON5, "{a: 1, a: 2}", "given twice"),
        (JSON5, "[1]", "expected an object"),
        (YAML, "a: 1\n  b: 2\n", "config.yaml:2"),
        (YAML, "a: !!python/object:os.system x\n", "config.yaml"),
    ],
)
def test_a_broken_file_is_refused_with_its_cause(file, text, cause):
    with pytest.raises(CannotConnect, match=cause):
        parse(file, text)


KEYS = st.sampled_from(["a", "b", "c d", "on", "é", "1"])
VALUES = st.recursive(
    st.sampled_from([None, True, 2, "", "x", "no", "a: b", "two\nlines\n", "// #", "-"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
TABLES = st.dictionaries(KEYS, VALUES, max_size=4)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(TABLES, TABLES, st.sampled_from([None, 2, 4]), st.sampled_from([None, True, False]))
def test_any_settings_can_become_any_others(old, new, indent, flow):
    assert json.loads(render(JSON5, deepcopy(new), json.dumps(old, indent=indent))) == new
    text = yaml.safe_dump(json.loads(json.dumps(old)), indent=indent, default_flow_style=flow)
    assert parse(YAML, render(YAML, json.loads(json.dumps(new)), text)) == new
