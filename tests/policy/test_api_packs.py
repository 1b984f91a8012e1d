"""The packs for HTTP APIs, against what real SDKs send and against the SDKs' own lists of routes."""

import json
import re
from functools import cache
from pathlib import Path

import pytest

from gateway.policy import Verdict
from gateway.policy.packs import recognise_url
from tests.policy.policy_kit import judge, load
from tests.rig.sandbox import TOOLS

PACKS = {
    name: f"{name}-api" for name in ("gmail", "slack", "telegram", "stripe", "twilio", "github", "gitlab")
}
PACKS |= {"calendar": "google-calendar-api", "outlook": "outlook-api"}
BOUND_ONLY = ("github", "gitlab", "outlook", "twilio")
CASES = [json.loads(line) for line in Path(__file__).with_name("sdk-routes.ndjson").read_text().splitlines()]

needs_sdks = pytest.mark.skipif(
    not (TOOLS / "sdks/installed.txt").exists(), reason="needs the SDKs that .ci/tools installs"
)


@cache
def secretary():
    return load({"include": ["secretary"], "packs": {name: PACKS[name] for name in BOUND_ONLY}})


@cache
def renamed():
    return load({"packs": {f"my-{name}": pack for name, pack in PACKS.items()}})


def verdict(service, method, path, **more):
    """It is the same under the usual name and under one that a pack is bound to."""
    usual = judge(secretary(), tool=service, method=method, path=path, **more)
    bound = judge(renamed(), tool=f"my-{service}", method=method, path=path, **more)
    assert (usual.verdict, usual.rules) == (bound.verdict, bound.rules), (method, path)
    return usual.verdict


def test_what_the_sdks_sent_runs_unasked_only_if_it_reads():
    expected = {"read": "allow", "dangerous": "approve", "harmless": "approve", "setup": "deny"}
    for case in CASES:
        [(method, target)] = case["requests"]
        _, _, service, path = target.split("/", 3)
        # One change was recorded only as far as the read that comes before it.
        kind = "read" if "create_issue" in case["call"] else case["kind"]
        kind = "dangerous" if path == "getUpdates" else kind  # It takes messages away from a bridge.
        assert verdict(service, method, f"/{path}") == expected[kind], case


@pytest.mark.parametrize("base", [{"include": ["secretary"]}, {"packs": {"telegram": "telegram-api"}}])
def test_an_agent_takes_a_bots_messages_unasked_only_if_the_operator_says_so(base):
    def unasked(policy):
        paths = ("/getUpdates", "/GETUPDATES/", "/setWebhook", "/deleteWebhook", "/logOut", "/close")
        decisions = {path: judge(policy, tool="telegram", method="GET", path=path) for path in paths}
        return [path for path, decision in decisions.items() if decision.verdict is Verdict.ALLOW]

    assert unasked(load(base)) == []
    assert unasked(load(base | {"overrides": [{"id": "telegram-poll", "class": "local"}]})) == ["/getUpdates"]


def test_a_further_service_stays_closed_until_its_pack_is_bound():
    policy = load({"include": ["secretary"]})
    for tool, path in (("github", "/repos/acme/site"), ("twilio", "/2010-04-01/Accounts/AC1/Messages.json")):
        assert judge(policy, tool=tool, method="GET", path=path).verdict is Verdict.DENY


ROUTES = """
    approve gmail GET /gmail/v1/users/me/messages/send
    approve gmail PUT /upload/gmail/v1/users/me/drafts/send?uploadType=media
    approve gmail POST /resumable/upload/gmail/v1/users/me/messages/SEND/
    approve gmail PUT /upload/gmail/v1/users/me/drafts/r-7?uploadType=resumable&upload_id=a
    approve gmail GET /gmail/v1/users/me/messages?uploadId=a
    approve gmail POST /batch
    approve gmail GET /batch/gmail/v1
    deny calendar POST /batch/calendar/v3
    allow outlook POST /v1.0/me/messages
    approve outlook GET /v1.0/me/messages/AAMk=/send
    approve outlook POST /v1.0/me/SendMail
    approve outlook POST /v1.0/$batch
    deny outlook POST /v1.0/me/messages('AAMk=')/send
    deny outlook POST /v1.0/me/messages/AAMk=/microsoft.graph.send
    deny outlook POST /v1.0/me/mailFolders/inbox/messages
    approve slack GET /chat.postMessage?channel=C1
    deny slack POST /auth.test/chat.postMessage
    approve telegram GET /sendphoto
    approve telegram GET /getManagedBotToken
    deny telegram POST /?method=sendMessage
    approve stripe POST /v1/invoices/create_preview/pay
    approve stripe DELETE /v1/invoices/create_preview/
    deny stripe GET /v1/issuing/cards/ic_1?expand[]=number
    allow twilio GET /2010-04-01/Accounts/AC1/Usage/Records/Today.json
    approve twilio POST /2010-04-01/Accounts/AC1/Messages
    approve twilio POST /2010-04-01/Accounts/AC1.json
    deny twilio GET /2010-04-01/Accounts.json
    allow github GET /repositories/7/issues?page=2
    allow github GET /repos/acme/hooks/issues
    approve github GET /orgs/acme/hooks
    approve github GET /repositories/7/environments/live/variables
    approve github POST /repos/acme/site/issues
    approve github POST /graphql
    allow gitlab GET /api/v4/projects/7/merge_requests/8/notes
    allow gitlab GET /projects/7/pipelines/8/jobs
    approve gitlab PUT /api/v4/projects/7/merge_requests/8/merge
    deny gitlab GET /api/v4/groups/7/variables
    deny gitlab GET /api/v4/projects/7/triggers
"""


