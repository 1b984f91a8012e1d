"""The Compactor and `compaction eval` against a real model, to prove the plumbing. It measures no gain.

    transformers serve HuggingFaceTB/SmolLM2-135M-Instruct --port 8000
    python -m benchmarks.small_model --url http://127.0.0.1:8000/v1

That model calls no tools, so the work is a conversation. Exit 1 if nothing was compacted, or the eval failed.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import httpx

from benchmarks.servers import Servers
from gateway.cli.evaluation.tasks import load_tasks
from gateway.client import Client, Compactor

TASKS = Path(__file__).with_name("small_model.tasks.yaml")
WINDOW = 900
TIMING = {"min_rounds": 2, "min_tokens": 200, "backstop": 0.4}
SAMPLING = {"temperature": 0, "max_tokens": 120}
POLICY = "{version: 1, actions: [{id: look-up, class: read, match: {tool: look_up}}]}"


def converse(url: str, model: str, gate: Client) -> int:
    """Returns the number of compactions."""

    def ask(messages: list[Any]) -> Any:
        body = {"model": model, "messages": messages, **SAMPLING}
        return httpx.post(f"{url}/chat/completions", json=body, timeout=600).raise_for_status().json()

    @gate.guard(tool="look_up")
    def look_up() -> str:
        return "a guarded call runs"

    settings: dict[str, Any] = TIMING
    compactor, content = Compactor(gate, ask, window=WINDOW, **settings), load_tasks(TASKS)
    messages: list[Any] = [{"role": "system", "content": content.system}]
    usage, compactions = None, 0
    for prompt in content.tasks[0].prompt:
        messages.append({"role": "user", "content": gate.record_prompt(prompt)})
        messages = compactor.step(messages, usage)
        print(f"step: {compactor.last.reason}")
        if compactor.last.compacted:
            compactions += 1
            print(json.dumps(messages, indent=1), f"\nAfter re-grounding, {look_up()}.")
        response = ask(messages)
        reply, usage = response["choices"][0]["message"]["content"], response["usage"]
        gate.record_output(reply)
        messages.append({"role": "assistant", "content": reply})
        print(f"reply, at {usage['total_tokens']} tokens: {reply!r}", flush=True)
    return compactions


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--url", required=True)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    given = parser.parse_args()
    with Servers() as servers:
        port, token = servers.gateway("", POLICY)
        compactions = converse(given.url, given.model, Client(f"http://127.0.0.1:{port}", token))
    options = {**vars(given), **TIMING, "window": WINDOW, "interval": 300, "max_rounds": 10}
    options["extra"] = json.dumps(SAMPLING)
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    failed = subprocess.call([sys.executable, "-m", "gateway", "compaction", "eval", str(TASKS), *flags])
    return 1 if failed or not compactions else 0


if __name__ == "__main__":
    sys.exit(main())
