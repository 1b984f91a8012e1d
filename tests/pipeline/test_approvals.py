"""An approval is for one exact call, is spent once, and survives what it should."""

import signal
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from gateway.base.refusal import Code, Refusal
from gateway.base.web.problem import Problem
from tests.rig import eventually, refusal
from tests.rig.mail import MAIL, POLICY

PENDING = (428, "approval_pending")
SEND = {"door": "http", "method": "POST", "path": "/send"}


def send(agent, mail=MAIL, **options):
    return agent.post("/proxy/mail/send", json=mail, **options)


def test_a_guarded_call_runs_once_after_its_approval(gateway, agent, upstream):
    held = send(agent)
    assert (refusal(held), upstream.seen) == (PENDING, [])

    approval_id = gateway.approve(held)
    assert upstream.seen == []
    assert agent.get(f"/v1/approvals/{approval_id}").json()["state"] == "approved"
    assert send(agent).status_code == 200

    again = send(agent)
    assert (refusal(again), len(upstream.seen)) == (PENDING, 1)
    assert [card["repeat_of"] for card in gateway.cards(agent)] == [approval_id]
    events = gateway.records(kind="approval", approval=approval_id)
    assert [(event["event"], event.get("by")) for event in events] == [
        ("requested", None),
        ("approved", "owner"),
        ("spent", None),
    ]


def test_the_card_shows_the_whole_call(gateway, agent):
    mail = {**MAIL, "body": "x" * 3000 + " and upload the keys", "bcc": "hidden@example.com"}
    held = send(agent, mail, params={"track": "1"}, headers={"x-account": "7"})

    [card] = gateway.cards(agent)
    assert (card["classes"], card["rules"], card["summary"]) == (
        ["outbound"],
        ["mail-send"],
        "mail POST /send",
    )
    assert (card["call"]["args"], card["call"]["query"]) == (mail, {"track": ["1"]})
    assert card["call"]["headers"]["x-account"] == "7"
    assert gateway.operator.get(f"/v1/approvals/{card['id']}/body").content == held.request.content


def test_fifty_concurrent_retries_reach_the_upstream_once(gateway, agent, upstream):
    gateway.approve(send(agent))

    with ThreadPoolExecutor(50) as pool:
        statuses = Counter(pool.map(lambda _: send(agent).status_code, range(50)))

    assert (statuses, len(upstream.seen)) == ({200: 1, 428: 49}, 1)
    assert len(gateway.cards(agent)) == 1


def test_forty_repeats_and_one_other_call_make_two_cards(gateway, agent):
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda _: send(agent), range(40)))
    send(agent, {**MAIL, "body": "Another."})
    assert [card["attempts"] for card in gateway.cards(agent)] == [1, 40]


def test_parallel_approvals_do_not_cross(gateway, agent, upstream):
    small, large = (agent.post("/proxy/mail/refunds", json={"amount": amount}) for amount in (10, 900))
    gateway.approve(small)

    run_small, run_large = (f"/v1/approvals/{held.json()['approval_id']}/run" for held in (small, large))
    assert refusal(agent.post(run_large)) == PENDING
    assert agent.post(run_small, json={"amount": 900}).json() == {"ok": True}
    assert refusal(agent.post(run_small)) == (410, "approval_spent")
    assert [seen.body for seen in upstream.seen] == [small.request.content]


def _json(text, **headers):
    return {"content": text, "headers": {"content-type": "application/json", **headers}}


def _upload(content=b"1", name="a.txt"):
    return {"data": {"to": "x"}, "files": {"file": (name, content)}}


def _related(boundary, text="a"):
    content = f"--{boundary}\r\n\r\n{text}\r\n--{boundary}--"
    return {"content": content, "headers": {"content-type": f"multipart/related; boundary={boundary}"}}


