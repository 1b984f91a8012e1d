"""The real `systemd --user` and its journal, run by an ordinary user of a `Machine`.

They get one new control group, as the root of a namespace of their own, and can see no other.
logind needs a system manager, so a stand-in answers for `loginctl`.
"""

import os
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.rig import eventually
from tests.rig.machine import USERS

_SYSTEMD = Path("/usr/lib/systemd/systemd")
_UNIFIED = next((it.mountpoint for it in psutil.disk_partitions(all=True) if it.fstype == "cgroup2"), None)
_LOGINCTL = """#!/bin/sh
case "$*" in
  show-user*) [ -e /var/lib/linger/on ] && echo Linger=yes ;;
  *enable-linger*) touch /var/lib/linger/on 2>/dev/null || { echo Access denied >&2; exit 1; } ;;
esac
"""
_START = """
mount -t cgroup2 none /sys/fs/cgroup
group=/sys/fs/cgroup/user.slice/user-{uid}.slice/user@{uid}.service
mkdir -p $group /run/systemd/system /run/systemd/journal /run/log/journal /run/user/{uid}
chown -R {uid} $group /run/systemd/journal /run/log/journal /run/user/{uid}
as_user="setpriv --reuid={uid} --regid={uid} --clear-groups env -i HOME=/home/{user}"
$as_user {systemd}-journald &
until [ -e /run/systemd/journal/stdout ]; do sleep 0.05; done
echo 0 > $group/cgroup.procs
exec $as_user XDG_RUNTIME_DIR=/run/user/{uid} {systemd} --user --log-target=journal
"""

needs_systemd = pytest.mark.skipif(
    not (_SYSTEMD.exists() and shutil.which("systemd-analyze") and _UNIFIED and os.access(_UNIFIED, os.W_OK)),
    reason="needs systemd, and the right to make a control group",
)


class UserManager:
    def __init__(self, machine, user):
        self._machine, self._user = machine, user
        ours = Path("/proc/self/cgroup").read_text().partition("0::/")[2].strip()
        self._group = Path(_UNIFIED, ours, f"anchorgate-test-{os.urandom(4).hex()}")
        machine.write("/etc/machine-id", os.urandom(16).hex() + "\n")
        machine.write("/etc/systemd/journald.conf", "[Journal]\nStorage=volatile\nReadKMsg=no\nAudit=\n")
        machine.write("/opt/bin/loginctl", _LOGINCTL, mode=0o755)

    def start(self):
        self._group.mkdir(exist_ok=True)
        inside = _START.format(uid=USERS[self._user], user=self._user, systemd=_SYSTEMD)
        entering = f"echo 0 > {shlex.quote(str(self._group))}/cgroup.procs"
        script = f'{entering} && exec unshare --cgroup --mount sh -ec "$0"'
        self._machine.start("sh", "-c", script, inside, output="/run/manager.out")
        eventually(lambda: self.systemctl("is-system-running") in ("running", "degraded"), 60)
        return self

    def systemctl(self, *words):
        runtime = f"/run/user/{USERS[self._user]}"
        done = self._machine.run("systemctl", "--user", *words, user=self._user, XDG_RUNTIME_DIR=runtime)
        return done.stdout.strip()

    def show(self, unit, name):
        return self.systemctl("show", "--value", f"--property={name}", unit)

    def journal(self):
        return self._machine.run("journalctl", "--output=cat").stdout

    def close(self):
        """Call it once the machine is off, which has ended every process in the group."""

        def is_removed():
            for folder, _, _ in os.walk(self._group, topdown=False):
                with suppress(OSError):
                    Path(folder).rmdir()
            return not self._group.exists()

        eventually(is_removed)
