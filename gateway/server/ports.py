"""The three ports, and the sockets for sandboxes. A taken port stops the start at once."""

import errno
import json
import logging
import resource
import socket
import sys
from contextlib import ExitStack, suppress
from dataclasses import asdict, dataclass, replace
from typing import Literal, get_args

from gateway.base.console import ExplainedError
from gateway.base.files import write_whole
from gateway.base.home import Home, url_at
from gateway.base.sandbox_wire import SandboxFiles, SocketName
from gateway.base.web import tls
from gateway.state.settings import Listen

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Urls:
    agent: str
    operator: str
    proxy: str


class Ports:
    def __init__(self, home: Home, listen: Listen, cleanup: ExitStack) -> None:
        """Raises ExplainedError if an address or the certificate cannot be used."""
        self._home = home
        self.tls = _certify(home, listen)
        self._cleanup = cleanup
        self.agent = self._bind(listen.agent_host, listen.agent_port, "--agent-port")
        self.operator = self._bind(
            listen.operator_host, listen.operator_port, "--operator-port", listen.operator_interface
        )
        self.proxy = self._bind(listen.agent_host, listen.proxy_port, "--proxy-port")
        self.for_sandboxes = self._bind_for_sandboxes()
        # With port 0 the system chooses, and the built-in rules must know the port that it chose.
        chosen = {"agent_port": self.agent.getsockname()[1], "operator_port": self.operator.getsockname()[1]}
        self.listen = listen.model_copy(update=chosen)

    @property
    def for_agents(self) -> list[int]:
        return [each.getsockname()[1] for each in (self.agent, self.proxy)]

    @property
    def urls(self) -> Urls:
        urls = Urls(*(url_at(*each.getsockname()[:2]) for each in (self.agent, self.operator, self.proxy)))
        return replace(urls, operator=self.listen.operator_url) if self.tls else urls

    def publish(self) -> None:
        """Tell the command where this gateway listens. A full disk is no reason not to start."""
        certificate = {"certificate": self.tls.certificate} if self.tls else {}
        with suppress(OSError):
            write_whole(self._home.addresses, json.dumps(asdict(self.urls) | certificate).encode())

    def withdraw(self) -> None:
        with suppress(OSError):
            self._home.addresses.unlink()

    def sockets(self, name: Literal["agent", "proxy"]) -> list[socket.socket]:
        return [*filter(None, [self.agent if name == "agent" else self.proxy, self.for_sandboxes.get(name)])]

    def _bind_for_sandboxes(self) -> dict[SocketName, socket.socket]:
        """A full disk, or one that cannot hold a socket, is no reason not to serve the other agents."""
        if sys.platform != "linux":
            return {}
        files = SandboxFiles(self._home)
        try:
            return {name: self._cleanup.enter_context(files.listen(name)) for name in get_args(SocketName)}
        except OSError as error:
            logger.warning(
                "`anchorgate run` will not work, as %s cannot hold a socket: %s", files.root, error
            )
            return {}

    def _bind(self, host: str, port: int, flag: str, interface: str | None = None) -> socket.socket:
        """Linux answers for each of its addresses on every interface, unless the socket names one."""
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            listening = self._cleanup.enter_context(socket.socket(family))
            listening.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            if family == socket.AF_INET6:
                listening.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
            if interface is not None:
                if sys.platform != "linux":
                    raise OSError("only Linux can keep a listener to one interface")
                listening.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, interface.encode())
            listening.bind((host, port))
            listening.listen(2048)
        except OSError as error:
            cause = error.strerror or str(error)
            why = f"Cannot listen on {host}:{port}: {cause}. {flag} chooses another port."
            if interface and error.errno in (errno.ENODEV, None):
                why = f"listen.operator_interface: cannot use {interface}: {cause}."
            raise ExplainedError(why) from error
        return listening


def affordable(connections: int) -> int:
    """An agent's connection may cost a second descriptor upstream, and the operator needs some left.

    With their spare slots, the agent listener can take 9/16 of the table, the proxy a quarter of that, and
    the operator's listener a tenth.
    """
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 4 * connections + 4096
    with suppress(ValueError, OSError):
        raised = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, raised), hard))
    return min(connections, resource.getrlimit(resource.RLIMIT_NOFILE)[0] // 4)


def _certify(home: Home, listen: Listen) -> tls.Tls | None:
    if listen.operator_tls is None:
        return None
    certificate, key = home.root / listen.operator_tls.certificate, home.root / listen.operator_tls.key
    try:
        return tls.load(certificate, key)
    except OSError as error:
        raise ExplainedError(f"listen.operator_tls: cannot use {certificate} with {key}: {error}") from error
