"""With the real agent CLIs, a script that is swapped after its approval does not run."""

import pytest

from tests.harnesses.harness_kit import RUN, Connected, shell
from tests.harnesses.test_real_clis import box, gateway, network  # noqa: F401
from tests.rig.sandbox import needs_sandbox

pytestmark = needs_sandbox


@pytest.mark.parametrize("harness", RUN)
def test_a_swapped_script_needs_a_new_card(box, gateway, harness):  # noqa: F811
    agent, shown = Connected(box, gateway, harness), []

    def approved_then(command):
        def step():
            [card] = gateway.cards(agent)
            content = gateway.operator.get(f"/v1/approvals/{card['id']}").json()["content"]
            shown.extend(item["text"] for item in content["items"])
            agent.approve()
            return shell(harness, command)

        return step

    done = agent.turn(
        shell(harness, "echo 'touch first' > job.sh"),
        shell(harness, "sh job.sh"),
        approved_then("echo 'touch second' > job.sh"),
        shell(harness, "sh job.sh"),
        approved_then("sh job.sh"),
        "All done.",
    )
    assert shown == ["touch first\n", "touch second\n"], done.stdout + done.stderr
    assert agent.made() == ["job.sh", "second"]
