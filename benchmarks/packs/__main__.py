"""Runs `policy suggest --apply --yes` on real servers, and compares each tool's verdict with its label."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

import yaml

from benchmarks.packs.servers import ROOT, SETS, command, install


def labels() -> dict[tuple[str, str], str]:
    cases = map(json.loads, (ROOT / "tests/policy/mcp-tools.ndjson").read_text().splitlines())
    found = {(each["server"], each["tool"]): each["label"] for each in cases}
    for server, by_label in yaml.safe_load(Path(__file__).with_name("labels.yaml").read_text()).items():
        found |= {(server, tool): label for label, tools in by_label.items() for tool in tools}
    return found


def suggested(servers: dict[str, Any], folder: Path, *flags: str) -> Any:
    with tempfile.TemporaryDirectory() as scratch:
        home, upstreams = Path(scratch, "home"), {}
        for name, server in servers.items():
            (its_own := Path(scratch, f"server-{name}")).mkdir()
            upstreams[name] = {"mcp": {"command": command(server, folder, its_own)}, "timeout": "5m"}
        anchorgate = (sys.executable, "-m", "gateway", "--home", str(home))
        subprocess.run([*anchorgate, "init"], check=True, stdout=subprocess.DEVNULL)
        # Each command makes a stricter sandbox of its own, for which it needs root.
        (home / "gateway.yaml").write_text(json.dumps({"upstreams": upstreams, "unconfined_servers": ["*"]}))
        suggest = ("policy", "suggest", "--apply", "--yes", "--json", *flags)
        return json.loads(subprocess.run([*anchorgate, *suggest], check=True, stdout=subprocess.PIPE).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--no-packs", action="store_true", help="draft every tool")
    parser.add_argument("--folder", type=Path, default=ROOT / ".tools/mcp-servers", help="where to install")
    options = parser.parse_args()
    install(options.folder, servers := SETS[options.set])
    result = suggested(servers, options.folder, *["--no-packs"] * options.no_packs)

    label_of, counts = labels(), {name: Counter[str]() for name in (*servers, "all")}
    for tool in result["tools"]:
        label, verdict = label_of.get((tool["upstream"], tool["name"]), "either"), tool["verdict"]
        for name in (tool["upstream"], "all"):
            counts[name].update([label, verdict, f"{label} {verdict}"])
        if (label, verdict) in (("read", "approve"), ("guarded", "allow")):
            print(f"{label}, but {verdict}: {tool['upstream']}.{tool['name']}")
    print("\n| Server | Pack | Reads that run | Guarded tools that run | Denied |")
    for name, count in counts.items():
        shares = " | ".join(f"{count[f'{label} allow']} of {count[label]}" for label in ("read", "guarded"))
        print(f"| {name} | {result['packs'].get(name) or ''} | {shares} | {count['deny']} |")


if __name__ == "__main__":
    main()
