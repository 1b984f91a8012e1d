"""What the gateway costs, with each ratio to a peer: `make bench`, or `make bench ARGS="held --brief"`."""

import argparse
import subprocess
import sys

_CALLS = ("mcp", "http", "held")
# Each part's module and arguments, and what `--brief` adds to them.
_PARTS = {
    **{name: (["doors", name], ["--rounds", "1", "--held", "5"]) for name in _CALLS},
    "hook": (["hook"], []),
    "disk": (["disk"], []),
    "check": (["reality_check"], ["--records", "20000"]),
    "idle": (["idle"], []),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(_PARTS)}; by default all")
    parser.add_argument("--brief", action="store_true", help="a short run, whose figures are rough")
    options = parser.parse_args()
    if unknown := set(options.parts) - _PARTS.keys():
        parser.error(f"there is no part named {min(unknown)}")
    failed = []
    for name in options.parts or _PARTS:
        (module, *arguments), brief = _PARTS[name]
        print(f"\n## {name}\n", flush=True)
        command = [
            sys.executable,
            "-m",
            f"benchmarks.{module}",
            *arguments,
            *(brief if options.brief else ()),
        ]
        if subprocess.call(command):
            failed.append(name)
    sys.exit(f"These parts failed: {', '.join(failed)}." if failed else 0)


if __name__ == "__main__":
    main()
