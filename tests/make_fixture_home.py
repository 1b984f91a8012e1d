"""Makes this release's home in tests/fixtures/homes, which every later release must open whole.

    sudo .venv/bin/python tests/make_fixture_home.py

Run it just before a release, and never again for that release. The home is made by a real gateway, and
whatever can expire lasts a century. Records name their home, so it is made at /var/lib/anchorgate, in a mount
namespace of its own; that is what needs root. A copy is then moved to PostgreSQL, and dumped.
"""

import gzip
import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path

from gateway.log import Log
from gateway.state import mcp
from gateway.state.alerts import outbox_table
from gateway.state.database import open_database
from gateway.state.home import retention
from gateway.state.tables import McpTool
from tests.rig import Gateway, eventually, postgres

WORKSHOP = Path("/var/lib")
CENTURY = timedelta(days=36500)
KINDS = {"call", "result", "text", "approval", "hold", "compaction", "alert", "kill", "admin"}
KINDS |= {"checkpoint", "recovery"}

SETTINGS = """\
wait: 0s
approvals: {{pending_for: {pending}, decided_for: 36500d}}
shutdown: {{grace: 1s}}
upstreams:
  mail: {{url: "http://127.0.0.1:9", headers: {{X-Account: example}}}}
channels:
  chat: {{operators: ["4711"], others: hold}}
"""
POLICY = """\
version: 1
actions:
  - {id: look-up, class: read, match: {tool: look_up}}
  - {id: post, class: outbound, match: {tool: post}}
  - {id: mail-send, class: outbound, match: {tool: mail, method: POST, path: /send}}
  - {id: refund, class: billing, match: {tool: refund}}
exceptions:
  - id: post-to-me
    waives: post
    match: {args: {to: {in: [me]}}}
    limit: 3/day
    because: The agent must be able to reach its operator.
deny:
  - {id: no-wipe, match: {tool: wipe}}
"""
ROLES = {"secretary": "agent", "stopped": "agent", "chat": "channel", "host": "warden"}
ROLES |= {"prometheus": "metrics", "keeper": "operator"}


def post(agent, to):
    return agent.post("/v1/calls", json={"tool": "post", "args": {"to": to, "text": "請求書"}})


def say(agent, text, kind="output"):
    agent.post("/v1/events", json={"kind": kind, "text": text}).raise_for_status()


def live_the_archived_past(gateway, tokens):
    agent = gateway.start().client(gateway.agent_url, tokens["secretary"])
    say(agent, "These words are archived. " * 1000)
    post(agent, "expired")
    eventually(lambda: gateway.operator.get("/v1/approvals?state=expired").json()["items"])
    gateway.stop()
    with Log(gateway.home.log, "gateway", gateway.home.log_key, segment_bytes=1) as log:
        log.write({"kind": "a_later_kind"})
    for blob in (gateway.home.log / "blobs").iterdir():
        os.utime(blob, (0, 0))
    assert retention.archive(gateway.home, 0).seals
    with max(gateway.home.log.glob("gateway-*.jsonl")).open("ab") as segment:
        segment.write(b'{"v":1,"chain":"gateway","torn by a cra')


def live_the_present(gateway, tokens):
    operator = gateway.start().operator
    agent, stopped, chat = (gateway.client(gateway.agent_url, tokens[name]) for name in [*ROLES][:3])

    call = agent.post("/v1/calls", json={"tool": "look_up"}).json()
    agent.post(f"/v1/calls/{call['id']}/result", json={"text": "These words are in a blob. " * 1000})
    post(agent, "me").raise_for_status()
    agent.post("/proxy/mail/send", json={"to": "pending"})
    gateway.approve(post(agent, "approved"))
    gateway.approve(post(agent, "spent"))
    post(agent, "spent").raise_for_status()
    operator.post(f"/v1/approvals/{post(agent, 'rejected').json()['approval_id']}/reject").raise_for_status()
    post(stopped, "void")

    chat.post("/v1/inputs", json={"sender": "4711", "text": "Please send the invoice."})
    for fate in ("hold", "release", "discard"):
        chat.post("/v1/inputs", json={"sender": f"stranger-{fate}", "text": f"A text to {fate}."})
        if fate != "hold":
            newest = operator.get("/v1/holds").json()["items"][0]["id"]
            operator.post(f"/v1/holds/{newest}/{fate}").raise_for_status()

    gateway.client(gateway.operator_url, tokens["stopped"]).get("/v1/approvals")
    touched = eventually(lambda: gateway.alerts("guard_touched"))[0]["id"]
    operator.post(f"/v1/alerts/{touched}/acknowledge").raise_for_status()
    operator.post(
        "/v1/pins", json={"classes": ["billing"], "note": "Not before the audit."}
    ).raise_for_status()
    say(stopped, "A summary of the day.", "summary")
    compacted = {"hook_event_name": "SessionStart", "source": "compact", "session_id": "evening"}
    stopped.post("/hooks/claude-code", json=compacted).raise_for_status()
    gateway.kill(2, agent="stopped")
    eventually(lambda: gateway.records(name="snapshot", state="verified"))
    lists = {"approvals": "state", "holds": "state", "alerts": "state", "pins": "note"}
    listed = {
        what: {item["id"]: item[field] for item in operator.get(f"/v1/{what}").json()["items"]}
        for what, field in lists.items()
    }
    assert gateway.stop() == 0
    return listed