def test_a_send_or_a_secret_does_not_pass_as_a_read():
    for expected, *request in map(str.split, ROUTES.strip().splitlines()):
        assert verdict(*request) == expected, request


@pytest.mark.parametrize(
    ("url", "pack"),
    [
        ("https://gmail.googleapis.com/", "gmail-api"),
        ("https://www.googleapis.com/calendar/v3?key=a", "google-calendar-api"),
        ("https://Slack.com/api/", "slack-api"),
        ("https://api.telegram.org/bot4711:abc", "telegram-api"),
        ("https://graph.microsoft.com", "outlook-api"),
        ("https://api.stripe.com", "stripe-api"),
        ("https://AC1:secret@api.twilio.com", "twilio-api"),
        ("https://github.acme.example/api/v3", "github-api"),
        ("https://gitlab.acme.example/api/v4", "gitlab-api"),
        ("https://api.stripe.com.other.example", None),
        ("https://hooks.slack.com/services/T1/B1/a", None),
    ],
)
def test_a_service_is_recognised_by_its_url(url, pack):
    assert recognise_url(url) == pack


def installed(pattern):
    return [file.read_text() for file in TOOLS.glob(f"sdks/lib/python*/site-packages/{pattern}")]


def discovered(resource):
    for method in resource.get("methods", {}).values():
        uploads = (each["path"] for each in method.get("mediaUpload", {}).get("protocols", {}).values())
        for path in (f"/{method['path']}", *uploads):
            yield method["id"], method["httpMethod"], re.sub(r"\{.*?\}", "7", path)
    for each in resource.get("resources", {}).values():
        yield from discovered(each)


@needs_sdks
@pytest.mark.parametrize(
    ("service", "version", "private"),
    [
        ("gmail", "v1", r"(drafts|labels)\.(create|update|patch)|(messages|threads)\.(modify|trash|untrash)"),
        ("calendar", "v3", r"freebusy\.query"),
    ],
)
def test_every_method_in_googles_discovery_document_has_its_class(service, version, private):
    [document] = installed(f"googleapiclient/discovery_cache/documents/{service}.{version}.json")
    methods = list(discovered(json.loads(document)))
    assert len(methods) > 30
    for name, method, path in methods:
        runs = method == "GET" or re.fullmatch(rf"{service}(\.users)?\.({private})", name)
        assert verdict(service, method, path) == ("allow" if runs else "approve"), (name, path)


@needs_sdks
def test_of_all_that_stripes_sdk_can_send_only_reads_run_unasked():
    calls = re.findall(r'_request\(\s*"(\w+)",\s*"([^"]+)"', "".join(installed("stripe/_*_service.py")))
    routes = {(method.upper(), re.sub(r"\{.*?\}", "7", path)) for method, path in calls}
    running = {route for route in routes if verdict("stripe", *route) is Verdict.ALLOW}
    assert {route for route in running if route[0] != "GET"} == {("POST", "/v1/invoices/create_preview")}
    assert len(running) > 0.9 * sum(method == "GET" for method, _ in routes) > 100


@needs_sdks
def test_of_all_that_slacks_sdk_can_send_only_reads_run_unasked():
    [client] = installed("slack_sdk/web/client.py")
    verdicts = {
        name: verdict("slack", "POST", f"/{name}") for name in re.findall(r'api_call\(\s*"([\w.]+)"', client)
    }
    reading = (
        r".*\.(list|info|\w+Info|get\w*|lookup\w*|history|replies|members|test|validate|identity|context)"
    )
    others = {
        name for name, its in verdicts.items() if its is Verdict.ALLOW and not re.fullmatch(reading, name)
    }
    assert others == {
        *(
            "search.all",
            "search.files",
            "search.messages",
            "users.conversations",
            "stars.add",
            "stars.remove",
        ),
        *("conversations.open", "conversations.close", "conversations.mark"),
    }
    assert verdicts["files.getUploadURLExternal"] is Verdict.APPROVE
    everyday = (
        "chat.",
        "files.",
        "pins.",
        "reactions.",
        "reminders.",
        "search.",
        "usergroups.",
        "bookmarks.",
    )
    assert [name for name, its in verdicts.items() if name.startswith(everyday) and its is Verdict.DENY] == []
