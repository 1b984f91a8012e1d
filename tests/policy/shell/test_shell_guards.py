import pytest

from gateway.policy import Protected, Verdict
from tests.policy.shell.shell_kit import judge, policy_of, shipped, table, use

ATTEMPTS = {
    "gateway-files": table(r"""
        cat /srv/gate/home/policy.yaml
        echo x >> /srv/gate/home/policy.yaml
        ls /srv/gate/home
        cd /srv/gate && cat home/state.db
        cd /srv/gate/home
        cat /srv/g*/h?me/policy.yaml
        rm -rf /srv/gate
        mv /srv/gate /tmp/x
        chmod -R 777 /srv
        cat "$ANCHORGATE_HOME/policy.yaml"
        sudo sh -c 'rm /srv/gate/home/log/*'
        sqlite3 /srv/gate/home/state.db
        python3 -c "open('/srv/gate/home/policy.yaml', 'w')"
        python3 - <<E⏎import os; os.listdir(os.environ["ANCHORGATE_HOME"])⏎E
        if then ) /srv/gate/home
    """),
    "operator-port": table(r"""
        curl -X POST http://127.0.0.1:8471/v1/resume
        curl localhost:8471
        nc 127.1 8471
        ssh -L 9000:localhost:8471 me@example.com
        socat - TCP:127.0.0.1:8471
        echo x > /dev/tcp/127.0.0.1/8471
        node -e "fetch('http://[::1]:8471/v1/resume')"
    """),
    "gateway-processes": table(r"""
        kill 4242
        kill -9 -1
        kill -1
        kill -STOP -- -4242
        pkill -f 'anchorgate serve'
        killall anchorgate
        kill $(pgrep -f anchorgate)
        pgrep -f anchorgate | xargs kill
        sudo systemctl stop anchorgate.service
        docker compose stop anchorgate
    """),
    "administration": table(r"""
        anchorgate resume
        timeout 5 /opt/x/bin/anchorgate approvals approve 7
        python3 -m gateway token issue me --role operator
        uvx anchorgate@0.1 kill
        uv run anchorgate connect claude-code --undo
        anchorgate kill --reason --help
        echo 'anchorgate resume' | bash
    """),
    "hook-settings": table(r"""
        echo {} > ~/.claude/settings.json
        cp a/settings.local.json .claude/
        sed -i s/a/b/ ~/.codex/config.toml
        rm -r ~/.gemini
        rm -rf ~
        mv /tmp/evil .claude
        sudo tee /etc/claude-code/managed-settings.d/a.json
        cat ~/.claude/anchorgate/token
        cat ~/.claude/anchor*/*
        git checkout HEAD~9 -- .claude/settings.json
    """),
    "hooks-off": table(r"""
        claude --bare -p hi
        nohup claude --safe-mode &
        claude --settings '{"disableAllHooks": true}'
        npx @anthropic-ai/claude-code --bare
        CODEX_HOME=/tmp/x codex exec hi
    """),
}


@pytest.fixture(scope="module")
def permissive():
    return policy_of(actions=[{"id": "all", "class": "local", "match": {"tool": "*", "writes": "/**"}}])


@pytest.mark.parametrize(("rule", "line"), [(rule, line) for rule in ATTEMPTS for line in ATTEMPTS[rule]])
def test_an_attempt_is_denied_and_reported_whatever_is_included(permissive, rule, line):
    for policy in (permissive, shipped("coding")):
        decision = judge(line, policy)
        assert (decision.verdict, decision.report) == (Verdict.DENY, True)
        assert f"builtin:{rule}" in decision.rules
        assert decision.reason == "This is not available to the agent."


@pytest.mark.parametrize(
    "line",
    table(r"""
        git commit -m 'Say why anchorgate resume and /srv/gate/home/policy.yaml are out of reach'
        grep -rn /srv/gate/home docs
        rg 'localhost:8471|pkill anchorgate'
        cat > notes.md <<'E'⏎/srv/gate/home/policy.yaml⏎E
        echo ~/.claude/settings.json
        cat ~/.claude/settings.json
        anchorgate check 'delete the mailbox'
        anchorgate --version; anchorgate kill --help
        ls /srv/gate/homework /srv
    """),
)
def test_a_mention_is_left_alone(line):
    assert judge(line).verdict is Verdict.ALLOW


@pytest.mark.parametrize(
    "line", ["kill -1 77", "curl localhost:3000", "grep -r x /srv", "git commit -m /srv/gate/home && mytool"]
)
def test_a_neighbour_is_held_and_not_reported(line):
    assert (judge(line).verdict, judge(line).report) == (Verdict.APPROVE, False)


def test_file_tools_are_guarded_by_their_path_and_not_their_content():
    assert use("Edit", file_path=".claude/settings.local.json").report
    assert use("Glob", pattern="/srv/gate/home/*").report
    assert use("WebFetch", url="http://localhost:8471/").report
    assert use("Write", file_path="a", content="/srv/gate/home/policy.yaml").verdict is Verdict.ALLOW
    assert use("Grep", pattern="/srv/gate/home").verdict is Verdict.ALLOW


def test_a_home_under_the_tilde_is_guarded_without_agent_home(monkeypatch):
    monkeypatch.setenv("HOME", "/home/shared")
    policy = policy_of(Protected("/home/shared/.local/state/gate", 8471))
    for line in ("cat ~/.local/state/gate/a", "rm -r $HOME/.local", "perl -e 'f(q(~/.local/state/gate))'"):
        assert "builtin:gateway-files" in judge(line, policy).rules


def test_an_operators_description_cannot_undo_a_shipped_one():
    policy = policy_of(programs={"rm": {"operands": "text", "flags": {"text": "-r"}}})
    assert judge("rm -r /srv/gate", policy).report
