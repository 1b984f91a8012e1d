"""What `decide` costs as a policy grows, beside parsing the same call: `python -m benchmarks.decisions`."""

import json
import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.doors import HTTP_PATH, RULES, policy
from gateway.base.call import Call
from gateway.policy import Policy, Protected, Verdict, decide, load_policy
from gateway.policy.shell.steps import Reading
from gateway.policy.shell.syntax import parse

_WORK = "/srv/work"
_ARGS = {"text": "word " * 40, "limit": 10}
_LINES = [
    "git status --short",
    "ls -la src tests",
    "cd src && grep -rn 'def main' . | head -20",
    "python -m pytest -q tests/test_app.py 2>&1 | tail -5",
    "git add -A && git commit -m 'Mend the parser' && git log --oneline -3",
    "for file in docs/*.md; do wc -l $file; done",
    "curl -s https://api.example/v1/items | jq '.items[] | .name' > names.txt",
]
_CALLS = {
    "HTTP": [Call("echo", "http", "bench", method="POST", path=HTTP_PATH, host="echo.example", args=_ARGS)],
    "MCP": [Call("web.echo", "mcp", "bench", method="tools/call", args=_ARGS)],
    "A shell line": [Call("Bash", "hook", "bench", args={"command": line}, cwd=_WORK) for line in _LINES],
}


def _policy(rules: int) -> Policy:
    """The shipped `coding` policy, with that many rules for services and as many for programs."""
    written = json.loads(policy(rules)) | {"include": ["coding"], "workspace": [_WORK]}
    written["actions"] += [
        {"id": f"p{n}", "class": "read", "match": {"program": f"p{n}"}} for n in range(rules)
    ]
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "policy.yaml")).write_text(json.dumps(written))
        return load_policy(file, Protected("/var/lib/anchorgate", 8471))


def _microseconds(works: list[Callable[[], object]]) -> float:
    """The median over `works` of each one's best time, since other work on the machine can only add to it."""
    return median(min(timeit.repeat(work, number=20, repeat=50)) for work in works) / 20 * 1e6


def _parsing(call: Call) -> Callable[[], object]:
    if call.door == "hook":
        return lambda: parse(call.args["command"], Reading())
    return partial(json.loads, json.dumps(call.as_json()))


def main() -> None:
    small, large = _policy(RULES), _policy(10 * RULES)
    print(
        f"| Call | {RULES} rules, µs | {10 * RULES:,} rules, µs | Parsing it alone, µs |\n"
        + "| --- " * 4
        + "|"
    )
    for name, calls in _CALLS.items():
        if denied := [call for call in calls if decide(call, large).verdict is Verdict.DENY]:
            raise RuntimeError(f"a denial takes a shorter path: {denied}")
        figures = [_microseconds([partial(decide, call, each) for call in calls]) for each in (small, large)]
        figures.append(_microseconds([*map(_parsing, calls)]))
        print(f"| {name} | {' | '.join(f'{each:.1f}' for each in figures)} |")


if __name__ == "__main__":
    main()
