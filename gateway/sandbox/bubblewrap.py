"""Finding bubblewrap, and saying why it does not work where it does not."""

import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from gateway.base.console import ExplainedError

# The caller's PATH may name a folder that an agent can write, such as a project's `.venv/bin`.
_SYSTEM_PATH = "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin"
_PROBE = ("--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", "/bin/sh", "-c", ":")
_PROBE_SECONDS = 10

# Each is a kernel setting, the value at which it stops bubblewrap, and the remedy.
_RESTRICTIONS = (
    ("user.max_user_namespaces", "0", "Allow them with `sudo sysctl user.max_user_namespaces=15000`."),
    (
        "kernel.unprivileged_userns_clone",
        "0",
        "Allow them with `sudo sysctl kernel.unprivileged_userns_clone=1`.",
    ),
    (
        "kernel.apparmor_restrict_unprivileged_userns",
        "1",
        "Allow them for bubblewrap alone, with the AppArmor profile in docs/sandbox.md.",
    ),
)


class CannotConfine(ExplainedError):
    """The program was not started. The message gives the cause and the remedy."""


def find() -> str:
    if sys.platform != "linux":
        raise CannotConfine("The sandbox needs Linux. On macOS, use Docker Compose; see docs/deployment.md.")
    if found := shutil.which("bwrap", path=_SYSTEM_PATH):
        return found
    raise CannotConfine(
        "The sandbox needs bubblewrap. Install it with `sudo apt install bubblewrap`, "
        "`sudo dnf install bubblewrap` or `sudo pacman -S bubblewrap`."
    )


def check() -> str:
    """Start an empty sandbox, and return bubblewrap's path if that works. Raises CannotConfine."""
    program = find()
    try:
        done = subprocess.run(
            [program, *_PROBE], stdin=subprocess.DEVNULL, capture_output=True, env={}, timeout=_PROBE_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise CannotConfine(f"bubblewrap did not start an empty sandbox in {_PROBE_SECONDS} s.") from None
    if done.returncode:
        raise CannotConfine(explain(done.stderr.decode(errors="replace").strip()))
    return program


def explain(complaint: str, kernel_settings: Path = Path("/proc/sys")) -> str:
    """The cause and the remedy, once bubblewrap has failed to start even an empty sandbox."""
    for name, value, remedy in _RESTRICTIONS:
        with suppress(OSError):
            if (kernel_settings / name.replace(".", "/")).read_text().strip() == value:
                return f"The sandbox needs user namespaces, which {name}={value} restricts. {remedy}"
    return (
        f"bubblewrap cannot start a sandbox here ({complaint}). A container or a service's restrictions "
        "usually forbid the namespaces that it needs. Run this on the host, or see docs/deployment.md."
    )
