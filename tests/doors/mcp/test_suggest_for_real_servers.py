"""From the starter policy to a working server with one command, while the gateway runs."""

from contextlib import closing

from tests import ROOT
from tests.doors.mcp.mcp_kit import Mcp, code, said, settings
from tests.rig import Gateway, eventually
from tests.rig.mcp_programs import stdio_server
from tests.rig.sandbox import needs_sandbox

pytestmark = needs_sandbox


def test_a_known_server_gets_its_pack_and_another_gets_drafts(tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "a.md").write_text("Train at nine")
    upstreams = {
        "my-notes": {"mcp": {"command": stdio_server("server-filesystem", folder, folder)}},
        "demo": {"mcp": {"command": stdio_server("server-everything", folder)}},
    }
    starter = (ROOT / "gateway/state/home/starter/policy.yaml").read_text()
    with closing(
        Gateway(tmp_path / "home", settings(upstreams, unconfined_servers=["*"]), starter)
    ) as gateway:
        agent = gateway.start().agent()
        notes, demo = Mcp(agent, "my-notes"), Mcp(agent, "demo")

        def read(name):
            return notes.call("read_text_file", path=str(folder / name))

        assert code(read("a.md")) == "denied"
        [alert] = eventually(lambda: gateway.alerts("unmatched_call"))
        assert "`anchorgate policy suggest my-notes --apply`" in alert["text"]

        done = gateway.command("policy", "suggest", "--apply", "--yes")
        assert done.returncode == 0 and "+  my-notes: filesystem" in done.stdout, done.stderr
        eventually(lambda: not read("a.md")["result"].get("isError"))
        assert said(read("a.md")) == "Train at nine"
        assert "5" in said(demo.call("get-sum", a=2, b=3))
        guarded = [read(".env"), notes.call("write_file", path="b.md", content=""), demo.call("get-env")]
        assert [code(each) for each in guarded] == ["approval_pending"] * 3
        assert "nothing to change" in gateway.command("policy", "suggest", "--apply").stdout
