"""What the commands that ask the operator's API have in common, against a stand-in for it."""

import json

import pytest

from tests.rig import anchorgate

GROUPS = ["approvals", "holds", "alerts", "pins", "tools"]


@pytest.fixture
def run(upstream, tmp_path):
    environment = {"ANCHORGATE_HOME": str(tmp_path), "ANCHORGATE_TOKEN": "secret"}
    return lambda group, *words: anchorgate(group, "--url", upstream.url, *words, env=environment)


@pytest.mark.parametrize("group", GROUPS)
def test_a_group_without_a_command_lists_every_page(run, upstream, group):
    pages = [{"items": [1, 2], "next": "2"}, {"items": [3], "next": None}]
    upstream.on(f"/v1/{group}")(lambda handler: handler.reply(pages["after=2" in handler.path]))
    assert json.loads(run(group, "--json").stdout) == {"items": [1, 2, 3]}


def test_an_empty_list_says_so_and_a_refusal_gives_its_reason(run, upstream):
    upstream.on("/v1/holds")(lambda handler: handler.reply({"items": [], "next": None}))
    upstream.on("/v1/pins")(lambda handler: handler.reply({"detail": "Not now."}, 503))
    assert run("holds", "list").stdout == "There are none.\n"
    refused = run("pins", "list", "--json")
    assert (refused.returncode, refused.stdout, refused.stderr) == (1, "", "Not now.\n")


def test_a_card_spells_out_what_could_be_missed_or_mistaken(run, upstream):
    card = dict.fromkeys(["suspect", "previous_id", "previous"]) | {"id": "t1", "state": "accepted"}
    card |= {"upstream": "wiki", "tool": "read", "definition": "ex\u0430mple.com\x1b[2J\nt2  accepted"}
    upstream.on("/v1/tools/t1")(lambda handler: handler.reply(card))
    shown = run("tools", "show", "t1").stdout.splitlines()
    assert shown == ["t1  accepted  wiki.read", r"│+ex\u0430mple.com\x1b[2J", "│+t2  accepted", ""]


def test_a_table_joins_a_list_and_leaves_null_empty(run, upstream):
    pin = dict.fromkeys(["agent", "tool", "until", "note"]) | {"id": "p1", "classes": ["a", "b"], "keep": []}
    upstream.on("/v1/pins")(lambda handler: handler.reply({"items": [pin], "next": None}))
    assert run("pins").stdout.splitlines()[1].split() == ["p1", "all", "a,", "b", "all", "removed"]


def test_an_id_cannot_lead_to_another_route(run, upstream):
    run("holds", "--json", "discard", "../../resume?")
    assert [seen.target for seen in upstream.seen] == ["/v1/holds/..%2F..%2Fresume%3F/discard"]


def test_a_usage_error_comes_before_the_need_for_a_token(tmp_path):
    assert anchorgate("pins", "add", "--home", tmp_path).returncode == 2
    refused = anchorgate("pins", "add", "--class", "billing", "--home", tmp_path)
    assert (refused.returncode, refused.stderr) == (
        1,
        "This needs an operator's token: set ANCHORGATE_TOKEN.\n",
    )