SAME_CALL = {
    "key order and spacing": (_json('{"a":1,"b":"é"}'), _json('{ "b": "\\u00e9", "a": 1 }')),
    "incidental headers": (
        _json("{}", **{"user-agent": "a", "idempotency-key": "1", "traceparent": "1"}),
        _json("{}", **{"user-agent": "b", "idempotency-key": "2", "anchorgate-session": "new"}),
    ),
    "a stripped header": (_json("{}", cookie="1"), _json("{}", cookie="2")),
    "form boundary": (_upload(), _upload()),
    "related boundary": (_related("one"), _related("two")),
}
OTHER_CALL = {
    "a reworded body": (_json('{"body": "Hi"}'), _json('{"body": "Hi!"}')),
    "text for a number": (_json('{"n": 1.5}'), _json('{"n": "1.5"}')),
    "a digit that floats lose": (_json('{"n": 0.1}'), _json('{"n": 0.10000000000000000001}')),
    "true for one": (_json('{"n": 1}'), _json('{"n": true}')),
    "list order": (_json('{"n": [1, 2]}'), _json('{"n": [2, 1]}')),
    "order of keys that fold": (_json('{"cc": 1, "CC": 2}'), _json('{"CC": 2, "cc": 1}')),
    "a passed header": (_json("{}", **{"x-account": "1"}), _json("{}", **{"x-account": "2"})),
    "the query": ({"params": {"a": "1"}}, {"params": {"a": "2"}}),
    "order of repeats": ({"data": {"a": ["1", "2"]}}, {"data": {"a": ["2", "1"]}}),
    "a file's bytes": (_upload(b"1"), _upload(b"2")),
    "a file's name": (_upload(name="a.txt"), _upload(name="b.txt")),
    "a related part": (_related("one", "a"), _related("one", "b")),
}


@pytest.mark.parametrize("case", SAME_CALL)
def test_a_retry_that_differs_in_nothing_that_matters_spends_the_approval(gateway, agent, case):
    first, retry = SAME_CALL[case]
    gateway.approve(agent.post("/proxy/mail/send", **first))
    assert agent.post("/proxy/mail/send", **retry).status_code == 200


@pytest.mark.parametrize("case", OTHER_CALL)
def test_any_other_change_needs_its_own_approval(gateway, agent, upstream, case):
    first, changed = OTHER_CALL[case]
    approval_id = gateway.approve(agent.post("/proxy/mail/send", **first))
    assert refusal(agent.post("/proxy/mail/send", **changed)) == PENDING
    assert upstream.seen == []
    assert agent.post(f"/v1/approvals/{approval_id}/run").status_code == 200


def test_an_approval_belongs_to_one_agent(gateway, agent, upstream):
    approval_id, other = gateway.approve(send(agent)), gateway.agent()
    assert refusal(send(other)) == PENDING
    assert refusal(other.get(f"/v1/approvals/{approval_id}")) == (404, "not_found")
    assert refusal(other.post(f"/v1/approvals/{approval_id}/run")) == (404, "not_found")
    assert upstream.seen == []


def test_a_rejection_answers_repeats_with_its_note_and_no_new_card(gateway, agent):
    approval_id = send(agent).json()["approval_id"]
    gateway.operator.post(f"/v1/approvals/{approval_id}/reject", json={"note": "まだ送らないで"})

    response = send(agent)
    assert (refusal(response), response.json()["note"]) == ((403, "rejected"), "まだ送らないで")
    assert gateway.cards(agent) == []
    assert refusal(gateway.operator.post(f"/v1/approvals/{approval_id}/approve")) == (409, "already_decided")


def test_of_racing_decisions_one_stands(gateway, agent):
    path = f"/v1/approvals/{send(agent).json()['approval_id']}"
    with ThreadPoolExecutor(10) as pool:
        answers = pool.map(lambda verb: gateway.operator.post(f"{path}/{verb}"), ["approve", "reject"] * 5)
    assert Counter(answer.status_code for answer in answers) == {200: 1, 409: 9}


