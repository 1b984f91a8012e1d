"""Images and containers without an engine: a folder for the one, and namespaces for the other.

This machine's programs and our installed packages stand in for the base images. What the Dockerfile
says is carried out on top of them, and an instruction that is not known here is an error.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import venv
from fnmatch import fnmatch
from pathlib import Path

import pytest

from tests.rig.sandbox import TOOLS

PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
BACKEND = TOOLS / "hatchling"  # which pip would download, to build the wheel

_PRIVATE = ("unshare", "--mount", "--net", "--pid", "--fork", "--kill-child")
_OFFLINE = ("PIP_NO_INDEX=1", "PIP_NO_BUILD_ISOLATION=0", "PIP_NO_DEPS=1")  # resolving pins only costs time
_PACKAGES = Path(pytest.__path__[0]).parent
_REAL_NETWORK = sys.platform == "linux" and Path("/proc/self/ns/net").readlink()


class Image:
    def __init__(self, root, programs):
        self.root = root
        self.borrowed = {"/usr": "/usr"}  # this machine's folders, and where they appear
        self.env = {"PATH": f"{programs}:{PATH}"}
        self.user, self.folder, self.entrypoint, self.command = "0:0", "/", [], []
        for name in ("etc", "dev", "proc", "run", "tmp", "var/lib"):
            (root / name).mkdir(parents=True)
        for name in ("bin", "sbin", "lib", "lib64"):
            (root / name).symlink_to(f"usr/{name}")
        (root / "var/run").symlink_to("../run")
        (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\npostgres:x:999:999::/:/bin/sh\n")
        (root / "etc/group").write_text("root:x:0:\npostgres:x:999:\n")

    def path(self, name):
        return self.root / Path(self.folder, name).relative_to("/")


def postgres_image(root, programs):
    """Its entry point does what the official one's documentation promises for these variables."""
    image = Image(root, programs)
    image.borrowed[programs.parent] = programs.parent
    image.env["PGDATA"] = "/var/lib/postgresql/data"
    image.path(image.env["PGDATA"]).mkdir(parents=True, mode=0o700)
    os.chown(image.path(image.env["PGDATA"]), 999, 999)
    script = """
        echo "$POSTGRES_PASSWORD" > /tmp/password
        initdb --username "$POSTGRES_USER" --pwfile /tmp/password -E UTF8 --no-sync
        echo "host all all all scram-sha-256" >> "$PGDATA/pg_hba.conf"
        echo "create database $POSTGRES_USER strategy file_copy" | postgres --single -F postgres
        exec postgres -F -h '*'
    """
    image.entrypoint = ["sh", "-ec", script]
    return image


def build(context, root):
    """With no network: pip finds the pinned versions installed, or fails."""
    image = Image(root, "/opt/python/bin")
    _add_python(image)
    builder = Container(image, root.with_name("builder"), read_only=False)
    try:
        for line in (context / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
            word, _, rest = line.partition(" ")
            match word:
                case "" | "#" | "FROM":
                    pass
                case "WORKDIR":
                    image.folder = rest
                    image.path(".").mkdir(exist_ok=True)
                case "COPY":
                    _copy(context, *rest.split(), image)
                case "ENV":
                    image.env |= dict(pair.split("=", 1) for pair in shlex.split(rest))
                case "RUN":
                    builder.output("env", *_OFFLINE, "sh", "-c", rest)
                case "USER":
                    image.user = rest
                case "ENTRYPOINT":
                    image.entrypoint = json.loads(rest)
                case "CMD":
                    image.command = json.loads(rest)
                case _:
                    raise NotImplementedError(line)
    finally:
        builder.remove()
    return image


def _add_python(image):
    python = image.path("/opt/python")
    venv.create(python, symlinks=True)
    (next(python.glob("lib/*/site-packages")) / "ours.pth").write_text("/opt/packages\n/opt/backend\n")
    (python / "bin/pip").write_text('#!/bin/sh\nexec python -m pip "$@"\n')
    (python / "bin/pip").chmod(0o755)
    # Not at their own paths: the checkout may lie in /tmp, which a container mounts over.
    image.borrowed |= {sys.base_prefix: sys.base_prefix, _PACKAGES: "/opt/packages", BACKEND: "/opt/backend"}


def _copy(context, source, target, image):
    rules = re.findall(r"^(!?)([^#\s]+)$", (context / ".dockerignore").read_text(), re.MULTILINE)

    def is_sent(name):
        """The last rule that matches it or a folder above it decides."""
        found = [keep for keep, glob in rules if any(fnmatch(it, glob) for it in (name, *name.parents[:-1]))]
        return not found or found[-1]

    named = context / source
    files = [each for each in (named, *named.rglob("*")) if each.is_file()]
    sent = [each for each in files if is_sent(each.relative_to(context))]
    assert sent, f"no {source} to copy"
    for file in sent:
        copy = image.path(target) / file.relative_to(named if named.is_dir() else named.parent)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)


