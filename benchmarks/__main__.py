"""What the gateway costs, with each ratio to a peer: `make bench`, or `make bench ARGS="held --brief"`."""

import argparse
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

# Each part's module with its arguments, and what `--brief` adds to them.
_PARTS = {
    "mcp": (["doors", "mcp"], ["--rounds", "1"]),
    "http": (["doors", "http"], ["--rounds", "1"]),
    "held": (["doors", "held"], ["--held", "5"]),
    "hook": (["hook"], []),
    "disk": (["disk"], []),
    "check": (["reality_check"], ["--records", "20000"]),
    "idle": (["idle"], []),
}
_TIMED_BESIDE_PEERS = ("mcp", "http", "held", "hook")


def _run(name: str, options: argparse.Namespace) -> tuple[str, bool]:
    """What the part printed, and whether it succeeded."""
    (module, *arguments), brief = _PARTS[name]
    command = [sys.executable, "-m", f"benchmarks.{module}", *arguments, *(brief if options.brief else ())]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    return done.stdout, done.returncode == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(_PARTS)}; by default all")
    parser.add_argument("--brief", action="store_true", help="a short run, whose figures are rough")
    options = parser.parse_args()
    if unknown := set(options.parts) - _PARTS.keys():
        parser.error(f"there is no part named {min(unknown)}")
    names, failed, idle = [name for name in _PARTS if name in (options.parts or _PARTS)], [], None
    with ThreadPoolExecutor(1) as beside:
        for name in names:
            if "idle" in names and not idle and name not in _TIMED_BESIDE_PEERS:
                idle = beside.submit(_run, "idle", options)  # It sleeps for minutes, so the rest goes on.
            print(f"\n## {name}\n", flush=True)
            printed, has_succeeded = idle.result() if idle and name == "idle" else _run(name, options)
            print(printed, end="", flush=True)
            failed += [] if has_succeeded else [name]
    sys.exit(f"These parts failed: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main()