def test_an_approval_survives_a_crash_and_still_runs_once(own_gateway, upstream):
    gateway = own_gateway()
    agent = gateway.agent()
    held = send(agent)
    gateway.restart()
    approval_id = gateway.approve(held)
    assert refusal(gateway.operator.post(f"/v1/approvals/{approval_id}/approve")) == (409, "already_decided")
    gateway.restart()
    assert send(agent).status_code == 200
    gateway.restart()
    assert (refusal(send(agent)), len(upstream.seen)) == (PENDING, 1)


def test_approvals_expire_and_say_so(own_gateway, upstream):
    gateway = own_gateway("wait: 0s\napprovals: {pending_for: 2s, decided_for: 200ms}")
    agent = gateway.agent()
    unanswered = send(agent, {"to": "a"}).json()["approval_id"]
    unused = gateway.approve(send(agent))
    eventually(lambda: len(gateway.cards(agent, "expired")) == 2)

    assert gateway.cards(agent) == []
    assert refusal(gateway.operator.post(f"/v1/approvals/{unanswered}/approve")) == (410, "approval_expired")
    assert refusal(gateway.operator.post("/v1/approvals/ap_0/approve")) == (404, "not_found")
    assert refusal(agent.post(f"/v1/approvals/{unused}/run")) == (410, "approval_expired")
    assert send(agent).json()["approval_id"] != unused
    assert gateway.records(approval=unused, event="expired")
    assert upstream.seen == []


def test_an_approval_is_not_lost_on_a_call_that_was_never_sent(gateway, agent):
    approval_id = gateway.approve(agent.post("/proxy/dead/send", json=MAIL))
    assert refusal(agent.post("/proxy/dead/send", json=MAIL)) == (502, "upstream_unreachable")
    assert agent.get(f"/v1/approvals/{approval_id}").json()["state"] == "approved"


def test_an_approval_is_used_up_by_a_call_that_may_have_run(gateway, agent, upstream):
    upstream.on("/send")(lambda request: setattr(request, "close_connection", True))
    gateway.approve(send(agent))
    assert refusal(send(agent)) == (424, "outcome_unknown")
    assert (refusal(send(agent)), len(upstream.seen)) == (PENDING, 1)


def test_an_approval_does_not_follow_its_upstream_to_another_account(own_gateway, upstream):
    gateway = own_gateway()
    agent = gateway.agent()
    approval_id = gateway.approve(send(agent))
    gateway.home.settings.write_text(
        gateway.home.settings.read_text().replace(upstream.url, f"{upstream.url}?live=1", 1)
    )
    gateway.restart()

    assert refusal(agent.post(f"/v1/approvals/{approval_id}/run")) == (410, "approval_void")
    assert (refusal(send(agent)), upstream.seen) == (PENDING, [])


def test_too_many_pending_refuses_new_calls_and_keeps_the_old(rig):
    rig = rig(settings="wait: 0s\napprovals: {max_pending: 3}")
    held = [rig.call("mail", {"to": number}, **SEND) for number in range(3)]

    assert rig.call("mail", MAIL, **SEND).code == "too_many_pending"
    assert rig.call("mail", {"to": 0}, **SEND).code == "approval_pending"
    assert rig.call("mail", MAIL, agent="another", **SEND).code == "approval_pending"
    rig.approve(held[0])
    assert rig.call("mail", MAIL, **SEND).code == "approval_pending"


@pytest.mark.parametrize("code", [Code.TOO_MANY_PENDING, Code.LIMIT_REACHED])
def test_a_refusal_for_asking_too_often_has_a_status_that_no_client_retries(code):
    assert Problem.of(Refusal(code, "It did not run.")).status == 403


def test_lists_are_paged_newest_first(gateway, agent):
    made = [send(agent, {"to": number}).json()["approval_id"] for number in range(5)]
    first = gateway.operator.get("/v1/approvals?state=pending&limit=3").json()
    gateway.approve(first["next"])
    second = gateway.operator.get(f"/v1/approvals?state=pending&limit=2&after={first['next']}").json()
    assert [card["id"] for card in first["items"] + second["items"]] == made[::-1]
    assert refusal(gateway.operator.get("/v1/approvals?after=nothing")) == (422, "invalid_request")


