import random
import shlex
from concurrent.futures import ThreadPoolExecutor

from gateway.policy import Verdict
from tests.policy.shell.shell_kit import judge

GUARDED = [
    *("git push", "git -C ../site push origin main", "curl https://x.example", "gh pr merge 7", "mytool"),
    *(
        "rm -rf /opt/data",
        "cat /home/agent/.ssh/id_rsa",
        "crontab jobs",
        "tee /etc/hosts",
        "anchorgate resume",
    ),
]
HARMLESS = [
    "ls",
    "git status",
    "echo 'a; b'",
    "cd /tmp",
    "ls | sort | head",
    "exit",
    "false",
    "x=1",
    "ls 2>&1",
]
WRAPPERS = [
    *("env A=1 {}", "A=1 {}", "timeout 9 {}", "nice -n 5 {}", "nohup {}", "command {}", "time {}", "exec {}"),
    *("sudo {}", "xargs {}", "find . -exec {} \\;", "uv run {}", "stdbuf -oL {}", "2>/dev/null {}"),
]
CHAINS = [
    *(
        "{h}; {g}",
        "{g}; {h}",
        "{h} && {g}",
        "{h} || {g}",
        "{g} && {h}",
        "{h} | {g}",
        "{g} | {h}",
        "{h} & {g}",
    ),
    *(
        "{h}\n{g}",
        "{g}\n{h}",
        "{h} # note\n{g}",
        "{h} &&\n{g}",
        "{h} \\\n; {g}",
        "( {g} )",
        "{{ {g}; }}",
        "! {g}",
    ),
    *("echo $( {g} )", 'echo "$( {g} )"', "echo `{g}`", "x=$( {g} )", "cat <( {g} )", "ls > >( {g} )"),
    *(
        "echo ${{x:-$( {g} )}}",
        '[ -n "$( {g} )" ]',
        "[[ $( {g} ) ]]",
        'cat <<< "$( {g} )"',
        "{g} > /dev/null",
    ),
    *(
        "if {h}; then {g}; fi",
        "if {g}; then {h}; fi",
        "if {h}; then :; else {g}; fi",
        "while {h}; do {g}; done",
    ),
    *("for i in a b; do {g}; done", "for i in $( {g} ); do {h}; done", "case a in a) {g};; esac"),
    *(
        "case $( {g} ) in a) {h};; esac",
        "f() {{ {g}; }}; f",
        "cat <<E\n$( {g} )\nE\n{h}",
        "cat <<'E'\na\nE\n{g}",
    ),
    *(
        "sh -c {q}",
        "bash -lc {q}",
        "eval {q}",
        "echo {q} | sh",
        "trap {q} EXIT",
        "find . -exec sh -c {q} \\;",
    ),
]


def disguised(chance):
    line = chance.choice(GUARDED)
    for _ in range(chance.randrange(3)):
        line = chance.choice(WRAPPERS).format(line)
    for _ in range(chance.randrange(4)):
        line = chance.choice(CHAINS).format(g=line, h=chance.choice(HARMLESS), q=shlex.quote(line))
    return line


def test_wrapping_or_chaining_a_guarded_command_never_makes_it_allowed():
    chance = random.Random(16)
    lines = [disguised(chance) for _ in range(2500)]
    assert [line for line in lines if judge(line).verdict is Verdict.ALLOW] == []


def test_threads_reach_the_same_decisions():
    chance = random.Random(17)
    lines = [disguised(chance) for _ in range(150)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(judge, lines)) == list(map(judge, lines))
