"""The official SDKs, set up by the manual's recipes, through a real gateway with the starter policy."""

import json
import re
import subprocess
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
import yaml

from tests import ROOT
from tests.manual.manual_kit import DOCS, blocks
from tests.rig import Gateway, Upstream
from tests.rig.python_programs import start_python
from tests.rig.sandbox import needs_sandbox, private_network

pytestmark = needs_sandbox

PAGE = DOCS / "services.md"
KEY = "the-services-own-key-7f3a9c"
# It follows a recipe, and evaluates each line of its input.
PROMPT = """
import json, sys
for line in sys.stdin:
    try:
        answer = {"value": str(eval(line))}
    except Exception as error:
        answer = {"raised": type(error).__name__, "text": str(error), "problem": problem(error)}
    print(json.dumps(answer), flush=True)
"""
MESSAGES = "gmail.users().messages()"
SDKS = {
    "google": SimpleNamespace(
        read=(f"{MESSAGES}.list(userId='me').execute(num_retries=2)", "/gmail/v1/users/me/messages"),
        send=(
            f"{MESSAGES}.send(userId='me', body={{'raw': 'VG86IGFAYi5jCg=='}}).execute(num_retries=2)",
            "/gmail/v1/users/me/messages/send",
        ),
        denied=f"{MESSAGES}.delete(userId='me', id='keep').execute(num_retries=2)",
        raises=("HttpError", "HttpError"),
    ),
    "slack_sdk": SimpleNamespace(
        read=("slack.auth_test()", "/api/auth.test"),
        send=("slack.chat_postMessage(channel='C1', text='こんにちは')", "/api/chat.postMessage"),
        denied="slack.api_call('tooling.tokens.rotate')",
        raises=("SlackApiError", "SlackApiError"),
    ),
    "stripe": SimpleNamespace(
        read=("stripe.v1.customers.list({'expand': ['data.subscriptions']})", "/v1/customers"),
        send=("stripe.v1.refunds.create({'charge': 'ch_1', 'amount': 500})", "/v1/refunds"),
        denied="stripe.v1.issuing.cards.list()",
        raises=("APIError", "PermissionError"),
    ),
}


@pytest.fixture(scope="module")
def lasting_upstream():
    with private_network(), closing(Upstream()) as upstream:
        yield upstream


@pytest.fixture(scope="module")
def lasting_gateway(tmp_path_factory, lasting_upstream):
    written = [re.sub(r"https://[\w.]+", lasting_upstream.url, text) for text in blocks(PAGE, "yaml")]
    listed = (yaml.safe_load(text).get("upstreams", {}) for text in written)
    upstreams = {name: its for each in listed for name, its in each.items()}
    settings = json.dumps({"wait": "0s", "upstreams": upstreams})
    starter = (ROOT / "gateway/state/home/starter/policy.yaml").read_text()
    policy = starter.replace("\ndeny:", "\ndeny:\n  - {id: keep, match: {path: '**/keep'}}")
    keys = dict.fromkeys(re.findall(r"\$\{(\w+)\}", settings), KEY)
    with closing(Gateway(tmp_path_factory.mktemp("home"), settings, policy, keys)) as gateway:
        yield gateway.start()


@pytest.fixture
def python(gateway, agent, tmp_path):
    """Runs an SDK's recipe, and gives a function that evaluates an expression after it."""

    @contextmanager
    def python(package):
        [recipe] = [text for text in blocks(PAGE, "python") if f"from {package}" in text]
        variables = {"ANCHORGATE_URL": gateway.agent_url, "ANCHORGATE_AGENT_TOKEN": agent.token}
        with start_python("sdks", tmp_path, variables, ["-c", recipe + PROMPT], subprocess.PIPE) as process:

            def evaluate(expression):
                print(expression, file=process.stdin, flush=True)
                answer = process.stdout.readline()
                assert answer, process.stderr.read()
                return json.loads(answer)

            yield evaluate

    return python


def sent(upstream):
    return [seen.target.partition("?")[0] for seen in upstream.seen]


