"""What a service reads in more ways than one: the names of fields, and headers."""

import pytest

from gateway.policy import Verdict
from gateway.policy.headers import to_pass
from tests.policy.policy_kit import judge, load

SECRETARY = load({"include": ["secretary"]})
MODIFY = "/gmail/v1/users/me/messages/1/modify"


@pytest.mark.parametrize(
    "call",
    [
        {"args": {"add_label_ids": ["TRASH"]}},
        {"args": {"addLabelIds": ["STARRED"], "add_label_ids": ["TRASH"]}},
        {"args": {"add_label_ids": ["STARRED"], "addLabelIds": ["SPAM"]}},
        {"args": {"addLabelIds": ["STARRED"]}, "query": "add_label_ids=TRASH"},
    ],
)
def test_a_restriction_sees_both_of_googles_spellings(call):
    assert judge(SECRETARY, tool="gmail", method="POST", path=MODIFY, **call).verdict is Verdict.APPROVE


@pytest.mark.parametrize(
    "written", [{"eventBody": {"guestList": "all"}}, {"event_body": {"guest_list": "all"}}]
)
@pytest.mark.parametrize(
    "call",
    [
        {"args": {"event_body": {"guestList": "all"}}},
        {"args": {"eventBody": [{"guest_list": "all"}]}},
        {"query": "event_body.guest_list=all"},
        {"query": "eventBody[guest_list]=all"},
    ],
)
def test_an_operators_rule_does_too_at_any_depth(written, call):
    policy = load({"unmatched": "approve", "deny": [{"id": "no", "match": {"args": written}}]})
    assert judge(policy, **call).rules == ("no",)


@pytest.mark.parametrize(
    ("args", "verdict"),
    [
        ({"chatId": "1"}, Verdict.ALLOW),
        ({"chatId": "1", "chat_id": "1"}, Verdict.ALLOW),
        ({"chatId": "1", "chat_id": "2"}, Verdict.DENY),
        ({"chat_id": "1"}, Verdict.DENY),  # A service that knows one spelling would ignore it.
        ({"chatId": "1", "_chatId": "2"}, Verdict.ALLOW),
    ],
)
def test_a_permission_must_hold_for_every_spelling(args, verdict):
    policy = load({"actions": [{"id": "a", "class": "local", "match": {"args": {"chatId": "1"}}}]})
    assert judge(policy, args=args).verdict is verdict


@pytest.mark.parametrize(
    "name",
    [
        *(
            "stripe-account",
            "stripe-context",
            "stripe-anything-new",
            "xero-tenant-id",
            "paypal-auth-assertion",
        ),
        *("x-goog-user-project", "openai-organization", "on-behalf-of", "x-anchormailbox", "as-user", "sudo"),
        *(
            "dropbox-api-select-user",
            "dropbox-api-arg",
            "x-http-method-override",
            "x-dry-run",
            "x_account_id",
        ),
    ],
)
def test_a_header_that_selects_is_passed_if_listed_and_otherwise_refused(name):
    assert name in to_pass("POST", {name: "1"}, "stripe", {name}, {})
    with pytest.raises(ValueError, match="changes what this call means"):
        to_pass("POST", {name: "1"}, "stripe", (), {})


def test_what_an_sdk_says_of_itself_is_dropped_and_its_api_version_is_passed():
    sent = dict.fromkeys(
        (
            *("stripe-version", "notion-version", "x-github-api-version", "x-stripe-client-user-agent"),
            *(
                "x-stripe-client-telemetry",
                "x-goog-api-client",
                "x-stainless-runtime-version",
                "authorization",
            ),
            *("x-app-version", "sec-fetch-site", "amz-sdk-invocation-id", "cookie", "host", "content-length"),
        ),
        "1",
    )
    assert to_pass("POST", sent, "stripe", (), {}) == {
        "stripe-version",
        "notion-version",
        "x-github-api-version",
    }


def test_a_header_that_the_gateway_sets_is_never_replaced_in_silence():
    fixed = {"stripe-account": "acct_1"}
    assert to_pass("GET", fixed, "stripe", (), fixed) == frozenset()
    with pytest.raises(ValueError, match="another value"):
        to_pass("GET", {"stripe-account": "acct_2"}, "stripe", (), fixed)


def test_a_rule_can_match_a_header_which_no_argument_can_stand_in_for():
    policy = load({"actions": [{"id": "a", "class": "read", "match": {"headers": {"X-Account": "7"}}}]})
    calls = [{"headers": {"x-account": "7"}}, {"headers": {"x-account": "8"}}, {"args": {"X-Account": "7"}}]
    assert [judge(policy, **call).verdict for call in calls] == [Verdict.ALLOW, Verdict.DENY, Verdict.DENY]
