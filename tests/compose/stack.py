"""`docker compose up`, from what `docker-compose config` says, with `private_network()` as the host.

The host forwards and has no firewall, so what cannot be reached here does not depend on Docker's rules.
"""

import itertools
import json
import shutil
import subprocess
import time
from ipaddress import ip_network

from tests.compose.containers import PATH, Container, build, postgres_image
from tests.rig import eventually, postgres
from tests.rig.sandbox import TOOLS

COMPOSE = TOOLS / "compose/bin/docker-compose"

_CARRIED_OUT = {
    *("build", "image", "entrypoint", "command", "environment", "user", "healthcheck", "depends_on"),
    *("volumes", "tmpfs", "read_only", "cap_drop", "security_opt", "networks", "sysctls", "ports"),
}
_LEFT_OUT = {"restart", "init", "logging", "pids_limit", "mem_limit"}
_FORWARD = "echo 1 > /proc/sys/net/ipv4/ip_forward"


def config(project):
    return subprocess.run(
        [COMPOSE, "config", "--format", "json"],
        cwd=project,
        env={"PATH": PATH, "HOME": project},
        capture_output=True,
        text=True,
    )


class Stack:
    def __init__(self, project, folder):
        self.project, self._folder = project, folder
        self.containers, self.addresses, self.host_addresses = {}, {}, {}
        self._numbers = itertools.count()
        self._built = build(project, folder / "built")
        self._postgres = postgres_image(folder / "postgres", postgres.programs())
        self._read()
        _on_host(_FORWARD)
        for name, network in self._config["networks"].items():
            self._add_network(name, network)

    def up(self, *names):
        """Starts these, or all, after what they depend on. Returns once they are healthy."""
        self._read()
        self._up(names or self.services)

    def create(self, name):
        """Its container with nothing started in it, as for `docker compose run`."""
        service = self.services[name]
        assert service.keys() <= _CARRIED_OUT | _LEFT_OUT
        image = self._built if "build" in service else self._postgres
        limits = ["--bounding-set=-all"] if service.get("cap_drop") == ["ALL"] else []
        limits += ["--no-new-privs"] if "no-new-privileges:true" in service.get("security_opt", ()) else []
        container = self.containers[name] = Container(
            image,
            self._folder / f"{name}{next(self._numbers)}",
            read_only=service.get("read_only"),
            binds=[self._hosts(name), *(self._volume(image, each) for each in service["volumes"])],
            tmpfs=service.get("tmpfs", ()),
            user=service.get("user"),
            env=service["environment"],
            limits=limits,
        )
        self._plug_in(container, name, service)
        return container

    def published(self, name):
        """Where the host's end of its port leads: to its address on the network that has a way out."""
        (port,) = self.services[name]["ports"]
        (address,) = [at for network, at in self.addresses[name].items() if not self._is_internal(network)]
        return f"http://{address}:{port['target']}"

    def down(self):
        """As with `--volumes`."""
        # A lingering socket keeps a namespace alive, which would go on answering for its address.
        for name in self._config["networks"]:
            _on_host(f"ip -o link show master {name} | grep -o 'veth[0-9]*' | xargs -rn1 ip link delete")
        while self.containers:
            self.containers.popitem()[1].remove()
        for volume in self._folder.glob("*.volume"):
            shutil.rmtree(volume)

    def _up(self, names):
        starting = [name for name in names if name not in self.containers]
        for name in starting:
            self._up(self.services[name].get("depends_on", ()))
        for name in starting:
            if name not in self.containers:
                self._start(name)
        for name in starting:
            eventually(lambda name=name: self._is_healthy(name), 60)

    def _read(self):
        self._config = json.loads(config(self.project).stdout)
        self.services = self._config["services"]

    def _is_internal(self, network):
        return self._config["networks"][network].get("internal")

    def _add_network(self, name, network):
        (pool,) = network["ipam"]["config"]
        free = ip_network(pool.get("ip_range", pool["subnet"])).hosts()
        _on_host(f"ip link add {name} type bridge && ip link set {name} up")
        if network.get("driver_opts", {}).get("com.docker.network.bridge.gateway_mode_ipv4") != "isolated":
            self.host_addresses[name] = str(next(free))
            _on_host(f"ip address add {self.host_addresses[name]}/{self._prefix(name)} dev {name}")
        for service, settings in self.services.items():
            if name in settings["networks"]:
                fixed = (settings["networks"][name] or {}).get("ipv4_address")
                self.addresses.setdefault(service, {})[name] = fixed or str(next(free))

    def _prefix(self, network):
        return ip_network(self._config["networks"][network]["ipam"]["config"][0]["subnet"]).prefixlen

    def _start(self, name):
        service, container = self.services[name], self.create(name)
        if service.get("entrypoint"):
            container.start(*service["entrypoint"], *service.get("command") or ())
        else:
            container.start(*container.image.entrypoint, *service.get("command") or container.image.command)

    def _hosts(self, name):
        """In place of Docker's DNS: the services that share a network with this one."""
        lines = [
            f"{address} {other}\n"
            for other, addresses in self.addresses.items()
            for network, address in addresses.items()
            if network in self.addresses[name]
        ]
        file = self._folder / f"{name}.hosts"
        file.write_text("".join(["127.0.0.1 localhost\n", *lines]))
        return file, "/etc/hosts", True

    def _volume(self, image, volume):
        source = volume["source"]
        if volume["type"] == "volume":  # a new one starts as a copy of the image's folder
            source = self._folder / f"{source}.volume"
            subprocess.run(["cp", "-aT", image.path(volume["target"]), source], check=True)
        return source, volume["target"], volume.get("read_only")

    def _plug_in(self, container, name, service):
        script = [_FORWARD]
        for number, (network, options) in enumerate(service["networks"].items()):
            inner, outer = (options or {}).get("interface_name", f"eth{number}"), f"veth{next(self._numbers)}"
            _on_host(
                f"ip link add {outer} up master {network} type veth peer name {inner} netns {container.pid}"
            )
            script.append(
                f"ip address add {self.addresses[name][network]}/{self._prefix(network)} dev {inner}"
            )
            script.append(f"ip link set {inner} up")
            if not self._is_internal(network):
                script.append(f"ip route add default via {self.host_addresses[network]}")
        for key, value in service.get("sysctls", {}).items():
            script.append(f"echo {value} > /proc/sys/{key.replace('.', '/')}")
        container.wire("\n".join(script))

    def _is_healthy(self, name):
        container, (kind, *command) = self.containers[name], self.services[name]["healthcheck"]["test"]
        assert kind == "CMD" and container.is_running(), container.log
        time.sleep(0.4)  # a check costs a process, which would slow the start that it waits for
        return container.run(*command).returncode == 0


def _on_host(script):
    subprocess.run(["sh", "-ec", script], env={"PATH": PATH}, check=True)
