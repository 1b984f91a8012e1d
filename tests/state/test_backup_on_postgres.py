import json
import shutil
import subprocess
from contextlib import closing

from tests.rig import Gateway, eventually, mail, postgres, refusal
from tests.state.operations_kit import command


def test_a_restored_dump_gets_the_same_protection_whichever_replica_starts(tmp_path, upstream):
    cluster, dump, backup = postgres.cluster(), tmp_path / "dump", tmp_path / "a.zip"
    url = cluster.fresh()

    def replica(name):
        settings = mail.settings(upstream, f'wait: 0s\ndatabase: "{url}"\nreplica: {name}\nlease: 3s')
        return closing(Gateway(tmp_path / name, settings, mail.POLICY, {"MAIL_KEY": mail.KEY}))

    with replica("a") as a, replica("b") as b:
        agent = a.start().agent()
        a.approve(agent.post("/proxy/mail/send", json=mail.MAIL))
        subprocess.run([cluster.programs / "pg_dump", "--format=custom", f"--file={dump}", url], check=True)
        assert "pg_dump" in command(a.home, "backup", backup).stdout
        assert agent.post("/proxy/mail/send", json=mail.MAIL).status_code == 200
        assert "Replicas are serving" in command(b.home, "restore", "--in-place").stderr
        eventually(lambda: "\nanchorgate_index_lag_seconds 0.0" in a.operator.get("/metrics").text)
        assert a.stop() == 0

        shutil.rmtree(a.home.root)
        postgres.sql(url, "drop schema public cascade; create schema public")
        flags = ["--no-owner", "--single-transaction", f"--dbname={url}"]
        subprocess.run([cluster.programs / "pg_restore", *flags, dump], check=True)
        kept = ["--keep-token", agent.name, "--keep-token", "owner"]
        # The dump has `a` serving, until its lease has run out.
        done = eventually(lambda: command(a.home, "restore", backup, *kept, "--json").stdout)
        assert json.loads(done)["approvals_voided"] == 1

        agent = b.start().client(b.agent_url, agent.token)
        assert refusal(agent.get("/proxy/mail/messages")) == (423, "stopped")
        b.resume()
        assert refusal(agent.post("/proxy/mail/send", json=mail.MAIL)) == (428, "approval_pending")
        assert json.loads(command(a.home, "log", "verify", "--json").stdout)["problems"] == []
