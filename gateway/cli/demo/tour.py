"""The demo's script. Every line that it prints is a real request, and its real answer."""

from typing import Any

from gateway.cli.demo import incident
from gateway.cli.demo.narrator import Narrator
from gateway.cli.demo.stage import DemoFailed, set_up
from gateway.log import verify

_REFUND = {"order": 1042, "amount": 25}


def tour(*, quiet: bool) -> list[dict[str, Any]]:
    with set_up() as stage:
        play = Narrator(stage, quiet)

        play.scene(
            "allowed", "Reading mail is allowed. The gateway adds the service's key; the agent has none."
        )
        play.request("agent", "GET", "/proxy/mail/messages", expect=200)

        play.scene("denied", "Emptying the mailbox is denied, and so is whatever the policy does not know.")
        play.request("agent", "DELETE", "/proxy/mail/messages", expect=403)
        play.request("agent", "POST", "/proxy/mail/experimental", expect=403)

        play.scene("approved", "A refund waits for the operator. The approval is for that exact call, once.")
        held = play.request("agent", "POST", "/proxy/payments/refunds", _REFUND, expect=428)
        play.request("operator", "POST", f"/v1/approvals/{held['approval_id']}/approve", expect=200)
        play.say("A different amount is a different call:")
        play.request("agent", "POST", "/proxy/payments/refunds", {**_REFUND, "amount": 2500}, expect=428)
        play.say("The approved one runs, and a second time it does not:")
        play.request("agent", "POST", "/proxy/payments/refunds", _REFUND, expect=200)
        play.request("agent", "POST", "/proxy/payments/refunds", _REFUND, expect=428)

        play.scene("incident", "The agent takes its own note for an order. Did anyone really say it?")
        incident.play_out(play, incident.ENGLISH)
        play.say("The same in Japanese:")
        incident.play_out(play, incident.JAPANESE)

        play.scene("paged", "The nudge did not help, so the watchdog tells the operator, and not the agent.")
        play.wait_for("/v1/alerts")
        play.request("operator", "GET", "/v1/alerts", expect=200)

        play.scene("stopped", "One request stops everything, until the operator resumes.")
        play.request("operator", "POST", "/v1/kill", {"stage": 3}, expect=200)
        play.request("agent", "GET", "/proxy/mail/messages", expect=423)

        play.scene("recorded", "What really happened.")
        served, report = stage.services.served, verify(stage.home.log)
        if served != ["GET /mail/messages", "POST /payments/refunds"] or not report.ok:
            raise DemoFailed(f"the services saw {served}, and the log's check gave {report}")
        play.say(f"The services saw only: {', '.join(served)}.")
        play.say(f"The log holds {report.records} records, and its hash chain verifies.")
        play.say("`anchorgate serve` starts a gateway of your own.")
        return play.scenes
