"""Making the demo's requests, and showing them."""

import json
import time
from typing import Any

import httpx
from rich.console import Console
from rich.text import Text

from gateway.base.origin import FINDINGS, tally
from gateway.cli.demo.setup import Demo, DemoFailed

_PATIENCE_SECONDS = 60


class Narrator:
    def __init__(self, demo: Demo, quiet: bool) -> None:
        self._clients = {"agent": demo.agent, "operator": demo.operator}
        self._console = Console(quiet=quiet, highlight=False, markup=False, soft_wrap=True)
        self.scenes: list[dict[str, Any]] = []

    def scene(self, name: str, title: str) -> None:
        self.scenes.append({"name": name, "requests": []})
        self._console.print(f"\n{len(self.scenes)}. {title}", style="bold")

    def say(self, text: str) -> None:
        self._console.print(f"   {text}")

    def line(self, what: str, text: str, path: str, body: Any) -> Any:
        """Send a report of the agent's, and show it as a line of its conversation."""
        answer = self._send("agent", "POST", path, body, 200)
        self._console.print(Text.assemble("   ", (f"{what:<9}", "magenta"), text))
        if "nudge" in answer:
            self._console.print(Text.assemble("   ", (f"{'nudge':<9}", "yellow"), answer["nudge"]["text"]))
            self.scenes[-1]["nudge"] = answer["nudge"]["id"]
        return answer

    def wait_for(self, path: str) -> None:
        """Wait until the operator's list has an item. A scripted agent would outrun the watchdog."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        try:
            while not self._clients["operator"].get(path).json().get("items"):
                if time.monotonic() > deadline:
                    raise DemoFailed(f"the watchdog put nothing in {path}")
                time.sleep(0.1)
        except httpx.HTTPError as error:
            raise DemoFailed(f"GET {path}: {error}") from error

    def request(self, who: str, method: str, path: str, body: Any = None, *, expect: int) -> Any:
        answer = self._send(who, method, path, body, expect)
        sent = json.dumps(body, ensure_ascii=False) if body else ""
        asked = Text.assemble("   ", (f"{who:<9}", "cyan"), f"{method} {path} ", sent)
        status = (str(expect), "green" if expect < 300 else "yellow")
        self._console.print(asked, Text.assemble(" " * 12, status, " ", _gist(answer)), sep="\n")
        return answer

    def _send(self, who: str, method: str, path: str, body: Any, expect: int) -> Any:
        try:
            response = self._clients[who].request(method, path, json=body, timeout=30)
        except httpx.HTTPError as error:
            raise DemoFailed(f"{method} {path}: {error}") from error
        if response.status_code != expect:
            raise DemoFailed(f"{method} {path} gave {response.status_code}, not {expect}: {response.text}")
        self.scenes[-1]["requests"].append({"by": who, "request": f"{method} {path}", "status": expect})
        return response.json()


def _gist(answer: dict[str, Any]) -> str:
    if "code" in answer:
        return f"{answer['code']}: {answer['detail']}"
    if "finding" in answer:
        return f"{FINDINGS[answer['finding']]} {tally(answer['counts'])}"
    if "call" in answer:
        return f"{answer['state']}: {answer['summary']} {json.dumps(answer['call']['args'])}"
    if "next" in answer:
        return "\n".join(alert["text"] for alert in answer["items"]).replace("\n", "\n" + " " * 16)
    if "steps" in answer:
        return ", ".join(f"{step['name']} {step['state']}" for step in answer["steps"])
    return json.dumps(answer)
