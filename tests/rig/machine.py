"""A throw-away host for whatever signals processes, edits schedules or changes the firewall.

A `Machine` is a PID and a mount namespace with its own /etc, /var, /home, /run and /tmp. It shares the
network of `private_network()`, and refuses to start outside one. Everything in it ends with it.
"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests import ROOT
from tests.rig import eventually

USERS = {"root": 0, "agent": 61001, "bystander": 61002, "anchorgate": 61003}

_PATH = "/opt/bin:/usr/sbin:/usr/bin:/sbin:/bin"
_PROGRAMS = ("unshare", "nsenter", "setpriv", "ip", "nft", "cron", "crontab", "faketime", "tmux")
_REAL_NETWORK = sys.platform == "linux" and Path("/proc/self/ns/net").readlink()
_REAPER = """
import os, signal
signal.signal(signal.SIGCHLD, signal.SIG_IGN)
print("up", flush=True)
os.read(0, 1)
"""

needs_machine = pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0 or not all(shutil.which(it, path=_PATH) for it in _PROGRAMS),
    reason=f"needs root on Linux, and {', '.join(_PROGRAMS)}",
)


class Machine:
    def __init__(self, disk, shared=()):
        """`disk` outlasts a reboot. The `shared` folders are seen inside under the same name."""
        self.disk = disk
        ours = (ROOT, sys.prefix, sys.base_prefix, pytest.__path__[0] + "/..", *shared)
        self._shared = sorted({Path(each).resolve() for each in ours})
        for folder in ("etc/pam.d", "etc/systemd/system", "var/spool/cron/crontabs", "var/lib", "opt/bin"):
            (disk / folder).mkdir(parents=True)
        (disk / "var/run").symlink_to("../run")  # from outside, "/run" would be the real one
        shutil.copytree("/etc/alternatives", disk / "etc/alternatives", symlinks=True)
        crontab_group = Path(shutil.which("crontab", path=_PATH)).stat().st_gid
        os.chown(disk / "var/spool/cron/crontabs", 0, crontab_group)
        (disk / "var/spool/cron/crontabs").chmod(0o1730)
        for name, uid in USERS.items():
            (disk / "home" / name).mkdir(parents=True)
            os.chown(disk / "home" / name, uid, uid)
        files = {
            "passwd": [f"{name}:x:{uid}:{uid}::/home/{name}:/bin/bash" for name, uid in USERS.items()],
            "group": [f"{name}:x:{gid}:" for name, gid in {**USERS, "crontab": crontab_group}.items()],
            "pam.d/cron": [f"{kind} required pam_permit.so" for kind in ("auth", "account", "session")],
            "hosts": ["127.0.0.1 localhost"],
            "protocols": ["tcp 6 TCP", "udp 17 UDP"],
        }
        for name, lines in files.items():
            (disk / "etc" / name).write_text("\n".join([*lines, ""]))

    def boot(self):
        assert Path("/proc/thread-self/ns/net").readlink() != _REAL_NETWORK, "use private_network()"
        disk, held = shlex.quote(str(self.disk)), list(enumerate(map(shlex.quote, map(str, self._shared))))
        script = [
            "mount -t tmpfs -o mode=755 none /mnt",
            *(f"mkdir /mnt/{number} && mount --rbind {path} /mnt/{number}" for number, path in held),
            f"mkdir /mnt/disk && mount --bind {disk} /mnt/disk",
            *(f"mount --bind /mnt/disk/{name} /{name}" for name in ("etc", "var", "home", "opt")),
            *(f"mount -t tmpfs -o mode=755 none {name}" for name in ("/run", "/root")),
            *(f"mount -t tmpfs none {name}" for name in ("/tmp", "/dev/shm")),
            *(f"mkdir -p {path} && mount --rbind /mnt/{number} {path}" for number, path in held),
            "nft flush ruleset",
            f"exec {shlex.join([sys.executable, '-ISc', _REAPER])}",
        ]
        private = ["unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
        self._outer = subprocess.Popen(
            [*private, "sh", "-c", " && ".join(script)],
            env={"PATH": _PATH},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._outer.stdout.readline() == b"up\n"
        outer = self._outer.pid
        self._root = Path(f"/proc/{outer}/root")
        # The network too: a command may come from a thread that is outside `private_network()`.
        spaces = {"mount": "mnt", "pid": "pid_for_children", "net": "net"}
        self._enter = ["nsenter", *(f"--{kind}=/proc/{outer}/ns/{name}" for kind, name in spaces.items())]
        return self

    def power_off(self):
        self._outer.communicate()  # its first process ends when its input does
        del self._root, self._enter  # the number may now be given to a process of the real machine

    def path(self, name):
        return self._root / name.lstrip("/")

    def write(self, name, text, *, user="root", mode=0o644):
        missing = [each for each in (self.path(name), *self.path(name).parents) if not each.exists()]
        self.path(name).parent.mkdir(parents=True, exist_ok=True)
        self.path(name).write_text(text)
        self.path(name).chmod(mode)
        for made in missing:
            os.chown(made, USERS[user], USERS[user])

    def prefix(self, user="root", **env):
        """The words that run a command inside, as `user`, with none of our environment."""
        account = [f"--reuid={USERS[user]}", f"--regid={USERS[user]}", "--clear-groups"]
        variables = {"PATH": _PATH, "HOME": f"/home/{user}", "LANG": "C.UTF-8", **env}
        return [*self._enter, "setpriv", *account, "env", "-i", *(f"{k}={v}" for k, v in variables.items())]

    def run(self, *command, user="root", input="", **env):
        words = [*self.prefix(user, **env), *map(str, command)]
        return subprocess.run(words, input=input, capture_output=True, text=True, timeout=90)

    def sh(self, script, user="root", **env):
        done = self.run("sh", "-ec", script, user=user, **env)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def anchorgate(self, *words, user="root", **env):
        return self.run(sys.executable, "-m", "gateway", *words, user=user, **env)

    def start(self, *command, user="root", output="/dev/null", **env):
        """In the background. Returns its number inside."""
        script = f"setsid {shlex.join(map(str, command))} </dev/null >{output} 2>&1 & echo $!"
        return int(self.sh(script, user, **env))

    def end(self, pid):
        self.sh(f"kill -9 {pid}")
        eventually(lambda: not self.is_running(pid))

    def is_running(self, pid):
        return pid in self.processes()

    def processes(self, user=None):
        """By number, the state of each. Zombies do not count."""
        found = {}
        for status in self.path("/proc").glob("[0-9]*/status"):
            try:
                facts = dict(line.split(":\t", 1) for line in status.read_text().split("\n") if ":\t" in line)
            except OSError:
                continue
            if facts["State"][0] not in "ZX" and (not user or facts["Uid"].split()[0] == str(USERS[user])):
                found[int(status.parent.name)] = facts["State"][0]
        return found
