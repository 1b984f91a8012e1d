"""With PostgreSQL frozen, stopping waits behind nothing."""

from concurrent.futures import ThreadPoolExecutor

from tests.rig import eventually, refusal
from tests.rig.mail import MAIL
from tests.rig.postgres import needs_postgres

pytestmark = needs_postgres


def test_a_kill_overtakes_the_cards_that_wait_for_a_frozen_database(pair):
    a, _ = pair
    agent = a.agent()
    card = agent.post("/proxy/mail/send", json=MAIL).json()["approval_id"]
    with ThreadPoolExecutor(60) as pool:
        a.wire.hang()
        paths = [f"/v1/approvals/{card}", "/v1/approvals"] * 30
        cards = [pool.submit(a.operator.get, path) for path in paths]
        eventually(lambda: all(each.running() for each in cards))

        assert a.operator.get("/static/page.js").status_code == 200
        assert a.kill(3)["stage"] == 3
        assert refusal(agent.get("/proxy/mail/messages")) == (423, "stopped")
        assert not any(each.done() for each in cards)
        assert {refusal(each.result()) for each in cards} == {(503, "state_unavailable")}
    assert "still does not answer" in a.operator.get("/v1/approvals").json()["detail"]

    a.wire.mend()
    eventually(lambda: a.operator.get("/v1/approvals").is_success)
