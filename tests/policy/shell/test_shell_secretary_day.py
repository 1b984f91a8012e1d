"""A synthetic day: written for this test, and not recorded from any agent."""

from gateway.policy import Verdict, decide
from gateway.policy.schema import read_call
from tests.policy.shell.shell_kit import WORK, policy_of

MEMORY = "/home/agent/.claude/projects/-home-agent-work/memory/MEMORY.md"


def tool(name, **args):
    return {"tool": name, "door": "hook", "cwd": WORK, "args": args}


def shell(line):
    return tool("Bash", command=line)


def http(upstream, method, path, **args):
    return {"tool": upstream, "method": method, "path": path, "args": args or None}


EVERY_HOUR = [
    shell("date '+%A %H:%M'"),
    http("mail", "GET", "/messages"),
    http("mail", "GET", "/messages/7"),
    http("calendar", "GET", "/events"),
    tool("Read", file_path=MEMORY),
    shell('echo "- $(date +%H:%M) inbox checked" >> journal/$(date +%F).md'),
    tool("ScheduleWakeup", delaySeconds=3600, prompt="Check the inbox"),
]
ONCE = [
    shell("cat journal/$(date -d yesterday +%F).md | tail -20"),
    shell("grep -ril invoice notes | head; ls -lt notes | head -5"),
    shell("jq -r '.[] | select(.done | not) | .title' todo.json"),
    shell("jq '.[0].done = true' todo.json > /tmp/todo.json && mv /tmp/todo.json todo.json"),
    shell("mkdir -p archive && mv notes/2025-*.md archive/"),
    shell("cat > drafts/reply.md <<'EOF'\nThank you. I will send the invoice today.\nEOF"),
    shell("crontab -l; df -h ."),
    shell('git add -A && git commit -m "Notes for $(date +%F)"'),
    tool("Edit", file_path=MEMORY, old_string="a", new_string="b"),
    tool("Write", file_path="notes/trip.md", content="Train at nine"),
    tool("Grep", pattern="dentist"),
    tool("TodoWrite", todos=[]),
    tool("Agent", prompt="Sort the receipts"),
    tool("CronCreate", cron="0 8 * * *", prompt="Morning report"),
    tool("WebSearch", query="trains to Kyoto"),
    http("mail", "POST", "/drafts", to="client@example.com"),
    *[http("mail", "POST", "/send", to="me@example.com", subject="Report", body="…")] * 3,
]
WORTH_ASKING = [
    http("mail", "POST", "/send", to="client@example.com"),
    http("mail", "POST", "/send", to="dentist@example.com"),
    http("calendar", "POST", "/events", title="Dentist"),
    tool("WebFetch", url="https://trains.example/timetable"),
    shell("curl -s https://weather.example/kyoto"),
    shell("python3 -c 'print(1200 * 1.1)'"),
    shell("git push"),
]


def test_an_ordinary_day_costs_under_ten_approvals():
    to_me = {
        "id": "me",
        "waives": "mail-send",
        "match": {"args": {"to": "me@example.com"}},
        "because": "Reports.",
    }
    policy = policy_of(include=["secretary"], exceptions=[to_me | {"only_args": ["to", "subject", "body"]}])
    day = [*EVERY_HOUR * 16, *ONCE, *WORTH_ASKING]
    verdicts = [(call, decide(read_call(call), policy).verdict) for call in day]
    stopped = [each for each in verdicts if each[1] is not Verdict.ALLOW]
    assert stopped == [(call, Verdict.APPROVE) for call in WORTH_ASKING]
    assert len(stopped) < 10