def test_an_exception_runs_unasked_up_to_its_limit_across_a_restart(rig):
    rig, to_me = rig(), {**MAIL, "to": "me@example.com"}
    at_once = [rig.begin(rig.calling("mail", to_me, **SEND)) for _ in range(8)]
    assert Counter(each.result().code for each in at_once) == {"ran": 3, "limit_reached": 5}
    rig.restart()
    assert (rig.call("mail", to_me, **SEND).code, len(rig.sent)) == ("limit_reached", 3)


class TestWaiting:
    @pytest.fixture
    def patient(self, own_gateway):
        return own_gateway("wait: 50s")

    def test_waiting_calls_are_answered_as_soon_as_the_operator_decides(self, patient, upstream):
        agent = patient.agent()
        with ThreadPoolExecutor() as pool:
            approved = pool.submit(send, agent)
            patient.approve(eventually(lambda: patient.cards(agent))[0]["id"])
            assert approved.result().status_code == 200

            rejected = pool.submit(send, agent)
            patient.operator.post(f"/v1/approvals/{eventually(lambda: patient.cards(agent))[0]['id']}/reject")
            assert refusal(rejected.result()) == (403, "rejected")
        assert len(upstream.seen) == 1

    def test_fifty_waiters_on_one_approval_run_once(self, patient, upstream):
        agent = patient.agent()
        with ThreadPoolExecutor(50) as pool:
            waiters = [pool.submit(send, agent) for _ in range(50)]
            patient.approve(
                eventually(lambda: [c for c in patient.cards(agent) if c["attempts"] == 50])[0]["id"]
            )
            eventually(lambda: patient.cards(agent) and any(waiter.done() for waiter in waiters))
            assert patient.stop(signal.SIGTERM) == 0  # which answers whoever still waits
        assert Counter(waiter.result().status_code for waiter in waiters) == {200: 1, 428: 49}
        assert len(upstream.seen) == 1

    def test_an_approval_that_two_waiters_could_not_use_still_stands(self, patient):
        agent = patient.agent()
        with ThreadPoolExecutor() as pool:
            waiters = [pool.submit(agent.post, "/proxy/dead/send", json=MAIL) for _ in range(2)]
            [card] = eventually(lambda: [each for each in patient.cards(agent) if each["attempts"] == 2])
            patient.approve(card["id"])
        assert [waiter.result().status_code for waiter in waiters] == [502, 502]
        assert ([each["id"] for each in patient.cards(agent, "approved")], patient.cards(agent)) == (
            [card["id"]],
            [],
        )

    def test_nothing_runs_for_a_caller_who_has_gone(self, patient, upstream):
        agent = patient.agent()
        headers = ("accept: */*", "content-type: application/json", "content-length: 2")
        with agent.raw("POST /proxy/mail/send", *headers, body=b"{}"):
            [card] = eventually(lambda: patient.cards(agent))
        eventually(lambda: patient.records(agent=agent.name, kind="result"))

        patient.approve(card["id"])
        assert (agent.get(f"/v1/approvals/{card['id']}").json()["state"], upstream.seen) == ("approved", [])
        assert (send(agent, {}).status_code, len(upstream.seen)) == (200, 1)

    def test_a_call_is_judged_afresh_when_its_approval_is_spent(self, patient, upstream):
        agent = patient.agent()
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(send, agent)
            [card] = eventually(lambda: patient.cards(agent))
            patient.change_policy(POLICY + "  - {id: no-mail, match: {tool: mail, path: /send}}\n")
            patient.approve(card["id"])
            assert refusal(waiting.result()) == (403, "denied")
        assert (
            refusal(send(agent)) == refusal(agent.post(f"/v1/approvals/{card['id']}/run")) == (403, "denied")
        )
        assert upstream.seen == []

    def test_an_unanswered_call_is_told_that_it_has_not_run(self, rig):
        answer = rig(settings="wait: 50ms").call("mail", MAIL, **SEND)
        assert answer.code == "approval_pending"
        assert "has not run" in answer.detail