@pytest.mark.parametrize("package", SDKS)
def test_a_read_runs_and_a_send_runs_once_after_its_approval(package, python, gateway, agent, upstream):
    sdk = SDKS[package]
    (read, read_path), (send, send_path) = sdk.read, sdk.send
    upstream.on(read_path)(lambda request: request.reply({"ok": True, "note": "KUMQUAT"}))
    with python(package) as evaluate:
        assert "KUMQUAT" in evaluate(read)["value"]

        held = evaluate(send)
        [card] = gateway.cards(agent)
        assert (held["raised"], held["problem"]["approval_id"], card["attempts"]) == (
            sdk.raises[0],
            card["id"],
            1,
        )
        assert "approval" in held["text"]
        assert card["id"] in held["text"]

        gateway.approve(card["id"])
        assert "value" in evaluate(send)

        again = evaluate(send)["problem"]["approval_id"]
        gateway.operator.post(f"/v1/approvals/{again}/reject", json={"note": "Once is enough."})
        rejected, denied = evaluate(send), evaluate(sdk.denied)

    assert (rejected["raised"], rejected["problem"]["code"]) == (sdk.raises[1], "rejected")
    assert "Once is enough." in rejected["text"]
    assert (denied["raised"], denied["problem"]["code"]) == (sdk.raises[1], "denied")
    assert sent(upstream) == [read_path, send_path]
    assert {seen.headers["authorization"] for seen in upstream.seen} == {f"Bearer {KEY}"}
    assert len(gateway.records(kind="call", agent=agent.name)) == 6, "the SDK has retried a refusal"


@pytest.mark.parametrize("package", SDKS)
def test_an_sdks_own_retries_never_send_twice(package, python, gateway, agent, upstream):
    (read, read_path), (send, send_path) = SDKS[package].read, SDKS[package].send
    retries_5xx = package != "slack_sdk"
    statuses = iter([503, 200])
    upstream.on(read_path)(lambda request: request.reply({"ok": True, "error": {}}, next(statuses)))
    with python(package) as evaluate:
        assert evaluate(read).get("problem", "ran") == ("ran" if retries_5xx else None)

        upstream.on(send_path)(lambda request: request.reply({"error": {"message": "Down."}}, 503))
        gateway.approve(evaluate(send)["problem"]["approval_id"])
        failed = evaluate(send)["problem"]
        assert (failed and failed["code"]) == ("approval_pending" if retries_5xx else None)
        assert sent(upstream).count(send_path) == 1

        upstream.on(send_path)(lambda request: setattr(request, "close_connection", True))
        gateway.approve(evaluate(send)["problem"]["approval_id"])
        assert evaluate(send)["problem"]["code"] == "outcome_unknown"

    assert sent(upstream).count(send_path) == 2
    assert gateway.cards(agent) == []


def test_googles_other_ways_to_send_do_not_pass_as_reads(python, gateway, agent, upstream):
    http = "sys.modules['googleapiclient.http']"
    mail = f"{http}.MediaInMemoryUpload(b'To: a@example.com\\n\\nHello', 'message/rfc822', resumable=%s)"
    send = f"{MESSAGES}.send(userId='me', body={{'threadId': '7'}}, media_body={mail})"
    batch = (
        f"[(it := gmail.new_batch_http_request()).add({MESSAGES}.send(userId='me', body={{}})), it.execute()]"
    )
    with python("google") as evaluate:
        assert "value" in evaluate("calendar.freebusy().query(body={'items': []}).execute()")
        assert "value" in evaluate("calendar.events().list(calendarId='ja#holiday@group.example').execute()")
        assert "value" in evaluate(
            f"gmail.users().drafts().create(userId='me', media_body={mail % False}).execute()"
        )
        tried = [f"{send % True}.execute()", batch, f"{MESSAGES}.list(userId='me', q='a' * 3000).execute()"]
        codes = [evaluate(each)["problem"]["code"] for each in tried]
        assert codes == ["unpassed_header", "token_in_call", "unpassed_header"]

        # The SDK draws a new boundary each time, which must not make a new card.
        gateway.approve(evaluate(f"{send % False}.execute()")["problem"]["approval_id"])
        assert "value" in evaluate(f"{send % False}.execute()")

    assert sent(upstream) == [
        "/calendar/v3/freeBusy",
        "/calendar/v3/calendars/ja%23holiday@group.example/events",
        "/upload/gmail/v1/users/me/drafts",
        "/upload/gmail/v1/users/me/messages/send",
    ]