def add_what_needs_other_servers(home):
    with closing(open_database(home)) as database:
        session = {"id": "mcp_1", "agent": "secretary", "upstream": "notes", "upstream_id": None}
        mcp.save_session(database, mcp.McpSession(**session, handshake={"protocolVersion": "2025-06-18"}))
        with database.writing() as writing:
            writing.add(McpTool(upstream="notes", name="read", digest="0" * 64, state="accepted"))
        note = {"destination": 1, "title": "kill switch", "text": "A note.", "link": "/kill", "subject": None}
        outbox_table.add(database, [outbox_table.Notification(**note)])


def facts_of(gateway, tokens):
    with closing(sqlite3.connect(gateway.home.database)) as database:
        tables = [name for (name,) in database.execute("select name from sqlite_master where type = 'table'")]
        empty = [name for name in tables if not database.execute(f"select 1 from {name}").fetchone()]
    print("Tables with no row, which only replicas should use:", *empty)
    records = [json.loads(line) for line in gateway.command("log", "export").stdout.splitlines()]
    assert {record["kind"] for record in records} >= KINDS
    heads = [json.loads(line) for line in gateway.command("log", "checkpoint").stdout.splitlines()]
    parts = {name: token.split(".") for name, token in tokens.items()}  # whole, they look like a leak
    return {"token_parts": parts, "records": len(records), "checkpoints": heads}


def move_to_postgresql(home, made):
    """Leaves the database's dump, and the backup of its one replica."""
    cluster = postgres.cluster()
    url = cluster.fresh()
    with home.settings.open("a") as settings:
        settings.write('database: "${DATABASE_URL}"\nreplica: a\n')
    with closing(Gateway(home.root, env={"DATABASE_URL": url})) as replica:
        replica.start()
        eventually(lambda: postgres.sql(url, "select to_regclass('index_texts')")[0][0])
        eventually(lambda: postgres.sql(url, "select 1 from index_texts"))
        assert replica.stop() == 0
        assert replica.command("watch", "--once").returncode in (0, 1)
        home.database.with_name("state.db.moved").unlink()
        shutil.rmtree(home.snapshots)
        assert replica.command("backup", made / "replica.zip").returncode == 0
    flags = ["--inserts", "--no-owner", "--no-privileges", "--no-comments"]
    dump = subprocess.check_output([cluster.programs / "pg_dump", *flags, url])
    # Plain SQL, so that any client and any later server can load it.
    dump = re.sub(rb"(?m)^(\\(un)?restrict |-- Dumped |SET transaction_timeout).*\n", b"", dump)
    (made / "postgresql.sql.gz").write_bytes(gzip.compress(dump, mtime=0))


def contents(folder):
    for file in (path for path in folder.rglob("*") if path.is_file()):
        if file.suffix == ".zip":
            with zipfile.ZipFile(file) as archive:
                yield from ((f"{file}/{name}", archive.read(name)) for name in archive.namelist())
        else:
            yield file, gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()


def main():
    subprocess.run(["mount", "-t", "tmpfs", "workshop", WORKSHOP], check=True)
    made = WORKSHOP / "made"
    with closing(Gateway(WORKSHOP / "anchorgate", SETTINGS.format(pending="1ms"), POLICY)) as gateway:
        tokens = {name: gateway.issue(name, role, CENTURY) for name, role in ROLES.items()}
        live_the_archived_past(gateway, tokens)
        gateway.home.settings.write_text(SETTINGS.format(pending="36500d"))
        listed = live_the_present(gateway, tokens)
        add_what_needs_other_servers(gateway.home)
        gateway.command("watch", "--once")
        assert gateway.command("index", "rebuild").returncode == 0
        facts = facts_of(gateway, tokens) | listed
    shutil.copytree(gateway.home.root, made / "home")
    (made / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    move_to_postgresql(gateway.home, made)

    tests, host = Path(__file__).resolve().parent, socket.gethostname()
    private = [
        str(tests.parent),
        f"{Path.home()}/",
        "/tmp/",
        f'"{host}"',
        f"'{host}'",
        postgres.cluster().password,
    ]
    for name, content in contents(made):
        assert not [word for word in private if word.encode() in content], name
    target = tests / "fixtures" / "homes" / version("anchorgate").rpartition(".")[0]
    shutil.rmtree(target, ignore_errors=True)
    shutil.copytree(made, target)
    owner = tests.stat()
    subprocess.run(["chown", "-R", f"{owner.st_uid}:{owner.st_gid}", target], check=True)
    print(f"Made {target}")


if __name__ == "__main__":
    if sys.argv[1:] != ["--unshared"]:
        os.execvp("unshare", ["unshare", "--mount", sys.executable, __file__, "--unshared"])
    # The mount must never hide the machine's own /var/lib.
    assert Path("/proc/self/ns/mnt").readlink() != Path(f"/proc/{os.getppid()}/ns/mnt").readlink()
    main()