class Container:
    """Private mount, PID and network namespaces around an image. All in it ends with it."""

    def __init__(self, image, folder, *, read_only, binds=(), tmpfs=(), user=None, env=None, limits=()):
        assert Path("/proc/thread-self/ns/net").readlink() != _REAL_NETWORK, "use private_network()"
        self.image, self.folder = image, folder
        self._user, self._env, self._limits = user, env or {}, limits
        self._started = []
        (folder / "root").mkdir(parents=True)
        binds = [
            *((source, str(target), True) for source, target in image.borrowed.items()),
            ("/dev/null", "/dev/null", False),
            *binds,
        ]
        mounts = [["--bind", image.root, "."], *([["-o", "remount,bind,ro", "."]] if read_only else [])]
        for source, target, is_read_only in binds:
            point = image.path(target)
            point.parent.mkdir(parents=True, exist_ok=True)
            point.mkdir(exist_ok=True) if Path(source).is_dir() else point.touch()
            mounts.append(["--bind", "-o", "ro" if is_read_only else "rw", source, f".{target}"])
        for target, _, options in (each.partition(":") for each in ("/dev/shm", *tmpfs)):
            image.path(target).mkdir(exist_ok=True)
            mounts.append(["-t", "tmpfs", "-o", options or "rw", "none", f".{target}"])
        mounts.append(["-t", "proc", "none", "./proc"])
        script = [
            shlex.join(["mount", *map(str, words), f"{folder}/root/{point}"]) for *words, point in mounts
        ]
        self._holder = subprocess.Popen(
            [*_PRIVATE, "sh", "-ec", "\n".join([*script, "ip link set lo up", "echo up", "exec cat"])],
            env={"PATH": PATH},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert self._holder.stdout.readline() == b"up\n"
        self.pid = self._holder.pid

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def start(self, *command):
        with (self.folder / "log").open("a") as log:
            self._started.append(
                subprocess.Popen(self._inside(command), stdin=subprocess.DEVNULL, stdout=log, stderr=log)
            )

    def is_running(self):
        return all(process.poll() is None for process in self._started)

    def run(self, *command):
        """As `docker exec` does."""
        words = self._inside(command)
        return subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=90)

    def pipe(self, *command, given=b""):
        """As `docker exec` does between two files."""
        done = subprocess.run(self._inside(command), input=given, capture_output=True, timeout=90)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout

    def output(self, *command):
        done = self.run(*command)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def wire(self, script):
        """As root, in its network only."""
        subprocess.run(["nsenter", f"--net=/proc/{self.pid}/ns/net", "sh", "-ec", script], check=True)

    def remove(self):
        self._holder.communicate()  # its first process ends when its input does
        for process in self._started:
            process.wait(30)

    def _inside(self, command):
        spaces = {"mount": "mnt", "pid": "pid_for_children", "net": "net"}
        user, _, group = (self._user or self.image.user).partition(":")
        variables = {"HOME": "/", **self.image.env, **self._env}
        return [
            *("nsenter", *(f"--{kind}=/proc/{self.pid}/ns/{name}" for kind, name in spaces.items())),
            *("chroot", self.folder / "root"),
            *("setpriv", f"--reuid={user}", f"--regid={group or user}", "--clear-groups", *self._limits),
            *("env", "-i", f"--chdir={self.image.folder}", *(f"{k}={v}" for k, v in variables.items())),
            *command,
        ]
