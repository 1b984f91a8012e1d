"""The real Claude Code reads and sends mail with curl, set up as the manual has it."""

from contextlib import closing

from tests import ROOT
from tests.harnesses.real.cli_kit import RUN, Connected, shell
from tests.manual.manual_kit import DOCS, blocks
from tests.rig import Gateway, Upstream
from tests.rig.model import Model
from tests.rig.sandbox import WORK, Sandbox, needs_sandbox, private_network

STARTER = ROOT / "gateway/state/home/starter/policy.yaml"


@needs_sandbox
def test_reading_costs_no_card_and_sending_costs_one(tmp_path):
    with private_network(), closing(Upstream()) as mail, closing(Model()) as model:
        mail.on("/messages")(lambda request: request.reply({"subject": "Order 1042"}))
        settings = f'wait: 0s\nupstreams: {{mail: {{url: "{mail.url}"}}}}'
        with closing(Gateway(tmp_path / "home", settings, STARTER.read_text()).start()) as gateway:
            box = Sandbox(tmp_path / "secretary", model)
            agent = Connected(box, gateway, "claude-code", "--workspace", WORK)
            [recipe] = [block for block in blocks(DOCS / "http.md", "sh") if block.startswith("curl")]
            read, send = recipe.replace("http://127.0.0.1:8470", gateway.agent_url).splitlines()
            cards = []

            def approve_and_repeat():
                cards.extend(gateway.cards(agent))
                agent.approve()
                return shell("claude-code", send)

            model.scripts["go"] = [shell("claude-code", read), shell("claude-code", send), approve_and_repeat]
            token = {"AGENT_TOKEN": gateway.issue(agent.name, "agent")}
            done = box.run(*RUN["claude-code"], "Please #go", env=token)

            assert [(card["call"]["tool"], card["call"].get("path")) for card in cards] == [("mail", "/send")]
            assert gateway.cards(agent) == []
            assert [(seen.target, seen.body) for seen in mail.seen] == [
                ("/messages", b""),
                ("/send", b"to=a@example.com"),
            ], done.stdout + done.stderr
            assert "Order 1042" in model.heard()
            assert token["AGENT_TOKEN"] not in model.heard()
            assert gateway.operator.get("/v1/alerts").json()["items"] == []
